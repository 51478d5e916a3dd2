package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"cadre/internal/agent"
	"cadre/internal/app"
	"cadre/internal/diag"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/view"
	"cadre/internal/view/ink"
)

// A command is what a line that starts with a slash can name.
type command struct {
	name, alias, args, about string
	// run is nil if the conversation takes the line as a prompt.
	run func(s *screen, args string) error
	// anyTime says that it need not wait for the work to end.
	anyTime bool
}

func (s *screen) commands() []command {
	commands := []command{
		{name: "agent", args: "NAME TASK", about: "Give a task straight to one agent"},
		{name: "team", args: "NAME TASK", about: "Give a task to a team; with no task, go on with its last", run: (*screen).runTeam},
		{name: "roles", alias: "agents", about: "List the agents, with their source, trust and tools", run: (*screen).listRoles, anyTime: true},
		{name: "role", args: "create|edit|delete NAME", about: "Write, change or remove an agent's file", run: (*screen).role, anyTime: true},
		{name: "lint", about: "Show the faults in the agent files", run: (*screen).lint, anyTime: true},
		{name: "models", alias: "model", args: "[PROVIDER/ID]", about: "Choose the model, from a list or by its name", run: (*screen).chooseModel, anyTime: true},
		{name: "history", alias: "resume", args: "[ID]", about: "Go on with an earlier conversation", run: (*screen).chooseConversation},
		{name: "undo", about: "Take back the last prompt's changes to files", run: func(s *screen, _ string) error { return s.undo(false) }},
		{name: "redo", about: "Take back the last undo", run: func(s *screen, _ string) error { return s.undo(true) }},
		{name: "compact", about: "Replace the conversation with a summary", run: (*screen).compact},
		{name: "cost", about: "Show what each agent has used", run: (*screen).showCost, anyTime: true},
		{name: "clear", alias: "new", about: "Start a new conversation", run: (*screen).clear},
		{name: "trust", about: "Show what this project asks for, and decide", run: func(s *screen, _ string) error { s.offerTrust(true); return nil }},
		{name: "help", about: "List the commands and the keys", run: (*screen).help, anyTime: true},
		{name: "exit", alias: "quit", about: "Leave", run: func(s *screen, _ string) error { s.leave(); return nil }, anyTime: true},
	}
	for _, c := range s.setup.commands {
		if !slices.ContainsFunc(commands, func(own command) bool { return own.name == c.Name || own.alias == c.Name }) {
			commands = append(commands, command{name: c.Name, args: c.Hint, about: c.Description})
		}
	}
	return commands
}

func firstWord(text string) (word, rest string) {
	end := strings.IndexFunc(text+" ", unicode.IsSpace)
	return text[:end], strings.TrimSpace(text[end:])
}

// commandIn returns nil for a line that is no command, such as one that starts with a path.
func (s *screen) commandIn(line string) (_ *command, args string, _ error) {
	word, args := firstWord(line)
	name, ok := strings.CutPrefix(word, "/")
	if !ok {
		return nil, "", nil
	}
	var names []string
	for _, c := range s.commands() {
		switch {
		case !strings.EqualFold(name, c.name) && (c.alias == "" || name != c.alias):
			names = append(names, c.name)
		case c.name == "agent" && args == "":
			return nil, "", errors.New("name an agent and its task: /agent NAME TASK")
		case c.run != nil && c.args == "" && args != "":
			return nil, "", fmt.Errorf("/%s takes nothing after it", c.name)
		default:
			return &c, args, nil
		}
	}
	switch near := diag.Suggest(name, names); {
	case strings.ContainsAny(name, "/.*:") || slices.ContainsFunc(names, func(full string) bool { return strings.HasSuffix(full, ":"+name) }):
		return nil, "", nil // a path, or a plugin's command, which the conversation judges
	case near != "":
		return nil, "", fmt.Errorf("there is no command %.40s; did you mean /%s?", word, near)
	}
	return nil, "", fmt.Errorf("there is no command %.40s; /help lists them (if it is just text, start with another word)", word)
}

// commandOffers returns what can follow the words of a command.
func (s *screen) commandOffers(words []string) (offers []offer) {
	switch strings.Join(words, " ") {
	case "":
		for _, c := range s.commands() {
			if offers = append(offers, offer{"/" + c.name, c.args, c.about}); s.word == "/"+c.alias && c.alias != "" {
				offers = append(offers, offer{s.word, c.args, c.about})
			}
		}
	case "/agent":
		return agentOffers("", s.agents(agent.Primary))
	case "/role":
		return []offer{{"create", "NAME [PARENT]", "Write a new agent's file"}, {"edit", "NAME", "Open an agent's file"}, {"delete", "NAME", "Remove an agent's file"}}
	case "/role edit", "/role delete":
		return agentOffers("", slices.DeleteFunc(s.agents(""), func(def *agent.Definition) bool { return def.Source == agent.Builtin }))
	case "/team":
		if s.setup.roster != nil {
			teams, _ := s.setup.roster.Teams() // running one reports the fault
			for _, t := range teams {
				offers = append(offers, offer{t.Name, " ", t.Description})
			}
		}
	}
	return offers
}

