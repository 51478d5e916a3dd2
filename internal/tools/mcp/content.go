package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/tool"
	"cadre/internal/tools/files"
)

const (
	maxTextBytes = 48 << 10
	maxImages    = 8
)

func (s *Server) outputOf(result *sdk.CallToolResult) tool.Output {
	content := result.Content
	// Servers should repeat structured content as text, and a model needs it once.
	if result.StructuredContent != nil && !slices.ContainsFunc(content, isJSON) {
		encoded, _ := json.Marshal(result.StructuredContent) // it came from JSON
		content = append(content, &sdk.TextContent{Text: string(encoded)})
	}
	output := s.render(content)
	output.Failed = result.IsError
	return output
}

func isJSON(content sdk.Content) bool {
	text, ok := content.(*sdk.TextContent)
	return ok && json.Valid([]byte(text.Text))
}

// render turns content into what a model can take. Text past the bound goes to a file.
func (s *Server) render(content []sdk.Content) (output tool.Output) {
	var parts []string
	binary := func(data []byte, mediaType string) string {
		if len(output.Images) < maxImages {
			if text, images, _ := files.Picture(data); len(images) > 0 {
				output.Images = append(output.Images, images...)
				return "[" + text + "]"
			}
		}
		return fmt.Sprintf("[%d bytes of %s, which cannot be shown]", len(data), cmp.Or(mediaType, "data"))
	}
	for _, item := range content {
		switch c := item.(type) {
		case *sdk.TextContent:
			parts = append(parts, c.Text)
		case *sdk.ImageContent:
			parts = append(parts, binary(c.Data, c.MIMEType))
		case *sdk.AudioContent:
			parts = append(parts, binary(c.Data, c.MIMEType))
		case *sdk.ResourceLink:
			parts = append(parts, resourceLine(c.URI, c.Name, c.Description))
		case *sdk.EmbeddedResource:
			switch r := c.Resource; {
			case r == nil:
			case len(r.Blob) == 0 || strings.HasPrefix(r.MIMEType, "text/"):
				parts = append(parts, "["+r.URI+"]", r.Text+plain.Decode(r.Blob))
			default:
				parts = append(parts, "["+r.URI+"]", binary(r.Blob, r.MIMEType))
			}
		}
	}
	whole := cmp.Or(strings.Join(parts, "\n"), "[no content]")
	if output.Text = plain.Clip(whole, maxTextBytes); len(whole) > maxTextBytes {
		output.Text += "\n[Ask for less" + s.spill(whole) + ".]"
	}
	return output
}

// spill keeps text until the conversation ends, and says where. It says nothing if it cannot.
func (s *Server) spill(text string) string {
	file, err := s.site.Runner.CreateTemp("mcp-*.txt")
	if err != nil {
		return ""
	}
	if _, err := file.WriteString(text); errors.Join(err, file.Close()) != nil {
		return ""
	}
	return ", or search the whole result in " + file.Name()
}

func resourceLine(uri, name, description string) string {
	return strings.TrimSuffix(fmt.Sprintf("Resource %s (%s): %s", uri, name, plain.Line(description, 200)), ": ")
}

type resourceArgs struct {
	URI string `json:"uri,omitempty" alias:"url"`
}

func (s *Server) planResource(_ tool.Env, args resourceArgs) (tool.Plan, error) {
	return tool.Plan{Summary: args.URI, Run: func(ctx context.Context, _ tool.Grant) (tool.Output, error) {
		var content []sdk.Content
		err := s.do(ctx, func(ctx context.Context, session *sdk.ClientSession) (err error) {
			if args.URI == "" {
				content, err = listResources(ctx, session)
				return err
			}
			result, err := session.ReadResource(ctx, &sdk.ReadResourceParams{URI: args.URI})
			if err == nil {
				for _, r := range result.Contents {
					content = append(content, &sdk.EmbeddedResource{Resource: r})
				}
			}
			return err
		})
		return s.render(content), err
	}}, nil
}

func listResources(ctx context.Context, session *sdk.ClientSession) (links []sdk.Content, _ error) {
	for r, err := range session.ResourceTemplates(ctx, nil) {
		if err != nil || r == nil || len(links) == maxListed {
			break // many servers have none, and refuse the request
		}
		links = append(links, &sdk.ResourceLink{URI: r.URITemplate, Name: r.Name, Description: r.Description})
	}
	for r, err := range session.Resources(ctx, nil) {
		if err != nil || r == nil {
			return links, err
		}
		if len(links) == maxListed {
			return append(links, &sdk.TextContent{Text: "[There are more.]"}), nil
		}
		links = append(links, &sdk.ResourceLink{URI: r.URI, Name: r.Name, Description: r.Description})
	}
	return links, nil
}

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
