// Package view words and lays out what every face shows: amounts, times and tables.
package view

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"cadre/internal/event"
	"cadre/internal/plain"
)

// Unfinished is shown for an agent that is still running, or was killed.
const Unfinished event.Status = "unfinished"

// Spending returns, for example, "3 turns · 12.4k tokens in (9.1k cached), 310 out · $0.0172".
func Spending(t event.Totals) string {
	text := fmt.Sprintf("%s · %s tokens in", plain.Count(t.Turns, "turn"), Tokens(t.Usage.Prompt()))
	if t.Usage.CacheRead > 0 {
		text += fmt.Sprintf(" (%s cached)", Tokens(t.Usage.CacheRead))
	}
	text += fmt.Sprintf(", %s out", Tokens(t.Usage.Output))
	if t.Estimated {
		text += " (estimated)"
	}
	return text + " · " + Cost(t.CostUSD, t.Unpriced)
}

// Cost returns an amount in dollars. unpriced says that it leaves out a model whose price is unknown.
func Cost(usd float64, unpriced bool) string {
	switch {
	case unpriced && usd == 0:
		return "cost unknown"
	case unpriced:
		return fmt.Sprintf("over $%.4f", usd)
	}
	return fmt.Sprintf("$%.4f", usd)
}

// Tokens returns a count in at most five characters or so, such as 12.4k.
func Tokens(n int) string {
	short := func(n float64) string { return strings.TrimSuffix(strconv.FormatFloat(n, 'f', 1, 64), ".0") }
	switch {
	case n >= 1e6:
		return short(float64(n)/1e6) + "M"
	case n >= 1e3:
		return short(float64(n)/1e3) + "k"
	}
	return strconv.Itoa(n)
}

// Duration rounds a time to what a person cares about.
func Duration(d time.Duration) string {
	switch {
	case d >= time.Minute:
		return d.Round(time.Second).String()
	case d >= time.Second:
		return d.Round(100 * time.Millisecond).String()
	}
	return fmt.Sprintf("%dms", d.Milliseconds())
}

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

// Wrap breaks text into lines at spaces. A word longer than the width has a line to itself.
func Wrap(text string, width int) []string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && plain.Width(lines[last]+word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
