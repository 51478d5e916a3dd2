// Package team reads and runs teams: files that give one task to several agents, in an order.
package team

import (
	"fmt"
	"strings"

	"cadre/internal/agent"
	"cadre/internal/document"
)

// version is the newest format of team files that this program reads.
const version = 1

// Limits far above real use.
const (
	maxSteps  = 500
	maxRounds = 100
)

const defaultRounds = 3

// A Team is one file. If Err is set, only Name, Source and Path can be relied on.
type Team struct {
	Name        string
	Source      agent.Source
	Path        string // empty for a preset
	Description string
	// Steps are in the order of the file.
	Steps []*Step
	// Err is a diag.Diagnostic.
	Err error
}

// A Step is one agent's part.
type Step struct {
	ID     string
	Agent  *agent.Definition
	Prompt string
	Needs  []*Step
	Repeat *Repeat

	// waitsFor adds to Needs the end of each loop that the step depends on from outside.
	waitsFor []*Step
	written  written
}

// A Repeat sends the work back to From, until the step's answer says Until.
type Repeat struct {
	From  *Step
	Until string
	// Max bounds the rounds, the first included.
	Max int

	// body holds the steps on every path from From to the repeating step, both included.
	body map[*Step]bool
}

// written holds a step's references to others as the file has them, until all steps are known.
type written struct {
	step, from *document.Node
	needs      []*document.Node
}

// A Finder returns the agent that a step names, or says why it cannot run.
type Finder func(name string) (*agent.Definition, error)

func (t *Team) read(f *document.File, find Finder) {
	root := f.YAML()
	root.CheckVersion(version)
	root.Fields([]string{"version", "name", "description", "steps"}, func(key string, value *document.Node) {
		switch {
		case key == "name" && !strings.EqualFold(value.Word(), t.Name):
			value.Fail(fmt.Sprintf("a team has the name of its file, %q", t.Name), "rename the file, or remove this line")
		case key == "description":
			t.Description = value.Prose()
		case key == "steps" && value.Kind != document.List:
			value.Fail("steps must be a list", "start each step with a dash: - {id: plan, agent: planner}")
		case key == "steps" && len(value.Children) > maxSteps:
			value.Fail(fmt.Sprintf("the team has more than the limit of %d steps", maxSteps), "divide it")
		case key == "steps":
			for _, n := range value.Children {
				t.Steps = append(t.Steps, readStep(n, find))
			}
		}
	})
	if len(t.Steps) == 0 && f.Err() == nil {
		root.Fail("the team has no steps", "add steps: [{id: plan, agent: planner}]")
	}
	for _, check := range []func(){t.link, t.refuseCycles, t.closeLoops, t.refuseCycles} {
		if f.Err() == nil {
			check()
		}
	}
	t.Err = f.Err()
}

func readStep(n *document.Node, find Finder) *Step {
	s := &Step{written: written{step: n}}
	isolated := false
	n.Fields([]string{"id", "agent", "prompt", "needs", "repeat", "isolation"}, func(key string, value *document.Node) {
		switch key {
		case "id":
			s.ID = value.Word()
		case "agent":
			s.Agent = findAgent(value, find)
		case "prompt":
			s.Prompt = value.Prose()
		case "needs":
			s.written.needs = value.Items()
		case "repeat":
			s.readRepeat(value)
		case "isolation":
			isolated = value.OneOf(string(agent.Shared), string(agent.Worktree)) == string(agent.Worktree)
		}
	})
	switch {
	case n.Get("agent") == nil:
		n.Fail("the step names no agent", "add agent: NAME")
	case s.Agent == nil:
	case isolated:
		s.Agent = s.Agent.Isolated()
	}
	if s.ID == "" && s.Agent != nil {
		s.ID = n.Get("agent").Word()
	}
	return s
}

func findAgent(n *document.Node, find Finder) *agent.Definition {
	def, err := find(n.Word())
	if err != nil {
		n.Fail(explain(n.Word(), err))
	}
	return def
}

func (s *Step) readRepeat(n *document.Node) {
	s.Repeat = &Repeat{From: s, Max: defaultRounds}
	n.Fields([]string{"from", "until", "max"}, func(key string, value *document.Node) {
		switch key {
		case "from":
			s.written.from = value
		case "until":
			s.Repeat.Until = value.Word()
		case "max":
			if s.Repeat.Max = value.Int(1); s.Repeat.Max > maxRounds {
				value.Fail(fmt.Sprintf("max is over the limit of %d rounds", maxRounds), "lower it")
			}
		}
	})
	if len(words(s.Repeat.Until)) == 0 {
		n.Fail("repeat needs the word that ends it", "add until: APPROVED")
	}
}
