package tui

import (
	"errors"
	"strings"

	"cadre/internal/app"
	"cadre/internal/view"
	"cadre/internal/view/ink"
)

var errNoEditor = errors.New("set $EDITOR to the editor that you use")

// freshRoster reads the agent files for a command that is about them.
func (s *screen) freshRoster() (*app.Roster, error) {
	if s.reread(); s.setup.roster == nil {
		return s.setup.Roster(true) // for its error
	}
	return s.setup.roster, nil
}

func (s *screen) listRoles(string) error {
	roster, err := s.freshRoster()
	if err != nil {
		return err
	}
	var table strings.Builder
	_ = view.ListAgents(&table, s.setup.Paths, roster, false) // to memory
	rows := strings.Split(strings.TrimSpace(table.String()), "\n")
	// The tools wrap in their own column or, on a narrow screen, under the rest.
	tools := strings.Index(rows[0], "TOOLS")
	var lines []string
	for i, row := range rows {
		fixed := ink.Head(row, tools)
		name, facts, _ := strings.Cut(fixed, " ")
		switch {
		case s.width-tools > 24 && i == 0:
			lines = append(lines, "  "+ink.Faint.On(row))
		case s.width-tools > 24:
			lines = append(lines, ink.Wrap("  "+ink.Bold.On(name)+" "+facts, row[len(fixed):], s.width)...)
		case i > 0:
			lines = append(lines, "  "+ink.Bold.On(name), "    "+strings.Join(strings.Fields(facts), " · "))
			lines = append(lines, ink.Wrap("    ", ink.Faint.On(row[len(fixed):]), s.width)...)
		}
	}
	s.log.block(lines)
	return nil
}

func (s *screen) lint(string) error {
	if _, err := s.freshRoster(); err != nil {
		return err
	}
	var report strings.Builder
	view.PrintDiagnostics(&report, s.setup.Paths, s.faults())
	s.print(report.String() + view.CountDiagnostics(s.faults()))
	return nil
}

func (s *screen) role(args string) error {
	roster, err := s.freshRoster()
	if err != nil {
		return err
	}
	verb, rest := firstWord(args)
	name, parent := firstWord(rest)
	switch {
	case name != "" && verb == "create":
		path, notice, err := roster.Create(name, parent, false)
		if err == nil {
			s.reread()
			s.offerEditor(strings.TrimSuffix("Created "+view.ShortPath(s.setup.Paths, path)+"; "+notice, "; "), path)
		}
		return err
	case name != "" && verb == "edit":
		path, err := roster.File(name)
		if err == nil {
			s.offerEditor(name+" is defined in "+view.ShortPath(s.setup.Paths, path), path)
		}
		return err
	case name != "" && verb == "delete":
		path, err := roster.File(name)
		if err == nil {
			s.confirm("Delete "+view.ShortPath(s.setup.Paths, path)+"?", 1, func() error {
				_, err := roster.Delete(name)
				if err == nil {
					s.log.note("Deleted " + view.ShortPath(s.setup.Paths, path))
				}
				return err
			})
		}
		return err
	}
	return errors.New("write /role create NAME, /role edit NAME or /role delete NAME")
}

func (s *screen) offerEditor(news, path string) {
	if s.print(news); view.Editor(path) != nil {
		s.confirm("Open it in your editor?", 0, func() error { return s.edit(path) })
	} else {
		s.log.add(ink.Faint.On("  Set $EDITOR to open it from here."))
	}
}

// confirm asks before it does something to the agent files. usual is 0 for yes, and 1 for no.
func (s *screen) confirm(question string, usual int, do func() error) {
	s.menu = &dialog{title: ink.Line(question), selected: usual, choices: []choice{
		{key: "y", label: "Yes", pick: func() {
			if err := do(); err != nil {
				s.log.fault(err)
			}
			s.reread()
		}},
		{key: "n", label: "No", pick: func() {}},
	}}
}
