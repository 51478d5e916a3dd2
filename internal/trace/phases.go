package trace

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"cadre/internal/event"
	"cadre/internal/plain"
	"cadre/internal/view"
	"cadre/internal/view/ink"
)

// A Phase is one node of the tree in which a run is shown.
type Phase struct {
	// Name is agent, context, model, gate, tool, note or compact.
	Name string `json:"name"`
	// Text is one line, and Detail all that there is to read. Neither is safe to print.
	Text   string `json:"text"`
	Detail string `json:"detail,omitempty"`
	// Figures are its tokens and cost.
	Figures string   `json:"figures,omitempty"`
	Time    string   `json:"time,omitempty"`
	Bad     bool     `json:"bad,omitempty"`
	Below   []*Phase `json:"below,omitempty"`
}

// Phases returns the tree of a run's phases.
func (t *Trace) Phases(r *Run) *Phase {
	totals := t.Totals(r)
	root := &Phase{
		Name: "agent", Text: fmt.Sprintf("%s · %s · %s", r.Agent, r.Model, plain.Detailed(r.Status, r.Reason)),
		Figures: plain.Count(totals.Turns, "turn") + ", " + view.Cost(totals.CostUSD, totals.Unpriced), Time: view.Millis(r.MS), Bad: r.Status != event.Completed,
	}
	var parts []string
	total := 0
	for _, name := range slices.SortedFunc(maps.Keys(r.Context), func(a, b string) int { return cmp.Or(r.Context[b]-r.Context[a], cmp.Compare(a, b)) }) {
		parts, total = append(parts, name+" "+view.Tokens(r.Context[name])), total+r.Context[name]
	}
	root.Below = []*Phase{{Name: "context", Text: strings.Join(parts, " · "), Figures: "about " + view.Tokens(total), Time: view.Millis(r.ContextMS)}}

	turn := 0
	for _, step := range r.Steps {
		p := &Phase{Name: "note", Text: string(step.Text), Detail: strings.TrimSpace(string(step.Thinking + "\n\n" + step.Text))}
		if step.Type != Note {
			p.Figures, p.Time = fmt.Sprintf("%s in, %s out", view.Tokens(step.Usage.Prompt()), view.Tokens(step.Usage.Output)), view.Millis(step.MS)
		}
		switch step.Type {
		case Compaction:
			p.Name, p.Text = "compact", "the conversation is summarised"
		case Reply:
			turn++
			p.Name, p.Text = "model", plain.Detailed(fmt.Sprint("turn ", turn), string(step.Text))
		}
		for _, call := range step.Calls {
			p.Below = append(p.Below, t.phasesOf(call)...)
		}
		if step.Type == Opening {
			root.Below = append(root.Below, p.Below...)
		} else {
			root.Below = append(root.Below, p)
		}
	}
	return root
}

func (t *Trace) phasesOf(c *Call) []*Phase {
	subject := c.Tool + " " + cmp.Or(c.Summary, string(c.Args))
	gate := &Phase{Name: "gate", Text: string(c.Gate) + " " + subject, Detail: string(c.Args), Time: view.Millis(c.GateMS), Bad: !c.Ran()}
	tool := &Phase{Name: "tool", Text: c.Tool + ": " + gist(c), Detail: string(c.Result), Time: view.Millis(c.MS - c.GateMS), Bad: c.Failed}
	switch {
	case c.Gate == "":
		tool.Text = subject + ": " + string(c.Result)
		return []*Phase{tool}
	case !c.Ran():
		if c.Gate == Unanswered {
			gate.Text = "needs approval for " + subject
		}
		gate.Below = []*Phase{{Text: c.Reason, Bad: true}}
		return []*Phase{gate}
	case c.Child != nil:
		tool = t.Phases(c.Child)
	}
	return []*Phase{gate, tool}
}

// gist describes a result in a line.
func gist(c *Call) string {
	text := strings.TrimSpace(string(c.Result))
	lines := strings.Count(text, "\n") + 1
	switch {
	case c.Images > 0:
		return plain.Count(c.Images, "image")
	case lines == 1:
		return cmp.Or(text, "no output")
	case c.Failed:
		return view.Gist(text)
	}
	return plain.Count(lines, "line")
}

// Print writes the phases as a tree, then the answer and the diff.
func (t *Trace) Print(w io.Writer, page view.Page) {
	root := t.Phases(t.Run)
	fmt.Fprintln(w, page.In(ink.Bold, plain.Line(Relative(root.Text), 4*page.Width)))
	root.printBelow(w, page, "")
	fmt.Fprintln(w, page.In(ink.Faint, root.Time+" · "+view.Spending(t.Totals(t.Run))))

	fmt.Fprintf(w, "\n%s\n%s\n\n", page.In(ink.Bold, "Answer"), cmp.Or(strings.TrimSpace(plain.Visible(Relative(string(t.Run.Answer)))), "(none)"))
	if len(t.Files) == 0 {
		fmt.Fprintln(w, page.In(ink.Bold, "Diff"), "· no file would change")
		return
	}
	added, removed := 0, 0
	for _, f := range t.Files {
		added, removed = added+f.Added, removed+f.Removed
	}
	fmt.Fprintf(w, "%s · %s would change, +%d -%d\n", page.In(ink.Bold, "Diff"), plain.Count(len(t.Files), "file"), added, removed)
	for _, f := range t.Files {
		fmt.Fprint(w, page.Patch(string(f.Diff), ""))
	}
}

// fit returns text as one visible line that takes at most so many of a terminal's cells.
func fit(text string, cells int) string {
	line := plain.Line(text, cells)
	for characters := cells - 1; plain.Width(line) > cells; characters-- {
		line = plain.Line(line, characters)
	}
	return line
}

func (p *Phase) printBelow(w io.Writer, page view.Page, margin string) {
	const nameWidth, timeWidth, widest, leastText = 8, 7, 120, 24
	for i, q := range p.Below {
		branch, below := "├─ ", "│  "
		if i == len(p.Below)-1 {
			branch, below = "└─ ", "   "
		}
		name, figures, style := fmt.Sprintf("%-*s", nameWidth, q.Name), fmt.Sprintf("%s %*s", q.Figures, timeWidth, q.Time), ink.Style("")
		if q.Bad {
			style = ink.Red
		}
		room := min(page.Width, widest) - plain.Width(margin+branch+name+figures) - 1
		text := fit(Relative(q.Text), max(room, leastText))
		if q.Name == "" || q.Name == "agent" { // a reason is never cut
			name, text = strings.TrimLeft(name, " "), plain.Line(Relative(q.Text), 4*widest)
		}
		line := page.In(ink.Faint, margin+branch) + page.In(ink.Cyan, name) + page.In(style, text)
		if q.Time != "" {
			line += strings.Repeat(" ", max(room-plain.Width(text), 0)+1) + page.In(ink.Faint, figures)
		}
		fmt.Fprintln(w, line)
		q.printBelow(w, page, margin+below)
	}
}
