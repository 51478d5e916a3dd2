package export

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"cadre/internal/policy"
)

// A scope is what an agent's own rules leave it of one tool.
type scope struct {
	// grants holds the patterns that the tool is narrowed to, or only "*".
	grants  []string
	denials []exclusion
	asks    []exclusion
	// rules holds the rules that the grants and denials came from.
	rules []policy.Rule
}

// An exclusion is a deny or ask rule as it bears on one tool.
type exclusion struct {
	policy.Rule
	pattern string
	except  []string
}

func (s scope) whole() bool { return len(s.rules) == 0 }

func (e *exporter) scope(tool string) scope {
	tools := e.Profile.Tools
	s := scope{grants: patternsFor(tools.Allow, tool), denials: exclusions(tools.Deny, tool), asks: exclusions(tools.Ask, tool)}
	if !tools.Restricted || len(s.grants) == 0 || slices.Contains(s.grants, "*") {
		s.grants = []string{"*"}
	} else {
		s.rules = slices.DeleteFunc(slices.Clone(tools.Allow), func(r policy.Rule) bool { return !r.Covers(tool) })
	}
	for _, denial := range s.denials {
		s.rules = append(s.rules, denial.Rule)
	}
	return s
}

func patternOf(r policy.Rule) string { return cmp.Or(r.Pattern, "*") }

func patternsFor(rules []policy.Rule, tool string) []string {
	var patterns []string
	for _, r := range rules {
		if r.Covers(tool) && !slices.Contains(patterns, patternOf(r)) {
			patterns = append(patterns, patternOf(r))
		}
	}
	return patterns
}

func exclusions(rules []policy.Rule, tool string) []exclusion {
	var found []exclusion
	for _, r := range rules {
		if except := patternsFor(r.Except, tool); r.Covers(tool) && !slices.Contains(except, "*") {
			found = append(found, exclusion{r, patternOf(r), except})
		}
	}
	return found
}

// selective returns the exclusions that pick out files. They bind every tool that could reach those.
func selective(all []exclusion) []exclusion {
	return slices.DeleteFunc(slices.Clone(all), func(x exclusion) bool { return x.Pattern == "" && len(x.except) == 0 })
}

func rulesOf(all []exclusion) []policy.Rule {
	var rules []policy.Rule
	for _, x := range all {
		rules = append(rules, x.Rule)
	}
	return rules
}

// cite names the first of some rules, and where it was written.
func cite(rules []policy.Rule) string {
	if rules[0].Origin == "" {
		return "`" + rules[0].String() + "`"
	}
	return "`" + rules[0].String() + "` from " + rules[0].Origin
}

// has reports whether cadre would offer the agent a tool.
func (e *exporter) has(tool string) bool {
	kind := policy.Internal
	switch tool {
	case "read", "glob", "grep", "list", "outline":
		kind = policy.Read
	case "write", "edit":
		kind = policy.Write
	case "bash", "python", "applescript":
		kind = policy.Execute
	case "task":
		kind = policy.Delegate
	case "webfetch", "http_request":
		kind = policy.Web
	case "web_search":
		kind = policy.Search
	}
	return policy.NewGate(policy.Setting{}).Offers(policy.Authority{Profile: e.Profile}, tool, kind)
}

func (e *exporter) readonly() bool { return e.Profile.Trust == policy.Readonly }

// unbounded reports whether the agent may also have tools that cadre knows nothing of.
func (e *exporter) unbounded() bool {
	return !e.Profile.Tools.Restricted && len(e.Profile.Tools.Deny) == 0 && !e.readonly() && !e.Profile.NoNetwork
}

// tools returns those of the agent's tools that the target has a name for and can
// hold to what only cadre enforces: its sandbox, its searches and its bounds on children.
func (e *exporter) tools(theirName func(string) string) []string {
	var kept, unmatched []string
	for tool := range strings.FieldsSeq("read glob grep list outline write edit bash python applescript task webfetch http_request web_search todo question skill") {
		switch {
		case !e.has(tool):
		case theirName(tool) == "":
			unmatched = append(unmatched, tool)
		case tool == "bash" && !e.keepsShell(), tool == "task" && !e.keepsChildren():
		case slices.Contains([]string{"read", "glob", "grep", "list", "edit"}, tool) && !e.readsAnyFile(tool):
		default:
			kept = append(kept, tool)
		}
	}
	if len(unmatched) > 0 {
		e.note("%s has no tool like %s", e.product, strings.Join(unmatched, ", "))
	}
	return kept
}

