package editor

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"cadre/internal/tui/console"
	"cadre/internal/view/ink"
)

// press takes a word in angle brackets for a key, and anything else for text.
func press(e *Editor, keys ...string) {
	for _, key := range keys {
		if strings.HasPrefix(key, "<") {
			e.Press(console.Key{Name: strings.Trim(key, "<>")})
		} else {
			e.Press(console.Key{Name: "paste", Text: key})
		}
		e.View("> ", 13, 5)
	}
}

func TestKeys(t *testing.T) {
	long := strings.Repeat("line\n", 20)
	for want, keys := range map[string][]string{
		"ab":               {"a👩‍💻éb", "<left>", "<backspace>", "<backspace>"},
		"two one ":         {"one two", "<ctrl+w>", "<home>", "<ctrl+y>", " "},
		"a/b/":             {"a/b/c", "<alt+backspace>"},
		"oXne\ntwo":        {"one\r\ntwo", "<left>", "<left>", "<up>", "X"},
		"firstX second":    {"first second", "<up>", "X"},
		"ac":               {"ab\nc", "<up>", "<ctrl+k>", "<ctrl+k>"},
		"x" + long + "y":   {long, "y", "<left>", "<left>", "x"},
		"the paste is cut": {"the paste is cut", long, "<backspace>"},
	} {
		var e Editor
		if press(&e, keys...); e.Text() != want {
			t.Errorf("%q gives %q, want %q", keys, e.Text(), want)
		}
	}
}

func TestTheViewFitsAndHoldsTheCursor(t *testing.T) {
	keys := []string{"a", "word ", " ", "漢", "👩‍💻", "\u0301", "\t", "\x1b", "\n", strings.Repeat("x", 2000), "<left>", "<right>", "<up>", "<down>", "<home>", "<end>",
		"<backspace>", "<delete>", "<ctrl+w>", "<ctrl+u>", "<ctrl+k>", "<ctrl+y>", "<alt+b>", "<alt+f>", "<alt+d>"}
	rapid.Check(t, func(t *rapid.T) {
		var e Editor
		press(&e, rapid.SliceOfN(rapid.SampledFrom(keys), 0, 60).Draw(t, "keys")...)
		width := rapid.IntRange(24, 40).Draw(t, "width")
		rows, cursor := e.View("> ", width, 4)
		tooWide := slices.ContainsFunc(rows, func(row string) bool { return ink.Width(row) > width })
		if tooWide || len(rows) > 4 || cursor.Row >= len(rows) || cursor.Column >= width || !utf8.ValidString(e.Before()) {
			t.Fatalf("rows %q, cursor %v", rows, cursor)
		}
	})
}

func TestHistoryOutlivesTheProcessAndKeepsTheDraft(t *testing.T) {
	first := History{Path: filepath.Join(t.TempDir(), "new", "prompts")}
	for _, text := range []string{"one", "two\nlines", "one"} {
		first.Add(text)
	}
	var e Editor
	var seen []string
	e.Set("draft")
	second := History{Path: first.Path}
	for _, by := range []int{1, 1, 1, -1, -1, -1} {
		if second.Step(&e, by) {
			seen = append(seen, e.Text())
		}
	}
	if want := []string{"one", "two\nlines", "one", "draft"}; !slices.Equal(seen, want) {
		t.Errorf("got %q, want %q", seen, want)
	}
}
