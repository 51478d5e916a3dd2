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

// progress is the view of events that a person follows: a line for each thing that happens.
type progress struct {
	w     io.Writer
	tally *event.Tally // has counted each event before it is shown
	// explained holds the calls whose failure another line tells of: a refusal, or a child's end.
	explained map[string]bool
	// team names the team at work, whose steps are the root's children.
	team string
}

func newProgress(w io.Writer, tally *event.Tally) *progress {
	return &progress{w: w, tally: tally, explained: map[string]bool{}}
}

func (p *progress) notice(text string) {
	fmt.Fprintln(p.w, "note:", plain.Visible(text))
}

func (p *progress) show(e event.Event) {
	account := p.tally.Account(e.Head().AgentID)
	if account == nil {
		return
	}
	if text := p.describe(e, account); text != "" {
		fmt.Fprintln(p.w, plain.Visible(p.margin(account)+text))
	}
}

// margin indents a child's lines by its depth, and names it, since children's lines interleave.
func (p *progress) margin(account *event.Account) string {
	indent := ""
	for above := account; above != p.tally.Accounts[0] && above != nil; above = p.tally.Account(above.ParentID) {
		indent += "  "
	}
	if indent == "" {
		return ""
	}
	if p.isStep(account) {
		return fmt.Sprintf("%s[%s] ", indent, plain.Line(account.Title, 40))
	}
	return fmt.Sprintf("%s[%s %.6s] ", indent, account.Agent, account.ID)
}

func (p *progress) isStep(account *event.Account) bool {
	return p.team != "" && account.ParentID == p.tally.Accounts[0].ID
}

func (p *progress) describe(e event.Event, account *event.Account) string {
	isRoot := account == p.tally.Accounts[0]
	switch e := e.(type) {
	case *event.Run:
		if isRoot {
			return fmt.Sprintf("%s · %s · %s mode · id %s", e.Agent, e.Models[0], e.Mode, e.AgentID)
		}
	case *event.Prompt:
		if isRoot && e.Team {
			p.team = e.To
		}
	case *event.Step:
		return view.Step(e, p.tally)
	case *event.Message:
		return "← message: " + plain.Line(e.Text, lineWidth)
	case *event.Reply:
		if len(e.Message.Calls()) > 0 {
			return plain.Line(e.Message.Text(), 2*lineWidth)
		}
	case *event.Call:
		return "→ " + e.Tool + " " + plain.Line(e.Summary, lineWidth)
	case *event.Denial:
		p.explained[e.AgentID+e.CallID] = true
		return fmt.Sprintf("✗ %s %s: refused: %s", e.Tool, plain.Line(e.Summary, lineWidth), plain.Line(e.Reason, 2*lineWidth))
	case *event.Spawn:
		p.explained[e.AgentID+e.CallID] = true
	case *event.Result:
		if e.Interrupted {
			return "✗ " + plain.Line(e.Tool, lineWidth) + ": interrupted"
		} else if e.IsError && !p.explained[e.AgentID+e.CallID] {
			return "✗ " + plain.Line(e.Tool+": "+view.Gist(e.Text), lineWidth)
		}
	case *event.Retry:
		return view.Retry(e)
	case *event.Notice:
		return "note: " + e.Text
	case *event.Compaction:
		return "note: compacted the conversation to fit the model's window"
	case *event.DropReasoning:
		return "note: the provider refused earlier reasoning; retrying without it"
	case *event.End:
		if !isRoot && !p.isStep(account) {
			return strings.TrimSuffix(fmt.Sprintf("%s · %s · %s", e.Status, view.Spending(account.Totals), plain.Line(e.Reason, lineWidth)), " · ")
		}
	}
	return ""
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
			lines = append(lines, fmt.Sprintf("cadre: %s %s needed approval: %s", d.Tool, plain.Line(d.Summary, lineWidth/2), d.Remedy))
		}
	}
	if outcome.Reason != "" {
		lines = append(lines, "cadre: "+outcome.Reason)
	}
	switch goOn := outcome.AgentID != "" && (outcome.Status != event.Completed || len(said) > 0); {
	case p.team != "" && goOn:
		lines = append(lines, "To go on: cadre team run --resume "+outcome.AgentID+again)
	case goOn:
		lines = append(lines, fmt.Sprintf(`To go on: cadre run --resume %s "Continue"%s`, outcome.AgentID, again))
	}
	fmt.Fprintln(p.w, plain.Visible(strings.Join(lines, "\n")))
}
