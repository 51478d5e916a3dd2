package ink

import (
	"bytes"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	gfm "github.com/yuin/goldmark/v2/extension/ast"
)

const codeIndent = "  "

// A leaf is a block that holds no other, and what the lists and quotes around it put before its lines.
type leaf struct {
	ast.Node
	// start is that of its first line, and root that of the outermost block or list item that holds it.
	start, root int
	// lead goes before its first line, margin before the others, and gap on an empty line above it.
	lead, margin, gap string
}

func (m *Markdown) leaves(width int) (leaves []leaf) {
	if m.parser == nil {
		m.parser = newParser()
	}
	var walk func(l leaf, outermost bool)
	walk = func(l leaf, outermost bool) {
		at := l.Pos()
		if _, isProse := l.Node.(*ast.Paragraph); isProse && l.HasChildren() { // it keeps no place of its own
			at = l.FirstChild().Pos()
		}
		at = max(at, 0)
		if l.start = m.lineStart(at); outermost {
			l.root = l.start
		}
		var mark, indent string
		switch l.Node.(type) {
		case *ast.Document, *ast.List:
		case *ast.Blockquote:
			mark, outermost = Faint.On("│")+" ", false
			indent = mark
		case *ast.ListItem:
			if mark = "•"; '0' <= m.source[at] && m.source[at] <= '9' {
				mark = string(m.source[at : at+bytes.IndexAny(m.source[at:], ".)")+1])
			}
			if mark = Faint.On(mark) + " "; outermost { // it may be meant as a sub-item, with too small an indent
				mark = strings.Repeat(" ", at-l.start) + mark
			}
			indent, outermost = strings.Repeat(" ", Width(mark)), false
		default:
			leaves = append(leaves, l)
			return
		}
		if Width(l.margin) < width/2 {
			l.lead, l.margin = l.lead+mark, l.margin+indent
		}
		if _, isItem := l.Node.(*ast.ListItem); isItem && !l.HasChildren() {
			leaves = append(leaves, l)
		}
		for child := range l.Children() {
			l.Node = child
			walk(l, outermost)
			l.lead, l.gap = l.margin, l.margin
		}
	}
	walk(leaf{Node: m.parser.Parse(m.source)}, true)
	return leaves
}

func (m *Markdown) render(l leaf, width int) (lines []string) {
	width -= Width(l.margin)
	switch n := l.Node.(type) {
	case *ast.Heading:
		style := Bold
		if n.Level <= 2 {
			style += Cyan
		}
		lines = Wrap("", style.On(inline(n, m.source)), width)
	case *ast.ThematicBreak:
		lines = []string{rule(min(width, 40))}
	case *ast.CodeBlock:
		language, _ := n.Language(m.source)
		m.code = CodeIn(language)
		for line := range strings.Lines(n.Value.Str(m.source)) {
			lines = append(lines, codeIndent+m.code.Line(strings.TrimSuffix(line, "\n")))
		}
		if len(lines) == 0 && l.lead != l.margin { // the code is yet to come, under its item's mark
			lines = []string{""}
		}
	case *gfm.Table:
		lines = table(n, m.source, width)
	default:
		lines = Wrap("", inline(n, m.source), width)
	}
	for i := range lines {
		lines[i], l.lead = l.lead+lines[i], l.margin
	}
	return lines
}

func rule(width int) string { return Faint.On(strings.Repeat("─", max(width, 1))) }

// table has the widest columns give way, and their cells wrap.
func table(t *gfm.Table, source []byte, width int) (lines []string) {
	const gutter, narrowest = 2, 4
	header := t.FirstChild()
	rows := [][]string{cellsOf(header, source, Bold)}
	if body := header.NextSibling(); body != nil {
		for row := range body.Children() {
			rows = append(rows, cellsOf(row, source, ""))
		}
	}
	widths, total := make([]int, header.ChildCount()), -gutter
	for i := range widths {
		for _, cells := range rows {
			widths[i] = max(widths[i], min(Width(cells[i]), width))
		}
		total += widths[i] + gutter
	}
	for ; total > width && slices.Max(widths) > narrowest; total-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	headings := slices.Collect(header.Children())
	for _, cells := range rows {
		var row []string
		column := 0
		for i, cell := range cells {
			for n, part := range Wrap("", cell, widths[i]) {
				if n == len(row) {
					row = append(row, "")
				}
				before := max(widths[i]-Width(part), 0)
				switch headings[i].(*gfm.TableCell).Alignment {
				case gfm.AlignRight:
				case gfm.AlignCenter:
					before /= 2
				default:
					before = 0
				}
				row[n] = Pad(row[n], max(column+before, Width(row[n]))) + part
			}
			column += widths[i] + gutter
		}
		if lines == nil {
			row = append(row, rule(min(total, width)))
		}
		lines = append(lines, row...)
	}
	return lines
}

// cellsOf adds to the last cell what the parser drops: the cells beyond the headings, which a | in code can cause.
func cellsOf(row ast.Node, source []byte, style Style) (cells []string) {
	for cell := range row.Children() {
		cells = append(cells, style.On(inline(cell, source)))
	}
	if at := row.LastChild().(*gfm.TableCell).Source(); len(at) > 0 {
		rest, _, _ := bytes.Cut(source[at[0].Stop:], []byte("\n"))
		cells[len(cells)-1] += string(bytes.TrimRight(rest, "| "))
	}
	return cells
}
