package policy

import (
	"fmt"
	"slices"
	"strings"
)

// A Rule is "tool" or "tool(pattern)". Both parts may hold * wildcards.
type Rule struct {
	Tool    string `json:"tool"`
	Pattern string `json:"pattern,omitempty"`
	// Except lists what a deny or ask rule leaves alone. It carries ordered
	// rules in which the last match wins, and tools that a remix has freed.
	Except []Rule `json:"except,omitempty"`
	// Origin says where the rule was written: "path:line", or a flag.
	Origin string `json:"origin,omitempty"`
}

// ParseRule reads "tool" or "tool(pattern)". It does not check that the tool exists.
func ParseRule(text, origin string) (Rule, error) {
	name, pattern, hasPattern := strings.Cut(strings.TrimSpace(text), "(")
	pattern, closed := strings.CutSuffix(pattern, ")")
	rule := Rule{Tool: strings.TrimSpace(name), Pattern: strings.TrimSpace(pattern), Origin: origin}
	if rule.Tool == "" || strings.ContainsAny(rule.Tool, "), \t\r\n") || hasPattern && (!closed || rule.Pattern == "") {
		return Rule{}, fmt.Errorf("%q is not a rule: write tool or tool(pattern), such as bash(git diff *)", text)
	}
	return rule, nil
}

// String returns the rule as users write it.
func (r Rule) String() string {
	if r.Pattern == "" {
		return r.Tool
	}
	return r.Tool + "(" + r.Pattern + ")"
}

// Spell returns some rules as people read them, with their exceptions and without repeats. It is never nil.
func Spell(rules []Rule) []string {
	texts := []string{}
	for _, rule := range rules {
		text := rule.String()
		if len(rule.Except) > 0 {
			text += " except [" + strings.Join(Spell(rule.Except), ", ") + "]"
		}
		texts = appendNew(texts, text)
	}
	return texts
}

// Covers reports whether the rule's tool part matches, without regard to case.
// An MCP tool also answers to its LegalName, which is how other programs spell it.
func (r Rule) Covers(tool string) bool {
	return matchName(r.Tool, tool) || strings.HasPrefix(tool, mcpPrefix) && matchName(r.Tool, LegalName(tool))
}

// names reports whether the rule spells out the tool, with no wildcard.
func (r Rule) names(tool string) bool {
	return strings.EqualFold(r.Tool, tool)
}

// blanket reports whether the pattern is absent, or nothing but stars.
func (r Rule) blanket() bool {
	return strings.Trim(r.Pattern, "* ") == ""
}

// sameAs compares what two rules mean, wherever they were written.
func (r Rule) sameAs(other Rule) bool {
	return r.Tool == other.Tool && r.Pattern == other.Pattern && slices.EqualFunc(r.Except, other.Except, Rule.sameAs)
}

// cite names the rule and its origin in a message.
func (r Rule) cite() string {
	if r.Origin == "" {
		return show(r.String())
	}
	return show(r.String()) + " from " + printable(r.Origin)
}

func anyNames(rules []Rule, tool string) bool {
	return slices.ContainsFunc(rules, func(r Rule) bool { return r.names(tool) })
}
