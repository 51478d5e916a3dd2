package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"cadre/internal/agent"
	"cadre/internal/event"
	"cadre/internal/plain"
)

// Run has the agent work on the prompt until it answers or is stopped. All its
// calls and children have ended when Run returns.
func (a *Agent) Run(ctx context.Context, prompt *event.Prompt) Outcome {
	return a.run(ctx, prompt, a.loop)
}

// Tend is Run for work on the conversation itself, such as compacting it, which has no prompt.
func (a *Agent) Tend(ctx context.Context, work func(context.Context) error) Outcome {
	return a.run(ctx, nil, work)
}

func (a *Agent) run(ctx context.Context, prompt *event.Prompt, work func(context.Context) error) Outcome {
	ctx, err := a.open(ctx)
	if err != nil {
		return Outcome{Ending: event.Ending{Status: event.Failed, Reason: err.Error()}}
	}
	defer a.Session.Conductor.End(a)
	return a.perform(ctx, prompt, work)
}

// open stores the terms of the run. Unless it fails, perform must follow, with the context that it returns.
func (a *Agent) open(ctx context.Context) (_ context.Context, err error) {
	isNew := a.log == nil
	if isNew {
		if a.log, err = a.Session.Store.Create(a.ID); err != nil {
			return nil, err
		}
	}
	ctx, a.abort = context.WithCancelCause(ctx)
	if isNew {
		a.Emit(&event.Start{Version: event.Version, Agent: a.Definition.Name, ParentID: a.parentID(), Project: a.Session.Place.Project, Title: a.Title})
	}
	run := &event.Run{Number: a.number(), Version: event.Version, Agent: a.Definition.Name, ParentID: a.parentID(), Dir: a.Dir, Mode: a.Authority.Mode, Inherited: a.Authority.Inherited}
	for _, model := range a.kit.Models {
		run.Models = append(run.Models, model.Name())
	}
	if a.Earlier == nil || !storedAlike(a.Definition, a.Memory.Definition) {
		run.Definition = a.Definition
	}
	a.Emit(run)
	return ctx, nil
}

func (a *Agent) number() int {
	if a.Earlier == nil {
		return 1
	}
	return a.Earlier.Number + 1
}

func storedAlike(a, b *agent.Definition) bool {
	first, _ := json.Marshal(a) // plain data
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}

// perform does the work once the agent has a place among those running, and stores how it ended.
func (a *Agent) perform(ctx context.Context, prompt *event.Prompt, work func(context.Context) error) Outcome {
	defer a.log.Close()
	defer a.abort(nil)
	release := a.Session.running.acquire(ctx)
	defer func() { release() }()
	a.idle = func(on Cue, wait func()) {
		a.Session.Conductor.Wait(a, on, func() {
			release()
			a.budget.change(func(s *activity) { s.idle = true })
			wait()
			a.budget.change(func(s *activity) { s.idle = false })
			release = a.Session.running.acquire(ctx)
		})
	}
	a.Session.Conductor.Begin(a)
	stopClock := a.budget.start(func(limit error) { a.Session.Conductor.TimeUp(a, func() { a.abort(limit) }) })

	err := a.begin(ctx, prompt)
	briefed := err == nil
	if briefed {
		err = work(ctx)
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	stopClock()
	ending := event.Ending{Answer: a.answer, Structured: a.structured, Remarks: a.closeMail()}
	if !briefed && a.Parent != nil {
		ending.Remarks = append(ending.Remarks, unbriefed)
	}
	ending.Status, ending.Reason = statusOf(err)
	ending.Unapproved = a.unapproved.Load()
	for _, p := range slices.Backward(a.kit.Processors) {
		if p.End != nil {
			p.End(context.WithoutCancel(ctx), a, &ending)
		}
	}
	ending.Reason = plain.Clip(ending.Reason, 2000)
	a.Emit(&event.End{Ending: ending})
	return Outcome{a.ID, ending, err}
}

func (a *Agent) begin(ctx context.Context, prompt *event.Prompt) error {
	for _, notice := range a.kit.Notices {
		a.Notify("%s", notice)
	}
	a.answerOpenCalls()
	if a.recallReports(); prompt == nil {
		return nil
	}
	for _, p := range a.kit.Processors {
		if p.Prompt != nil {
			if err := p.Prompt(ctx, a, prompt); err != nil {
				return err
			}
		}
	}
	prompt.Text = validText(prompt.Text)
	for i := range prompt.Attachments {
		prompt.Attachments[i].Text = validText(prompt.Attachments[i].Text)
	}
	a.Emit(prompt)
	return nil
}

func (a *Agent) parentID() string {
	if a.Parent == nil {
		return ""
	}
	return a.Parent.ID
}