func (s *screen) help(string) error {
	var pairs []string
	for _, c := range s.commands() {
		pairs = append(pairs, ink.Line("/"+c.name+" "+c.args), ink.Line(c.about))
	}
	s.log.block(definitions(s.width, append(pairs, "@NAME, @PATH", "Address an agent, at the start of a prompt; attach a file",
		"!COMMAND", "Run a command yourself. The model sees its output")...))
	s.showKeys()
	return nil
}

func (s *screen) runTeam(args string) error {
	name, text := firstWord(args)
	var task *event.Prompt
	if text != "" {
		task = &event.Prompt{Text: text}
	} else if s.crew.root == nil {
		return errors.New("name a team and its task, as in: /team review Review my changes")
	}
	s.runAgents(&work{doing: working, unshown: strings.TrimSpace("/team " + args)}, func(ctx context.Context) (engine.Outcome, error) {
		return s.conversation.RunTeam(ctx, name, task)
	})
	return nil
}

func (s *screen) compact(string) error {
	s.runAgents(&work{doing: "Compacting"}, s.conversation.Compact)
	return nil
}

func (s *screen) undo(redo bool) error {
	setup, id := s.setup.App, s.conversation.ID()
	if id == "" {
		return errors.New("this conversation has changed nothing yet; `cadre undo` takes back the prompts of others")
	}
	s.start(&work{doing: "Restoring files"}, func(ctx context.Context) func() bool {
		result, err := setup.Undo(ctx, app.UndoOptions{Redo: redo, Conversation: id})
		return func() bool {
			if err != nil {
				s.log.fault(err)
			} else {
				s.print(view.Undo(result))
			}
			return err == nil
		}
	})
	return nil
}

func (s *screen) clear(string) error {
	s.conversation.Reset()
	s.replay(nil)
	s.heading("New conversation")
	s.reread()
	return nil
}

func (s *screen) heading(title string) {
	title = "── " + title + " "
	s.log.block([]string{ink.Faint.On(title + strings.Repeat("─", max(s.width-ink.Width(title), 0)))})
}

func (s *screen) showCost(string) error {
	var report strings.Builder
	view.PrintFamily(&report, &s.crew.total)
	s.log.block(outline("  ", cmp.Or(report.String(), "Nothing has been spent yet."), s.width))
	return nil
}

func (s *screen) chooseConversation(id string) error {
	const most = 500
	if id != "" {
		return s.resume(id)
	}
	d := &dialog{title: "Go on with a conversation", filters: true}
	for entry, err := range s.setup.Store.Conversations() {
		if err != nil {
			s.log.fault(err)
			continue
		}
		d.choices = append(d.choices, choice{
			label:  ink.Line(entry.Title),
			detail: ink.Line(fmt.Sprintf("%s · %s · %s", entry.Updated.Local().Format("Jan 2 15:04"), entry.Agent, cmp.Or(entry.Status, view.Unfinished))),
			pick: func() {
				if err := s.resume(entry.AgentID); err != nil {
					s.log.fault(err)
				}
			},
		})
		if len(d.choices) == most {
			break
		}
	}
	s.menu = d
	return nil
}

func (s *screen) resume(id string) error {
	if s.work != nil {
		return errors.New("an agent is at work; esc interrupts it")
	}
	events, err := s.conversation.Resume(id)
	if err == nil {
		s.heading("Conversation " + s.conversation.ID())
		s.replay(events)
		s.reread()
	}
	return err
}

// chooseModel looks in the background, as a provider may have to be asked.
func (s *screen) chooseModel(name string) error {
	setup, current := s.setup, s.next.model
	use := func(name string) { s.choose(app.Choice{Models: strings.Split(name, ",")}) }
	if name != "" {
		use(name)
		return nil
	}
	s.background(func() func() {
		d := &dialog{title: "Choose a model", aside: " · /model PROVIDER/ID takes any other", filters: true}
		setup.FindModels()
		for name, m := range setup.ReadyModels() {
			if name == current {
				d.selected = len(d.choices)
			}
			d.choices = append(d.choices, choice{label: ink.Line(name), detail: view.ModelFacts(m), pick: func() { use(name) }})
		}
		return func() {
			if len(d.choices) == 0 && s.next.fault != "" {
				s.log.fault(errors.New(s.next.fault))
			} else {
				d.selected = max(min(d.selected, len(d.choices)-1), 0)
				s.menu = d
			}
		}
	})
	return nil
}
