package app

import (
	"context"
	"errors"
	"fmt"

	"cadre/internal/diag"
	"cadre/internal/sandbox"
	"cadre/internal/tools/mcp"
)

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
