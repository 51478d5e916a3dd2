package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"cadre/internal/plain"
	"cadre/internal/tool"
	"cadre/internal/tools/files"
)

const (
	maxTextBytes = 48 << 10
	maxImages    = 8
)

func (s *Server) outputOf(result *sdk.CallToolResult) tool.Output {
	content := result.Content
	if result.StructuredContent != nil {
		var encoded strings.Builder
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(result.StructuredContent) // it came from JSON
		if structured := strings.TrimSpace(encoded.String()); !repeats(content, structured) {
			content = append(content, &sdk.TextContent{Text: structured})
		}
	}
	output := s.render(content)
	output.Failed = result.IsError
	return output
}

// repeats reports whether content has all that the structured result does, which a model needs once.
// Servers give that again as JSON, or make it by wrapping their text, or a list of their texts, in one field.
func repeats(content []sdk.Content, structured string) bool {
	var texts, values []any
	for _, item := range content {
		if c, ok := item.(*sdk.TextContent); ok {
			if texts = append(texts, c.Text); gjson.Valid(c.Text) {
				values = append(values, gjson.Parse(c.Text).Value())
			}
		}
	}
	said := slices.Concat(texts, values, []any{texts, values})
	isSaid := func(value any) bool {
		return slices.ContainsFunc(said, func(other any) bool { return reflect.DeepEqual(value, other) })
	}
	fields := gjson.Get(structured, "@values").Array()
	return isSaid(gjson.Parse(structured).Value()) || len(fields) == 1 && isSaid(fields[0].Value())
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
	whole := cmp.Or(s.conceal(strings.Join(parts, "\n")), "[no content]")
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
	return plain.Detailed(fmt.Sprintf("Resource %s (%s)", uri, name), plain.Line(description, 200))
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
