package app

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cadre/internal/agent"
	"cadre/internal/catalog"
	"cadre/internal/engine"
	"cadre/internal/policy"
	"cadre/internal/tools/mcp"
)

func (app *App) newHub() *mcp.Hub {
	return mcp.NewHub(mcp.Options{Folder: filepath.Join(app.Paths.CadreHome, "mcp"), Project: app.Paths.Project, Getenv: os.Getenv,
		Version: func() string { return ThisBuild().Version }})
}

// serversOf returns the MCP servers that can be used: of each name, the first among an agent's own, the config's and the plugins'.
func (app *App) serversOf(hub *mcp.Hub, library *catalog.Library, own []agent.MCPServer) (servers []*mcp.Server) {
	plugins, _ := library.Servers()
	for _, entry := range slices.Concat(own, app.Config.Servers, plugins) {
		if !entry.Untrusted && entry.Command+entry.URL != "" && !slices.ContainsFunc(servers, named(entry.Name)) {
			servers = append(servers, app.serverFor(hub, entry))
		}
	}
	return servers
}

// serverFor keeps a program that the project did not bring out of it, until it is trusted: npx and python -m take code
// from their working directory. Records hold a digest of the sentence, so rewording it makes that trust lapse.
func (app *App) serverFor(hub *mcp.Hub, entry agent.MCPServer) *mcp.Server {
	const ask = "is the working directory of your own MCP servers, which may run code that they find there"
	if entry.Command != "" && entry.Dir == "" && !app.Trust.Grants(filepath.Join(app.Paths.Project, "(this folder)"), ask) {
		entry.Dir = hub.Outside()
	}
	return hub.Server(entry)
}

func named(name string) func(*mcp.Server) bool {
	return func(s *mcp.Server) bool { return strings.EqualFold(s.Name, name) }
}

// startServers begins to connect to those that an agent could use, and names those that it asks for in vain.
func (o *outfitter) startServers(a *engine.Agent) (notices []string) {
	if o.plays() {
		return nil
	}
	servers := o.app.serversOf(o.hub, o.agents.Library, a.Definition.MCPServers)
	if outside := o.connect(servers, a.Gate, a.Authority, a.Session.Place.Project); len(outside) > 0 {
		notices = append(notices, "some MCP servers ("+strings.Join(outside, ", ")+") run in a folder of their own, since they could run this project's code; "+
			"`cadre trust` lets them run in the project, as --trust does for one run")
	}
	for _, wanted := range a.Definition.MCPServers {
		if !wanted.Untrusted && !slices.ContainsFunc(servers, named(wanted.Name)) {
			notices = append(notices, fmt.Sprintf("%s runs without the MCP server %s, which is not set up; `cadre mcp list` shows those that are", a.Definition.Name, wanted.Name))
		}
	}
	return notices
}

// connect starts the servers that an agent could use, and names those that are kept out of the project.
func (c *Conversation) connect(servers []*mcp.Server, gate *policy.Gate, a policy.Authority, tree string) (outside []string) {
	for _, s := range servers {
		if gate.OffersServer(a, s.Name) {
			if s.Start(mcp.Site{Runner: c.runner, Tree: tree}); s.Dir == c.hub.Outside() {
				outside = append(outside, s.Name)
			}
		}
	}
	return outside
}

// Warm begins to connect to the MCP servers that the first prompt could use, so that they start while the user types.
// It reports no fault, since that prompt will.
func (c *Conversation) Warm() {
	app, err := c.App()
	if err != nil || len(app.Config.Servers) == 0 {
		return
	}
	agents, err := app.directory()
	if err != nil {
		return
	}
	if launch, err := app.rootLaunch(agents, c.latest); err == nil {
		a := app.rootAuthority(launch.Definition.Profile, app.mode(c.latest))
		c.connect(app.serversOf(c.hub, agents.Library, launch.Definition.MCPServers), app.gateFor(agents), a, app.Paths.Project)
	}
}
