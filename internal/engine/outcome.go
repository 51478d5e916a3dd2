package engine

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"cadre/internal/event"
	"cadre/internal/plain"
)

// maxReportBytes bounds what one child's answer can take of its parent's window.
const maxReportBytes = 100_000

// An Outcome is how an agent's work on one prompt ended.
type Outcome struct {
	AgentID string
	event.Ending
	// Err is what ended the work, if it did not complete. It is not stored.
	Err error
}

// A LimitError ends a run with the status "limit".
type LimitError struct{ Reason string }

func (e *LimitError) Error() string { return e.Reason }

func statusOf(err error) (event.Status, string) {
	var limit *LimitError
	switch {
	case err == nil:
		return event.Completed, ""
	case errors.As(err, &limit):
		return event.Limit, limit.Reason
	case errors.Is(err, context.Canceled):
		return event.Interrupted, ""
	}
	return event.Failed, err.Error()
}

// Report tells a parent's model how its child's work ended.
func (o Outcome) Report() string {
	answer := plain.Clip(o.Answer, maxReportBytes)
	parts := []string{cmp.Or(answer, "The agent finished without an answer.")}
	if o.Status != event.Completed {
		if parts[0] = "The agent did not finish. status: " + string(o.Status); o.Reason != "" {
			parts[0] += " (" + o.Reason + ")"
		}
		if answer != "" {
			parts = append(parts, "Its last words:\n"+answer)
		}
		if o.AgentID != "" {
			parts = append(parts, "Its work so far is kept, and it can be resumed.")
		}
	}
	if parts = append(parts, o.Remarks...); o.AgentID != "" {
		parts = append(parts, "agentId: "+o.AgentID)
	}
	return strings.Join(parts, "\n\n")
}

// unbriefed warns a parent that its child's history lacks the latest task.
const unbriefed = "It had not yet been given its task, so repeat that in full if you resume it."

// Recall reads how one run of a child ended. One that was killed counts as interrupted.
func (s *Session) Recall(child event.ChildRun) (Outcome, error) {
	events, err := s.Store.Read(child.ChildID)
	outcome := Outcome{AgentID: child.ChildID, Ending: event.Ending{Status: event.Interrupted}}
	var run *event.Run
	for _, e := range events {
		if begun, ok := e.(*event.Run); ok {
			run = begun
		}
		if run == nil || run.Number != child.Run {
			continue
		}
		switch e := e.(type) {
		case *event.Run:
			outcome.Remarks = []string{unbriefed}
		case *event.Prompt:
			if outcome.Remarks = nil; run.Dir != s.Place.Dir {
				outcome.Remarks = []string{"It was working in " + run.Dir + "."}
			}
		case *event.Reply:
			outcome.Answer = cmp.Or(strings.TrimSpace(e.Message.Text()), outcome.Answer)
		case *event.End:
			outcome.Ending = e.Ending
		}
	}
	return outcome, err
}
