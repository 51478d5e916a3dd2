package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"cadre/internal/llm"
	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/tool"
)

const (
	// Tools past this budget stay out of requests, and are found by search.
	budgetBytes, budgetTools = 16 << 10, 40
	maxNameBytes             = 64
)

// Tools returns the tools of some servers for one agent, and what the user should know. It may wait a moment for
// those that have been started. The small servers come first, so that one large server cannot use up the budget.
func Tools(ctx context.Context, servers []*Server, gate *policy.Gate, authority policy.Authority) (tools []tool.Tool, notices []string) {
	f := finder{offers: func(t *tool.Tool) bool { return t.OfferedTo(gate, authority) }}
	shown := map[*Server]*listing{}
	for _, s := range servers {
		if gate.OffersServer(authority, s.Name) {
			var said []string
			shown[s], said = s.settle(ctx)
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
			if t.Spec.Name = ToolName(t.RealName); taken[strings.ToLower(t.RealName)] {
				t.Spec.Name = alias(t.RealName)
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
