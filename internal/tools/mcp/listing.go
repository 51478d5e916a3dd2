package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"cadre/internal/fsutil"
	"cadre/internal/llm"
	"cadre/internal/plain"
	"cadre/internal/tool"
)

const (
	listingVersion = 1
	// maxListed bounds a server's tools, and its prompts.
	maxListed           = 5000
	maxDescriptionBytes = 2048
)

// A listing is what a server offers. It does not change once it is made.
type listing struct {
	Version      int            `json:"version"`
	Instructions string         `json:"instructions,omitempty"`
	Tools        []llm.ToolSpec `json:"tools,omitempty"`
	Prompts      []*sdk.Prompt  `json:"prompts,omitempty"`
	HasResources bool           `json:"has_resources,omitempty"`
	// Dropped names the tools that no model could be given.
	Dropped []string `json:"dropped,omitempty"`

	once  sync.Once
	tools []tool.Tool
}

func (l *listing) isEmpty() bool { return len(l.Tools)+len(l.Prompts) == 0 && !l.HasResources }

// list sorts the tools, since some servers give them in another order each time.
func list(ctx context.Context, session *sdk.ClientSession) (*listing, error) {
	hello := session.InitializeResult()
	l, can := &listing{Version: listingVersion, Instructions: plain.Line(hello.Instructions, maxDescriptionBytes)}, hello.Capabilities
	if can == nil {
		return l, nil
	}
	l.HasResources = can.Resources != nil
	if can.Tools != nil {
		for t, err := range session.Tools(ctx, nil) {
			if err != nil {
				return nil, err
			}
			if len(l.Tools)+len(l.Dropped) == maxListed {
				return nil, fmt.Errorf("it lists more than the limit of %d tools", maxListed)
			}
			if schema := objectSchema(t.InputSchema); schema == nil || t.Name == "" {
				l.Dropped = append(l.Dropped, t.Name)
			} else {
				l.Tools = append(l.Tools, llm.ToolSpec{Name: t.Name, Description: plain.Clip(t.Description, maxDescriptionBytes), Schema: schema})
			}
		}
	}
	slices.SortStableFunc(l.Tools, func(a, b llm.ToolSpec) int { return strings.Compare(a.Name, b.Name) })
	l.Tools = slices.CompactFunc(l.Tools, func(a, b llm.ToolSpec) bool { return a.Name == b.Name })
	if can.Prompts != nil {
		for p, err := range session.Prompts(ctx, nil) {
			if err != nil || p == nil || len(l.Prompts) == maxListed {
				break // the tools are of use without them
			}
			l.Prompts = append(l.Prompts, &sdk.Prompt{Name: p.Name, Description: p.Description, Arguments: p.Arguments})
		}
	}
	return l, nil
}

// objectSchema returns nil for what cannot describe a call's arguments. Each wire format adapts the rest to its API.
func objectSchema(decoded any) json.RawMessage {
	schema, isObject := decoded.(map[string]any)
	if decoded == nil {
		schema = map[string]any{}
	} else if kind, isNamed := schema["type"].(string); !isObject || isNamed && kind != "object" {
		return nil
	}
	if _, isObject := schema["properties"].(map[string]any); !isObject && schema["properties"] != nil {
		return nil
	}
	schema["type"] = "object"
	encoded, _ := json.Marshal(schema) // it came from JSON
	return encoded
}

func (s *Server) dropped(l *listing) []string {
	if len(l.Dropped) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the MCP server %s has tools that are left out, as their inputSchema does not describe an object: %s",
		s.Name, plain.Line(strings.Join(l.Dropped, ", "), 300))}
}

// loadListing returns nil unless the file holds one that this version wrote.
func loadListing(path string) *listing {
	data, _ := os.ReadFile(path)
	if l := new(listing); json.Unmarshal(data, l) == nil && l.Version == listingVersion {
		return l
	}
	return nil
}

// store is for speed alone, so it may fail.
func (l *listing) store(path string) {
	l.Version = listingVersion
	_ = fsutil.Update(context.Background(), path, func() ([]byte, error) { return json.Marshal(l) })
}
