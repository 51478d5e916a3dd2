package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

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

// A Sheet is all that can be said of one agent.
type Sheet struct {
	Card
	// Effect says in a line what the agent can really change.
	Effect string `json:"effect"`
	// ParentFile is the file that defines RemixOf.
	ParentFile string `json:"parent_file,omitempty"`
	// RunsOn is the model that Model stands for here, if a provider is set up.
	RunsOn string `json:"resolved_model,omitempty"`
	// Rules are the agent's own, as its files wrote them. Allow is nil if it has no list.
	Rules struct {
		Allow []string `json:"allow"`
		Add   []string `json:"add,omitempty"`
		Ask   []string `json:"ask,omitempty"`
		Deny  []string `json:"deny,omitempty"`
	} `json:"rules"`
	// Missing names the tools that its files ask for, and that do not exist here.
	Missing []string `json:"unavailable_tools,omitempty"`
	// Spawn names the agents that it may start, with * for any.
	Spawn     []string        `json:"spawn"`
	Network   bool            `json:"network"`
	Isolation agent.Isolation `json:"isolation"`
	Memory    bool            `json:"memory"`
	// MemoryFile holds the agent's notes on this project.
	MemoryFile string            `json:"memory_file,omitempty"`
	Processors []agent.Processor `json:"processors"`

	Temperature     *float64                   `json:"temperature,omitempty"`
	MaxOutputTokens int                        `json:"max_output_tokens,omitempty"`
	Effort          string                     `json:"effort,omitempty"`
	OutputSchema    json.RawMessage            `json:"output_schema,omitempty"`
	Skills          []string                   `json:"skills,omitempty"`
	MCPServers      []string                   `json:"mcp_servers,omitempty"`
	Color           string                     `json:"color,omitempty"`
	Version         string                     `json:"version,omitempty"`
	Tags            []string                   `json:"tags,omitempty"`
	Metadata        map[string]json.RawMessage `json:"metadata,omitempty"`

	Prompt string `json:"prompt"`
	// SetBy gives the files that each field has its value from, parents first. The rest are defaults.
	SetBy map[string][]string `json:"set_by"`
}

// CanPick reports whether a definition is among those that a user is shown.
func CanPick(e catalog.Entry) bool {
	return e.Err == nil && !e.Disabled && e.ShadowedBy == "" && !e.Definition.Hidden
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
	o := r.app.options
	return policy.Authority{Profile: d.Profile, Inherited: policy.Bounds{UserDeny: o.Deny}, Mode: cmp.Or(o.Mode, policy.Normal)}
}

// Sheet describes the agent that wins a name. A refused file gives its diagnostic.
func (r *Roster) Sheet(name string) (*Sheet, error) {
	e, err := r.Entry(name)
	if err = cmp.Or(err, e.Err); err != nil {
		return nil, err
	}
	d := e.Definition
	s := &Sheet{
		Card: r.card(e), Effect: r.effect(d), ParentFile: e.ParentFile, Prompt: d.Prompt, Processors: append([]agent.Processor{}, d.Processors...),
		Spawn: []string{"*"}, Network: !d.Profile.NoNetwork, Isolation: cmp.Or(d.Isolation, agent.Shared), Memory: d.Memory,
		Temperature: d.Sampling.Temperature, MaxOutputTokens: d.Sampling.MaxOutputTokens, Effort: d.Sampling.Effort,
		OutputSchema: d.OutputSchema, Skills: d.Skills, Color: d.Color, Version: d.Version, Tags: d.Tags, Metadata: d.Metadata,
		SetBy: map[string][]string{},
	}
	if models, err := r.app.knownModels(d, nil); err == nil {
		s.RunsOn = models.models[0].Name()
	}
	if d.Memory {
		s.MemoryFile = r.app.notesOf(d).Path()
	}
	if d.Profile.Spawn.Restricted {
		s.Spawn = append([]string{}, d.Profile.Spawn.Names...)
	}
	tools := d.Profile.Tools
	if s.Rules.Ask, s.Rules.Deny = policy.Spell(tools.Ask), policy.Spell(tools.Deny); tools.Restricted {
		s.Rules.Allow = policy.Spell(tools.Allow)
	} else {
		s.Rules.Add = policy.Spell(tools.Allow)
	}
	for _, rule := range tools.Allow {
		onServer := func(server *mcp.Server) bool {
			return r.gate.OffersServer(policy.Authority{Profile: policy.Profile{Tools: policy.Toolset{Restricted: true, Allow: []policy.Rule{rule}}}}, server.Name)
		}
		if !slices.ContainsFunc(r.ToolNames(), rule.Covers) && !slices.ContainsFunc(r.serversOf(d), onServer) && !slices.Contains(s.Missing, rule.Tool) {
			s.Missing = append(s.Missing, rule.Tool)
		}
	}
	for _, server := range d.MCPServers {
		s.MCPServers = append(s.MCPServers, server.Name)
	}
	for _, by := range d.SetBy {
		s.SetBy[by.Field] = append(s.SetBy[by.Field], by.File)
	}
	return s, nil
}
