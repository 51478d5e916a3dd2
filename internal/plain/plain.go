// Package plain makes text of unknown origin safe to show, and short enough.
package plain

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	textencoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/width"
)

// Visible spells out the characters that a terminal would obey rather than
// show. Tabs and line ends stay.
func Visible(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, isCommand) {
		return s
	}
	var b strings.Builder
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		switch {
		case !isCommand(r):
			b.WriteRune(r)
		case r < utf8.RuneSelf:
			fmt.Fprintf(&b, `\x%02x`, r)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}

// VisibleJSON is Visible for encoded JSON, whose value it keeps. Encoders
// escape the ASCII controls but leave the others.
func VisibleJSON(encoded string) string {
	return Visible(strings.ReplaceAll(encoded, "\x7f", `\u007f`))
}

// isCommand covers control characters, and the marks that reorder a line.
func isCommand(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' ||
		'\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
}

// Line returns s as one visible line of at most width characters.
func Line(s string, width int) string {
	var line []rune
	for word := range strings.FieldsSeq(s) {
		if len(line) > 0 {
			line = append(line, ' ')
		}
		line = append(line, []rune(Visible(word[:RuneStart(word, utf8.UTFMax*(width+1))]))...)
		if len(line) > width {
			return string(line[:width-1]) + "…"
		}
	}
	return string(line)
}

// Width returns the number of a terminal's cells that visible text takes.
func Width(text string) int {
	n := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.Is(unicode.Mn, r):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}

// Clip keeps about limit bytes of s, from both ends, and says how much it left out.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	head, tail := RuneStart(s, limit/2), RuneStart(s, len(s)-limit/2)
	return fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", s[:head], tail-head, s[tail:])
}

// RuneStart moves i back to the start of a character, or to the end of s.
func RuneStart(s string, i int) int {
	if i >= len(s) {
		return len(s)
	}
	for i > 0 && !utf8.RuneStart(s[i]) {
		i--
	}
	return i
}

// Count returns a number with its noun: "1 turn", "2 turns".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Detailed returns "what: detail", or only what if there is no detail.
func Detailed[T ~string](what T, detail string) string {
	return strings.TrimSuffix(string(what)+": "+detail, ": ")
}

// Series returns "a, b and c".
func Series(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}

// ShellWord returns text in single quotes, which any shell reads as one word.
func ShellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// Decode returns a file's text as UTF-8 with \n line ends, going by its byte order mark.
// Damage becomes U+FFFD. A string that is clean already is not copied.
func Decode[T string | []byte](data T) string {
	text, _, _ := transform.String(textencoding.BOMOverride(transform.Nop), string(data)) // it has no errors to give

	if !utf8.ValidString(text) { // many times faster than the repair
		text = strings.ToValidUTF8(text, string(utf8.RuneError))
	}
	return strings.ReplaceAll(text, "\r\n", "\n")
}
