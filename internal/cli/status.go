package cli

import (
	"fmt"
	"io"
	"os"

	"cadre/internal/plain"
	"cadre/internal/view"
)

// A statusLine is one line on a terminal that is written over, below the notices that stay.
type statusLine struct {
	w     io.Writer
	shown bool
	text  string
	noted map[string]bool
}

// newStatusLine shows the line only if it is wanted, and stderr is a terminal that can erase it.
func newStatusLine(w io.Writer, wanted bool) *statusLine {
	return &statusLine{w: w, shown: wanted && isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb", noted: map[string]bool{}}
}

// set replaces the line. Call it with "" before other output.
func (s *statusLine) set(text string) {
	if s.text = text; s.shown {
		// With wrapping off, a line of wide characters cannot leave a part of itself behind.
		fmt.Fprint(s.w, "\r\x1b[K\x1b[?7l"+plain.Line(text, view.PageOf(os.Stderr).Width-1)+"\x1b[?7h")
	}
}

// note gives a notice, unless it has been given.
func (s *statusLine) note(notice string) {
	if text := s.text; !s.noted[notice] {
		s.noted[notice] = true
		s.set("")
		printNotice(s.w, notice)
		s.set(text)
	}
}
