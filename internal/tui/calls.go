package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"cadre/internal/event"
	"cadre/internal/plain"
	"cadre/internal/view"
	"cadre/internal/view/ink"
)

const (
	detailIndent = "    "
	maxDiffRows  = 24
)

// A call is one that has begun, or has been refused.
type call struct {
	id, tool, summary string
	refusal           string
	child             *event.Spawn
	started           time.Time // after any wait for approval
}

func (p *printer) begin(id, tool, summary string) *call {
	if i := slices.IndexFunc(p.calls, func(c *call) bool { return c.id == id }); i >= 0 {
		return p.calls[i]
	}
	p.calls = append(p.calls, &call{id: id, tool: tool, summary: summary})
	return p.calls[len(p.calls)-1]
}

func (p *printer) spawn(e *event.Spawn) {
	if e.Background {
		if p.spawned == nil {
			p.spawned = map[string]*event.Spawn{}
		}
		p.spawned[e.ChildID] = e
	}
	if e.CallID != "" || !p.leadsTeam { // a step has an event of its own
		p.begin(e.CallID, "task", e.Title).child = e
	}
}

func markOf(failed bool) string {
	if failed {
		return failedMark
	}
	return doneMark
}

func (p *printer) result(e *event.Result) {
	c := p.begin(e.CallID, e.Tool, "")
	p.calls = slices.DeleteFunc(p.calls, func(other *call) bool { return other == c })
	if path, ok := strings.CutPrefix(e.CallID, "@"); ok {
		if c.refusal == "" {
			p.attached = append(p.attached, path)
		}
		return
	} else if strings.HasPrefix(e.CallID, "!") { // a command's snippet, whose output is in the prompt
		return
	}
	if c.child != nil {
		p.item(p.childLine(c.child, c.child.Background))
	} else {
		p.item(p.callLine(markOf(e.IsError), c.tool, c.summary, c.outcome(e)))
	}

	switch {
	case e.Diff != "":
		p.diff(e.Diff)
	case c.tool == "todo" && !e.IsError:
		p.add(p.checklist(p.args[e.CallID])...)
	case p.expanded:
		if ink.Width(c.tool+c.summary) > p.width/2 || c.summary == "" || c.child != nil || strings.Contains(c.summary, "\n") {
			p.add(ink.Break(detailIndent, ink.Text(strings.Join(view.Arguments(p.args[e.CallID]), "\n")), p.width)...)
		}
		p.add(p.quote(e.Text)...)
	case c.refusal != "":
		p.add(ink.Wrap(detailIndent, ink.Red.On(ink.Line("Refused: "+c.refusal)), p.width)...)
	case e.IsError && !e.Interrupted && c.child == nil:
		p.add(ink.Cut(detailIndent+ink.Red.On(ink.Line(view.Gist(e.Text))), p.width))
	case c.tool == "question" && !e.IsError:
		p.add(p.quote(e.Text)...)
	}
}

// outcome says in a few words what came of a call.
func (c *call) outcome(e *event.Result) string {
	var facts []string
	switch lines := strings.Count(strings.TrimSpace(e.Text), "\n") + 1; {
	case e.Interrupted:
		facts = append(facts, "interrupted")
	case e.Diff != "":
		facts = append(facts, fmt.Sprintf("+%d −%d", strings.Count(e.Diff, "\n+"), strings.Count(e.Diff, "\n-")))
	case lines > 1 && e.Tool != "question":
		facts = append(facts, plain.Count(lines, "line"))
	}
	if took := e.Time.Sub(c.started); took >= time.Second && !c.started.IsZero() && e.Tool != "question" {
		facts = append(facts, view.Duration(took))
	}
	return strings.Join(facts, " · ")
}

// callLine is one line, in which the subject gives way to the facts.
func (p *printer) callLine(mark, name, subject, facts string) string {
	line := "  " + mark + " " + ink.Bold.On(ink.Line(name)) + " " + ink.Line(subject)
	if facts != "" {
		facts = ink.Faint.On(" · " + facts)
	}
	return ink.Cut(ink.Cut(strings.TrimSuffix(line, " "), max(p.width-ink.Width(facts), p.width*2/3))+facts, p.width)
}

func (p *printer) childLine(spawn *event.Spawn, running bool) string {
	account := p.tally.Account(spawn.ChildID)
	if running || account == nil {
		return p.callLine(ink.Faint.On("▸"), spawn.Agent, spawn.Title, "in the background")
	}
	facts := fmt.Sprintf("%s tokens · %s · %s", tokensOf(account), view.Cost(account.CostUSD, account.Unpriced), view.Duration(account.Duration))
	if account.Status != event.Completed {
		facts = ink.Line(string(cmp.Or(account.Status, view.Unfinished))) + " · " + facts
	}
	return p.callLine(markOf(account.Status != event.Completed), spawn.Agent, spawn.Title, facts)
}

func tokensOf(a *event.Account) string { return view.Tokens(a.Usage.Prompt() + a.Usage.Output) }

func (p *printer) diff(hunks string) {
	rows := ink.Margin(detailIndent, ink.Diff(hunks, p.width-len(detailIndent)))
	if hidden := len(rows) - maxDiffRows; hidden > 1 && !p.expanded {
		rows = append(rows[:maxDiffRows], ink.Faint.On(fmt.Sprintf("%s… %d more: ctrl+o", detailIndent, hidden)))
	}
	p.add(rows...)
	p.listing = false
}

func (p *printer) checklist(args []byte) (rows []string) {
	for _, todo := range gjson.GetBytes(args, "todos").Array() {
		mark, style := "○ ", ink.Style("")
		switch todo.Get("status").Str {
		case "in_progress":
			mark, style = "◐ ", ink.Bold
		case "completed":
			mark, style = "● ", ink.Faint
		case "cancelled":
			style = ink.Faint + ink.Struck
		}
		rows = append(rows, ink.Wrap(detailIndent+style.On(mark), style.On(ink.Line(todo.Get("content").Str)), p.width)...)
	}
	return rows
}

// quote shows text in full, behind a margin.
func (p *printer) quote(text string) []string {
	margin := detailIndent + ink.Faint.On("│ ")
	return ink.Margin(margin, ink.Break("", ink.Text(strings.TrimRight(text, "\n")), p.width-ink.Width(margin)))
}
