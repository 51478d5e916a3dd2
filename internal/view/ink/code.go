package ink

import (
	"fmt"
	"strconv"
	"strings"
)

// keywords are those of the common languages together. A name that is another language's keyword only gets a colour.
const keywords = " abstract and as assert async await break case catch chan class const continue def default defer del do done elif else " +
	"elsif end enum esac except export extends fi final finally fn for from func function go if impl implements import in " +
	"interface is lambda let loop map match mod module mut namespace new not or override package pass private protected pub public raise " +
	"range return select static struct switch then throw trait try type typedef unless use using val var void when where while with yield " +
	"SELECT FROM WHERE JOIN ON AND OR NOT INSERT INTO VALUES UPDATE SET DELETE CREATE TABLE GROUP ORDER BY AS LIMIT "

const constants = " true false nil null undefined True False None NULL "

// maxString bounds the search for a closing quote, so that a line of opening ones costs no more than its length.
const maxString = 2000

// Code highlights comments, strings, numbers and keywords, a line at a time. The zero value highlights nothing.
type Code struct {
	known, isDiff bool
	lifetimes     bool     // a name may follow an apostrophe that nothing closes
	comment       string   // starts one that ends with its line
	long          []string // pairs of marks around what may span lines

	closer string // ends the comment or string that is open
}

// CodeIn returns the highlighter for a language's name or extension.
func CodeIn(language string) Code {
	is := func(names string) bool { return strings.Contains(" "+names+" ", " "+strings.ToLower(language)+" ") }
	switch {
	case is("go golang js javascript jsx mjs ts typescript tsx"):
		return Code{known: true, comment: "//", long: []string{"/*", "*/", "`", "`"}}
	case is("c h cc cpp c++ hpp cs csharp java kt kotlin swift scala dart php zig css scss proto json jsonc"):
		return Code{known: true, comment: "//", long: []string{"/*", "*/"}}
	case is("rs rust"):
		return Code{known: true, lifetimes: true, comment: "//", long: []string{"/*", "*/"}}
	case is("py python python3 toml"):
		return Code{known: true, comment: "#", long: []string{`"""`, `"""`, "'''", "'''"}}
	case is("sh bash zsh shell fish rb ruby yaml yml make makefile dockerfile perl r elixir nix hcl tf"):
		return Code{known: true, comment: "#"}
	case is("sql lua haskell hs applescript"):
		return Code{known: true, comment: "--"}
	}
	return Code{isDiff: is("diff patch")}
}

// Line highlights the next line.
func (c *Code) Line(line string) string {
	if line = Text(line); c.isDiff {
		return diffStyle(line).On(line)
	} else if !c.known {
		return line
	}
	var out strings.Builder
	for i := 0; i < len(line); {
		style, n := c.token(line[i:], i == 0 || line[i-1] == ' ')
		out.WriteString(style.On(line[i : i+n]))
		i += n
	}
	return out.String()
}

func (c *Code) token(text string, afterSpace bool) (style Style, n int) {
	for i := 0; i < len(c.long) && c.closer == ""; i += 2 {
		if strings.HasPrefix(text, c.long[i]) {
			c.closer, n = c.long[i+1], len(c.long[i])
		}
	}
	switch {
	case c.closer != "":
		if style = Green; c.closer == "*/" {
			style = Faint
		}
		_, rest, closed := strings.Cut(text[n:], c.closer)
		if closed {
			c.closer = ""
		}
		return style, len(text) - len(rest)
	case afterSpace && strings.HasPrefix(text, c.comment):
		return Faint, len(text)
	case c.lifetimes && len(text) > 2 && text[0] == '\'' && isWordByte(text[1]) && text[2] != '\'':
		return "", 1
	case text[0] == '"' || text[0] == '\'':
		for n = 1; n < min(len(text), maxString); n++ {
			switch text[n] {
			case '\\':
				n++
			case text[0]:
				return Green, n + 1
			}
		}
		return "", 1
	}
	for n < len(text) && (isWordByte(text[n]) || text[n] >= 0x80) {
		n++
	}
	switch word := " " + text[:n] + " "; {
	case n == 0:
		return "", 1
	case '0' <= text[0] && text[0] <= '9' || strings.Contains(constants, word):
		return Yellow, n
	case strings.Contains(keywords, word):
		return Magenta, n
	case strings.HasPrefix(text[n:], "("):
		return Blue, n
	}
	return "", n
}

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_'
}

func diffStyle(line string) Style {
	switch line[:min(len(line), 1)] {
	case "+":
		return Green
	case "-":
		return Red
	case "@", `\`:
		return Faint
	}
	return ""
}

// Diff renders the hunks of a unified diff, with line numbers. Nothing is cut.
func Diff(hunks string, width int) (lines []string) {
	var before, after int
	digits := len(strconv.Itoa(lastLine(hunks)))
	for line := range strings.Lines(hunks) {
		line = Text(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		number := ""
		switch sign := line[:min(len(line), 1)]; sign {
		case "@":
			if before, after = hunkStart(line); len(lines) > 0 {
				lines = append(lines, Faint.On(fmt.Sprintf("%*s", digits, "⋮")))
			}
			continue
		case "-":
			number, before = strconv.Itoa(before), before+1
		case "+":
			number, after = strconv.Itoa(after), after+1
		case " ":
			number, before, after = strconv.Itoa(after), before+1, after+1
		default:
			line = `\` + strings.TrimPrefix(line, `\`)
		}
		style := diffStyle(line)
		lines = append(lines, Break(Faint.On(fmt.Sprintf("%*s ", digits, number))+style.On(line[:1]+" "), style.On(line[1:]), width)...)
	}
	return lines
}

// lastLine returns at least the highest line number in some hunks.
func lastLine(hunks string) int {
	last := hunks[strings.LastIndex(hunks, "\n@@")+1:]
	before, after := hunkStart(last)
	return max(before, after) + strings.Count(last, "\n")
}

func hunkStart(header string) (before, after int) {
	_, rest, _ := strings.Cut(header, "+")
	_, _ = fmt.Sscanf(header, "@@ -%d", &before) // a damaged header only spoils the numbers
	_, _ = fmt.Sscanf(rest, "%d", &after)
	return before, after
}
