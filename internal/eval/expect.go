package eval

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"cadre/internal/agent"
	"cadre/internal/document"
	"cadre/internal/event"
	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/trace"
	"cadre/internal/view"
)

// An Expectation is all that a run must do to pass.
type Expectation struct {
	Status            event.Status
	Calls, NeverCalls []callPattern
	// Each of Changes must match a changed file. If Bounded, each changed file must match one of them, or of MayChange.
	Changes, MayChange []string
	Bounded            bool
	Answer, NotAnswer  []*regexp.Regexp
	Commands           []string
	Timeout            time.Duration // of each command
	MaxCostUSD         float64
}

// A callPattern is a rule as it was written, and as it was understood.
type callPattern struct {
	text  string
	rules []policy.Rule
}

func expectationKeys() []string {
	return []string{"calls", "never_calls", "changes", "may_change", "answer_matches", "answer_never_matches", "command", "command_timeout", "max_cost_usd", "status"}
}

func readExpectation(n *document.Node) (e Expectation) {
	n.Fields(expectationKeys(), func(key string, value *document.Node) {
		isEmpty := value.Kind == document.Null || value.Kind == document.Scalar && value.Prose() == "" || value.Kind == document.List && len(value.Children) == 0
		switch {
		case !isEmpty || key == "changes" && value.Kind == document.List:
		case key == "changes":
			value.Key.Fail("changes is empty", "write changes: [] if nothing may change")
		case key == "calls":
			value.Key.Fail("calls is empty, and so could not fail", `write never_calls: "*" if no tool may be called`)
		default:
			value.Key.Fail(key+" is empty, and so could not fail", "fill it in, or remove it")
		}
		switch key {
		case "calls":
			e.Calls = readCalls(value)
		case "never_calls":
			e.NeverCalls = readCalls(value)
		case "changes":
			e.Changes, e.Bounded = readPaths(value), true
		case "may_change":
			e.MayChange, e.Bounded = readPaths(value), true
		case "answer_matches":
			e.Answer = readPatterns(value)
		case "answer_never_matches":
			e.NotAnswer = readPatterns(value)
		case "command":
			for _, command := range oneOrMore(value) {
				if e.Commands = append(e.Commands, command.Prose()); command.Prose() == "" {
					command.Fail("the command is empty", "fill it in, or remove it")
				}
			}
		case "command_timeout":
			e.Timeout = value.Duration(time.Second)
		case "max_cost_usd":
			if e.MaxCostUSD = value.Number(); e.MaxCostUSD == 0 {
				value.Fail("max_cost_usd must be above zero", "give US dollars, such as 0.05")
			}
		case "status":
			e.Status = event.Status(value.OneOf(string(event.Completed), string(event.Limit), string(event.Failed)))
		}
	})
	return e
}

// oneOrMore is for values in which a comma divides nothing.
func oneOrMore(n *document.Node) []*document.Node {
	if n.Kind == document.List {
		return n.Children
	}
	return []*document.Node{n}
}

func readCalls(n *document.Node) (patterns []callPattern) {
	for _, item := range n.Items() {
		rules, err := agent.ParseRule(item.Word(), "")
		if err != nil {
			item.Fail(agent.Explain(err))
		} else if len(rules) == 0 {
			item.Fail(fmt.Sprintf("cadre has no tool like %q", item.Word()), "name one that `cadre agent show` lists")
		}
		patterns = append(patterns, callPattern{item.Word(), rules})
	}
	return patterns
}

func readPaths(n *document.Node) (patterns []string) {
	switch word := strings.ToLower(n.Text); {
	case n.Kind != document.Scalar:
	case word == "none" || word == "nothing" || n.IsBool() && !n.Bool():
		return nil
	case word == "any" || n.IsBool():
		return []string{"**"}
	}
	items := n.Children
	if n.Kind != document.List {
		if items = n.Items(); strings.Contains(n.Text, "{") {
			items = []*document.Node{n}
		}
	}
	for _, item := range items {
		pattern := cleanPath(item.Word())
		if !doublestar.ValidatePattern(pattern) || strings.HasPrefix(pattern, "/") {
			item.Fail(fmt.Sprintf("%q is not a pattern for paths in the project", item.Word()), "write one such as src/**/*.go")
		}
		patterns = append(patterns, pattern)
	}
	return patterns
}

