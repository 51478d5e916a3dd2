package tui

import (
	"fmt"
	"slices"
	"strings"

	"cadre/internal/event"
	"cadre/internal/llm"
	"cadre/internal/tui/console"
	"cadre/internal/view"
	"cadre/internal/view/ink"
)

// A reader shows one agent's work on the whole screen, and follows it.
type reader struct {
	agent   *member
	printer printer
	rows    []string
	// top is the first row that is shown, or -1 to stay at the end. end is the top of the last page.
	top, end int
}

// read opens an agent. The root is expanded, since the scrollback has it in short.
func (s *screen) read(m *member) {
	if m == nil {
		s.hint = "There is nothing to read yet."
		return
	}
	s.reader = &reader{agent: m, top: -1}
	s.layOut(m == s.crew.root)
	if s.request != nil {
		s.request.deferred = s.writing()
	}
}

func (s *screen) layOut(expanded bool) {
	r := s.reader
	r.printer, r.rows = printer{width: s.width, expanded: expanded, tally: &s.crew.total}, nil
	for _, e := range r.agent.events {
		r.printer.event(e)
	}
	if len(r.agent.unfinished) > 0 {
		r.printer.event(&event.Delta{Delta: llm.Delta{Text: string(r.agent.unfinished)}})
	}
}

func (s *screen) pressInReader(key console.Key) bool {
	r := s.reader
	if r == nil {
		return false
	}
	isRoot, empty := r.agent == s.crew.root, s.editor.Empty()
	switch by := step(key, s.height-8); {
	case key.Name == "esc" || key.Name == "ctrl+o" && isRoot || key.Name == "left" && empty:
		s.reader = nil
	case key.Name == "ctrl+o":
		s.layOut(!r.printer.expanded)
	case key.Name == "ctrl+x" && !isRoot:
		s.stop(r.agent.id)
	case key.Name == "home" && empty:
		r.top = 0
	case key.Name == "end" && empty:
		r.top = -1
	case by != 0:
		if r.top < 0 {
			r.top = r.end
		}
		if r.top = max(r.top+by, 0); r.top >= r.end {
			r.top = -1
		}
	default:
		return false
	}
	return true
}

// messaging reports whether what is entered goes to a sub-agent.
func (s *screen) messaging() bool { return s.reader != nil && s.reader.agent != s.crew.root }

func (s *screen) message(m *member, text string) error {
	if err := s.conversation.Send(m.id, text); err != nil {
		return fmt.Errorf("%s has ended, and did not get the message", m.name)
	}
	m.unread = append(m.unread, text)
	return nil
}

// drawReader returns exactly height rows, if that leaves room for its heading.
func (s *screen) drawReader(height int) []string {
	r := s.reader
	if r.printer.width != s.width {
		s.layOut(r.printer.expanded)
	}
	r.rows = append(r.rows, fit(r.printer.take(), s.width)...)
	tail := r.printer.pending()
	for _, text := range r.agent.unread {
		tail = append(tail, ink.Faint.On("  queued: ")+ink.Line(text))
	}

	facts, keys := []string{ink.Bold.On(ink.Line(r.agent.name))}, []string{"esc", "back", "↑↓ pgup pgdn", "scroll"}
	if a := s.crew.turn.Account(r.agent.id); a != nil && r.agent != s.crew.root {
		mark, state, elapsed := s.stateOf(a)
		facts = []string{mark + " " + facts[0], ink.Line(a.Title), ink.Faint.On(modelID(a.Model)),
			ink.Faint.On(tokensOf(a) + " tokens"), ink.Faint.On(view.Cost(a.CostUSD, a.Unpriced)), ink.Faint.On(clock(elapsed))}
		if a.Status != "" {
			facts = append(facts, state)
		}
		keys = append(keys, "ctrl+o", "expand", "ctrl+x", "stop it")
	}
	rows := slices.Concat(flow(facts, s.width), keyHints(s.width, keys...), []string{ink.Faint.On(strings.Repeat("─", s.width))})

	size := max(height-len(rows), 0)
	r.end = max(len(r.rows)+len(tail)-size, 0)
	top := r.end
	if r.top >= 0 {
		top = min(r.top, r.end)
	}
	shown := slices.Concat(r.rows[min(top, len(r.rows)):min(top+size, len(r.rows))], tail[max(top-len(r.rows), 0):], make([]string, size))
	return append(rows, shown[:size]...)
}
