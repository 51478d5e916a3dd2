package app

import (
	"context"
	"fmt"
	"strings"

	"cadre/internal/agent"
	"cadre/internal/catalog"
	"cadre/internal/diag"
	"cadre/internal/event"
	"cadre/internal/llm"
	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/tools/mcp"
)

// A Command is something that a prompt can start with, after a slash. Its texts are one line each, and safe to show.
type Command struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Hint shows what arguments it takes.
	Hint   string       `json:"argument_hint"`
	Source agent.Source `json:"source"`
}

// Commands returns the slash commands, and the skills that a person may call for, in order of precedence. It reads their files anew.
func (app *App) Commands() ([]Command, error) {
	library, err := catalog.OpenLibrary(app.CatalogOptions())
	if err != nil {
		return nil, err
	}
	var commands []Command
	for t := range library.Commands() {
		if t.Err == nil && !t.NotForPeople && plain.Line(t.Name, 200) == t.Name {
			commands = append(commands, Command{t.Name, plain.Line(t.Description, 200), plain.Line(t.Hint, 80), t.Source})
		}
	}
	return append(commands, app.serverCommands(library)...), nil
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
