package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"cadre/internal/agent"
	"cadre/internal/catalog"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/policy"
	"cadre/internal/sandbox"
	"cadre/internal/tools/mcp"
)

// ErrNotOffered is wrapped by the error for a tool that stands for no agent.
var ErrNotOffered = errors.New("no callable agent has the name")

// An Offer is an agent that other programs may call as a tool.
type Offer struct {
	*agent.Definition
	Tool string
	// ReadOnly says that it can change nothing, and Closed that it can reach nothing beyond the machine's files. Both err towards false.
	ReadOnly, Closed bool
}

func isOffered(e catalog.Entry) bool { return CanPick(e) && e.Definition.Mode != agent.Primary }

// Offers describes the callable agents. It assumes the worst of children, since to follow each agent's would be quadratic.
func (r *Roster) Offers() (offers []Offer) {
	hooked := len(r.Hooks(true))+len(r.Hooks(false)) > 0
	for _, e := range r.Entries() {
		if !isOffered(e) {
			continue
		}
		d, a := e.Definition, r.authority(e.Definition)
		has := func(kind policy.Kind) bool { return len(r.offered(a, kind)) > 0 }
		contained := !hooked && !runsHooks(d) && !r.gate.Offers(a, "task", policy.Delegate) && len(r.senders(d, a)) == 0
		offers = append(offers, Offer{
			Definition: d, Tool: mcp.ToolName(e.Name),
			ReadOnly: contained && !d.Memory && len(r.changers(d, a)) == 0 && (sandbox.CanConfine() || !has(policy.Execute)),
			Closed:   contained && !has(policy.Execute) && !has(policy.Web) && !has(policy.Search),
		})
	}
	return offers
}

// Call is Prompt for another program, which gets no more than the agent of an [Offer] has. So the task
// is only text, even if it starts with @NAME or /NAME, and only that agent's own conversation is resumed.
func (c *Conversation) Call(ctx context.Context, tool, task string) (engine.Outcome, error) {
	agents, err := c.reload()
	if err != nil {
		return engine.Outcome{}, err
	}
	entries := agents.Entries()
	i := slices.IndexFunc(entries, func(e catalog.Entry) bool {
		return mcp.ToolName(e.Name) == tool && (isOffered(e) || e.Err != nil && e.ShadowedBy == "")
	})
	if i < 0 {
		return engine.Outcome{}, fmt.Errorf("%w %q; list the tools again", ErrNotOffered, tool)
	} else if entries[i].Err != nil {
		return engine.Outcome{}, entries[i].Err
	}
	c.app.options.Agent = entries[i].Name
	past, err := c.reopen()
	if err == nil && past != nil {
		err = c.app.belongsTo(agents, entries[i].Definition, past.ID)
	}
	if err != nil {
		past.Close()
		return engine.Outcome{}, err
	}
	root, err := c.root(ctx, agents, past, task)
	if err != nil {
		return engine.Outcome{}, err
	}
	return root.Run(ctx, &event.Prompt{Text: task}), nil
}

// belongsTo refuses a conversation in which any other agent has had a run, and a child's, whose parent's guards would be missing.
func (app *App) belongsTo(agents directory, def *agent.Definition, id string) error {
	events, err := app.Store.Read(id)
	for _, e := range events {
		run, ok := e.(*event.Run)
		if !ok || run.Definition == nil && run.ParentID == "" {
			continue
		}
		if run.ParentID != "" {
			return fmt.Errorf("%s is a sub-agent of another conversation; leave out resume to start a new one", id)
		}
		if now, _ := agents.sameFile(run.Definition); now == nil || now.Name != def.Name {
			return fmt.Errorf("%s is not a conversation of %s alone; resume it with the tool that gave the id, or leave out resume", id, def.Name)
		}
	}
	return err
}
