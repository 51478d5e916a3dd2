package app

import (
	"context"
	"os"
	"slices"

	"cadre/internal/engine"
	"cadre/internal/sandbox"
	"cadre/internal/tool"
	"cadre/internal/tools/files"
	"cadre/internal/tools/mcp"
	"cadre/internal/tools/question"
	"cadre/internal/tools/shell"
	"cadre/internal/tools/skill"
	"cadre/internal/tools/todo"
	"cadre/internal/tools/web"
)

// A toolbox says which tools an agent has, for runs and listings alike.
type toolbox struct {
	app     *App
	agents  directory
	skills  *skill.Factory
	servers *mcp.Hub
	search  []tool.Tool // one, if a service is set up
}

func (app *App) toolbox(agents directory, hub *mcp.Hub) toolbox {
	box := toolbox{app: app, agents: agents, skills: skill.NewFactory(agents.Library), servers: hub}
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
		tools = append(tools, b.app.notesOf(a.Definition).Tool())
	}
	served, notices := mcp.Tools(ctx, b.app.serversOf(b.servers, b.agents.Library, a.Definition.MCPServers), a.Gate, a.Authority)
	return slices.Concat(tools, b.skills.Tools(a.Gate, a.Authority), served), notices
}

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
