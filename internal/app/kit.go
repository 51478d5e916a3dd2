package app

import (
	"cmp"
	"context"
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
	"cadre/internal/tools/mcp"
	"cadre/internal/tools/memory"
	"cadre/internal/tools/question"
	"cadre/internal/tools/shell"
	"cadre/internal/tools/skill"
	"cadre/internal/tools/todo"
	"cadre/internal/tools/web"
	"cadre/internal/workspace"
)

// sharedTools returns the tools that are the same for every agent, and can work on this machine.
func sharedTools(runner *sandbox.Runner) []tool.Tool {
	tools := slices.Concat(files.New(), shell.New(runner))
	for _, interpreter := range []func(*sandbox.Runner) (tool.Tool, bool){shell.Python, shell.AppleScript} {
		if t, ok := interpreter(runner); ok {
			tools = append(tools, t)
		}
	}
	return append(append(tools, todo.New()), web.New(web.System())...)
}

// A toolbox says which tools an agent has, for runs and listings alike.
type toolbox struct {
	setup   *App
	agents  directory
	skills  *skill.Factory
	servers *mcp.Hub
	search  []tool.Tool // one, if a service is set up
}

func (app *App) toolbox(agents directory, hub *mcp.Hub) toolbox {
	box := toolbox{setup: app, agents: agents, skills: skill.NewFactory(agents.Library), servers: hub}
	if service, ready := app.Config.Search.Resolve(os.Getenv); ready {
		box.search = append(box.search, web.NewSearch(web.System(), service, os.Getenv(service.APIKeyEnv)))
	}
	return box
}

// toolsOf returns every tool that exists for an agent, and what the user should know of them. ask is nil if nobody is there.
func (b toolbox) toolsOf(ctx context.Context, a *engine.Agent, shared, delegation []tool.Tool, ask question.Asker) ([]tool.Tool, []string) {
	tools := slices.Concat(shared, b.search, delegation)
	if ask != nil {
		tools = append(tools, question.New(a, ask))
	}
	if a.Definition.Memory {
		tools = append(tools, b.setup.notesOf(a.Definition).Tool())
	}
	served, notices := mcp.Tools(ctx, b.setup.serversOf(b.servers, b.agents.Library, a.Definition.MCPServers), a.Gate, a.Authority)
	return slices.Concat(tools, b.skills.Tools(a.Gate, a.Authority), served), notices
}

// KeyVariables returns the environment variables that commands must not get, nor models see.
func (app *App) KeyVariables() []string {
	return append(app.Providers.KeyVariables(), app.Config.Search.KeyVariables()...)
}

// An outfitter equips the agents that work on one prompt.
type outfitter struct {
	*Conversation
	toolbox
	roster *delegate.Factory
	// models are the conversation's.
	models lineup
	// toolsByTree holds the sharedTools of each copy of the project.
	toolsByTree sync.Map
	// recorder is set as the root gets its prompt, unless nothing is to be undone.
	recorder *workspace.Recorder
}

// equip gives an agent its models, tools and processors.
func (c *outfitter) equip(ctx context.Context, a *engine.Agent) (kit engine.Kit, err error) {
	def, models := a.Definition, c.models
	if a.Parent != nil && len(def.Models) > 0 {
		if models, err = c.app.ownModels(def, models.models[0]); err != nil {
			return kit, fmt.Errorf("%s cannot start, on the model that %s names: %w", def.Name, cmp.Or(def.Path, "it"), err)
		}
	}
	stages := slices.Concat(c.agents.Hooks(a.Parent == nil), inheritedGuards(a), def.Processors)
	if kit.Processors, err = c.processors.Pipeline(def, c.unplayed(def, stages)); err != nil {
		return kit, err
	}
	if def.Isolation == agent.Worktree && !a.Authority.ReadOnly() { // one that changes nothing needs no copy
		kit.Processors = slices.Insert(kit.Processors, 0, c.isolate(a))
	}
	shared := c.tools
	if inCopy, ok := c.toolsByTree.Load(a.Project); ok {
		shared = inCopy.([]tool.Tool)
	}
	if kit.Models = models.models; def.Memory {
		kit.Processors = append(kit.Processors, c.app.notesOf(def).Processor())
	}
	if err := c.addSkills(a, &kit); err != nil { // first, since a command may change what the agent is allowed
		return kit, err
	}
	var ask question.Asker
	if c.face.Ask != nil {
		ask = c.asker(a)
	}
	missing := c.startServers(a)
	tools, said := c.toolsOf(ctx, a, shared, c.roster.New(a), ask)
	kit.Tools = tools
	for _, notice := range slices.Concat(models.notices, missing, said) {
		if _, repeated := c.told.LoadOrStore(notice, true); !repeated {
			kit.Notices = append(kit.Notices, notice)
		}
	}
	if c.record(a, &kit); c.trial != nil {
		c.trial.Outfit(a, &kit, stages)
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

// gateFor is gate with what the plugins deny of their servers' tools.
func (app *App) gateFor(agents directory) *policy.Gate {
	_, denials := agents.Servers()
	return app.gate(denials...)
}

// gate returns the gate for this project and the user's rules.
func (app *App) gate(denials ...policy.Rule) *policy.Gate {
	permissions := app.Config.Permissions
	permissions.Deny = slices.Concat(permissions.Deny, denials)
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
