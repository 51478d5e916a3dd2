package engine

import (
	"context"
	"errors"
	"fmt"

	"cadre/internal/event"
	"cadre/internal/llm"
)

// maxShrinks bounds the attempts to make one request fit the model's window.
const maxShrinks = 5

// loop is the one loop: ask the model, run its calls, repeat.
func (a *Agent) loop(ctx context.Context) error {
	for {
		if err := a.prepareTurn(ctx); err != nil {
			return err
		}
		reply, err := a.nextReply(ctx)
		if err != nil {
			return err
		}
		calls := reply.Message.Calls()
		a.runCalls(ctx, calls)

		correction, err := a.review(reply)
		if err == nil && correction == "" && len(calls) == 0 && !a.expectsMail(ctx, false) {
			if correction, err = a.objection(ctx); err == nil && correction == "" && !a.expectsMail(ctx, true) {
				return nil
			}
		}
		if err != nil {
			return err
		}
		if correction != "" {
			a.Tell("%s", correction)
		}
	}
}

func (a *Agent) prepareTurn(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := a.budget.takeTurn(); err != nil {
		return err
	}
	if err := a.loadModel(ctx); err != nil {
		return err
	}
	for _, p := range a.kit.Processors {
		if p.BeforeRequest != nil {
			if err := p.BeforeRequest(ctx, a); err != nil {
				return err
			}
		}
	}
	if err := a.readMail(ctx); err != nil {
		return err
	}
	if warning := a.budget.warning(); warning != "" {
		a.Tell("%s. Wrap up now: say what is done, what you found and what is left.", warning)
	}
	return nil
}

// nextReply asks the model, mending the conversation if the API refuses it.
func (a *Agent) nextReply(ctx context.Context) (*event.Reply, error) {
	shrinks, droppedReasoning := 0, false
	for {
		reply, err := a.converse(ctx)
		var refusal *llm.Error
		switch {
		case !errors.As(err, &refusal):
			return reply, err
		case refusal.Kind == llm.StaleReasoning && !droppedReasoning:
			droppedReasoning = true
			a.Emit(&event.DropReasoning{})
		case refusal.Kind == llm.Overflow && shrinks < maxShrinks:
			shrinks++
			if cause := a.shrink(ctx); cause != nil {
				return nil, fmt.Errorf("%w: %w", err, cause)
			}
		default:
			return nil, err
		}
	}
}

func (a *Agent) shrink(ctx context.Context) error {
	for _, p := range a.kit.Processors {
		if p.Overflow != nil {
			return p.Overflow(ctx, a)
		}
	}
	return errors.New("the agent has no compaction processor; add it, or use a model with a larger window")
}

// objection returns the first reason that a processor has for not stopping yet.
func (a *Agent) objection(ctx context.Context) (string, error) {
	for _, p := range a.kit.Processors {
		if p.Stop != nil {
			if objection, err := p.Stop(ctx, a, a.answer); objection != "" || err != nil {
				return objection, err
			}
		}
	}
	return "", nil
}
