// Package editor is a field of text with several lines, and the keys of a shell.
package editor

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"cadre/internal/plain"
	"cadre/internal/tui/console"
	"cadre/internal/view/ink"
)

const (
	// A paste beyond either of these is folded into a label.
	maxPastedLines, maxPastedBytes = 10, 1000
	// maxShownBytes does the same for text that is set, which keeps every key cheap.
	maxShownBytes = 16 << 10
)

// An Editor is ready to use as its zero value.
type Editor struct {
	before, after string   // the cursor
	folded        []string // pairs of a label and the text that it stands for
	killed        string
	width         int // of the last View
}

// Text returns what was entered, with pastes unfolded.
func (e *Editor) Text() string { return strings.NewReplacer(e.folded...).Replace(e.before + e.after) }

// Empty reports whether there is no text.
func (e *Editor) Empty() bool { return e.before == "" && e.after == "" }

// Only reports whether the text holds no character but r.
func (e *Editor) Only(r rune) bool { return strings.Trim(e.before+e.after, string(r)) == "" }

// Before returns the text as it is shown, up to the cursor.
func (e *Editor) Before() string { return e.before }

// Set replaces the text, and puts the cursor at its end.
func (e *Editor) Set(text string) {
	if e.before, e.after = text, ""; len(text) > maxShownBytes {
		e.before = e.fold(text)
	}
}

// Take returns the text, and empties the editor.
func (e *Editor) Take() string {
	text := e.Text()
	*e = Editor{width: e.width}
	return text
}

// Replace puts text in place of the n bytes before the cursor.
func (e *Editor) Replace(n int, text string) { e.before = e.before[:len(e.before)-n] + text }

func (e *Editor) fold(text string) string {
	label := fmt.Sprintf("[paste %d: %s]", len(e.folded)/2+1, plain.Count(strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1, "line"))
	e.folded = append(e.folded, label, text)
	return label
}

// Press reports whether the key is the editor's. Up and Down are not, at the first and the last row.
func (e *Editor) Press(key console.Key) bool {
	key.Text = strings.ToValidUTF8(key.Text, "\uFFFD") // a stray byte would join the line break after it
	lineStart := strings.LastIndexByte(e.before, '\n') + 1
	at := len(e.before)
	lineEnd := at + strings.IndexByte(e.after+"\n", '\n')
	switch key.Name {
	case "paste":
		text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(key.Text)
		if len(text) > maxPastedBytes || strings.Count(text, "\n") > maxPastedLines {
			text = e.fold(text)
		}
		e.before += text
	case "shift+enter", "alt+enter", "ctrl+j":
		e.before += "\n"
	case "left", "ctrl+b":
		e.moveTo(e.previous())
	case "right", "ctrl+f":
		e.moveTo(e.next())
	case "alt+left", "ctrl+left", "alt+b":
		e.moveTo(e.wordStart(isWordPart))
	case "alt+right", "ctrl+right", "alt+f":
		e.moveTo(e.wordEnd())
	case "home", "ctrl+a":
		e.moveTo(lineStart)
	case "end", "ctrl+e":
		e.moveTo(lineEnd)
	case "up", "ctrl+p":
		return e.moveRows(-1)
	case "down", "ctrl+n":
		return e.moveRows(1)
	case "backspace", "ctrl+h", "shift+backspace":
		e.cutTo(e.previous())
	case "delete", "ctrl+d":
		e.cutTo(e.next())
	case "ctrl+w":
		e.killed = e.cutTo(e.wordStart(func(r rune) bool { return !unicode.IsSpace(r) }))
	case "alt+backspace", "ctrl+backspace":
		e.killed = e.cutTo(e.wordStart(isWordPart))
	case "alt+d":
		e.killed = e.cutTo(e.wordEnd())
	case "ctrl+u":
		e.killed = e.cutTo(lineStart)
	case "ctrl+k":
		e.killed = e.cutTo(max(lineEnd, e.next()))
	case "ctrl+y":
		e.before += e.killed
	default:
		if e.before += key.Text; len(e.before) > maxShownBytes && e.after == "" { // a paste that the terminal did not mark
			e.Set(e.Take())
		}
		return key.Text != ""
	}
	return true
}

