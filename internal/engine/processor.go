package engine

import (
	"context"

	"cadre/internal/event"
	"cadre/internal/policy"
	"cadre/internal/tool"
)

// A Processor is one stage of an agent's pipeline: any of the hooks below.
// Each agent has its own. The tool hooks may run for several calls at once.
// Unless it says otherwise, a hook's error ends the run.
type Processor struct {
	// Prompt may change the prompt before it is stored.
	Prompt func(ctx context.Context, a *Agent, prompt *event.Prompt) error
	// Message may add attachments to a message from the user, which it gets in the form of a prompt.
	Message func(ctx context.Context, a *Agent, message *event.Prompt) error
	// BeforeRequest runs when every call has its result.
	BeforeRequest func(ctx context.Context, a *Agent) error
	// Overflow makes the conversation smaller, after the API has refused its size.
	Overflow func(ctx context.Context, a *Agent) error
	// PreTool guards a call that the gate has not denied. The stricter verdict stands.
	PreTool func(ctx context.Context, a *Agent, callID string, plan tool.Plan) policy.Decision
	// PostTool may change the output before it is stored.
	PostTool func(ctx context.Context, a *Agent, callID string, plan tool.Plan, output *tool.Output)
	// Stop runs when the model has answered. If it returns an objection, the
	// model is told that and goes on.
	Stop func(ctx context.Context, a *Agent, answer string) (objection string, err error)
	// End runs however the work ended, even if Prompt did not, and may change the ending. The agent's children have ended.
	// These hooks run last to first.
	End func(ctx context.Context, a *Agent, ending *event.Ending)
}
