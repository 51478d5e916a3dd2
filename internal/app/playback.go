package app

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"cadre/internal/agent"
	"cadre/internal/config"
	"cadre/internal/engine"
	"cadre/internal/llm"
	"cadre/internal/policy"
	"cadre/internal/tool"
	"cadre/internal/tools/mcp"
	"cadre/internal/tools/web"
)

// A Playback makes a trial reach for nothing outside. Its Outfit must replace every kit's models and tools.
type Playback struct {
	NewID func(parent *engine.Agent, callID string) string
	// Approved names the calls that a person approved.
	Approved func(callID string) bool
	// Plays names the hooks that the recording stands in for, which are left out of the kits.
	Plays func(*agent.Definition, agent.Processor) bool
	// Command is what an MCP server made of the task, if that names one of its prompts.
	Command string
	// CanConfine is what the gate is to believe of the machine.
	CanConfine bool
}

// plays reports whether the conversation is a playback, which must start no server and reach no network.
func (c *Conversation) plays() bool { return c.trial != nil && c.trial.Playback != nil }

// unplayed leaves out the stages that a playback stands in for.
func (c *Conversation) unplayed(def *agent.Definition, stages []agent.Processor) []agent.Processor {
	return slices.DeleteFunc(slices.Clone(stages), func(p agent.Processor) bool { return c.plays() && c.trial.Playback.Plays(def, p) })
}

// WithStandIns adds to tools those of the named ones that a recording's machine had, and this one
// lacks or has not connected to. They can be judged, but not run.
func WithStandIns(tools []tool.Tool, names []string, aliases map[string]string) []tool.Tool {
	for _, name := range names {
		if slices.ContainsFunc(tools, func(t tool.Tool) bool { return t.Spec.Name == name }) {
			continue
		}
		switch {
		case name == "python" || name == "applescript":
			tools = append(tools, tool.Tool{Spec: llm.ToolSpec{Name: name}, Kind: policy.Execute, Prepare: func(env tool.Env, args json.RawMessage) (tool.Plan, error) {
				source := gjson.GetBytes(args, "[code,script].0").Str
				return tool.Plan{Action: policy.Action{Command: source, Dir: env.Dir}, Args: args, Summary: source}, nil
			}})
		case name == "web_search":
			tools = append(tools, web.NewSearch(web.Network{}, config.Search{BaseURL: "https://search.invalid"}, ""))
		case strings.HasPrefix(name, "mcp"):
			standIn := mcp.StandIn(name)
			standIn.RealName = aliases[name]
			tools = append(tools, standIn)
		}
	}
	return tools
}
