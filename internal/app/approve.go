package app

import (
	"context"
	"slices"

	"cadre/internal/engine"
	"cadre/internal/policy"
	"cadre/internal/tools/question"
)

// An Answer is a person's reply to an approval. Its zero value is a plain no.
type Answer struct {
	Yes bool
	// Always keeps the decision's grants, if it has any, for the project.
	Always bool
	// Words go to the model with a no.
	Words string
}

// approver returns nil if there is nobody to ask.
func (c *Conversation) approver() func(context.Context, engine.Approval) (bool, string) {
	if c.face.Approve == nil {
		return nil
	}
	ledger := c.app.Trust
	return func(ctx context.Context, call engine.Approval) (bool, string) {
		// An "always" may have been answered since the agent's gate was made.
		allowed := func() bool {
			return len(call.Decision.Grants) > 0 && call.Agent.Gate.Approving(slices.Concat(ledger.Always(), c.knownHosts())).Judge(call.Agent.Authority, call.Plan.Action).Verdict == policy.Allow
		}
		var answer Answer
		c.queue.inTurn(ctx, call.Agent, allowed, func() {
			if answer = c.face.Approve(ctx, call); answer.Always {
				if err := ledger.AllowAlways(call.Decision.Grants); err != nil {
					call.Agent.Notify("%v", err)
				}
				c.queue.settle()
			} else if answer.Yes && onlyNewHost(call) {
				c.mu.Lock()
				c.hosts = append(c.hosts, call.Decision.Grants...)
				c.mu.Unlock()
				c.queue.settle()
			}
		})
		return answer.Yes || allowed(), answer.Words
	}
}

// onlyNewHost reports whether a call asks for no reason but that it reads from a new host. One yes settles that for the conversation.
func onlyNewHost(call engine.Approval) bool {
	act, inAuto := call.Plan.Action, call.Agent.Authority
	inAuto.Mode = policy.Auto
	return act.Site.Host != "" && !act.Sends && call.Agent.Gate.Judge(inAuto, act).Verdict == policy.Allow
}

func (c *Conversation) knownHosts() []policy.Rule {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clip(c.hosts)
}

// asker puts an agent's questions in the same queue as the approvals.
func (c *Conversation) asker(a *engine.Agent) question.Asker {
	return func(ctx context.Context, name string, questions []question.Question) (answers []string, err error) {
		c.queue.inTurn(ctx, a, func() bool { return false }, func() { answers, err = c.face.Ask(ctx, name, questions) })
		if err == nil {
			err = ctx.Err()
		}
		return answers, err
	}
}
