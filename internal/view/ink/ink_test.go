package ink

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"cadre/internal/plain"
)

func render(text string, width int) []string {
	var m Markdown
	return append(m.Write(text, width), m.End(width)...)
}

func TestMarkdown(t *testing.T) {
	for text, want := range map[string]string{
		"a **b** *c* `d`":                        "a " + Bold.On("b") + " " + Italic.On("c") + " " + Cyan.On("d"),
		"**a *b***":                              Bold.On("a " + Italic.On("b")),
		"**`a*`**":                               Bold.On(Cyan.On("a*")),
		"snake_case_name __init__ 2*3*4 a * b":   "snake_case_name __init__ 2*3*4 a * b",
		"*.go, **/*.md and list[i](x) \\*not\\*": "*.go, **/*.md and list[i](x) *not*",
		"[a](http://b)":                          Underline.On("a") + Faint.On(" (http://b)"),
		"\n\na\n\n\n\nb\n\n":                     "a\n\nb",
		"#hashtag\n### Title":                    "#hashtag\n" + Bold.On("Title"),
		"````\n```\n**a**\n````\n*b*":            "  ```\n  **a**\n" + Italic.On("b"),
		"```py\nx = '#' # if\n```":               "  x = " + Green.On("'#'") + " " + Faint.On("# if"),
		"```go\n/* a\nb */ if\n```":              "  " + Faint.On("/* a") + "\n  " + Faint.On("b */") + " " + Magenta.On("if"),
		"|a|bb|\n|-|-|\n|c\\|c|d|":               Bold.On("a") + "    " + Bold.On("bb") + "\n" + Faint.On("───────") + "\nc|c  d",
	} {
		if got := strings.Join(render(text, 80), "\n"); got != want {
			t.Errorf("%q gives\n%q, want\n%q", text, got, want)
		}
	}
}

func TestDiffNumbersItsLines(t *testing.T) {
	got := ansi.Strip(strings.Join(Diff("@@ -1,2 +1 @@\n-a\n b\n@@ -20 +19,2 @@\n c\n+d\n\\ No newline at end of file\n", 40), "\n"))
	if want := " 1 - a\n 1   b\n ⋮\n19   c\n20 + d\n   \\  No newline at end of file"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func anyMarkdown(pieces ...string) *rapid.Generator[string] {
	pieces = append(pieces, "word", "QQ", " ", " ", "\n", "\n\n", "\r\n", "*", "**", "_", "~~", "- ", "1. ", "> ", "# ", "[", "](", ")", "\\", "\t", "漢字", "é", "👩‍💻", "\x1b[2J", "\x1b[31m", "\x9b", "---")
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 60), func(s []string) string { return strings.Join(s, "") })
}

func TestMarkdownIsTheSameHoweverItArrives(t *testing.T) {
	ownStyles := regexp.MustCompile(`\x1b\[(|[1-49]|3[2-6])m`)
	rapid.Check(t, func(t *rapid.T) {
		text, width := anyMarkdown("|", "`", "\n```go\n", "\n```\n", `"`, "/*").Draw(t, "text"), rapid.IntRange(-1, 60).Draw(t, "width")
		var m Markdown
		var lines []string
		for rest := text; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "piece")
			lines, rest = append(lines, m.Write(rest[:n], width)...), rest[n:]
			m.Pending(width)
		}
		if lines = append(lines, m.End(width)...); !slices.Equal(lines, render(text, width)) {
			t.Fatalf("in pieces %q, at once %q", lines, render(text, width))
		}
		for _, line := range lines {
			if bare := ownStyles.ReplaceAllString(line, ""); plain.Visible(bare) != bare || strings.Contains(bare, "\n") {
				t.Fatalf("%q is not safe to show", line)
			}
		}
	})
}

func TestProseFitsAndLosesNoLetter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, width := anyMarkdown().Draw(t, "text"), rapid.IntRange(30, 60).Draw(t, "width")
		lines := render(text, width)
		for _, line := range lines {
			if Width(line) > width && !strings.Contains(text, "~~~") { // code is left for the terminal to wrap
				t.Fatalf("%q is wider than %d", line, width)
			}
		}
		// A fence's language is not shown, nor an address that repeats its link's label.
		hides := strings.Contains(text, "~~~") || strings.Contains(text, "](")
		if got, want := strings.Count(strings.Join(lines, ""), "Q"), strings.Count(text, "Q"); got != want && !hides {
			t.Fatalf("%d of %d letters in %q", got, want, lines)
		}
	})
}
