package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cadre/internal/agent"
	"cadre/internal/catalog"
	"cadre/internal/diag"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/llm"
	"cadre/internal/policy"
	"cadre/internal/sandbox"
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
func (c *outfitter) startServers(a *engine.Agent) (notices []string) {
	if c.plays() {
		return nil
	}
	servers := c.app.serversOf(c.hub, c.agents.Library, a.Definition.MCPServers)
	if outside := c.start(servers, a.Gate, a.Authority, a.Session.Place.Project); len(outside) > 0 {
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

// start starts the servers that an agent could use, and names those that are kept out of the project.
func (c *Conversation) start(servers []*mcp.Server, gate *policy.Gate, a policy.Authority, tree string) (outside []string) {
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
		a := policy.Authority{Profile: launch.Definition.Profile, Inherited: policy.Bounds{UserDeny: app.options.Deny}, Mode: app.mode(c.latest)}
		c.start(app.serversOf(c.hub, agents.Library, launch.Definition.MCPServers), app.gateFor(agents), a, app.Paths.Project)
	}
}

// serverCommands returns the prompts that the MCP servers had when they last answered. It starts none.
func (app *App) serverCommands(library *catalog.Library) (commands []Command) {
	for _, s := range app.serversOf(app.newHub(), library, nil) {
		for _, p := range s.Prompts() {
			commands = append(commands, Command{Name: p.Command, Description: p.Description, Hint: p.Usage, Source: "mcp"})
		}
	}
	return commands
}

// expandServerPrompt replaces a prompt that is /mcp__SERVER__PROMPT with what that server makes of it.
func (c *Conversation) expandServerPrompt(ctx context.Context, library *catalog.Library, prompt *event.Prompt) error {
	if !strings.HasPrefix(prompt.Text, "/mcp__") {
		return nil
	} else if c.plays() {
		prompt.Typed, prompt.Text = prompt.Text, c.trial.Playback.Command
		return nil
	}
	name := strings.Fields(prompt.Text)[0][1:]
	var known []string
	for _, s := range c.app.serversOf(c.hub, library, nil) {
		if !strings.HasPrefix(name, policy.LegalName(policy.MCPName(s.Name, ""))) {
			continue
		}
		s.Start(mcp.Site{Runner: c.runner, Tree: c.app.Paths.Project})
		if status := s.Status(ctx); status.Error != "" {
			return fmt.Errorf("/%s cannot be had: %s", name, status.Error)
		}
		for _, p := range s.Prompts() {
			if known = append(known, p.Command); p.Command != name {
				continue
			}
			output, err := p.Get(ctx, prompt.Text[1+len(name):])
			if err != nil {
				return err
			}
			prompt.Typed, prompt.Text = prompt.Text, c.processors.Redact(output.Text)
			for _, image := range output.Images {
				prompt.Attachments = append(prompt.Attachments, llm.Block{Image: &image})
			}
			return nil
		}
	}
	if near := diag.Suggest(name, known); near != "" {
		return fmt.Errorf("there is no command /%s; did you mean /%s?", name, near)
	}
	return fmt.Errorf("there is no command /%s; `cadre mcp list --json` shows each server's prompts", name)
}

// A ServerCard is what a listing says of one MCP server.
type ServerCard struct {
	Name string `json:"name"`
	// Target is its command, or its URL's scheme and host.
	Target string `json:"target"`
	// Origin is the place of its entry.
	Origin string `json:"origin"`
	// Agent is set for a server that only that agent has.
	Agent string `json:"agent,omitempty"`
	mcp.Status

	server *mcp.Server
}

// Untrusted is the state of a server that may not be started or reached.
const Untrusted mcp.State = "untrusted"

// serverCards returns every entry that counts, those of agents last. It starts nothing.
func (app *App) serverCards(hub *mcp.Hub) ([]ServerCard, error) {
	agents, err := app.directory()
	if err != nil {
		return nil, err
	}
	return app.serverCardsOf(hub, agents), nil
}

func (app *App) serverCardsOf(hub *mcp.Hub, agents directory) []ServerCard {
	cards := []ServerCard{}
	add := func(s *mcp.Server, owner string) {
		card := ServerCard{Name: s.Name, Target: s.Target(), Origin: s.Origin, Agent: owner, server: s}
		if s.Untrusted {
			card.Status = mcp.Status{State: Untrusted, Error: "the MCP server " + s.Name + " is not trusted; read it with `cadre trust`", Tools: []string{}, Prompts: []string{}}
		}
		cards = append(cards, card)
	}
	for _, s := range app.serversOf(hub, agents.Library, nil) {
		add(s, "")
	}
	for _, entry := range app.Config.Servers {
		if entry.Untrusted {
			add(app.serverFor(hub, entry), "")
		}
	}
	for _, def := range agents.Agents() {
		for _, entry := range def.MCPServers {
			if entry.Command+entry.URL != "" {
				add(app.serverFor(hub, entry), def.Name)
			}
		}
	}
	return cards
}

// Servers connects to every trusted MCP server, and says how each stands once all have answered or ctx has ended.
func (app *App) Servers(ctx context.Context) ([]ServerCard, error) {
	hub, runner := app.newHub(), sandbox.NewRunner(app.KeyVariables())
	defer runner.Close()
	defer hub.Close()
	cards, err := app.serverCards(hub)
	for _, card := range cards {
		if card.State != Untrusted {
			card.server.Start(mcp.Site{Runner: runner, Tree: app.Paths.Project})
		}
	}
	for i, card := range cards {
		if card.State != Untrusted {
			cards[i].Status = card.server.Status(ctx)
		}
	}
	return cards, err
}

// Server returns the trusted MCP server of that name, to log in to or out of.
func (app *App) Server(name string) (*mcp.Server, error) {
	cards, err := app.serverCards(app.newHub())
	if err != nil {
		return nil, err
	}
	var names []string
	for _, card := range cards {
		if names = append(names, card.Name); !named(name)(card.server) {
			continue
		}
		if card.State == Untrusted {
			return nil, errors.New(card.Error)
		}
		return card.server, nil
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("there is no MCP server %q; add it under mcp_servers in config.yaml", name)
	}
	return nil, fmt.Errorf("there is no MCP server %q; %s", name, diag.Choose(name, names))
}
