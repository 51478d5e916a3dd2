package catalog

import (
	"slices"

	"cadre/internal/agent"
	"cadre/internal/diag"
	"cadre/internal/plugin"
)

// A Review is what one plugin brings.
type Review struct {
	Agents   []string `json:"agents"`
	Skills   []string `json:"skills"`
	Commands []string `json:"commands"`
	// Replaces names the built-in agents whose place it takes.
	Replaces []string `json:"replaces"`
	// Asks spells out all that it does beyond prompting and restricting.
	Asks        []string          `json:"asks"`
	Diagnostics []diag.Diagnostic `json:"diagnostics"`
}

// ReviewPlugin reads all of one plugin, apart from any project and any other plugin.
func ReviewPlugin(o Options, p plugin.Plugin) (Review, error) {
	r := Review{[]string{}, []string{}, []string{}, []string{}, []string{}, []diag.Diagnostic{}}
	p.Grants = func(asks ...string) bool {
		r.Asks = append(r.Asks, asks...)
		return true
	}
	o.Paths.Project, o.AgentsJSON, o.only = "", "", &p
	c, err := Load(o)
	if err != nil {
		return r, err
	}
	r.Diagnostics = append(r.Diagnostics, p.Diagnostics()...)
	for _, it := range c.items {
		if it.Source == agent.Plugin {
			if r.Diagnostics = append(r.Diagnostics, it.Diagnostics...); it.usable() {
				r.Agents = append(r.Agents, it.Name)
			}
			if it.below != nil && it.below.Source == agent.Builtin {
				r.Replaces = append(r.Replaces, it.Name)
			}
		}
	}
	for t := range c.Commands() {
		if t.Source != agent.Plugin {
			continue
		}
		if r.Diagnostics = append(r.Diagnostics, t.Diagnostics...); t.Err != nil {
			continue
		}
		if t.Granted(); t.IsSkill() {
			r.Skills = append(r.Skills, t.Name)
		} else {
			r.Commands = append(r.Commands, t.Name)
		}
	}
	slices.Sort(r.Asks)
	r.Asks = slices.Compact(r.Asks)
	return r, nil
}