// readsAnyFile refuses a tool that a rule keeps from some files. Neither target
// applies an agent's rule for reading to its searches and commands.
func (e *exporter) readsAnyFile(tool string) bool {
	read := e.scope("read")
	rules := rulesOf(selective(read.denials))
	if read.grants[0] != "*" {
		rules = read.rules
	}
	if len(rules) > 0 {
		e.cannotKeep(tool, "an agent's file cannot hold all of "+e.product+"'s tools to "+cite(rules), "")
	}
	return len(rules) == 0
}

func (e *exporter) keepsShell() bool {
	switch {
	case e.readonly():
		e.note("bash is left out: only cadre's sandbox keeps a readonly agent's commands from changing things")
		return false
	case e.Profile.NoNetwork:
		e.cannotKeep("bash", e.product+" cannot keep one agent's commands off the network, as network: false does", "")
		return false
	case !e.readsAnyFile("bash"):
		return false
	}
	e.note("commands will run without cadre's sandbox and its checks on redirections")
	return true
}

// keepsChildren reports whether the agent's children would be as free in cadre as in the target.
func (e *exporter) keepsChildren() bool {
	spawn := e.Profile.Spawn
	var bound, fix string
	switch {
	case e.readonly():
		bound = "trust: readonly"
	case e.Profile.NoNetwork:
		bound = "network: false"
	case len(e.Profile.Tools.Deny) > 0 && (!spawn.Restricted || strings.Contains(strings.Join(spawn.Names, ""), "*")):
		bound, fix = "the deny rule "+cite(e.Profile.Tools.Deny), "name each child in spawn, which frees it from that rule"
	default:
		return true
	}
	reason := e.product + " would not hold the agent's children to " + bound
	if spawn.Restricted || !e.scope("task").whole() { // its author chose its children, so it needs them
		e.cannotKeep("task", reason, fix)
	} else {
		e.note("task is left out: %s", reason)
	}
	return false
}

// asks returns the ask rules that bear on a tool.
func (e *exporter) asks(tool string) []policy.Rule {
	found := e.scope(tool).asks
	switch read := e.scope("read").asks; tool {
	case "grep":
		found = append(found, read...)
	case "glob", "list":
		found = append(found, selective(read)...)
	case "bash": // through redirections
		found = slices.Concat(found, selective(read), e.scope("write").asks, selective(e.scope("edit").asks))
	case "edit":
		found = slices.Concat(found, selective(read), selective(e.scope("write").asks))
	case "write":
		found = append(found, selective(e.scope("edit").asks)...)
	}
	return rulesOf(found)
}

// serverTools returns the MCP tools for a list of tools, as mcp__SERVER__TOOL or mcp__SERVER__*.
func (e *exporter) serverTools() []string {
	tools := e.Profile.Tools
	named := slices.Clone(tools.Allow)
	if !tools.Restricted {
		for _, server := range e.MCPServers {
			named = append(named, policy.Rule{Tool: "mcp__" + server.Name + "__*"})
		}
		if !e.readonly() && !e.Profile.NoNetwork {
			e.note("the copy lists its tools, so it has only the MCP tools that the agent names")
		}
	}
	simple := regexp.MustCompile(`^mcp__[\w-]+__([\w-]+|\*)$`)
	var kept, lost []string
	for _, r := range named {
		switch {
		case !strings.HasPrefix(r.Tool, "mcp__") || !e.has(r.Tool) || slices.Contains(kept, r.Tool):
		case e.readonly() || e.Profile.NoNetwork || !simple.MatchString(r.String()) || e.restricts(r.Tool):
			lost = append(lost, r.String())
		default:
			kept = append(kept, r.Tool)
		}
	}
	if len(lost) > 0 {
		e.note("left out, as %s cannot restrict them as the agent does: %s", e.product, strings.Join(lost, ", "))
	}
	return kept
}

// restricts reports whether a deny or ask rule may bear on a tool, whose name may end in a star.
func (e *exporter) restricts(tool string) bool {
	prefix, many := strings.CutSuffix(strings.ToLower(tool), "*")
	return slices.ContainsFunc(slices.Concat(e.Profile.Tools.Deny, e.Profile.Tools.Ask), func(r policy.Rule) bool {
		start, _, wild := strings.Cut(strings.ToLower(r.Tool), "*")
		overlaps := r.Covers(tool) || many && (strings.HasPrefix(start, prefix) || wild && strings.HasPrefix(prefix, start))
		return overlaps && !slices.Contains(patternsFor(r.Except, tool), "*")
	})
}

// deniesWriting reports whether a rule denies some use of the tools that write. Such a rule
// also binds redirections, so the copy repeats it for the day that cadre reads the copy.
func (e *exporter) deniesWriting() bool {
	return len(e.scope("write").denials)+len(selective(e.scope("edit").denials)) > 0
}
