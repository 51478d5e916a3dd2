package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

const askAPerson = "approve it in person, with --ask"

// An obstacle is one reason why a call cannot simply run.
type obstacle struct {
	verdict Verdict
	reason  string
	// part, if set, is a part of a command that lacks a pre-approval, and reason is then why it needs one.
	part string
	// grant is the pre-approval that removes the obstacle. If none does, remedy says what to do.
	grant  Rule
	remedy string
}

func denial(reason, remedy string) *obstacle {
	return &obstacle{verdict: Deny, reason: reason, remedy: remedy}
}

func approval(reason string, grant Rule) *obstacle {
	return &obstacle{verdict: Ask, reason: reason, grant: grant}
}

func obstacles(candidates ...*obstacle) []*obstacle {
	return slices.DeleteFunc(candidates, func(o *obstacle) bool { return o == nil })
}

// decide reports the hardest obstacle, or else the flags that remove them all.
func decide(found []*obstacle, autoHelps func() bool) Decision {
	if len(found) == 0 {
		return Decision{Verdict: Allow}
	}
	if i := slices.IndexFunc(found, func(o *obstacle) bool { return o.verdict == Deny }); i >= 0 {
		return Decision{Verdict: Deny, Reason: found[i].reason, Remedy: found[i].remedy}
	}
	var reasons, parts, flags []string
	var grants []Rule
	var remedy, why string
	for _, o := range found {
		if o.part == "" {
			reasons = appendNew(reasons, o.reason)
		} else {
			parts, why = appendNew(parts, o.part), o.reason
		}
		if quoted, err := syntax.Quote(o.grant.String(), syntax.LangBash); o.grant.Tool != "" && err == nil {
			flags, grants = appendNew(flags, "--allow "+quoted), append(grants, o.grant)
		} else if remedy == "" {
			remedy = cmp.Or(o.remedy, askAPerson)
		}
	}
	if len(parts) == 1 {
		reasons = append(reasons, parts[0]+" is not pre-approved, and "+why)
	} else if len(parts) > 1 {
		reasons = append(reasons, summarize(parts, ", ")+" are not pre-approved, and "+why)
	}
	asked, orAuto := Decision{Verdict: Ask, Reason: summarize(reasons, "; "), Remedy: remedy}, ", or pass --mode auto"
	if remedy == "" {
		orAuto = " or --mode auto"
		asked.Remedy, asked.Grants = "pass "+strings.Join(flags, " "), distinct(grants)
	}
	if autoHelps() {
		asked.Remedy += orAuto
	}
	return asked
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// changesNothing refuses what a readonly agent tried, and says why it is readonly.
func (a Authority) changesNothing(what string) *obstacle {
	switch {
	case a.Profile.Trust == Readonly:
		return denial(what+" is refused: the agent's trust is readonly", "use another agent, or change trust in this one's file")
	case a.Mode == Plan:
		return denial(what+" is refused: Plan mode changes nothing", "leave Plan mode, or pass --mode normal")
	default:
		return denial(what+" is refused: the agent was started by a readonly one, or in Plan mode", "start it from an agent that may write")
	}
}

// unlisted refuses a use that the agent's list does not give to the tool.
func (j *judge) unlisted(tool string, u use) *obstacle {
	var entries []string
	for _, r := range j.listed {
		if r.Covers(tool) {
			entries = append(entries, r.cite())
		}
	}
	if len(entries) == 0 {
		return denial(describe(u)+" needs "+show(tool)+", which is not among this agent's tools", "add it to the tools in the agent's file")
	}
	return denial(describe(u)+" is outside what this agent's tools allow: "+summarize(entries, ", "), "widen the tools in the agent's file")
}

// covering finishes a sentence that starts with a rule which caught u.
func covering(r *rule, u use) string {
	if s, ok := u.subject.(interface{ doubt() string }); ok && s.doubt() != "" && !r.blanket() {
		return " may cover " + describe(u) + ", " + s.doubt()
	}
	return " covers " + describe(u)
}

func describe(u use) string {
	switch s := u.subject.(type) {
	case fmt.Stringer:
		return show(s.String())
	case name:
		if s != "" {
			return show(string(s))
		}
	}
	return "this call of " + printable(u.tool)
}

// summarize joins the first few items, and counts the rest.
func summarize(items []string, separator string) string {
	const most = 8
	if len(items) <= most {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s%sand %d more", strings.Join(items[:most], separator), separator, len(items)-most)
}

// show sets off foreign text in a message, on one line of bounded length.
func show(text string) string {
	const most = 160
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return "`" + printable(text) + "`"
}

// printable escapes text that a terminal would act on.
func printable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return text
	}
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}
