// Package ink turns text into styled lines for a terminal. It uses only the terminal's own
// colours, which its user has chosen to suit its background, light or dark.
//
// Markdown, Code, Diff, Text and Line take text of any origin. The rest take what those return.
package ink

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"cadre/internal/plain"
)

// A Style is the sequence that turns it on. Styles combine with +.
type Style string

// The styles.
const (
	Bold      Style = "\x1b[1m"
	Faint     Style = "\x1b[2m"
	Italic    Style = "\x1b[3m"
	Underline Style = "\x1b[4m"
	Struck    Style = "\x1b[9m"
	Red       Style = "\x1b[31m"
	Green     Style = "\x1b[32m"
	Yellow    Style = "\x1b[33m"
	Blue      Style = "\x1b[34m"
	Magenta   Style = "\x1b[35m"
	Cyan      Style = "\x1b[36m"

	reset = "\x1b[m"
)

// On returns text in the style. Styles inside it stay.
func (s Style) On(text string) string {
	if text == "" || s == "" {
		return text
	}
	return string(s) + strings.ReplaceAll(text, reset, reset+string(s)) + reset
}

// Colourless removes the colours, and keeps weight and slant.
func Colourless(text string) string {
	for _, colour := range []Style{Red, Green, Yellow, Blue, Magenta, Cyan} {
		text = strings.ReplaceAll(text, string(colour), "")
	}
	return text
}

// Text makes text safe to show and to measure. Its line ends stay.
func Text(text string) string { return strings.ReplaceAll(plain.Visible(text), "\t", "    ") }

// Line is Text for what must stay on one line.
func Line(text string) string { return plain.Line(text, 400) }

// Width returns the cells that a line takes.
func Width(line string) int { return ansi.StringWidth(line) }

// Cut shortens a line to a width, and marks the cut.
func Cut(line string, width int) string {
	if width <= 0 {
		return ""
	}
	return ansi.Truncate(line, width, "…")
}

// Head returns the start of a line, as far as it fits in a width.
func Head(line string, width int) string { return ansi.Truncate(line, width, "") }

// Pad makes a line exactly as wide as width.
func Pad(line string, width int) string {
	line = Cut(line, width)
	return line + strings.Repeat(" ", max(width-Width(line), 0))
}

// Wrap breaks text at spaces. The first line starts with lead, and the others are indented to match.
func Wrap(lead, text string, width int) []string {
	// ansi.Wrap also breaks at hyphens, as in --flag. A noncharacter stands in for them meanwhile.
	const hyphen = "\ufdd0"
	room := max(width-Width(lead), 2)
	text = strings.ReplaceAll(ansi.Wrap(strings.ReplaceAll(text, "-", hyphen), room, ""), hyphen, "-")
	return Break(lead, text, width)
}

// Break is Wrap for code, whose every space counts.
func Break(lead, text string, width int) []string {
	return Hang(lead, split(ansi.Hardwrap(text, max(width-Width(lead), 2), true)))
}

// Hang puts lead before the first line, and indents the others to match, in place.
func Hang(lead string, lines []string) []string {
	indent := strings.Repeat(" ", Width(lead))
	for i := range lines {
		lines[i], lead = lead+lines[i], indent
	}
	return lines
}

// Margin puts the same text before every line, in place.
func Margin(margin string, lines []string) []string {
	for i := range lines {
		lines[i] = margin + lines[i]
	}
	return lines
}

// split returns lines that each begin and end their own styles.
func split(text string) []string {
	lines := strings.Split(text, "\n")
	open := ""
	for i, line := range lines {
		line = open + line
		rest := line
		if end := strings.LastIndex(line, reset); end >= 0 {
			rest = line[end+len(reset):]
		}
		open = ""
		for _, sequence := range strings.Split(rest, "\x1b")[1:] {
			open += "\x1b" + sequence[:strings.IndexByte(sequence, 'm')+1]
		}
		if lines[i] = line; open != "" {
			lines[i] += reset
		}
	}
	return lines
}