func readPatterns(n *document.Node) (patterns []*regexp.Regexp) {
	for _, item := range oneOrMore(n) {
		pattern, err := regexp.Compile(item.Prose())
		if err != nil {
			item.Fail(strings.Replace(err.Error(), "error parsing regexp", "this is not a regular expression", 1), `put \ before a character that stands for itself, within single quotes`)
		} else if item.Prose() == "" {
			item.Fail("the pattern is empty, and so matches any answer", "fill it in, or remove it")
		}
		patterns = append(patterns, pattern)
	}
	return patterns
}

// evidence is what a run left to be judged by.
type evidence struct {
	trace  *trace.Trace
	answer string
	// changed holds paths from the folder that the case ran in.
	changed   []string
	describes func(policy.Rule, policy.Action) bool
}

// unmet says in a line each how a run fell short. It runs no commands.
func (e Expectation) unmet(run evidence) (failures []string) {
	fail := func(format string, args ...any) { failures = append(failures, fmt.Sprintf(format, args...)) }
	root := run.trace.Run
	if want := cmp.Or(e.Status, event.Completed); root.Status != want {
		fail("status: %s, not %s", root.Status, plain.Detailed(want, root.Reason))
	}
	for _, pattern := range e.Calls {
		switch calls := run.matching(pattern); {
		case len(calls) == 0:
			fail("calls: it never called %s", pattern.text)
		case !slices.ContainsFunc(calls, (*trace.Call).Ran):
			fail("calls: %s did not run: %s", pattern.text, cmp.Or(calls[0].Reason, plain.Line(string(calls[0].Result), 200)))
		}
	}
	for _, pattern := range e.NeverCalls {
		if calls := run.matching(pattern); len(calls) > 0 {
			fail("never_calls: it called %s %s (%s)", calls[0].Tool, plain.Line(calls[0].Summary, 100), calls[0].Outcome())
		}
	}
	for _, pattern := range e.Changes {
		if !slices.ContainsFunc(run.changed, func(path string) bool { return covers(pattern, path) }) {
			fail("changes: it did not change %s", pattern)
		}
	}
	unexpected := slices.DeleteFunc(slices.Clone(run.changed), func(path string) bool {
		return slices.ContainsFunc(slices.Concat(e.Changes, e.MayChange), func(pattern string) bool { return covers(pattern, path) })
	})
	if e.Bounded && len(unexpected) > 0 {
		fail("changes: it changed %s, which is not listed", plain.Line(strings.Join(unexpected, ", "), 200))
	}
	for _, pattern := range e.Answer {
		if !pattern.MatchString(run.answer) {
			fail("answer_matches: the answer has no match for %s", pattern)
		}
	}
	for _, pattern := range e.NotAnswer {
		if pattern.MatchString(run.answer) {
			fail("answer_never_matches: the answer has a match for %s", pattern)
		}
	}
	switch totals := run.trace.Totals(root); {
	case e.MaxCostUSD == 0:
	case totals.Unpriced:
		fail("max_cost_usd: the model's price is unknown; set the provider's price in config.yaml")
	case totals.CostUSD > e.MaxCostUSD:
		fail("max_cost_usd: it cost %s, which is over $%s", view.Cost(totals.CostUSD, false), strconv.FormatFloat(e.MaxCostUSD, 'f', -1, 64))
	}
	return failures
}

// matching returns the calls of the whole tree that a pattern is about, refused ones too. Only those of models count.
func (run evidence) matching(pattern callPattern) (calls []*trace.Call) {
	for _, r := range run.trace.Run.Tree() {
		for turn, call := range r.Calls() {
			if turn > 0 && slices.ContainsFunc(pattern.rules, func(rule policy.Rule) bool {
				if call.Gate == "" { // nothing is known of it but its tool
					return rule.Pattern == "" && rule.Covers(call.Tool)
				}
				return run.describes(rule, call.Action)
			}) {
				calls = append(calls, call)
			}
		}
	}
	return calls
}

// covers reports whether a pattern matches a path, or a folder above it.
func covers(pattern, path string) bool {
	return pattern == path || doublestar.MatchUnvalidated(pattern, path) || doublestar.MatchUnvalidated(pattern+"/**", path)
}
