package mcp

import (
	"cmp"
	"context"
	_ "embed" // for the description
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"cadre/internal/llm"
	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/tool"
)

//go:embed mcp.txt
var finderDescription string

const (
	maxFound = 8
	// findPatience is how long a search waits for servers that are still starting.
	findPatience = 10 * time.Second

	finderName   = "mcp"
	finderSchema = `{"type":"object","properties":{"query":{"type":"string"},"tool":{"type":"string"},` +
		`"arguments":{"type":"string","description":"A JSON object"}}}`
)

// A finder is the tool mcp, for one agent. Through it, tools can be used without changing the request's prefix.
type finder struct {
	servers []*Server
	offers  func(*tool.Tool) bool
	// standsIn takes every name for a tool's.
	standsIn bool
}

func (f finder) prepare(env tool.Env, raw json.RawMessage) (tool.Plan, error) {
	args := gjson.ParseBytes(raw)
	name, query := args.Get("tool").Str, args.Get("query").Str
	if name == "" {
		return tool.Plan{Args: raw, Summary: query, Run: func(ctx context.Context, _ tool.Grant) (tool.Output, error) {
			return tool.Output{Text: f.find(ctx, query)}, nil
		}}, nil
	}
	t := f.named(name)
	if t == nil {
		return tool.Plan{}, fmt.Errorf("there is no MCP tool %q; find its full name with query", name)
	}
	plan, err := t.Prepare(env, json.RawMessage(cmp.Or(args.Get("arguments").String(), "{}")))
	plan.Action.Tool, plan.Action.Kind = t.Name(), policy.MCP
	return plan, err
}

// named knows only the listed names. A server may take others for a tool, and the rules on it would miss those.
func (f finder) named(name string) *tool.Tool {
	for _, s := range f.servers {
		for _, t := range s.toolsOf(s.latest()) {
			if t.RealName == name || t.Spec.Name == name {
				return &t
			}
		}
	}
	if f.standsIn || slices.ContainsFunc(f.servers, (*Server).isIdle) { // a replay, whose listings may not be the recording's
		return new(StandIn(name))
	}
	return nil
}

func (f finder) find(ctx context.Context, query string) string {
	ctx, cancel := context.WithTimeoutCause(ctx, findPatience, errors.New("it has not answered yet"))
	defer cancel()
	var text strings.Builder
	var all []*tool.Tool
	faults := make([]error, len(f.servers))
	var asking sync.WaitGroup
	for i, s := range f.servers {
		asking.Go(func() {
			if _, faults[i] = s.state(ctx); faults[i] == nil {
				faults[i] = s.do(ctx, s.learn) // its tools may have changed
			}
		})
	}
	asking.Wait()
	for i, s := range f.servers {
		if faults[i] != nil {
			fmt.Fprintf(&text, "[%v]\n", faults[i])
		}
		for _, t := range s.toolsOf(s.latest()) {
			if f.offers(&t) {
				all = append(all, &t)
			}
		}
	}
	found := tool.Rank(all, cmp.Or(query, "mcp"), func(t *tool.Tool) (string, string) { return t.RealName, t.Spec.Description })
	for i, t := range found {
		if i == maxFound || text.Len() > budgetBytes {
			fmt.Fprintf(&text, "%d more match less well.", len(found)-i)
			break
		}
		fmt.Fprintf(&text, "%s: %s\narguments: %s\n\n", t.RealName, t.Spec.Description, plain.Clip(string(t.Spec.Schema), maxTextBytes))
	}
	if len(found) == 0 {
		text.WriteString("No tool matches. Try other words.")
	}
	return strings.TrimSpace(text.String())
}

// StandIn returns mcp, or the MCP tool of that name, for a replay. Its calls can be judged, but not run.
func StandIn(name string) tool.Tool {
	t := new(Server).tool(llm.ToolSpec{Name: name})
	if name == finderName {
		t.Kind, t.Prepare = policy.Internal, finder{standsIn: true}.prepare
	}
	return t
}
