package eval

import (
	"strings"
	"testing"

	"cadre/internal/plain"
	"cadre/internal/view"
)

func TestTheTableFitsTheTerminal(t *testing.T) {
	passed := Result{Runs: []*Run{{Passed: true}}}
	r := &Report{
		Suite: "a.eval.yaml", Repeat: 1,
		Subjects: []*Summary{
			{Identity: Identity{Label: "a", Model: "anthropic/claude-sonnet-4-6"}},
			{Identity: Identity{Label: "anthropic/claude-haiku-4-5", Model: "anthropic/claude-haiku-4-5-20251001"}},
		},
		Cases: []*CaseReport{{Name: "a-case-with-a-long-and-descriptive-name-number-7", Results: []Result{passed, passed}}},
	}
	r.sumUp()
	var shown strings.Builder
	r.Print(&shown, view.Page{Width: 80})
	for line := range strings.SplitSeq(shown.String(), "\n") {
		if plain.Width(line) > 80 {
			t.Error(line)
		}
	}
	if !strings.Contains(shown.String(), "number-7") {
		t.Errorf("the end of the name is gone:\n%s", &shown)
	}
}
