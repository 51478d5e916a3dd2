package app

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cadre/internal/agent"
	"cadre/internal/fsutil"
	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/sandbox"
	"cadre/internal/tools/delegate"
)

// unnamed stands for a file or a word that no rule names.
const unnamed = "cadre-unnamed"

// effect says what an agent can really change. It asks the gate, so it counts the
// ways that a list of tools hides: a shell that writes, or a child that does.
func (r *Roster) effect(d *agent.Definition) string {
	if runsHooks(d) {
		return "Can change anything, through its command processors: they run outside the sandbox, and do not ask."
	}
	a := r.authority(d)
	line, elsewhere := r.effectHere(a), r.senders(d, a)
	if len(elsewhere) == 0 && strings.HasPrefix(line, "Changes nothing.") && r.leads(a, r.senders) {
		elsewhere = []string{"the agents that it starts"}
	}
	if len(elsewhere) > 0 {
		line = strings.Replace(line, "Changes nothing", "Changes no file", 1) + " It can also act through " + plain.Series(elsewhere) + "."
	}
	if runsHooks(&agent.Definition{Processors: slices.Concat(r.Hooks(true), r.Hooks(false))}) {
		line += " The hooks of plugins also run for it, outside the sandbox."
	}
	return line
}

// senders returns the means by which an agent could change something other than files.
func (r *Roster) senders(d *agent.Definition, a policy.Authority) (means []string) {
	if !a.ReadOnly() && r.gate.Offers(a, "http_request", policy.Web) {
		means = append(means, "http_request")
	}
	for _, server := range r.serversOf(d) {
		if r.gate.OffersServer(a, server.Name) {
			means = append(means, "the MCP server "+server.Name)
		}
	}
	return means
}

// effectHere is effect for files and commands.
func (r *Roster) effectHere(a policy.Authority) string {
	reach := r.reachOf(a)
	var ways []string
	if len(reach.unlimited) > 0 {
		ways = append(ways, "any file in the project, with "+plain.Series(reach.unlimited))
	} else {
		if len(reach.files) > 0 {
			ways = append(ways, "only files that match "+plain.Series(reach.files))
		}
		if len(reach.commands) > 0 {
			ways = append(ways, "what these commands change: "+plain.Series(reach.commands))
		}
	}
	throughChildren := len(reach.unlimited) == 0 && r.leads(a, r.changers)
	readonlyShell := a.ReadOnly() && len(r.offered(a, policy.Execute)) > 0
	switch {
	case len(ways) == 0 && throughChildren:
		return "Changes nothing itself, but can start agents that change files."
	case readonlyShell && !sandbox.CanConfine():
		return "Changes nothing with its file tools. This system cannot confine its commands, so each one asks."
	case readonlyShell:
		return "Changes nothing: the kernel keeps its commands from writing, and off the network."
	case len(ways) == 0:
		return "Changes nothing."
	case throughChildren:
		ways = append(ways, "more through the agents that it starts")
	}
	return "Can change " + strings.Join(ways, "; and ") + ". " + r.when(a, reach)
}

func runsHooks(d *agent.Definition) bool {
	return slices.ContainsFunc(d.Processors, func(p agent.Processor) bool { return p.Command != "" && !p.Untrusted })
}

// A reach is what an agent's own tools can change.
type reach struct {
	// unlimited holds tools that no pattern narrows, and the others hold the patterns of the rest.
	unlimited, files, commands []string
	// tools are all those that can change something.
	tools []string
	// Of a sample call for each of those, some may run unasked, some ask, and some ask even in Auto mode.
	runs, asks, asksInAuto bool
}

func (r *Roster) reachOf(a policy.Authority) reach {
	var found reach
	if a.ReadOnly() {
		return found
	}
	auto := a
	auto.Mode = policy.Auto
	for _, kind := range []policy.Kind{policy.Write, policy.Execute} {
		narrowed := &found.files
		if kind == policy.Execute {
			narrowed = &found.commands
		}
		for _, tool := range r.offered(a, kind) {
			try := func(pattern string, list *[]string, entry string) bool {
				verdict := r.sample(a, tool, kind, pattern)
				if verdict == policy.Deny {
					return false
				}
				found.runs, found.asks = found.runs || verdict == policy.Allow, found.asks || verdict == policy.Ask
				found.asksInAuto = found.asksInAuto || r.sample(auto, tool, kind, pattern) == policy.Ask
				if found.tools = append(found.tools, tool); !slices.Contains(*list, entry) {
					*list = append(*list, entry)
				}
				return true
			}
			if !try("", &found.unlimited, tool) {
				for _, pattern := range patternsFor(a, tool) {
					try(pattern, narrowed, pattern)
				}
			}
		}
	}
	return found
}

