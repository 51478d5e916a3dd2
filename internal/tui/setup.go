package tui

import (
	"cmp"
	"slices"

	"cadre/internal/agent"
	"cadre/internal/app"
	"cadre/internal/diag"
	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/view"
	"cadre/internal/view/ink"
)

// A setup is the config and the agent files, as they were last read.
type setup struct {
	*app.App
	roster   *app.Roster // nil if they could not be
	faults   int
	commands []app.Command
	// asked counts the times that the terms were asked for, so that a late answer is known.
	asked int
}

// terms are what the status line says of a prompt.
type terms struct {
	agent  string
	mode   policy.Mode
	model  string
	window int
	// fault says why a prompt could not start.
	fault string
}

func (t terms) alike(other terms) bool { return t.agent == other.agent && t.mode == other.mode }

// reread is for whenever the files may have changed.
func (s *screen) reread() {
	now, err := s.conversation.App()
	if err == nil {
		s.setup.App, s.setup.faults = now, 0
		s.setup.commands, _ = now.Commands() // the terms report a fault
		s.setup.roster, err = now.Roster(true)
	}
	if err != nil {
		s.findTerms(s.conversation.Terms) // as they do this one
		return
	}
	s.setup.faults = len(s.faults())
	roster := s.setup.roster
	s.findTerms(func() (app.Terms, error) { return s.conversation.TermsBy(roster) })
}

// faults returns what is wrong in the agent files.
func (s *screen) faults() (found []diag.Diagnostic) {
	for _, e := range s.setup.roster.Entries() {
		for _, d := range e.Diagnostics {
			if d.Severity != diag.Note {
				found = append(found, d)
			}
		}
	}
	return found
}

// agents returns those that the user may pick, other than those of one mode.
func (s *screen) agents(except agent.Mode) []*agent.Definition {
	if s.setup.roster == nil {
		return nil
	}
	return s.setup.roster.Pickable(except)
}

// choose shows a choice at once. The model that follows from it is found in the background, as that may take a request.
func (s *screen) choose(choice app.Choice) {
	s.assume(choice)
	s.findTerms(s.conversation.Terms)
}

func (s *screen) assume(choice app.Choice) {
	s.conversation.Choose(choice)
	s.next.agent, s.next.mode = cmp.Or(choice.Agent, s.next.agent, builder), cmp.Or(choice.Mode, s.next.mode, policy.Normal)
}

func (s *screen) findTerms(find func() (app.Terms, error)) {
	s.setup.asked++
	asked := s.setup.asked
	s.background(func() func() {
		found, err := find()
		return func() {
			if asked == s.setup.asked {
				s.expect(found, err)
			}
		}
	})
}

func (s *screen) expect(found app.Terms, err error) {
	next := terms{agent: s.next.agent, mode: found.Mode}
	if found.Agent != nil {
		next.agent = found.Agent.Name
	}
	if err == nil {
		next.model, next.window = found.Model.Name(), found.Model.Window
	} else if next.fault = err.Error(); next.fault != s.next.fault {
		s.log.fault(err)
	}
	s.next = next
}

// cycleAgent goes through build, plan, and then the user's own primary agents.
func (s *screen) cycleAgent() {
	s.reread()
	var names, own []string
	for _, def := range s.agents(agent.Subagent) {
		if def.Name == builder || def.Name == planner {
			names = append(names, def.Name)
		} else if def.Source != agent.Builtin {
			own = append(own, def.Name)
		}
	}
	slices.Sort(names)
	if names = append(names, own...); len(names) > 0 {
		s.choose(app.Choice{Agent: after(names, s.next.agent)})
	}
}

func (s *screen) cycleMode() {
	s.choose(app.Choice{Mode: after([]policy.Mode{policy.Normal, policy.Auto, policy.Plan}, s.next.mode)})
}

func after[T comparable](ring []T, item T) T { return ring[(slices.Index(ring, item)+1)%len(ring)] }

// offerTrust prints all that the project asks for, and lets the user decide. Unasked, it does so only for what is new.
func (s *screen) offerTrust(asked bool) {
	granting, requests, err := s.setup.Requests()
	if err != nil {
		s.log.fault(err)
		return
	}
	undecided := granting.Trust.Undecided(requests)
	if undecided || asked {
		s.print(view.DescribeTrust(granting, requests))
	}
	if !undecided && (!asked || granting.Trust.Covers(requests)) {
		return
	}
	decide := func(keep func() error, said string) func() {
		return func() {
			if err := keep(); err != nil {
				s.log.fault(err)
			} else {
				s.log.note(said)
			}
			s.reread()
		}
	}
	s.put(&dialog{
		title: "Trust this project?", selected: 1,
		body: text(ink.Faint.On("It asks for the " + plain.Count(len(requests), "thing") + " above. Until you agree, only its prompts and restrictions apply.")),
		choices: []choice{
			{key: "y", label: "Yes, trust all of it", pick: decide(func() error { return granting.Trust.Trust(requests) }, "Trusted. `cadre trust --revoke` takes that back.")},
			{key: "n", label: "No", pick: decide(func() error { return granting.Trust.Decline(requests) }, "Not trusted. /trust asks again.")},
		},
	})
}

// print adds a command's plain output to the log.
func (s *screen) print(output string) { s.log.block(indented(output)) }
