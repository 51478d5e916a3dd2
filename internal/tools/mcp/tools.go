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

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"cadre/internal/llm"
	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/tool"
)

//go:embed mcp.txt
var finderDescription string

const (
	// Tools past this budget stay out of requests, and are found by search.
	budgetBytes, budgetTools = 16 << 10, 40
	maxNameBytes             = 64
	maxFound                 = 8
	// findPatience is how long a search waits for servers that are still starting.
	findPatience = 10 * time.Second

	finderName   = "mcp"
	finderSchema = `{"type":"object","properties":{"query":{"type":"string"},"tool":{"type":"string"},` +
		`"arguments":{"type":"string","description":"A JSON object"}}}`
)

// Tools returns the tools of some servers for one agent, and what the user should know. It may wait a moment for
// those that have been started. The small servers come first, so that one large server cannot use up the budget.
func Tools(servers []*Server, gate *policy.Gate, authority policy.Authority) (tools []tool.Tool, notices []string) {
	f := finder{offers: func(t *tool.Tool) bool { return t.OfferedTo(gate, authority) }}
	shown := map[*Server]*listing{}
	for _, s := range servers {
		if gate.OffersServer(authority, s.Name) {
			var said []string
			shown[s], said = s.settle()
			f.servers, notices = append(f.servers, s), append(notices, said...)
		} else {
			tools = append(tools, s.toolsOf(s.latest())...) // so that a call gets the gate's reason
		}
	}
	if len(f.servers) == 0 {
		return tools, nil
	}
	slices.SortStableFunc(f.servers, func(a, b *Server) int { return len(shown[a].Tools) - len(shown[b].Tools) })
	description, size, count := finderDescription+"Servers:", 0, 0
	for _, s := range f.servers {
		var past []string
		for _, t := range s.toolsOf(shown[s]) {
			switch cost := len(t.Spec.Name) + len(t.Spec.Description) + len(t.Spec.Schema); {
			case !f.offers(&t):
			case slices.ContainsFunc(tools, func(other tool.Tool) bool { return strings.EqualFold(other.Spec.Name, t.Spec.Name) }):
				continue // as a__b's c is a's b__c
			case size+cost > budgetBytes || count == budgetTools:
				t.Unlisted, past = true, append(past, strings.TrimPrefix(t.RealName, policy.MCPName(s.Name, "")))
			default:
				size, count = size+cost, count+1
			}
			tools = append(tools, t)
		}
		if description += "\n- " + s.Name; len(past) > 0 {
			description += fmt.Sprintf(" (%d more tools: %s)", len(past), plain.Line(strings.Join(past, ", "), 600))
		}
		if shown[s].Instructions != "" {
			description += " says: " + shown[s].Instructions
		}
	}
	spec := llm.ToolSpec{Name: finderName, Description: description, Schema: json.RawMessage(finderSchema)}
	return append(tools, tool.Tool{Spec: spec, Kind: policy.Internal, Prepare: f.prepare}), notices
}

// toolsOf returns the tools in one of the server's listings. Its resources are one more.
func (s *Server) toolsOf(l *listing) []tool.Tool {
	l.once.Do(func() {
		taken := map[string]bool{}
		add := func(t tool.Tool) {
			t.RealName = policy.MCPName(s.Name, t.Spec.Name)
			if t.Spec.Name = t.RealName; t.RealName != policy.LegalName(t.RealName) || len(t.RealName) > maxNameBytes || taken[strings.ToLower(t.RealName)] {
				t.Spec.Name = fmt.Sprintf("%.*s_%.8s", maxNameBytes-9, policy.LegalName(t.RealName), digest(t.RealName))
			}
			taken[strings.ToLower(t.RealName)], l.tools = true, append(l.tools, t)
		}
		for _, spec := range l.Tools {
			add(s.tool(spec))
		}
		if l.HasResources {
			name := "resources"
			for taken[strings.ToLower(policy.MCPName(s.Name, name))] {
				name += "_"
			}
			add(tool.New(name, policy.MCP, "Read a resource of this server. With no uri, list them.", s.planResource))
		}
	})
	return l.tools
}

func (s *Server) tool(spec llm.ToolSpec) tool.Tool {
	return tool.Tool{Spec: spec, Kind: policy.MCP, Prepare: func(_ tool.Env, args json.RawMessage) (tool.Plan, error) {
		if !gjson.ValidBytes(args) || !gjson.ParseBytes(args).IsObject() {
			return tool.Plan{}, errors.New("the arguments must be a JSON object")
		}
		return tool.Plan{Args: args, Summary: plain.Line(string(args), 200), Run: func(ctx context.Context, _ tool.Grant) (tool.Output, error) {
			var result *sdk.CallToolResult
			err := s.do(ctx, func(ctx context.Context, session *sdk.ClientSession) (err error) {
				result, err = session.CallTool(ctx, &sdk.CallToolParams{Name: spec.Name, Arguments: args})
				return err
			})
			if err != nil {
				return tool.Output{}, err
			}
			return s.outputOf(result), nil
		}}, nil
	}}
}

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

// named leaves it to the server to refuse a name that is not in its listing, which may not have come yet.
func (f finder) named(name string) (unlisted *tool.Tool) {
	if f.standsIn {
		return new(StandIn(name))
	}
	for _, s := range f.servers {
		for _, t := range s.toolsOf(s.latest()) {
			if t.RealName == name || t.Spec.Name == name {
				return &t
			}
		}
		if own, ok := strings.CutPrefix(name, policy.MCPName(s.Name, "")); ok {
			unlisted = new(s.tool(llm.ToolSpec{Name: own}))
			unlisted.RealName = name
		}
	}
	return unlisted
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
