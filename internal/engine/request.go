package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"cadre/internal/event"
	"cadre/internal/llm"
)

const (
	firstWait = 500 * time.Millisecond
	maxWait   = 30 * time.Second
	// maxRetryAfter is the longest wait that a provider may ask for before we give up on it.
	maxRetryAfter = 2 * time.Minute
)

// preamble is a request without its messages. The agent's own prompt comes
// first, since conversations in any project share it.
func (a *Agent) preamble() *llm.Request {
	req := &llm.Request{Tools: a.offered, Sampling: a.Definition.Sampling}
	if a.Definition.Prompt != "" {
		req.System = append(req.System, validText(a.Definition.Prompt))
	}
	for _, section := range a.Memory.sections {
		if section.Text != "" {
			req.System = append(req.System, section.Text)
		}
	}
	return req
}

// Size returns the tokens in the next request, and the part of them that its messages take.
func (a *Agent) Size() (total, messages int) {
	m, fixed := a.Memory, a.preamble().EstimateTokens()
	if total = fixed + m.totals.Tokens; !m.compacted {
		total = max(total, m.counted+m.added)
	}
	return total, total - fixed
}

// converse sends the conversation, and adds the reply to it.
func (a *Agent) converse(ctx context.Context) (*event.Reply, error) {
	req := a.preamble()
	req.Messages, req.Running = a.Memory.Messages, &a.Memory.totals
	expected := req.EstimateTokens()
	reply, spend, err := a.complete(ctx, OnReply, req, func(d llm.Delta) { a.Emit(&event.Delta{Delta: d}) })
	if err != nil {
		return nil, err
	}
	entered := a.Memory.added
	if !a.Memory.compacted {
		entered = max(entered, spend.Usage.Prompt()-a.Memory.counted)
	}
	a.budget.charge(entered+spend.Usage.Output, spend.CostUSD)

	reply.Message.Model = spend.Model
	e := &event.Reply{Message: reply.Message, Stop: reply.Stop, Spend: spend}
	a.Emit(e)
	a.checkPromptWasRead(expected, spend.Usage.Prompt())
	return e, nil
}

// Consult asks the agent's model something outside the conversation, on the agent's budget.
func (a *Agent) Consult(ctx context.Context, req *llm.Request) (*llm.Message, *event.Spend, error) {
	reply, spend, err := a.complete(ctx, OnAside, req, func(llm.Delta) {})
	if err != nil {
		return nil, nil, err
	}
	a.budget.charge(spend.Usage.Output, spend.CostUSD)
	return reply.Message, spend, nil
}

// complete gets a reply from the first model that can give one. A model that
// has been given up on is not tried again in this run.
func (a *Agent) complete(ctx context.Context, cue Cue, req *llm.Request, onDelta func(llm.Delta)) (*llm.Reply, *event.Spend, error) {
	for {
		if err := a.loadModel(ctx); err != nil {
			return nil, nil, err
		}
		req.Model = a.Model()
		var reply *llm.Reply
		var err error
		started := time.Now()
		a.Session.Conductor.Wait(a, cue, func() { reply, err = a.retry(ctx, req, onDelta) })
		if err == nil {
			return reply, spendOf(req, reply, time.Since(started)), nil
		}
		if !a.fallBack(err) {
			return nil, nil, err
		}
	}
}

func (a *Agent) retry(ctx context.Context, req *llm.Request, onDelta func(llm.Delta)) (*llm.Reply, error) {
	waits := backoff.ExponentialBackOff{InitialInterval: firstWait, MaxInterval: maxWait, Multiplier: 2, RandomizationFactor: 0.25}
	shared := a.Session.throttle(req.Model.ProviderName)
	var wait time.Duration
	var before traffic // as of the last failure
	for attempt := 1; ; attempt++ {
		if err := shared.await(ctx, wait); err != nil {
			return nil, err
		}
		var reply *llm.Reply
		now, err := shared.send(func() (err error) {
			reply, err = req.Model.Provider.Complete(ctx, req, onDelta)
			return err
		})
		var failure *llm.Error
		if !errors.As(err, &failure) || failure.Kind != llm.Transient {
			return reply, err
		}
		// While a provider serves others, a rate limit means "wait your turn", and uses up no attempts.
		if failure.RateLimited && now.served > before.served {
			attempt = 1
			waits.Reset()
		} else if failure.RateLimited && shared.isServing(before) {
			attempt = 1
		}
		before = now
		if attempt > req.Model.MaxRetries {
			return nil, err
		}
		if wait = failure.RetryAfter; wait > maxRetryAfter {
			return nil, fmt.Errorf("%w (it asks for a wait of %s)", err, wait.Round(time.Second))
		} else if wait <= 0 {
			wait = waits.NextBackOff()
		}
		if failure.RateLimited {
			shared.hold(wait)
		}
		a.Emit(&event.Retry{Cause: failure.Message, Attempt: attempt, Of: req.Model.MaxRetries, WaitMS: wait.Milliseconds()})
	}
}

// spendOf estimates whatever the provider did not count, so that budgets and compaction still work.
func spendOf(req *llm.Request, reply *llm.Reply, took time.Duration) *event.Spend {
	spend := &event.Spend{Model: req.Model.Name(), Usage: reply.Usage, Unpriced: req.Model.Price == nil, DurationMS: took.Milliseconds()}
	if spend.Usage.Prompt() == 0 {
		spend.Usage.Input, spend.Estimated = req.EstimateTokens(), true
	}
	if spend.Usage.Output == 0 && len(reply.Message.Blocks) > 0 {
		spend.Usage.Output, spend.Estimated = reply.Message.EstimateTokens(), true
	}
	spend.CostUSD = req.Model.Price.Cost(spend.Usage)
	return spend
}

func isBlank(m *llm.Message) bool { return strings.TrimSpace(m.Text()) == "" }
