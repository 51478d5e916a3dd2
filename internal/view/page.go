package view

import (
	"os"
	"strings"

	"golang.org/x/term"

	"cadre/internal/plain"
	"cadre/internal/view/ink"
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

// In returns text in a style, if the page takes it.
func (p Page) In(style ink.Style, text string) string {
	if !p.Colour {
		return text
	}
	return style.On(text)
}

// Patch makes a unified diff safe to show, indents it and colours it.
func (p Page) Patch(patch, indent string) string {
	var text strings.Builder
	inHunk := false
	for line := range strings.Lines(plain.Visible(patch)) {
		inHunk = line[0] == '@' || inHunk && !strings.HasPrefix(line, "diff ")
		style := ink.Bold
		if inHunk {
			style = map[byte]ink.Style{'+': ink.Green, '-': ink.Red, '@': ink.Cyan}[line[0]]
		}
		text.WriteString(indent + p.In(style, strings.TrimSuffix(line, "\n")) + "\n")
	}
	return text.String()
}
