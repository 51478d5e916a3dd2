package view

import (
	"encoding/json"
	"fmt"
	"strings"

	"cadre/internal/engine"
	"cadre/internal/plain"
	"cadre/internal/policy"
)

// Approval says who wants to do what, and why that needs a person. It marks every line of the
// call as the model's, so that none can pass for cadre's. A command is never cut.
func Approval(call engine.Approval) string {
	const mostBytes = 4000
	arguments := []string{call.Plan.Summary}
	if call.Plan.Args != nil {
		encoded, _ := json.Marshal(call.Plan.Args) // they came from JSON
		arguments = Arguments(encoded)
	}
	text := fmt.Sprintf("%s wants to use %s:\n", call.Agent.Definition.Name, call.Plan.Action.Tool)
	for _, shown := range arguments {
		if call.Plan.Action.Kind != policy.Execute {
			shown = plain.Clip(shown, mostBytes)
		}
		text += "  │ " + strings.ReplaceAll(shown, "\n", "\n  │   ") + "\n"
	}
	if detour := Detour(call.Plan.Action); detour != "" {
		text += "  " + detour + "\n"
	}
	return plain.Visible(text + "Asked because " + call.Decision.Reason + ".")
}

// Grants says what an "always" would allow.
func Grants(grants []policy.Rule) string {
	return plain.Line(strings.Join(policy.Spell(grants), ", "), 4*lineWidth) + " in this project"
}

// Unapproved says what would let through a call that nobody approved.
func Unapproved(tool, summary, remedy string) string {
	return fmt.Sprintf("%s %s needed approval: %s", tool, plain.Line(summary, lineWidth/2), remedy)
}
