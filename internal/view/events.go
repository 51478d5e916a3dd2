package view

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"cadre/internal/event"
	"cadre/internal/plain"
	"cadre/internal/policy"
)

// lineWidth is the measure for text that is kept to one line.
const lineWidth = 160

// Gist picks the line of a failed call's result that says most: the first of
// the bracketed lines that close a command's output, or else the first of all.
func Gist(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	closing := len(lines)
	for closing > 0 && strings.HasPrefix(lines[closing-1], "[") {
		closing--
	}
	return strings.Trim(lines[closing%len(lines)], "[]")
}

// Step says in a line that a team's step has begun, or how it ended.
func Step(e *event.Step, tally *event.Tally) string {
	name := fmt.Sprintf("%s (%s)", e.ID, e.Agent)
	if e.Round > 1 {
		name += fmt.Sprintf(", round %d", e.Round)
	}
	parts := []string{"✗ " + name, string(e.Status)}
	switch {
	case e.Status == "":
		parts = []string{"▶ " + name}
	case e.Reused:
		parts = []string{"✓ " + name, "completed earlier"}
	case e.Status == event.Completed:
		parts[0] = "✓ " + name
	}
	if account := tally.Account(e.ChildID); account != nil && e.Status != "" && !e.Reused {
		parts = append(parts, Duration(account.Duration), Spending(account.Totals))
	}
	return plain.Line(strings.TrimSuffix(strings.Join(append(parts, e.Reason), " · "), " · "), 2*lineWidth)
}

// Retry says in a line why a request is made again, and when.
func Retry(e *event.Retry) string {
	return fmt.Sprintf("retry %d of %d in %s: %s", e.Attempt, e.Of, Millis(e.WaitMS), plain.Line(e.Cause, 2*lineWidth))
}

// Arguments lists a call's arguments, as JSON has them, each after its name. The text is not yet safe to show.
func Arguments(encoded []byte) (lines []string) {
	for name, value := range gjson.ParseBytes(encoded).ForEach {
		lines = append(lines, name.Str+": "+strings.TrimSuffix(value.String(), "\n"))
	}
	return lines
}

// Detour says where a call's path leads, if a link takes it elsewhere.
func Detour(action policy.Action) string {
	if action.NamedPath == "" || action.NamedPath == action.Path {
		return ""
	}
	return "The path leads to " + plain.Line(action.Path, 4*lineWidth)
}
