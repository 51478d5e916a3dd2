package view

import (
	"encoding/json"
	"fmt"
	"strings"

	"cadre/internal/app"
	"cadre/internal/engine"
	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/trust"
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

// DescribeTrust shows each request in full, since that text is what the user agrees to.
func DescribeTrust(setup *app.App, requests []trust.Request) string {
	var text strings.Builder
	if len(requests) == 0 {
		fmt.Fprintf(&text, "%s asks for nothing that needs trust.\n", setup.Paths.Project)
	} else {
		fmt.Fprintf(&text, "%s asks for this:\n", setup.Paths.Project)
	}
	for i, r := range requests {
		if i == 0 || requests[i-1].File != r.File {
			fmt.Fprintf(&text, "\n%s\n", plain.Line(r.File, 4*lineWidth))
		}
		standing := "new    "
		if r.Trusted {
			standing = "trusted"
		}
		fmt.Fprintf(&text, "  %s  %s\n", standing, strings.ReplaceAll(r.What, "\n", "\n         │ "))
	}
	if always := policy.Spell(setup.Trust.Always()); len(always) > 0 {
		fmt.Fprintf(&text, "\nYou always allow:\n  %s\n", strings.Join(always, "\n  "))
	}
	return text.String()
}
