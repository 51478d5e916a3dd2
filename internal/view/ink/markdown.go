package ink

import (
	"bytes"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	gfm "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// A block that outgrows these is ended, so that each line has a bounded cost.
const maxOpenLines, maxOpenRows, maxOpenBytes = 100, 500, 64 << 10

// Markdown renders text as it arrives. A block is final once the next has begun, and a line of
// fenced code as soon as it has ended. The zero value is ready to use.
type Markdown struct {
	parser  parser.Parser
	partial []byte // the line that has not ended
	// source holds the lines of the outermost block or list item that is open, less its fenced code.
	// It is parsed anew with each line. The leaves that start before shown have been rendered.
	source []byte
	shown  int
	code   Code // of the latest fence
	// begun says that there has been output, and spaced that an empty line came before source.
	begun, spaced bool
}

// newParser leaves out what would hide or change a model's words: HTML, as in List<T>; definitions
// of links; headings made by a rule under a line; and striking out with one tilde, as in ~/src.
func newParser() parser.Parser {
	twoTildes := func(block text.Reader, _ int, p parser.DelimiterProcessor, c parser.Context) ast.Node {
		return parser.ParseDelimiter(block, 2, p, c)
	}
	return parser.New(
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(inOrder(parser.NewThematicBreakParser(), parser.NewListParser(), parser.NewListItemParser(), parser.NewCodeBlockParser(),
			parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(), parser.NewBlockquoteParser(), parser.NewParagraphParser())...),
		parser.WithInlineParsers(inOrder(parser.NewCodeSpanParser(), parser.NewLinkParser(), parser.NewAutoLinkParser(), parser.NewEmphasisParser())...),
		parser.WithExtensions(extension.NewTableParser(), extension.NewStrikethroughParser(extension.WithParseDelimiterFunc(twoTildes))),
	)
}

func inOrder[T any](parsers ...T) (ranked []util.PrioritizedValue[T]) {
	for i, p := range parsers {
		ranked = append(ranked, util.Prioritized(p, i))
	}
	return ranked
}

// Write returns the lines that text makes final. Those of code are not wrapped, so that they can be copied.
func (m *Markdown) Write(text string, width int) (lines []string) {
	for {
		line, rest, ended := strings.Cut(text, "\n")
		if m.partial = append(m.partial, line...); !ended {
			return lines
		}
		lines = append(lines, m.line(Text(strings.TrimSuffix(string(m.partial), "\r")), width)...)
		m.partial, text = m.partial[:0], rest
	}
}

// End returns the remaining lines, and starts afresh.
func (m *Markdown) End(width int) (lines []string) {
	if len(m.partial) > 0 {
		lines = m.Write("\n", width)
	}
	if m.shown < len(m.source) {
		lines = append(lines, m.show(m.leaves(width), len(m.source), width)...)
	}
	*m = Markdown{parser: m.parser}
	return lines
}

// Pending returns what End would, less the start of a very long line, and changes nothing.
func (m Markdown) Pending(width int) []string {
	const mostBytes = 8 << 10
	m.partial = slices.Clone(m.partial[max(len(m.partial)-mostBytes, 0):])
	m.source = slices.Clone(m.source)
	return m.End(width)
}

func (m *Markdown) line(line string, width int) (lines []string) {
	start := len(m.source)
	m.source = append(append(m.source, line...), '\n')
	leaves := m.leaves(width)
	if len(leaves) == 0 {
		m.forget(len(m.source))
		return nil
	}
	last, most := leaves[len(leaves)-1], maxOpenLines
	final := last.start
	switch n := last.Node.(type) {
	case *ast.CodeBlock:
		if n.CodeBlockKind != ast.CodeBlockKindFenced {
			break
		}
		if code := n.Value.Str(m.source); code != "" {
			m.source = m.source[:start] // it has no bearing on the lines to come
			return []string{last.margin + codeIndent + m.code.Line(strings.TrimSuffix(code, "\n"))}
		}
		if last.start == start {
			lines = m.show(leaves, len(m.source), width)
			m.forget(last.root)
			return lines
		}
		final = len(m.source)
	case *gfm.Table:
		most = maxOpenRows
	}
	if start-last.root > maxOpenBytes || bytes.Count(m.source[last.root:], []byte("\n")) > most {
		final, last.root = len(m.source), len(m.source)
	}
	lines = m.show(leaves, final, width)
	m.forget(last.root)
	return lines
}

// show renders the leaves that start before end, and have not been yet.
func (m *Markdown) show(leaves []leaf, end, width int) (lines []string) {
	for _, l := range leaves {
		if l.start < m.shown || l.start >= end {
			continue
		}
		if m.begun && m.followsGap(l.start) {
			lines = append(lines, strings.TrimRight(l.gap, " "))
		}
		lines = append(lines, m.render(l, width)...)
		m.begun = m.begun || len(lines) > 0
	}
	m.shown = max(m.shown, end)
	return lines
}

// followsGap reports whether the line before the one at start is empty, but for the marks of quotes.
func (m *Markdown) followsGap(start int) bool {
	if start == 0 {
		return m.spaced
	}
	return len(bytes.Trim(m.source[m.lineStart(start-1):start], "> \n")) == 0
}

func (m *Markdown) lineStart(at int) int { return bytes.LastIndexByte(m.source[:at], '\n') + 1 }

func (m *Markdown) forget(n int) {
	m.spaced = m.followsGap(n)
	m.source, m.shown = m.source[n:], max(m.shown-n, 0)
}
