package trace

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"cadre/internal/event"
	"cadre/internal/llm"
	"cadre/internal/plain"
	"cadre/internal/view"
	"cadre/internal/view/ink"
)

// A Report is the outcome of a replay.
type Report struct {
	Same bool `json:"same"`
	// Live says that the task was run again by a model, and not played back.
	Live        bool     `json:"live"`
	Changes     []Change `json:"changes"`
	First       *Line    `json:"first_divergence"`
	Differences []Line   `json:"differences"`
	Before      Figures  `json:"before"`
	After       Figures  `json:"after"`

	lines  []Line
	answer Text // of the later run
}

// Figures sum up one run, with its descendants.
type Figures struct {
	Status   event.Status `json:"status"`
	Agents   int          `json:"agents"`
	Turns    int          `json:"turns"`
	Calls    int          `json:"calls"`
	Files    int          `json:"files"`
	Usage    llm.Usage    `json:"usage"`
	CostUSD  float64      `json:"cost_usd"`
	Unpriced bool         `json:"unpriced,omitempty"`
	MS       int64        `json:"duration_ms"`
}

// Figures sums up the trace.
func (t *Trace) Figures() Figures {
	totals := t.Totals(t.Run)
	f := Figures{Status: t.Run.Status, Turns: totals.Turns, Files: len(t.Files), Usage: totals.Usage, CostUSD: totals.CostUSD, Unpriced: totals.Unpriced, MS: t.Run.MS}
	for _, r := range t.Run.Tree() {
		f.Agents++
		for range r.Calls() {
			f.Calls++
		}
	}
	return f
}

// NewReport compares a recording with a later run. Unless that is live, a change that the model would be told of is a divergence.
func NewReport(before, after *Trace, changes []Change, live bool) *Report {
	r := &Report{Live: live, Changes: append([]Change{}, changes...), Differences: []Line{}, Before: before.Figures(), After: after.Figures(), answer: after.Run.Answer}
	cause := ""
	if told := Told(changes); live {
		cause = "the model did otherwise after the change to " + told
	} else if len(changes) > 0 {
		cause = "the change to " + nameAll(changes)
	}
	r.lines = Compare(before, after, cause)
	for _, line := range r.lines {
		if line.Kind != SameCall {
			r.Differences = append(r.Differences, line)
		}
	}
	if len(r.Differences) > 0 {
		r.First = &r.Differences[0]
	}
	r.Same = r.First == nil && (live || Told(changes) == "")
	return r
}

// Told names the changes that the model would be told of, as in "reviewer's prompt", or returns "".
func Told(changes []Change) string {
	return nameAll(slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return !c.Told }))
}

func nameAll(changes []Change) string {
	var names []string
	for _, c := range changes {
		names = append(names, c.Agent+"'s "+c.What)
	}
	return strings.Join(names, ", ")
}

// printChanges shows how the agents' setup differs from the recording.
func printChanges(w io.Writer, page view.Page, changes []Change) {
	for _, c := range changes {
		fmt.Fprintln(w, page.In(ink.Bold, plain.Line(fmt.Sprintf("%s: %s changed", c.Agent, c.What), page.Width)))
		context := 0
		if strings.Count(string(c.Before), " ") > 20 { // prose, and not a list
			context = 1
		}
		printHunks(w, page, c.Before, c.After, context)
	}
}

func printHunks(w io.Writer, page view.Page, before, after Text, context int) {
	for line := range strings.Lines(page.Patch(hunks(before, after, context), "    ")) {
		if !strings.HasPrefix(strings.TrimPrefix(line[4:], string(ink.Cyan)), "@@") {
			fmt.Fprint(w, line)
		}
	}
}

// Print leads with the verdict and the first divergence. The aligned calls follow.
func (r *Report) Print(w io.Writer, page view.Page) {
	switch how := "played back through today's rules"; {
	case r.First != nil:
		fmt.Fprintln(w, page.In(ink.Red, "✗ Diverged"), plain.Line(r.First.where()+": "+r.First.headline(), 4*page.Width))
		if r.First.Cause != "" {
			fmt.Fprintln(w, "  cause:", plain.Line(r.First.Cause, 4*page.Width))
		}
	case !r.Same:
		fmt.Fprintln(w, page.In(ink.Red, "✗ Diverged"), "before the first request")
		fmt.Fprintln(w, "  cause:", plain.Line("the change to "+Told(r.Changes)+", of which the recorded replies can say nothing", 4*page.Width))
	default:
		if r.Live {
			how = "run live"
		}
		fmt.Fprintln(w, page.In(ink.Green, "✓ Same behaviour"), "· "+how)
	}
	if len(r.Changes) > 0 {
		fmt.Fprintln(w)
		printChanges(w, page, r.Changes)
	}
	if len(r.lines) > 0 {
		fmt.Fprintln(w)
		r.printLines(w, page)
	}
	if answer := plain.Line(Relative(string(r.answer)), 240); r.Same && answer != "" {
		fmt.Fprint(w, "\n  ", strings.Join(view.Wrap(answer, min(page.Width, 80)-2), "\n  "), "\n")
	}
	fmt.Fprintln(w)
	r.printFigures(w)
}

