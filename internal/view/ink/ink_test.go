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
		"a **b** *c* `d`":                           "a " + Bold.On("b") + " " + Italic.On("c") + " " + Cyan.On("d"),
		"**a *b***":                                 Bold.On("a " + Italic.On("b")),
		"**`a*`**":                                  Bold.On(Cyan.On("a*")),
		"snake_case_name __init__ 2*3*4 a * b":      "snake_case_name __init__ 2*3*4 a * b",
		"*.go, **/*.md and list[i](x) \\*not\\*":    "*.go, **/*.md and list[i](x) *not*",
		"[a](http://b)":                             Underline.On("a") + Faint.On(" (http://b)"),
		"\n\na\n\n\n\nb\n\n":                        "a\n\nb",
		"#hashtag\n### Title":                       "#hashtag\n" + Bold.On("Title"),
		"````\n```\n**a**\n````\n*b*":               "  ```\n  **a**\n" + Italic.On("b"),
		"```py\nx = '#' # if\n```":                  "  x = " + Green.On("'#'") + " " + Faint.On("# if"),
		"```go\n/* a\nb */ if\n```":                 "  " + Faint.On("/* a") + "\n  " + Faint.On("b */") + " " + Magenta.On("if"),
		"```rs\nf<'a>(&'a T, 'b')\n```":             "  f<'a>(&'a T, " + Green.On("'b'") + ")",
		"**a\nb**":                                  Bold.On("a") + "\n" + Bold.On("b"),
		"src/*.go, lib/*.go in ~/a or ~/b, List<T>": "src/*.go, lib/*.go in ~/a or ~/b, List<T>",
		"|a|bb|\n|-|-|\n|c\\|c|d|":                  Bold.On("a") + "    " + Bold.On("bb") + "\n" + Faint.On("───────") + "\nc|c  d",
	} {
		if got := strings.Join(render(text, 80), "\n"); got != want {
			t.Errorf("%q gives\n%q, want\n%q", text, got, want)
		}
	}
}

func TestMarkdownLayout(t *testing.T) {
	for text, want := range map[string]string{
		"1. one two three four five\n   - a\n     - b\n\n   more\n10. ten": "1. one two three\n   four five\n   • a\n     • b\n\n   more\n10. ten",
		"1. a\n  - b": "1. a\n  • b",
		"1. a\n\n   ```\n   x\n\n     y\n   ```\n2. b": "1. a\n\n     x\n     \n       y\n2. b",
		"- ```\n  x\n  ```\n-\n- c":                    "• \n    x\n• \n• c",
		"a\n\n> b\n>\n> ```sh\n> *x*\n> ```\n> > c":    "a\n\n│ b\n│\n│   *x*\n│ │ c",
		"a | b\n--|--:\nx | 100":                       "a    b\n──────\nx  100",
		"|a|b|\n|-|-|\n|x|y || z|":                     "a  b\n─────────\nx  y || z",
		"a\n\n    *x*\n\n    y\nb":                     "a\n\n  *x*\n  \n  y\nb",
		"[a](b_(c)) ![d](e)":                           "a (b_(c)) d (e)",
		"&lt; &#27;[2J":                                `< \x1b[2J`,
		"cadre agent run --name x":                     "cadre agent run\n--name x",
	} {
		if got := ansi.Strip(strings.Join(render(text, 20), "\n")); got != want {
			t.Errorf("%q gives\n%s\nwant\n%s", text, got, want)
		}
	}
}

func TestMarkdownHoldsLittleOfALongBlock(t *testing.T) {
	for start, line := range map[string]string{"": "Q\n", "- a\n": "  - Q\n", "1. a\n   ```\n": "   Q\n", "|a|\n|-|\n": "|Q|\n", "> a\n": "> Q\n>\n"} {
		var m Markdown
		const n = 4 * maxOpenRows
		shown := strings.Count(strings.Join(m.Write(start+strings.Repeat(line, n), 80), ""), "Q")
		if rest := strings.Count(strings.Join(m.End(80), ""), "Q"); rest > maxOpenLines || shown+rest != n {
			t.Errorf("%q: %d shown and %d held of %d", line, shown, rest, n)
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
	pieces = append(pieces, "word", "QQ", " ", " ", "\n", "\n\n", "\r\n", "*", "**", "_", "~~", "- ", "1. ", "> ", "# ", "[", "](", ")", "\\", "\t", "漢字", "é", "👩‍💻", "\x1b[2J", "\x1b[41m", "\x9b", "---", "&#27;", "\n  ", "\n   ", "\n- ", "\n> ", "<")
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 60), func(s []string) string { return strings.Join(s, "") })
}

