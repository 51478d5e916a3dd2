package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"cadre/internal/event"
	"cadre/internal/llm"
	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/tool"
)

// runCalls gives each call of a reply exactly one result.
func (a *Agent) runCalls(ctx context.Context, calls []llm.Call) {
	var concurrent sync.WaitGroup
	waits := false
	for _, call := range calls {
		if ctx.Err() != nil {
			break
		}
		overBudget := a.budget.takeCall() // in the model's order, even for calls that run at once
		if t := a.tool(call.Name); t != nil && t.Concurrent {
			waits = true
			a.launch(&concurrent, func() {
				defer a.Session.Rescue()
				a.answerCall(ctx, call, overBudget)
			})
		} else {
			a.answerCall(ctx, call, overBudget)
		}
	}
	if waits {
		a.idle(OnCalls, concurrent.Wait)
	}
	a.answerOpenCalls()
}

func (a *Agent) tool(name string) *tool.Tool {
	for i := range a.kit.Tools {
		if strings.EqualFold(a.kit.Tools[i].Spec.Name, name) {
			return &a.kit.Tools[i]
		}
	}
	return nil
}

func (a *Agent) answerCall(ctx context.Context, call llm.Call, overBudget error) {
	started := time.Now()
	var output tool.Output
	if overBudget != nil {
		output = failure(fmt.Errorf("not run: %w", overBudget))
	} else {
		output = a.Use(ctx, call)
	}
	result := &event.Result{
		Result: llm.Result{CallID: call.ID, Text: validText(output.Text), Images: output.Images, IsError: output.Failed},
		Tool:   call.Name, Saw: output.Saw, Diff: validText(output.Diff), Waited: output.Waited, DurationMS: time.Since(started).Milliseconds(),
	}
	if output.Failed && ctx.Err() != nil {
		result.Interrupted, result.Text = true, interruptedWhileRunning+"\n"+result.Text
	}
	a.Emit(result)
}

const interruptedWhileRunning = "This call was interrupted while it ran, and may have had part of its effect. Check before you repeat it."

// answerOpenCalls closes the calls that an interruption, or a crash, left without a result.
func (a *Agent) answerOpenCalls() {
	for _, call := range slices.Clone(a.Memory.open) {
		if call.result != nil {
			continue
		}
		result := &event.Result{Result: llm.Result{CallID: call.ID, IsError: true}, Tool: call.Name, Interrupted: true}
		switch {
		case call.child != nil && call.child.Background:
			result.Text, result.IsError, result.Interrupted = "It started in the background.\n\nagentId: "+call.child.ChildID, false, false
		case call.child != nil:
			// The child may have finished before the crash.
			outcome, _ := a.Session.Recall(call.child.ChildRun)
			result.Text, result.IsError, result.Interrupted = outcome.Report(), outcome.Status != event.Completed, outcome.Status == event.Interrupted
		case call.started:
			result.Text = interruptedWhileRunning
		default:
			result.Text = "This call was interrupted before it started, and did nothing."
		}
		a.Emit(result)
	}
}

// Use takes a call through the gate and the processors, and runs it. It is the
// only way in which a tool is ever run.
func (a *Agent) Use(ctx context.Context, call llm.Call) tool.Output {
	if t := a.tool(call.Name); t != nil {
		call.Name = t.Spec.Name
	}
	plan, approved, err := a.clear(ctx, call)
	if err != nil {
		return failure(err)
	}
	a.Emit(&event.Call{CallID: call.ID, Tool: plan.Action.Tool, Summary: plan.Summary, Approved: approved, Action: plan.Action})
	if err := ctx.Err(); err != nil {
		return failure(err)
	}
	output, err := plan.Run(ctx, a.grant(call, plan))
	if err != nil {
		output = failure(err)
	}
	for _, p := range a.kit.Processors {
		if p.PostTool != nil {
			p.PostTool(ctx, a, call.ID, plan, &output)
		}
	}
	return output
}

