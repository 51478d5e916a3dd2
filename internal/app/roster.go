package app

import (
	"context"
	"errors"

	"cadre/internal/agent"
	"cadre/internal/catalog"
	"cadre/internal/engine"
	"cadre/internal/policy"
	"cadre/internal/tool"
	"cadre/internal/tools/delegate"
	"cadre/internal/tools/mcp"
	"cadre/internal/tools/question"
)

// A Roster describes the agents as a run with the same options would find them.
type Roster struct {
	directory

	app  *App
	gate *policy.Gate
	box  toolbox
	// shared are the sharedTools, which are not to be run.
	shared []tool.Tool
	ask    question.Asker
	// tools are those of an agent with no restrictions.
	tools []tool.Tool
}

// Roster reads the agent files. canAsk says that a person would be there to answer questions.
func (app *App) Roster(canAsk bool) (*Roster, error) {
	agents, err := app.directory()
	if err != nil {
		return nil, err
	}
	r := &Roster{directory: agents, app: app, gate: app.gateFor(agents), box: app.toolbox(agents, app.newHub()), shared: sharedTools(nil)}
	if canAsk {
		r.ask = func(context.Context, string, []question.Question) ([]string, error) {
			return nil, errors.ErrUnsupported
		}
	}
	r.tools = r.toolsOf(new(agent.Definition), policy.Authority{})
	return r, nil
}

// toolsOf starts no MCP server, and so knows of each what it offered last.
func (r *Roster) toolsOf(d *agent.Definition, a policy.Authority) []tool.Tool {
	idle := &engine.Agent{Definition: d, Authority: a, Place: engine.Place{Gate: r.gate}}
	tools, _ := r.box.toolsOf(context.Background(), idle, r.shared, delegate.Samples(r.gate, a, r.directory), r.ask)
	return tools
}

// A Card is what a listing says of one definition. A refused file has little but its Error.
type Card struct {
	Name        string       `json:"name"`
	Description string       `json:"description"`
	Mode        agent.Mode   `json:"mode"`
	Source      agent.Source `json:"source"`
	Path        string       `json:"path"`
	Dialect     string       `json:"dialect"`
	RemixOf     string       `json:"remix_of"`
	Model       string       `json:"model"`
	Fallbacks   []string     `json:"fallback_models,omitempty"`
	Trust       policy.Trust `json:"trust"`
	Hidden      bool         `json:"hidden"`
	// Tools names those that the model will be offered.
	Tools  []string   `json:"tools"`
	Limits CardLimits `json:"limits"`

	Disabled   bool   `json:"disabled,omitempty"`
	ShadowedBy string `json:"shadowed_by,omitempty"`
	Error      string `json:"error,omitempty"`
}

// CardLimits are an agent's limits, with time in milliseconds.
type CardLimits struct {
	agent.Limits
	MaxTimeMS int64 `json:"max_time_ms,omitempty"`
}

// CanPick reports whether a definition is among those that a user is shown.
func CanPick(e catalog.Entry) bool {
	return e.Err == nil && !e.Disabled && e.ShadowedBy == "" && !e.Definition.Hidden
}

// Pickable returns the agents that a user is shown, other than those of one mode.
func (r *Roster) Pickable(except agent.Mode) (agents []*agent.Definition) {
	for _, e := range r.Entries() {
		if CanPick(e) && e.Definition.Mode != except {
			agents = append(agents, e.Definition)
		}
	}
	return agents
}

// Cards describes the agents that a user can pick or, with all, every definition.
func (r *Roster) Cards(all bool) []Card {
	cards := []Card{}
	for _, e := range r.Entries() {
		if all || CanPick(e) {
			cards = append(cards, r.card(e))
		}
	}
	return cards
}

// ToolNames returns the names of all the tools that exist here.
func (r *Roster) ToolNames() []string {
	names := make([]string, len(r.tools))
	for i, t := range r.tools {
		names[i] = t.Name()
	}
	return names
}

func (r *Roster) card(e catalog.Entry) Card {
	card := Card{Name: e.Name, Source: e.Source, Path: e.Path, Dialect: e.Dialect, Disabled: e.Disabled, ShadowedBy: e.ShadowedBy, Tools: []string{}}
	if e.Err != nil {
		card.Error = e.Err.Error()
		return card
	}
	d := e.Definition
	card.Description, card.Mode, card.RemixOf, card.Trust, card.Hidden = d.Description, d.Mode, d.RemixOf, d.Profile.Trust, d.Hidden
	if card.Model = "inherit"; len(d.Models) > 0 {
		card.Model, card.Fallbacks = d.Models[0], d.Models[1:]
	}
	card.Limits = CardLimits{d.Limits, d.Limits.MaxTime.Milliseconds()}
	card.Limits.MaxTime = 0

	authority := r.authority(d)
	for _, t := range r.toolsOf(d, authority) {
		if t.OfferedTo(r.gate, authority) {
			card.Tools = append(card.Tools, t.Name())
		}
	}
	return card
}

func (r *Roster) serversOf(d *agent.Definition) []*mcp.Server {
	return r.app.serversOf(r.box.servers, r.Library, d.MCPServers)
}

func (r *Roster) authority(d *agent.Definition) policy.Authority {
	return r.app.rootAuthority(d.Profile, r.app.mode(nil))
}
