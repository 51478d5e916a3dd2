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
func (o *outfitter) addSkills(a *engine.Agent, kit *engine.Kit) error {
	kit.Processors = append(kit.Processors, engine.Processor{Prompt: o.box.skills.Preload})
	if a.Parent != nil {
		return nil
	}
	gate, invoked := a.Gate, o.invoked
	a.Gate = gate.Lending(sync.OnceValue(func() []string { return o.skillFolders(gate, invoked) }))
	if invoked != nil {
		return invoked.bind(a, o.agents, kit)
	}
	return nil
}

// skillFolders returns the folders that skills and plugins need to have read. A link adds none that is private.
func (o *outfitter) skillFolders(gate *policy.Gate, invoked *invocation) []string {
	var texts []string
	if invoked != nil && invoked.Source == agent.Plugin {
		own := invoked.Use
		own.Arguments = ""
		text, _ := own.Unrun() // with no arguments it cannot fail
		texts = append(texts, text)
	}
	for _, def := range o.agents.Agents() {
		if def.Source == agent.Plugin {
			texts = append(texts, def.Prompt)
		}
	}
	return slices.DeleteFunc(o.agents.Folders(texts...), func(folder string) bool {
		return gate.IsPrivate(folder) &&
			!fsutil.Within(filepath.Join(o.app.Paths.CadreHome, "skills"), folder) && !fsutil.Within(o.app.Plugins().Files(), folder)
	})
}