// sample judges a call that is typical of a pattern or, without one, a call that no pattern names.
func (r *Roster) sample(a policy.Authority, tool string, kind policy.Kind, pattern string) policy.Verdict {
	project := r.app.Paths.Project
	call := policy.Action{Tool: tool, Kind: kind, Path: filepath.Join(project, unnamed), Command: unnamed, Dir: project}
	if pattern == "" {
		return r.gate.Judge(a, call).Verdict
	}
	// A path pattern's own text is the most general path that it matches.
	call.Path, call.Command = filepath.Clean(fsutil.Abs(project, pattern)), strings.ReplaceAll(pattern, "*", unnamed)
	if !strings.Contains(pattern, "/") && strings.Contains(pattern, "*") {
		call.Path = filepath.Join(project, "**", pattern)
	}
	only := policy.Toolset{Restricted: true, Allow: []policy.Rule{{Tool: tool, Pattern: pattern}}}
	bare := policy.NewGate(policy.Setting{Project: project, Home: r.app.Paths.Home, Resolve: fsutil.Resolve})
	if bare.Judge(policy.Authority{Profile: policy.Profile{Tools: only}}, call).Verdict != policy.Deny {
		a.Profile.Tools.Restricted, a.Profile.Tools.Allow = true, only.Allow
		return r.gate.Judge(a, call).Verdict
	}
	// The text is no sample of the pattern, as with {a,b}, so only a denial of that very text counts.
	if slices.ContainsFunc(slices.Concat(a.Profile.Tools.Deny, a.Inherited.UserDeny, r.app.Config.Permissions.Deny), func(rule policy.Rule) bool {
		return rule.Covers(tool) && rule.Pattern == pattern && rule.Except == nil
	}) {
		return policy.Deny
	}
	if r.sample(policy.Authority{Profile: policy.Profile{Trust: a.Profile.Trust}, Mode: a.Mode}, tool, kind, "") == policy.Allow {
		return policy.Allow
	}
	return policy.Ask
}

// when says whether the agent asks before it changes things.
func (r *Roster) when(a policy.Authority, found reach) string {
	if !found.asks {
		return "It does not ask."
	}
	var except []string
	if !found.asksInAuto {
		except = append(except, "in Auto mode")
	}
	approvals := slices.Concat(r.app.Config.Permissions.Allow, r.app.options.Allow, r.app.Trust.Always())
	if found.runs && (a.Mode == policy.Auto || a.Profile.Trust == policy.Autonomous) {
		return "It asks for only some of that."
	} else if found.runs || slices.ContainsFunc(approvals, func(rule policy.Rule) bool {
		return rule.Pattern != "" && slices.ContainsFunc(found.tools, rule.Covers)
	}) {
		except = append(except, "for what you have approved")
	}
	if except == nil {
		return "It asks first."
	}
	return "It asks first, except " + plain.Series(except) + "."
}

func (r *Roster) offered(a policy.Authority, kind policy.Kind) []string {
	var names []string
	for _, t := range r.tools {
		if t.Kind == kind && r.gate.Offers(a, t.Spec.Name, kind) {
			names = append(names, t.Spec.Name)
		}
	}
	return names
}

// changers returns the tools with which an agent could change something.
func (r *Roster) changers(_ *agent.Definition, a policy.Authority) []string {
	if a.ReadOnly() {
		return nil
	}
	return append(r.offered(a, policy.Write), r.offered(a, policy.Execute)...)
}

// leads reports whether some descendant of an agent has any of some means of change. Of the leaders
// that would start the same children with the same tools it follows one, which keeps it linear.
func (r *Roster) leads(root policy.Authority, means func(*agent.Definition, policy.Authority) []string) bool {
	seen := map[string]bool{}
	for leaders := []policy.Authority{root}; len(leaders) > 0; leaders = leaders[1:] {
		a := leaders[0]
		for d := range delegate.Children(r.gate, a, r.directory) {
			child := policy.Authority{Profile: d.Profile, Inherited: a.BoundsFor(d.Name), Mode: a.Mode}
			if runsHooks(d) || len(means(d, child)) > 0 {
				return true
			}
			if !r.gate.Offers(child, "task", policy.Delegate) {
				continue
			}
			// Denials of particular children would differ along every path. To drop them errs towards yes.
			child.Inherited.Deny = slices.DeleteFunc(child.Inherited.Deny, func(rule policy.Rule) bool { return rule.Tool == "task" })
			key := fmt.Sprint(d.Profile.Spawn, taskRules(d.Profile.Tools.Allow), taskRules(d.Profile.Tools.Deny),
				means(d, policy.Authority{Inherited: child.Inherited}), means(d, policy.Authority{Inherited: child.BoundsFor("")}))
			if !seen[key] {
				seen[key], leaders = true, append(leaders, child)
			}
		}
	}
	return false
}

func taskRules(rules []policy.Rule) []string {
	return policy.Spell(slices.DeleteFunc(slices.Clone(rules), func(rule policy.Rule) bool { return !rule.Covers("task") }))
}

// patternsFor returns the patterns to which a tool may be narrowed, by a list or by exceptions to a denial.
func patternsFor(a policy.Authority, tool string) []string {
	rules := slices.Clone(a.Profile.Tools.Allow)
	for _, denial := range a.Profile.Tools.Deny {
		rules = append(rules, denial.Except...)
	}
	var patterns []string
	for _, rule := range rules {
		// What narrows read narrows edit too.
		if rule.Pattern != "" && (rule.Covers(tool) || tool == "edit" && rule.Tool == "read" && slices.ContainsFunc(rules, isWholeEdit)) {
			patterns = append(patterns, rule.Pattern)
		}
	}
	return patterns
}

func isWholeEdit(rule policy.Rule) bool { return rule.Pattern == "" && rule.Covers("edit") }
