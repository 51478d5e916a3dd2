package tui

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"cadre/internal/app"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/policy"
)

const (
	builder = "build"
	planner = "plan"
	working = "Working"
)

// A work is what the conversation is busy with. There is one at a time.
type work struct {
	doing   string
	started time.Time
	stop    context.CancelFunc
	// terms are those in force. They are empty if no agent is at work.
	terms terms
	// unshown is what the user entered, until the log has it.
	unshown string
	// steerable says that the root agent reads messages.
	steerable bool
	output    tail // of the user's own command
}

// submit acts on a line that the user has entered. One that is refused is printed with the reason, and leaves the editor free for the next.
func (s *screen) submit(text string) (accepted bool) {
	c, args, err := s.commandIn(text)
	switch {
	case err != nil:
		s.log.block(promptLines(text, s.width))
	case c != nil && c.run != nil && (s.work == nil || c.anyTime):
		if c.name != "team" { // which is a prompt of the conversation
			s.log.block(promptLines(text, s.width))
		}
		err = c.run(s, args)
	case s.work == nil && text[0] == '!':
		s.shell(text)
	case s.work == nil:
		s.prompt(text)
	case c == nil && text[0] != '!' && text[0] != '@' && s.work.steerable && s.work.terms.alike(s.next) && len(s.held) == 0:
		s.steering = append(s.steering, text)
		s.conversation.Queue(text)
	default: // it needs a turn of its own
		s.held = append(s.held, text)
	}
	if err != nil {
		s.log.fault(err)
	}
	return err == nil
}

// start runs job in the background. What it returns is called when it has ended, and reports whether it went well.
func (s *screen) start(w *work, job func(context.Context) (finish func() bool)) {
	ctx, stop := context.WithCancel(context.Background())
	w.started, w.stop = time.Now(), stop
	s.work, s.planReady = w, false
	s.background(func() func() {
		finish := job(ctx)
		return func() {
			s.work = nil
			s.goOn(finish() && ctx.Err() == nil)
			stop()
		}
	})
}

// goOn takes up the text that was entered meanwhile. After a failure or an interruption, it goes back to the editor.
func (s *screen) goOn(wentWell bool) {
	if unread := s.conversation.Unqueue(); len(unread) > 0 {
		s.held = slices.Insert(s.held, 0, strings.Join(unread, "\n\n"))
	}
	s.steering = nil
	s.reread()
	for wentWell && s.work == nil && len(s.held) > 0 {
		next := s.held[0]
		s.held = s.held[1:]
		wentWell = s.submit(next)
	}
	if !wentWell && len(s.held) > 0 {
		s.editor.Set(strings.TrimSpace(strings.Join(append(s.held, s.editor.Text()), "\n")))
		s.held, s.dismissed = nil, s.editor.Before()
	}
}

func (s *screen) interrupt() {
	if s.work != nil {
		s.work.doing = "Stopping"
		s.work.stop()
	}
}

// runAgents starts work that is stored in the conversation. If it is interrupted before it begins, the text goes back to the editor.
func (s *screen) runAgents(w *work, run func(context.Context) (engine.Outcome, error)) {
	w.terms = s.next
	s.crew.newTurn()
	s.selected = ""
	s.start(w, func(ctx context.Context) func() bool {
		outcome, err := run(ctx)
		if err == nil && outcome.AgentID == "" { // it has no End event to say so
			err = errors.New(outcome.Reason)
		}
		return func() bool {
			if w.unshown != "" && ctx.Err() != nil {
				s.held = slices.Insert(s.held, 0, w.unshown)
				return false
			}
			if err != nil {
				s.showUnshown(w)
				s.log.fault(err)
			}
			s.planReady = outcome.Status == event.Completed && w.steerable && (w.terms.agent == planner || w.terms.mode == policy.Plan)
			return outcome.Status == event.Completed
		}
	})
}

// showUnshown prints what the user entered, for work that has failed before it stored that.
func (s *screen) showUnshown(w *work) {
	if w.unshown != "" {
		s.log.block(promptLines(w.unshown, s.width))
		w.unshown = ""
	}
}

func (s *screen) prompt(text string) {
	s.runAgents(&work{doing: working, unshown: text, steerable: true}, func(ctx context.Context) (engine.Outcome, error) {
		return s.conversation.Prompt(ctx, &event.Prompt{Text: text})
	})
}

// handOver gives the plan, which is in the conversation, to the agent that can carry it out.
func (s *screen) handOver() {
	if !s.planReady {
		s.hint = "There is no finished plan to hand over. Tab chooses the plan agent."
		return
	}
	choice := app.Choice{Agent: builder}
	if s.next.mode == policy.Plan {
		choice.Mode = policy.Normal
	}
	s.choose(choice)
	s.prompt("Carry out the plan.")
}

// observe shows one event of any agent.
func (s *screen) observe(e event.Event) {
	m := s.crew.add(e)
	if s.reader != nil && s.reader.agent == m {
		s.reader.printer.event(e)
	}
	if m != s.crew.root {
		if notice, ok := e.(*event.Notice); ok {
			s.log.note(m.name + ": " + notice.Text)
		}
		return
	}
	if end, ok := e.(*event.End); ok && end.Status != event.Interrupted {
		s.showUnshown(s.work)
	}
	s.log.event(e)
	switch e := e.(type) {
	case *event.Run:
		s.work.terms.agent, s.work.terms.mode, s.work.terms.model = e.Agent, e.Mode, e.Models[0]
	case *event.Reply:
		if e.Spend != nil {
			s.work.terms.model = e.Spend.Model // a fallback, perhaps
		}
	case *event.Prompt:
		s.work.unshown, s.work.steerable = "", e.To == ""
	case *event.Message:
		if i := slices.Index(s.steering, e.Text); i >= 0 {
			s.steering = slices.Delete(s.steering, i, i+1)
		}
	}
}

// replay shows a conversation that has been resumed, or with no events a new one.
func (s *screen) replay(events []event.Event) {
	const mostShown = 300
	s.crew, s.selected, s.planReady, s.reader = crew{}, "", false, nil
	if s.crew.newTurn(); len(events) == 0 {
		return
	}
	if err := s.crew.recall(s.setup.Store, events); err != nil {
		s.log.fault(err)
	}
	if len(events) > mostShown {
		s.log.note("This is the end of a longer conversation. ctrl+o shows all of it.")
	}
	for _, e := range last(events, mostShown) {
		s.log.event(e)
	}
	s.log.settle()
	for _, e := range events {
		if run, ok := e.(*event.Run); ok {
			s.next.agent, s.next.mode = run.Agent, run.Mode
		}
	}
}
