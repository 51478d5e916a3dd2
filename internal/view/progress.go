package view

import (
	"fmt"
	"strings"

	"cadre/internal/event"
	"cadre/internal/plain"
)

// Progress is the view of events that a person follows: a line for each thing that happens.
type Progress struct {
	// Team names the team at work, whose steps are the root's children.
	Team string

	tally *event.Tally
	// explained holds the calls whose failure another line tells of: a refusal, or a child's end.
	explained map[string]bool
}

// NewProgress takes a tally that counts each event before it is shown.
func NewProgress(tally *event.Tally) *Progress {
	return &Progress{tally: tally, explained: map[string]bool{}}
}

// Line returns an event's line, which is safe to show, or "" if it has none.
func (p *Progress) Line(e event.Event) string {
	if account := p.tally.Account(e.Head().AgentID); account != nil {
		if text := p.Describe(e, account); text != "" {
			return plain.Visible(p.Margin(account) + text)
		}
	}
	return ""
}

// Margin indents a child's lines by its depth, and names it, since children's lines interleave.
func (p *Progress) Margin(account *event.Account) string {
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

func (p *Progress) isStep(account *event.Account) bool {
	return p.Team != "" && account.ParentID == p.tally.Accounts[0].ID
}

// Describe returns the words for an event of an agent, or "". They are not yet safe to show.
func (p *Progress) Describe(e event.Event, account *event.Account) string {
	isRoot := account == p.tally.Accounts[0]
	switch e := e.(type) {
	case *event.Run:
		if isRoot {
			return fmt.Sprintf("%s · %s · %s mode · id %s", e.Agent, e.Models[0], e.Mode, e.AgentID)
		}
	case *event.Prompt:
		if isRoot && e.Team {
			p.Team = e.To
		}
	case *event.Step:
		return Step(e, p.tally)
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
			return "✗ " + plain.Line(e.Tool+": "+Gist(e.Text), lineWidth)
		}
	case *event.Retry:
		return Retry(e)
	case *event.Notice:
		return "note: " + e.Text
	case *event.Compaction:
		return "note: compacted the conversation to fit the model's window"
	case *event.DropReasoning:
		return "note: the provider refused earlier reasoning; retrying without it"
	case *event.End:
		if !isRoot && !p.isStep(account) {
			return strings.TrimSuffix(fmt.Sprintf("%s · %s · %s", e.Status, Spending(account.Totals), plain.Line(e.Reason, lineWidth)), " · ")
		}
	}
	return ""
}
