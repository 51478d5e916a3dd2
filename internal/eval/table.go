package eval

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"cadre/internal/plain"
	"cadre/internal/view"
	"cadre/internal/view/ink"
)

// longSuite is the number of cases past which those that always passed are only counted.
const longSuite = 40

// Title says in a line what was run.
func (r *Report) Title() string {
	title := fmt.Sprintf("%s · %s × %s", r.Suite, plain.Count(len(r.Cases), "case"), plain.Count(r.Repeat, "run"))
	if r.Shard.Of > 1 {
		title += fmt.Sprintf(" · shard %d of %d", r.Shard.Index, r.Shard.Of)
	}
	if r.Unfinished > 0 {
		title += fmt.Sprintf(" · stopped with %s to go", plain.Count(r.Unfinished, "run"))
	}
	return title
}

// figures returns the rows below the cases: a name, and a cell for each subject.
func (r *Report) figures() [][]string {
	rows := [][]string{{"pass rate"}, {"95% interval"}, {"cost a run"}, {"time a run"}, {"cost in all"}}
	for _, s := range r.Subjects {
		runs := max(s.judged()+s.Errors, 1)
		rate := fmt.Sprintf("%s (%d/%d)", percent(s.PassRate), s.Passed, s.judged())
		if s.judged() == 0 {
			rate = "unknown"
		}
		for i, cell := range []string{
			rate, fmt.Sprintf("%.0f–%.0f%%", math.Floor(100*s.Interval[0]+1e-6), math.Ceil(100*s.Interval[1]-1e-6)),
			view.Cost(s.CostUSD/float64(runs), s.Unpriced), view.Duration(time.Duration(s.MS) * time.Millisecond / time.Duration(runs)),
			view.Cost(s.CostUSD, s.Unpriced),
		} {
			rows[i] = append(rows[i], cell)
		}
	}
	return rows
}

// percent never rounds a rate to 0% or 100%.
func percent(rate float64) string {
	if rate > 0 && rate < 1 {
		rate = min(max(rate, 0.01), 0.99)
	}
	return fmt.Sprintf("%.0f%%", 100*rate)
}

func (t Tally) String() string {
	text := fmt.Sprintf("✗ %d/%d", t.Passed, t.judged())
	switch {
	case t.judged() == 0:
		text = "?"
	case t.Failed == 0:
		text = fmt.Sprintf("✓ %d/%d", t.Passed, t.judged())
	}
	if t.Errors > 0 {
		text += " +" + plain.Count(t.Errors, "error")
	}
	return text
}

// Verdict says what the runs show of two subjects. It is empty if there is only one.
func (r *Report) Verdict() string {
	if r.Comparison == nil {
		return ""
	}
	p := fmt.Sprintf("p = %.2g", r.Comparison.P)
	if r.Comparison.P < 0.001 {
		p = "p < 0.001"
	}
	first, second := r.Subjects[0], r.Subjects[1]
	switch {
	case r.Comparison.Better != "":
		return fmt.Sprintf("%s passes these cases more often, and chance is unlikely to explain that (%s).", r.Comparison.Better, p)
	case first.PassRate == second.PassRate:
		return "These runs show no difference in pass rate."
	}
	return fmt.Sprintf("These runs cannot tell the two apart: the gap may be chance (%s). A higher --repeat, or more cases, could show more.", p)
}

// Print writes why runs failed, and then the table, which is thus what stays on the screen.
func (r *Report) Print(w io.Writer, page view.Page) {
	for _, c := range r.Cases {
		for i, result := range c.Results {
			if result.Failed+result.Errors == 0 {
				continue
			}
			name := c.Name
			if len(r.Subjects) > 1 {
				name += " · " + r.Subjects[i].Label
			}
			fmt.Fprintln(w, page.In(ink.Red, "✗ "+plain.Line(name, page.Width)))
			for line := range strings.Lines(result.explain(10)) {
				fmt.Fprint(w, "    ", plain.Visible(line))
			}
			fmt.Fprintln(w)
		}
	}

	fmt.Fprintln(w, page.In(ink.Bold, plain.Line(r.Title(), 4*page.Width)))
	const widestFigure, gap, leastName = len("100% (100/100)"), 2, 24
	headings, nameWidth := []string{"CASE"}, page.Width
	for _, s := range r.Subjects {
		fmt.Fprintln(w, page.In(ink.Faint, plain.Line(s.Label+": "+s.Model, 4*page.Width)))
		headings, nameWidth = append(headings, s.Label), nameWidth-max(plain.Width(s.Label), widestFigure)-gap
	}
	var text strings.Builder
	table, passed := view.NewTable(&text, headings...), 0
	for _, c := range r.Cases {
		if len(r.Cases) > longSuite && !slices.ContainsFunc(c.Results, func(result Result) bool { return result.Passed < r.Repeat }) {
			passed++
			continue
		}
		row := []string{shorten(c.Name, max(nameWidth, leastName))}
		for _, result := range c.Results {
			row = append(row, result.String())
		}
		table.Row(row...)
	}
	if passed > 0 {
		table.Row(append([]string{plain.Count(passed, "case")}, slices.Repeat([]string{"✓ all"}, len(r.Subjects))...)...)
	}
	table.Row()
	for _, row := range r.figures() {
		table.Row(row...)
	}
	_ = table.Flush() // to memory
	fmt.Fprint(w, "\n", strings.NewReplacer("✓", page.In(ink.Green, "✓"), "✗", page.In(ink.Red, "✗")).Replace(text.String()))
	if verdict := r.Verdict(); verdict != "" {
		fmt.Fprint(w, "\n", strings.Join(view.Wrap(plain.Visible(verdict), min(page.Width, 100)), "\n"), "\n")
	}
}

// shorten takes out the middle of a long name, since the names of cases often differ only at their ends.
func shorten(name string, width int) string {
	if runes := []rune(name); len(runes) > width {
		return string(runes[:width/2-1]) + "…" + string(runes[len(runes)-width/2:])
	}
	return name
}

// explain lists each distinct failure once, with the last lines of any output.
func (r Result) explain(lines int) string {
	var distinct []Failure
	times := map[string]int{}
	for _, run := range r.Runs {
		failures := run.Failures
		if run.Error != "" {
			failures = []Failure{{Message: "error: " + run.Error}}
		}
		for _, f := range failures {
			if times[f.Message]++; times[f.Message] == 1 {
				distinct = append(distinct, f)
			}
		}
	}
	var text strings.Builder
	for _, f := range distinct {
		if text.WriteString(plain.Line(f.Message, 600)); len(r.Runs) > 1 {
			fmt.Fprintf(&text, " (%d of %d runs)", times[f.Message], len(r.Runs))
		}
		output := slices.Collect(strings.Lines(strings.TrimSpace(string(f.Output))))
		for _, line := range output[max(len(output)-lines, 0):] {
			text.WriteString("\n  │ " + strings.TrimRight(line, "\n"))
		}
		text.WriteString("\n")
	}
	return text.String()
}
