package engine

import (
	"context"
	"errors"
	"slices"

	"cadre/internal/event"
	"cadre/internal/llm"
)

// A Child is an agent that another has started. It ends before its parent does.
type Child struct {
	*Agent
	// Spawn is the parent's record of this run.
	Spawn *event.Spawn
	// Stop interrupts it and its descendants. It does not wait.
	Stop context.CancelFunc

	done    chan struct{}
	outcome Outcome // set before done is closed
}

// Ended returns the child's outcome, if it has one yet.
func (c *Child) Ended() (Outcome, bool) {
	select {
	case <-c.done:
		return c.outcome, true
	default:
		return Outcome{}, false
	}
}

// Wait returns the child's outcome. Only a concurrent call may use it: see [Agent.Await].
func (c *Child) Wait() Outcome {
	<-c.done
	return c.outcome
}

// Start sets a child to work, within this agent's authority and budget. callID names
// the call that asked for it. An error means that it did not start.
func (a *Agent) Start(ctx context.Context, callID string, launch Launch, prompt *event.Prompt) (*Child, error) {
	if err := a.Session.admit(a.depth + 1); err != nil {
		launch.Past.Close()
		return nil, err
	}
	agent, err := a.Session.newAgent(ctx, launch, a, callID, a.Authority.BoundsFor(launch.Definition.Name), a.budget)
	if err != nil {
		return nil, err
	}
	child := &Child{Agent: agent, done: make(chan struct{})}
	ctx, child.Stop = context.WithCancel(ctx)
	// The child's transcript comes first, so that every id in the parent's can be resumed.
	if ctx, err = child.open(ctx); err != nil {
		child.Stop()
		return nil, err
	}
	child.Spawn = &event.Spawn{
		CallID: callID, ChildRun: event.ChildRun{ChildID: child.ID, Run: child.number()},
		Agent: child.Definition.Name, Title: child.Title, Background: launch.Background,
	}
	a.Emit(child.Spawn)
	a.mail.adopt(child)
	defer a.launched()
	go func() {
		defer a.Session.Rescue()
		defer child.Stop()
		defer a.Session.Conductor.End(agent)
		release := a.breadth.acquire(ctx)
		child.outcome = child.perform(ctx, prompt, child.loop)
		release()
		a.mail.childEnded(child)
	}()
	return child, nil
}

// Children returns those that the agent has started in this run, in order.
func (a *Agent) Children() []*Child { return a.mail.family() }

// Await waits until some children have all ended, or ctx is done. The caller tells the
// model of those that it returns, so no report follows. It must not be a concurrent call.
func (a *Agent) Await(ctx context.Context, children []*Child) (ended []Outcome, running []*event.Spawn) {
	a.idle(OnChildren, func() {
		for _, child := range children {
			select {
			case <-child.done:
			case <-ctx.Done():
			}
		}
	})
	for _, child := range children {
		outcome, ok := child.Ended()
		if !ok {
			running = append(running, child.Spawn)
			continue
		}
		if ended = append(ended, outcome); a.mail.withdrawReport(child.Spawn.ChildRun) {
			a.Emit(&event.Report{ChildRun: child.Spawn.ChildRun})
		}
	}
	return ended, running
}

// Unheard returns the background children whose end the model has not been told of.
func (a *Agent) Unheard() []*Child {
	a.emitting.Lock()
	defer a.emitting.Unlock()
	return slices.DeleteFunc(slices.Clone(a.Children()), func(c *Child) bool { return !slices.Contains(a.Memory.unreported, c.Spawn) })
}

// Spawned returns the latest run of each child that the agent has ever started, in order.
func (a *Agent) Spawned() []*event.Spawn {
	a.emitting.Lock()
	defer a.emitting.Unlock()
	var latest []*event.Spawn
	seen := map[string]bool{}
	for _, spawn := range slices.Backward(a.Memory.children) {
		if !seen[spawn.ChildID] {
			latest, seen[spawn.ChildID] = append(latest, spawn), true
		}
	}
	slices.Reverse(latest)
	return latest
}

// Lead is Run for work that the user gave to other agents. Its answer joins this
// conversation with no request in between.
func (a *Agent) Lead(ctx context.Context, prompt *event.Prompt, work func(context.Context) (Outcome, error)) Outcome {
	return a.run(ctx, prompt, func(ctx context.Context) (err error) {
		var outcome Outcome
		if a.idle(OnLed, func() { outcome, err = work(ctx) }); err != nil {
			return err
		}
		a.answer, a.structured = outcome.Answer, outcome.Structured
		message := &llm.Message{Role: llm.Assistant, Blocks: []llm.Block{{Text: outcome.Report()}}}
		a.Emit(&event.Reply{Message: message, Stop: llm.Finished})
		switch outcome.Status {
		case event.Limit:
			return &LimitError{outcome.Reason}
		case event.Failed:
			return errors.New(outcome.Reason)
		case event.Interrupted:
			return context.Canceled
		}
		return nil
	})
}