func (l *Line) where() string {
	where := "in " + strings.Join(l.Agents, " › ")
	if l.Turn > 0 {
		where += fmt.Sprintf(", turn %d", l.Turn)
	}
	return where
}

func (s *Side) call() string { return Relative(s.Tool + " " + cmp.Or(s.Summary, string(s.Args))) }

func (l *Line) headline() string {
	switch l.Kind {
	case AddedCall:
		return "added " + l.After.call()
	case DroppedCall:
		return "dropped " + l.Before.call()
	case OtherStatus:
		return fmt.Sprintf("status %s → %s", l.Before.Text, l.After.Text)
	case OtherAnswer:
		return "another answer"
	case OtherFile:
		switch {
		case l.Before.Text == "":
			return "now changes " + l.Path
		case l.After.Text == "":
			return "no longer changes " + l.Path
		}
		return "another change to " + l.Path
	}
	text := l.Before.call()
	if l.Kind == ChangedCall && l.After.Summary != "" && l.Before.Summary != "" && l.After.Summary != l.Before.Summary {
		text += " → " + Relative(l.After.Summary)
	}
	if l.Kind == ChangedCall && l.Before.Outcome != l.After.Outcome {
		return fmt.Sprintf("%s (%s → %s)", text, l.Before.Outcome, l.After.Outcome)
	} else if l.After.Outcome != "ran" {
		text += " (" + l.After.Outcome + ")"
	}
	return text
}

// printLines folds the stretches that are far from any difference, unless the runs are short.
func (r *Report) printLines(w io.Writer, page view.Page) {
	const near, short = 2, 30
	folded := 0
	fold := func() {
		if folded > 0 {
			fmt.Fprintln(w, page.In(ink.Faint, "  … "+plain.Count(folded, "call")+" the same"))
		}
		folded = 0
	}
	for i, l := range r.lines {
		around := r.lines[max(i-near, 0):min(i+near+1, len(r.lines))]
		if len(r.lines) > short && !slices.ContainsFunc(around, func(l Line) bool { return l.Kind != SameCall }) {
			folded++
			continue
		}
		fold()
		mark, style, text := "~ ", ink.Yellow, l.headline()
		switch l.Kind {
		case SameCall:
			mark, style = "  ", ""
		case AddedCall:
			mark, style, text = "+ ", ink.Green, l.After.call()
		case DroppedCall:
			mark, style, text = "- ", ink.Red, l.Before.call()
		}
		mark += strings.Repeat("│ ", len(l.Agents)-1)
		fmt.Fprintln(w, page.In(style, mark+fit(text, max(page.Width-plain.Width(mark), 40))))
		switch l.Kind {
		case OtherAnswer:
			printHunks(w, page, l.Before.Text, l.After.Text, 1)
		case OtherFile:
			printFile(w, page, "recorded", l.Before.Text)
			printFile(w, page, "now", l.After.Text)
		case ChangedCall:
			printHunks(w, page, argumentLines(l.Before), argumentLines(l.After), 0)
		}
	}
	fold()
}

func printFile(w io.Writer, page view.Page, label string, diff Text) {
	if diff != "" {
		text := string(diff)
		fmt.Fprint(w, "    "+label+":\n"+page.Patch(text[strings.Index(text, "\n@@")+1:], "      "))
	}
}

func argumentLines(s *Side) Text {
	var lines []string
	for name, value := range gjson.ParseBytes(s.Args).ForEach {
		lines = append(lines, name.Str+": "+strings.ReplaceAll(neutral(strings.TrimSuffix(value.String(), "\n")), "\n", "\n"+name.Str+": "))
	}
	slices.Sort(lines)
	return Text(strings.Join(lines, "\n"))
}

func (r *Report) printFigures(w io.Writer) {
	table := view.NewTable(w, "", "STATUS", "AGENTS", "TURNS", "CALLS", "FILES", "TOKENS", "COST")
	for i, f := range []Figures{r.Before, r.After} {
		label, files := "recorded", fmt.Sprint(f.Files)
		if i == 1 && r.Live {
			label = "live"
		} else if i == 1 {
			if label = "played back"; r.First != nil {
				files = "?" // nothing was run
			}
		}
		table.Row(label, string(f.Status), fmt.Sprint(f.Agents), fmt.Sprint(f.Turns), fmt.Sprint(f.Calls), files,
			view.Tokens(f.Usage.Prompt()+f.Usage.Output), view.Cost(f.CostUSD, f.Unpriced))
	}
	_ = table.Flush() // w keeps the error
}
