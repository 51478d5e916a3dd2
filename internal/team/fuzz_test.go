package team

import (
	"slices"
	"testing"
)

// A team that loads can be scheduled: no step waits for itself.
func FuzzTeam(f *testing.F) {
	f.Add("steps:\n- {id: a, agent: x}\n- {id: b, agent: x, needs: a, repeat: {from: a, until: OK, max: 2}}\n- {id: c, agent: x, needs: [a]}\n- {agent: d, needs: [c, b], repeat: {until: OK}}")
	f.Fuzz(func(t *testing.T, text string) {
		team, ended := parse(text), map[*Step]bool{}
		if team.Err != nil {
			return
		}
		for range team.Steps {
			for _, step := range team.Steps {
				ended[step] = !slices.ContainsFunc(slices.Concat(step.Needs, step.waitsFor), func(other *Step) bool { return !ended[other] })
			}
		}
		for _, step := range team.Steps {
			if !ended[step] || step.Agent == nil || step.Repeat != nil && (step.Repeat.From == nil || step.Repeat.Max < 1 || step.Repeat.Max > maxRounds) {
				t.Fatalf("the step %q can never run in %q", step.ID, text)
			}
		}
	})
}

func FuzzVerdict(f *testing.F) {
	f.Add("**Verdict:** not APPROVED, since\n- a test fails.")
	f.Fuzz(func(t *testing.T, answer string) {
		if says(answer, "APPROVED") && !slices.Contains(words(answer), words("APPROVED")[0]) {
			t.Fatalf("%q is taken for approval", answer)
		}
	})
}
