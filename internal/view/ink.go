package view

import (
	"os"
	"strings"

	"golang.org/x/term"

	"cadre/internal/plain"
)

// A Page is where a report is printed: how wide it is, and whether it takes colour.
// Its methods expect text that is already safe to show.
type Page struct {
	Width  int
	Colour bool
}

// PageOf describes a file that may be a terminal.
func PageOf(f *os.File) Page {
	width, _, err := term.GetSize(int(f.Fd()))
	if err != nil || width == 0 {
		return Page{Width: 160}
	}
	return Page{Width: width, Colour: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// An Ink is one of the terminal's own styles, which suit both light and dark ones.
type Ink string

// The inks. The zero Ink is plain text.
const (
	Bold   Ink = "1"
	Faint  Ink = "2"
	Red    Ink = "31"
	Green  Ink = "32"
	Yellow Ink = "33"
	Cyan   Ink = "36"
)

// In returns text in an ink.
func (p Page) In(ink Ink, text string) string {
	if !p.Colour || ink == "" || text == "" {
		return text
	}
	return "\x1b[" + string(ink) + "m" + text + "\x1b[m"
}

// Patch makes a unified diff safe to show, indents it and colours it.
func (p Page) Patch(patch, indent string) string {
	var text strings.Builder
	inHunk := false
	for line := range strings.Lines(plain.Visible(patch)) {
		inHunk = line[0] == '@' || inHunk && !strings.HasPrefix(line, "diff ")
		ink := Bold
		if inHunk {
			ink = map[byte]Ink{'+': Green, '-': Red, '@': Cyan}[line[0]]
		}
		text.WriteString(indent + p.In(ink, strings.TrimSuffix(line, "\n")) + "\n")
	}
	return text.String()
}