func TestMarkdownIsTheSameHoweverItArrives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, width := anyMarkdown("|", "\n|a|b|\n|-|-|\n", "`", "\n```go\n", "\n```\n", `"`, "/*").Draw(t, "text"), rapid.IntRange(-1, 60).Draw(t, "width")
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
		checkSafe(t, lines)
	})
}

func checkSafe(t interface{ Fatalf(string, ...any) }, lines []string) {
	ownStyles := regexp.MustCompile(`\x1b\[(|[1-49]|3[1-6])m`)
	for _, line := range lines {
		if bare := ownStyles.ReplaceAllString(line, ""); plain.Visible(bare) != bare || strings.Contains(bare, "\n") {
			t.Fatalf("%q is not safe to show", line)
		}
	}
}

func FuzzMarkdown(f *testing.F) {
	f.Add("# a\n1. *b* [c](d) ![e](f) <g:h> &amp; `i`\n   ```go\n   \"j\"\n   ```\n> - ~~k~~\n\n|l|m|\n|-|:-:|\n|`n\\|`|o|p|\n\n    q", uint8(30))
	f.Fuzz(func(t *testing.T, text string, width uint8) { checkSafe(t, render(text, int(width))) })
}

// The oracle is one parse of the whole text, of which nothing is forgotten.
func TestMarkdownLineByLineAgreesWithOneParse(t *testing.T) {
	bare := func(lines []string) []string {
		return strings.Fields(strings.ReplaceAll(ansi.Strip(strings.Join(lines, "\n")), "│", ""))
	}
	rapid.Check(t, func(t *rapid.T) {
		text := anyMarkdown("|", "\n|a|b|\n|-|-|\n", "`", "```\n", "\n```\n").Draw(t, "text") + "\n"
		whole := Markdown{source: []byte(Text(text))}
		if got, want := render(text, 200), whole.End(200); !slices.Equal(bare(got), bare(want)) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestHighlightsDiffsAndWrappingChangeNoText(t *testing.T) {
	bare := func(lines ...string) string {
		return strings.Join(strings.Fields(ansi.Strip(strings.Join(lines, ""))), "")
	}
	rapid.Check(t, func(t *rapid.T) {
		text := anyMarkdown(`"`, "'", "`", "/*", "*/", "//", `"""`, "if", "f(", "-").Draw(t, "text")
		code, width := CodeIn(rapid.SampledFrom(strings.Fields("go rs py sh sql diff other")).Draw(t, "language")), rapid.IntRange(8, 40).Draw(t, "width")
		for line := range strings.SplitSeq(text, "\n") {
			shown := code.Line(line)
			if ansi.Strip(shown) != Text(line) {
				t.Fatalf("%q is shown as %q", line, shown)
			}
			for lead, rows := range map[string][]string{">": Wrap("> ", shown, width), "$": Break("$ ", shown, width), "1+": Diff("@@ -0,0 +1 @@\n+"+line+"\r\n", width)} {
				if bare(rows...) != lead+bare(shown) || slices.ContainsFunc(rows, func(row string) bool { return Width(row) > width }) {
					t.Fatalf("%q in %d columns is %q", shown, width, rows)
				}
			}
		}
	})
}

func TestProseFitsAndLosesNoLetter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, width := anyMarkdown().Draw(t, "text"), rapid.IntRange(30, 60).Draw(t, "width")
		lines := render(text, width)
		for _, line := range lines {
			if Width(line) > width && !strings.Contains(text, "~~~") && !strings.Contains(Text(text), "    ") { // code is left for the terminal to wrap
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