// clear returns the plan of a call that may run, and whether that took a person's word, or else why it may not.
func (a *Agent) clear(ctx context.Context, call llm.Call) (plan tool.Plan, approved bool, err error) {
	t := a.tool(call.Name)
	if t == nil {
		return plan, false, fmt.Errorf("there is no tool %q. Your tools are: %s", call.Name, a.toolNames())
	}
	if call.Fault != "" {
		return plan, false, errors.New(call.Fault)
	}
	plan, err = t.Prepare(tool.Env{AgentID: a.ID, CallID: call.ID, Dir: a.Dir, Project: a.Project, Origins: a.Origins, Seen: a.seen}, call.Args)
	if err != nil {
		if !a.Offered(call.Name) {
			err = fmt.Errorf("you do not have the tool %s. Your tools are: %s", call.Name, a.toolNames())
		}
		return plan, false, err
	}
	if plan.Action.Tool == "" {
		plan.Action.Tool, plan.Action.Kind = t.Name(), t.Kind
	}
	decision := a.Gate.Judge(a.Authority, plan.Action)
	for _, p := range a.kit.Processors {
		if p.PreTool != nil && decision.Verdict != policy.Deny {
			decision = decision.And(p.PreTool(ctx, a, call.ID, plan))
		}
	}
	approved, err = a.enforce(ctx, call, plan, decision)
	return plan, approved, err
}

// ErrRefused is wrapped by the error of [Agent.Permit].
var ErrRefused = errors.New("refused")

// Permit puts to the gate, and if need be to a person, a step that no model asked for.
func (a *Agent) Permit(ctx context.Context, plan tool.Plan) error {
	decision := a.Gate.Judge(a.Authority, plan.Action)
	if _, err := a.enforce(ctx, llm.Call{}, plan, decision); err != nil {
		return fmt.Errorf("%w: %s", ErrRefused, strings.TrimSuffix(decision.Reason+"; "+decision.Remedy, "; "))
	}
	return nil
}

// enforce returns the refusal of a call that may not go on, which it also records.
func (a *Agent) enforce(ctx context.Context, call llm.Call, plan tool.Plan, decision policy.Decision) (approved bool, _ error) {
	approved, denial := a.settle(ctx, call.ID, plan, decision)
	if denial == nil {
		return approved, nil
	}
	denial.CallID, denial.Tool, denial.Summary, denial.Args, denial.Action = call.ID, plan.Action.Tool, plan.Summary, call.Args, plan.Action
	a.Emit(denial)
	return false, refusal(denial)
}

// settle returns no denial if the decision allows the call or, where it asks, a person does.
func (a *Agent) settle(ctx context.Context, callID string, plan tool.Plan, decision policy.Decision) (approved bool, _ *event.Denial) {
	denial := &event.Denial{Reason: decision.Reason, Remedy: decision.Remedy}
	switch {
	case decision.Verdict == policy.Allow:
		return false, nil
	case decision.Verdict == policy.Deny:
		return false, denial
	case a.Session.Approved != nil && a.Session.Approved(callID):
		return true, nil
	case a.Session.Approve == nil:
		denial.Unanswered = true
		for above := a; above != nil; above = above.Parent {
			above.unapproved.Store(true)
		}
		return false, denial
	}
	defer a.PauseClock()()
	switch yes, words := a.Session.Approve(ctx, Approval{Agent: a, CallID: callID, Plan: plan, Decision: decision}); {
	case yes:
		return true, nil
	case ctx.Err() != nil:
		return false, &event.Denial{Reason: "the agent was stopped before the user answered"}
	default:
		return false, &event.Denial{Reason: plain.Detailed("the user said no", words)}
	}
}

func refusal(d *event.Denial) error {
	text := "Refused: " + strings.TrimSuffix(d.Reason, ".") + "."
	if d.Unanswered {
		text += " Nobody is here to approve it."
	}
	if d.Remedy != "" {
		text += " The user can " + d.Remedy + "."
	}
	return errors.New(text + " Do not try to get around this: do what you can without it, and say what was refused.")
}

func (a *Agent) grant(call llm.Call, plan tool.Plan) tool.Grant {
	switch action := plan.Action; action.Kind {
	case policy.Web:
		return tool.Grant{Reach: func(ctx context.Context, site policy.Site, sends bool) error {
			plan.Action.Site, plan.Action.Sends = site, sends
			_, err := a.enforce(ctx, call, plan, a.Gate.Judge(a.Authority, plan.Action))
			return err
		}}
	case policy.Read, policy.Write:
		return tool.Grant{MayRead: a.Gate.MayRead(a.Authority, action)}
	case policy.Execute:
		return tool.Grant{Confinement: a.Gate.Confine(a.Authority, action)}
	}
	return tool.Grant{}
}

func (a *Agent) seen(path string) string {
	a.emitting.Lock()
	defer a.emitting.Unlock()
	return a.Memory.seen[path]
}

func (a *Agent) toolNames() string {
	if len(a.offered) == 0 {
		return "none"
	}
	names := make([]string, len(a.offered))
	for i, t := range a.offered {
		names[i] = t.Name
	}
	return strings.Join(names, ", ")
}

func failure(err error) tool.Output { return tool.Output{Text: err.Error(), Failed: true} }
