package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/plain"
	"cadre/internal/view"
)

const lineWidth = 160

// progress prints the lines of a run.
type progress struct {
	*view.Progress
	w     io.Writer
	tally *event.Tally
}

func newProgress(w io.Writer, tally *event.Tally) *progress {
	return &progress{view.NewProgress(tally), w, tally}
}

func (p *progress) notice(text string) { printNotice(p.w, text) }

func (p *progress) show(e event.Event) {
	if line := p.Line(e); line != "" {
		fmt.Fprintln(p.w, line)
	}
}

// finish says how the run ended, and what the user can do next. unkept names the flags that a resume forgets.
func (p *progress) finish(outcome engine.Outcome, took time.Duration, unkept []string) {
	var lines []string
	var again string
	if len(unkept) > 0 {
		again = "  # and give " + strings.Join(unkept, ", ") + " again"
	}
	if outcome.AgentID != "" {
		lines = append(lines, fmt.Sprintf("%s in %s · %s", outcome.Status, view.Duration(took), view.Spending(p.tally.Totals)))
	}
	said := map[string]bool{}
	for _, d := range p.tally.Denials {
		if d.Unanswered && !said[d.Remedy] {
			said[d.Remedy] = true
			lines = append(lines, "cadre: "+view.Unapproved(d.Tool, d.Summary, d.Remedy))
		}
	}
	if outcome.Reason != "" {
		lines = append(lines, "cadre: "+outcome.Reason)
	}
	switch goOn := outcome.AgentID != "" && (outcome.Status != event.Completed || len(said) > 0); {
	case p.Team != "" && goOn:
		lines = append(lines, "To go on: cadre team run --resume "+outcome.AgentID+again)
	case goOn:
		lines = append(lines, fmt.Sprintf(`To go on: cadre run --resume %s "Continue"%s`, outcome.AgentID, again))
	}
	fmt.Fprintln(p.w, plain.Visible(strings.Join(lines, "\n")))
}