func (e *Editor) moveTo(offset int) {
	text := e.before + e.after
	e.before, e.after = text[:offset], text[offset:]
}

func (e *Editor) cutTo(offset int) string {
	text, from, to := e.before+e.after, min(offset, len(e.before)), max(offset, len(e.before))
	e.before, e.after = text[:from], text[to:]
	return text[from:to]
}

// first returns the unit that text starts with: a character as people count them, or a paste's label.
func (e *Editor) first(text string) string {
	for i := 0; i < len(e.folded); i += 2 {
		if strings.HasPrefix(text, e.folded[i]) {
			return e.folded[i]
		}
	}
	cluster, _ := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
	return cluster
}

func (e *Editor) next() int { return len(e.before) + len(e.first(e.after)) }

func (e *Editor) previous() (start int) {
	for end := 0; end < len(e.before); end += len(e.first(e.before[end:])) {
		start = end
	}
	return start
}

func isWordPart(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

func (e *Editor) wordStart(inWord func(rune) bool) int {
	return min(e.previous(), len(strings.TrimRightFunc(strings.TrimRightFunc(e.before, func(r rune) bool { return !inWord(r) }), inWord)))
}

func (e *Editor) wordEnd() int {
	rest := strings.TrimLeftFunc(strings.TrimLeftFunc(e.after, func(r rune) bool { return !isWordPart(r) }), isWordPart)
	return len(e.before) + len(e.after) - len(rest)
}

// A cell is a unit of the text, and where it is shown.
type cell struct {
	console.Point
	offset int
	shown  string
}

// layout wraps at spaces. Its last cell is the end of the text.
func (e *Editor) layout() (cells []cell, cursor int) {
	text := e.before + e.after + "\n"
	var at console.Point
	word := 0 // the first cell of the latest word
	for offset := 0; offset < len(text); {
		unit := e.first(text[offset:])
		shown := ink.Text(strings.TrimSuffix(unit, "\n"))
		if slices.Contains(e.folded, unit) {
			shown = ink.Cyan.On(shown)
		}
		for at.Column > 0 && at.Column+ink.Width(shown) > e.width {
			if word < len(cells) && cells[word].Column == 0 {
				word = len(cells)
			}
			at = console.Point{Row: at.Row + 1}
			for i := word; i < len(cells); i++ {
				cells[i].Point = at
				at.Column += ink.Width(cells[i].shown)
			}
		}
		if offset <= len(e.before) {
			cursor = len(cells)
		}
		cells = append(cells, cell{at, offset, shown})
		if at.Column += ink.Width(shown); strings.HasSuffix(unit, "\n") {
			at = console.Point{Row: at.Row + 1}
		}
		if offset += len(unit); strings.TrimSpace(unit) == "" {
			word = len(cells)
		}
	}
	return cells, cursor
}

func (e *Editor) moveRows(by int) (moved bool) {
	cells, cursor := e.layout()
	for _, c := range cells {
		if c.Row == cells[cursor].Row+by && c.Column <= cells[cursor].Column {
			e.moveTo(c.offset)
			moved = true
		}
	}
	return moved
}

// View returns at most height rows around the cursor, the first after lead, and the cursor's place in them.
func (e *Editor) View(lead string, width, height int) ([]string, console.Point) {
	e.width = width - ink.Width(lead) - 1
	cells, cursor := e.layout()
	rows := make([]string, cells[len(cells)-1].Row+1)
	for _, c := range cells {
		rows[c.Row] += c.shown
	}
	at, height := cells[cursor].Point, max(height, 1)
	top := max(at.Row-height+1, 0)
	return ink.Hang(lead, rows)[top:min(top+height, len(rows))], console.Point{Row: at.Row - top, Column: at.Column + ink.Width(lead)}
}
