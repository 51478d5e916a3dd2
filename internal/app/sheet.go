package app

import (
	"cmp"
	"encoding/json"
	"slices"

	"cadre/internal/agent"
	"cadre/internal/policy"
	"cadre/internal/tools/mcp"
)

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
