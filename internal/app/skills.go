package app

import (
	"path/filepath"
	"slices"
	"sync"

	"cadre/internal/agent"
	"cadre/internal/engine"
	"cadre/internal/fsutil"
	"cadre/internal/policy"
)

// addSkills preloads an agent's skills. The root also gets the command that the user typed, and the gate that all inherit.
func (c *outfitter) addSkills(a *engine.Agent, kit *engine.Kit) error {
	kit.Processors = append(kit.Processors, engine.Processor{Prompt: c.skills.Preload})
	if a.Parent != nil {
		return nil
	}
	gate, invoked := a.Gate, c.invoked
	a.Gate = gate.Lending(sync.OnceValue(func() []string { return c.skillFolders(gate, invoked) }))
	if invoked != nil {
		return invoked.bind(a, c.agents, kit)
	}
	return nil
}

// skillFolders returns the folders that skills and plugins need to have read. A link adds none that is private.
func (c *outfitter) skillFolders(gate *policy.Gate, invoked *invocation) []string {
	var texts []string
	if invoked != nil && invoked.Source == agent.Plugin {
		own := invoked.Use
		own.Arguments = ""
		text, _ := own.Unrun() // with no arguments it cannot fail
		texts = append(texts, text)
	}
	for _, def := range c.agents.Agents() {
		if def.Source == agent.Plugin {
			texts = append(texts, def.Prompt)
		}
	}
	return slices.DeleteFunc(c.agents.Folders(texts...), func(folder string) bool {
		return gate.IsPrivate(folder) &&
			!fsutil.Within(filepath.Join(c.app.Paths.CadreHome, "skills"), folder) && !fsutil.Within(c.app.Plugins().Files(), folder)
	})
}
