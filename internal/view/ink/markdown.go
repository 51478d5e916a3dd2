package ink

import (
	"slices"
	"strings"
)

// Markdown renders text as it arrives. A line is final once it has ended, so it can go to the
// scrollback at once; only a table waits for its last row. The zero value is ready to use.
type Markdown struct {
	partial []byte // the line that has not ended
	fence   string // that opened the block of code, while in one
	code    Code
	table   []string
	// begun says that there has been output, and gap that an empty line is owed before more.
	begun, gap bool
}

// Write returns the lines that text completes. Those of code are not wrapped, so that they can be copied.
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
	lines = append(lines, m.endTable(width)...)
	*m = Markdown{}
	return lines
}

// Pending returns what End would, or the last screenful or so of that, and changes nothing.
func (m Markdown) Pending(width int) []string {
	const mostBytes, mostRows = 8 << 10, 100
	m.partial = slices.Clone(m.partial[max(len(m.partial)-mostBytes, 0):])
	m.table = slices.Clone(m.table[max(len(m.table)-mostRows, 0):])
	return m.End(width)
}

func (m *Markdown) line(line string, width int) []string {
	text := strings.TrimSpace(line)
	switch {
	case m.fence != "" && strings.HasPrefix(text, m.fence) && strings.Trim(text, m.fence[:1]) == "":
		m.fence = ""
		return nil
	case m.fence != "":
		return m.emit("  " + m.code.Line(line))
	case strings.HasPrefix(text, "|"):
		m.table = append(m.table, text)
		return nil
	}
	lines := m.endTable(width)
	switch fence := fenceOf(text); {
	case text == "":
		m.gap = m.begun
	case fence != "":
		language, _, _ := strings.Cut(strings.TrimSpace(text[len(fence):]), " ")
		m.fence, m.code = fence, CodeIn(language)
	default:
		lines = append(lines, m.emit(block(line, width)...)...)
	}
	return lines
}

func (m *Markdown) emit(lines ...string) []string {
	if m.gap {
		lines = slices.Insert(lines, 0, "")
	}
	m.begun, m.gap = true, false
	return lines
}

func fenceOf(text string) string {
	for _, mark := range []string{"`", "~"} {
		if info := strings.TrimLeft(text, mark); len(text)-len(info) >= 3 && !strings.Contains(info, mark) {
			return text[:len(text)-len(info)]
		}
	}
	return ""
}

// block renders a line that is neither code nor part of a table.
func block(line string, width int) []string {
	text := strings.TrimSpace(line)
	indent := strings.Repeat(" ", min(len(line)-len(strings.TrimLeft(line, " ")), max(width/2, 0)))
	mark, rest, _ := strings.Cut(text, " ")
	number := strings.TrimRight(mark, ".)")
	switch {
	case text == "":
		return []string{""}
	case len(text) >= 3 && strings.ContainsAny(text[:1], "-*_") && strings.Trim(text, text[:1]+" ") == "":
		return []string{Faint.On(strings.Repeat("─", min(max(width, 0), 40)))}
	case len(mark) <= 6 && strings.Trim(mark, "#") == "":
		style := Bold
		if len(mark) <= 2 {
			style += Cyan
		}
		return Wrap("", style.On(inline(rest)), width)
	case text[0] == '>' && width > 10:
		return Margin(indent+Faint.On("│ "), block(strings.TrimPrefix(text[1:], " "), width-len(indent)-2))
	case mark == "-" || mark == "*" || mark == "+":
		return Wrap(indent+Faint.On("• "), inline(rest), width)
	case number != "" && len(number) == len(mark)-1 && len(number) < 5 && strings.Trim(number, "0123456789") == "":
		return Wrap(indent+Faint.On(mark+" "), inline(rest), width)
	}
	return Wrap(indent, inline(text), width)
}

// endTable lays out the rows so far. The widest columns give way, and their cells wrap.
func (m *Markdown) endTable(width int) []string {
	const gutter, narrowest = 2, 4
	if len(m.table) == 0 {
		return nil
	}
	var rows [][]string
	var widths []int
	for _, text := range m.table {
		var cells []string // none for the rule under the headings
		if strings.Trim(text, "|:- ") != "" || !strings.Contains(text, "-") {
			cells = strings.Split(strings.TrimSuffix(strings.ReplaceAll(text[1:], `\|`, "\x00"), "|"), "|")
		}
		for i, cell := range cells {
			if cells[i] = inline(strings.ReplaceAll(strings.TrimSpace(cell), "\x00", "|")); i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = min(max(widths[i], Width(cells[i])), width)
		}
		rows = append(rows, cells)
	}
	total := -gutter
	for _, w := range widths {
		total += w + gutter
	}
	for ; total > max(width, 0) && slices.Max(widths) > narrowest; total-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	var lines []string
	for i, cells := range rows {
		switch {
		case cells == nil:
			lines = append(lines, Faint.On(strings.Repeat("─", max(total, 1))))
		case i == 0 && len(rows) > 1 && rows[1] == nil:
			lines = append(lines, tableRow(cells, widths, Bold)...)
		default:
			lines = append(lines, tableRow(cells, widths, "")...)
		}
	}
	m.table = nil
	return m.emit(lines...)
}

func tableRow(cells []string, widths []int, style Style) (lines []string) {
	column := 0
	for i, cell := range cells {
		for n, part := range Wrap("", style.On(cell), widths[i]) {
			if n == len(lines) {
				lines = append(lines, "")
			}
			lines[n] = Pad(lines[n], column) + part
		}
		column += widths[i] + 2
	}
	return lines
}
