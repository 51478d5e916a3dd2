package mcp

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/tool"
)

// A Prompt is one of a server's prompts, which the user runs as a slash command.
type Prompt struct {
	Command, Description string
	// Usage names the arguments.
	Usage string

	server *Server
	listed *sdk.Prompt
}

// Prompts returns those of the latest listing. It does no I/O.
func (s *Server) Prompts() (prompts []Prompt) {
	for _, p := range s.latest().Prompts {
		var usage []string
		for _, arg := range p.Arguments {
			if arg != nil && arg.Required {
				usage = append(usage, "<"+arg.Name+">")
			} else if arg != nil {
				usage = append(usage, "["+arg.Name+"]")
			}
		}
		prompts = append(prompts, Prompt{policy.LegalName(policy.MCPName(s.Name, p.Name)), plain.Line(p.Description, 200), strings.Join(usage, " "), s, p})
	}
	return prompts
}

// Get asks a server that has been started for the prompt. Each argument takes a word of text, or words in double quotes, and the last takes the rest.
func (p Prompt) Get(ctx context.Context, text string) (tool.Output, error) {
	params := &sdk.GetPromptParams{Name: p.listed.Name, Arguments: map[string]string{}}
	for i, arg := range p.listed.Arguments {
		value := strings.TrimSpace(text)
		if quoted, rest, closed := strings.Cut(strings.TrimPrefix(value, `"`), `"`); closed && value[0] == '"' && (rest == "" || i < len(p.listed.Arguments)-1) {
			value, text = quoted, rest
		} else if end := strings.IndexFunc(value, unicode.IsSpace); end >= 0 && i < len(p.listed.Arguments)-1 {
			value, text = value[:end], value[end:]
		} else {
			text = ""
		}
		switch {
		case arg == nil:
		case value != "":
			params.Arguments[arg.Name] = value
		case arg.Required:
			return tool.Output{}, fmt.Errorf("%s is missing; write /%s %s", arg.Name, p.Command, p.Usage)
		}
	}
	var content []sdk.Content
	err := p.server.do(ctx, func(ctx context.Context, session *sdk.ClientSession) error {
		result, err := session.GetPrompt(ctx, params)
		if err == nil {
			for _, message := range result.Messages {
				if message != nil {
					content = append(content, message.Content)
				}
			}
		}
		return err
	})
	output := p.server.render(content)
	if rest := strings.TrimSpace(text); rest != "" {
		output.Text += "\n\n" + rest
	}
	return output, err
}
