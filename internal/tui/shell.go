package tui

import (
	"context"
	"strings"
	"sync"

	"cadre/internal/view/ink"
)

// shell runs the user's own command. The end of its output is live, and all that is kept of it is printed when it ends.
func (s *screen) shell(text string) {
	w := &work{doing: "Running", unshown: text}
	s.start(w, func(ctx context.Context) func() bool {
		output, err := s.conversation.Shell(ctx, text[1:], &w.output)
		return func() bool {
			if s.showUnshown(w); err != nil {
				s.log.fault(err)
				return false
			}
			s.log.add(indented(output.Text)...)
			return true
		}
	})
}

// indented leaves long lines for the terminal to wrap, so that they can be copied.
func indented(output string) []string {
	return ink.Margin("  ", strings.Split(strings.TrimRight(ink.Text(output), "\n"), "\n"))
}

// A tail keeps the end of what another goroutine writes.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(output []byte) (int, error) {
	const most = 4 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = last(append(t.text, output...), most)
	return len(output), nil
}

func (t *tail) rows(width int) []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.text) == 0 {
		return nil
	}
	return fit(indented(string(t.text)), width)
}
