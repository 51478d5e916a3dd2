package trace

import (
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// A Change is a difference in how an agent is set up.
type Change struct {
	Agent string `json:"agent"`
	// What is prompt, model, tools, or another key of an agent file.
	What string `json:"what"`
	// Told says that the model would be asked something else, so that its recorded replies prove nothing.
	Told   bool `json:"told"`
	Before Text `json:"before"`
	After  Text `json:"after"`
}

// Changes compares the setup of the agents that are in both traces.
func Changes(before, after *Trace) (changes []Change) {
	for _, was := range before.Agents {
		is := after.Agent(was.Name)
		if is == nil {
			continue
		}
		add := func(what string, told bool, before, after Text) {
			if before != after {
				changes = append(changes, Change{was.Name, what, told, before, after})
			}
		}
		add("prompt", true, was.Prompt, is.Prompt)
		add("tools", true, was.toolsBeside(is), is.toolsBeside(was))
		for _, key := range keysOf(was.Told, is.Told) {
			add(key, true, was.Told[key], is.Told[key])
		}
		for _, key := range keysOf(was.Bounds, is.Bounds) {
			add(key, false, was.Bounds[key], is.Bounds[key])
		}
		loaded, loads := before.skillsOf(was), after.skillsOf(is)
		for _, args := range keysOf(loaded, loads) {
			if loaded[args] != nil && loads[args] != nil {
				add("skill "+loaded[args].Summary, true, loaded[args].Result, loads[args].Result)
			}
		}
	}
	return changes
}

// skillsOf returns the calls with which an agent loaded skills, by their arguments.
func (t *Trace) skillsOf(a *Agent) map[string]*Call {
	skills := map[string]*Call{}
	for _, run := range t.Run.Tree() {
		for _, call := range run.Calls() {
			if run.Agent == a.Name && strings.EqualFold(call.Tool, "skill") && call.Outcome() == "ran" {
				skills[string(call.Args)] = call
			}
		}
	}
	return skills
}

// toolsBeside lists a's tools, less those that the other's machine did not have. Where both have
// bash, it also leaves out the interpreters, which come and go with the rules on commands.
func (a *Agent) toolsBeside(other *Agent) Text {
	shared := slices.DeleteFunc(slices.Clone(a.Tools), func(name string) bool {
		isInterpreter := name == "python" || name == "applescript"
		return !slices.Contains(other.Tools, name) && !slices.Contains(other.Withheld, name) ||
			isInterpreter && slices.Contains(a.Tools, "bash") && slices.Contains(other.Tools, "bash")
	})
	slices.Sort(shared)
	return Text(strings.Join(shared, "\n"))
}

func keysOf[V any](a, b map[string]V) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

// hunks returns a unified diff of two texts, without its header.
func hunks(before, after Text, context int) string {
	lines := func(t Text) string {
		if t == "" {
			return ""
		}
		return strings.TrimSuffix(Relative(string(t)), "\n") + "\n"
	}
	old := lines(before)
	patch, _ := udiff.ToUnified("", "", old, udiff.Lines(old, lines(after)), context) // the edits are its own
	return patch[max(strings.Index(patch, "@@"), 0):]
}
