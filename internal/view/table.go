package view

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"cadre/internal/plain"
)

// A Table prints rows in aligned columns. Each cell stays on its line, whatever it holds.
type Table struct {
	w      io.Writer
	rows   [][]string
	widths []int
}

// NewTable starts a table with its row of headings.
func NewTable(w io.Writer, headings ...string) *Table {
	t := &Table{w: w, widths: make([]int, len(headings))}
	t.Row(headings...)
	return t
}

// Row adds a row.
func (t *Table) Row(cells ...string) {
	const widest = 56 // a longer cell pushes its own row's others along, not everyone's
	const longestCell = 320
	for i, cell := range cells {
		cells[i] = plain.Line(cell, longestCell)
		if width := plain.Width(cells[i]); width <= widest {
			t.widths[i] = max(t.widths[i], width)
		}
	}
	t.rows = append(t.rows, cells)
}

// Flush prints the table.
func (t *Table) Flush() error {
	out := bufio.NewWriter(t.w)
	for _, cells := range t.rows {
		var line strings.Builder
		for i, cell := range cells {
			line.WriteString(cell + strings.Repeat(" ", max(t.widths[i]-plain.Width(cell), 0)+2))
		}
		fmt.Fprintln(out, strings.TrimRight(line.String(), " "))
	}
	return out.Flush()
}
