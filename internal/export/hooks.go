package export

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"cadre/internal/agent"
	"cadre/internal/plain"
)

func isCommand(p agent.Processor) bool { return p.Command != "" }

// leaveProcessor refuses a guard that the copy would lack, and notes any other command.
func (e *exporter) leaveProcessor(p agent.Processor, why, fix string) {
	what := "the " + string(p.On) + " processor from " + p.Origin
	if p.On != agent.OnPrompt && p.On != agent.OnPreTool {
		e.note("%s is left out: %s", what, why)
		return
	}
	e.Refusals = append(e.Refusals, Refusal{what + " is a guard, and " + why, cmp.Or(fix, "export a remix that lists "+p.Name+" in processors.remove")})
}

// claudeHooks returns the agent's command processors as Claude Code's hooks.
func (e *exporter) claudeHooks(tools []string) mapping {
	groups := map[agent.Hook][]mapping{}
	for _, p := range e.Processors {
		switch {
		case !isCommand(p):
		case p.Untrusted:
			e.leaveProcessor(p, "its project is not trusted", "read its command, then pass --trust")
		case p.On == agent.OnPrompt:
			e.leaveProcessor(p, "Claude Code runs no hook on a sub-agent's prompt", "")
		default:
			if group := hookGroup(p, tools); group != nil {
				groups[p.On] = append(groups[p.On], group)
			}
		}
	}
	var hooks mapping
	for _, event := range []struct {
		on   agent.Hook
		name string
	}{{agent.OnPreTool, "PreToolUse"}, {agent.OnPostTool, "PostToolUse"}, {agent.OnStop, "Stop"}} {
		if len(groups[event.on]) > 0 {
			hooks.add(event.name, groups[event.on])
		}
	}
	if len(hooks) > 0 {
		e.note("Claude Code runs an agent's hooks only in a folder that it trusts; it lets a hook approve a call, and goes on when one times out")
	}
	return hooks
}

// hookGroup returns nil for a processor that applies to none of the tools.
func hookGroup(p agent.Processor, tools []string) mapping {
	var group mapping
	if p.Match != "" && p.On != agent.OnStop {
		names := matched(p.Match, tools)
		if len(names) == 0 {
			return nil
		}
		group.add("matcher", strings.Join(names, "|"))
	}
	// Any failure blocks in cadre, and only exit code 2 in Claude Code.
	command := `CADRE_PROJECT_DIR="$CLAUDE_PROJECT_DIR" bash -c ` + plain.ShellWord(p.Command) + " || exit 2"
	seconds := int(math.Ceil(cmp.Or(p.Timeout, time.Minute).Seconds()))
	group.add("hooks", []mapping{{{"type", "command"}, {"command", command}, {"timeout", seconds}}})
	return group
}

// matched returns Claude Code's names for the tools that a processor's expression matches.
// Go's expressions are not JavaScript's, so a whole server stands in for whichever of its tools may match.
func matched(expression string, tools []string) []string {
	re := regexp.MustCompile(expression) // the reader has compiled it
	var names []string
	for _, tool := range tools {
		server, many := strings.CutSuffix(tool, "*")
		switch {
		case many && (strings.Contains(expression, "mcp") || strings.Contains(expression, "(?i:")):
			names = append(names, server+".*")
		case re.MatchString(tool):
			names = append(names, cmp.Or(agent.ClaudeToolName(tool), tool))
		}
	}
	return slices.Compact(names)
}
