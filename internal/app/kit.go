package app

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"sync"

	"cadre/internal/agent"
	"cadre/internal/engine"
	"cadre/internal/fsutil"
	"cadre/internal/policy"
	"cadre/internal/sandbox"
	"cadre/internal/tool"
	"cadre/internal/tools/delegate"
	"cadre/internal/tools/files"
	"cadre/internal/tools/memory"
	"cadre/internal/tools/question"
	"cadre/internal/tools/shell"
	"cadre/internal/tools/todo"
)

// sharedTools returns the tools that are the same for every agent, and can work on this machine.
func sharedTools(runner *sandbox.Runner) []tool.Tool {
	tools := slices.Concat(files.New(), shell.New(runner))
	for _, interpreter := range []func(*sandbox.Runner) (tool.Tool, bool){shell.Python, shell.AppleScript} {
		if t, ok := interpreter(runner); ok {
			tools = append(tools, t)
		}
	}
	return append(tools, todo.New())
}

// toolsHere returns every tool that an agent could be offered on this machine. They are not to be run.
func toolsHere(canAsk bool) []tool.Tool {
	tools := slices.Concat(sharedTools(nil), delegate.Samples())
	if canAsk {
		tools = append(tools, question.New(nil, nil))
	}
	return tools
}

// An outfitter equips the agents that work on one prompt.
type outfitter struct {
	*Conversation
	roster *delegate.Factory
	// models are the conversation's.
	models lineup
	// toolsByTree holds the sharedTools of each copy of the project.
	toolsByTree sync.Map
}

// equip gives an agent its models, tools and processors.
func (c *outfitter) equip(a *engine.Agent) (kit engine.Kit, err error) {
	def, models := a.Definition, c.models
	if a.Parent != nil && len(def.Models) > 0 {
		if models, err = c.app.resolve(def.Models, models.models[0]); err != nil {
			return kit, fmt.Errorf("%s cannot start, on the model that %s names: %w", def.Name, cmp.Or(def.Path, "it"), err)
		}
	}
	if kit.Processors, err = c.processors.Pipeline(def, inheritedGuards(a)...); err != nil {
		return kit, err
	}
	if def.Isolation == agent.Worktree && !a.Authority.ReadOnly() { // one that changes nothing needs no copy
		kit.Processors = slices.Insert(kit.Processors, 0, c.isolate(a))
	}
	shared := c.tools
	if inCopy, ok := c.toolsByTree.Load(a.Project); ok {
		shared = inCopy.([]tool.Tool)
	}
	kit.Models, kit.Tools = models.models, slices.Concat(shared, c.roster.New(a))
	if c.face.Ask != nil {
		kit.Tools = append(kit.Tools, question.New(a, c.asker(a)))
	}
	for _, notice := range slices.Concat(models.notices, unusedSettings(def)) {
		if _, repeated := c.told.LoadOrStore(notice, true); !repeated {
			kit.Notices = append(kit.Notices, notice)
		}
	}
	if def.Memory {
		notes := c.app.notesOf(def)
		kit.Tools, kit.Processors = append(kit.Tools, notes.Tool()), append(kit.Processors, notes.Processor())
	}
	return kit, nil
}

// inheritedGuards returns the ancestors' guards on calls. They bind as their denials do,
// so that delegating is no way around them.
func inheritedGuards(a *engine.Agent) (guards []agent.Processor) {
	for child := a; child.Parent != nil; child = child.Parent {
		if parent := child.Parent.Definition; !parent.Profile.Spawn.Frees(child.Definition.Name) {
			for _, p := range parent.Processors {
				known := func(q agent.Processor) bool { return q.Origin == p.Origin && q.Command == p.Command }
				if p.On == agent.OnPreTool && !slices.ContainsFunc(guards, known) && !slices.ContainsFunc(a.Definition.Processors, known) {
					guards = append(guards, p)
				}
			}
		}
	}
	return guards
}

func (app *App) notesOf(def *agent.Definition) memory.Notes {
	return memory.Of(app.notes, def.Name)
}

// unusedSettings names what an agent's file asks for, and it runs without.
func unusedSettings(def *agent.Definition) []string {
	var notices []string
	for key, isSet := range map[string]bool{
		"skills": len(def.Skills) > 0, "mcp_servers": len(def.MCPServers) > 0,
	} {
		if isSet {
			notices = append(notices, fmt.Sprintf("%s runs without its %s, which cadre does not support", def.Name, key))
		}
	}
	slices.Sort(notices)
	return notices
}

// gate returns the gate for this project and the user's rules.
func (app *App) gate() *policy.Gate {
	permissions := app.Config.Permissions
	permissions.Allow = slices.Concat(permissions.Allow, app.options.Allow, app.Trust.Always())
	return policy.NewGate(policy.Setting{
		Project: app.Paths.Project, Home: app.Paths.Home, CadreHome: app.Paths.CadreHome,
		Permissions: permissions, CanConfine: sandbox.CanConfine(), Resolve: fsutil.Resolve, IsDir: isDir,
		Exists: func(path string) bool { _, err := os.Lstat(path); return err == nil },
	})
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
