package tui

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"cadre/internal/event"
	"cadre/internal/plain"
	"cadre/internal/view"
	"cadre/internal/view/ink"
)

// The marks that lines begin with.
const (
	doneMark    = string(ink.Green) + "✓\x1b[m"
	failedMark  = string(ink.Red) + "✗\x1b[m"
	waitingMark = string(ink.Bold+ink.Yellow) + "?\x1b[m"
)

// A printer turns one agent's events into lines, the same whether they are live or stored.
type printer struct {
	width int
	// expanded adds reasoning, and the calls' whole arguments and results.
	expanded bool
	tally    *event.Tally

	lines []string // finished, and not yet taken
	// listing says that the last line was a one-line item, which another follows with no gap.
	listing bool

	markdown ink.Markdown
	// streamed says that the coming reply's text has had deltas, and speaking that some of it has been printed.
	streamed, speaking bool
	args               map[string]json.RawMessage // of the last reply's calls
	calls              []*call                    // those that have begun, and have no result
	attached           []string                   // to the coming prompt or message
	spawned            map[string]*event.Spawn    // the children in the background
	leadsTeam          bool
}

func (p *printer) take() []string {
	lines := p.lines
	p.lines = nil
	return lines
}

func (p *printer) add(lines ...string) { p.lines = append(p.lines, lines...) }

// block adds lines after an empty one.
func (p *printer) block(lines []string) {
	p.add("")
	p.add(lines...)
	p.listing = false
}

func (p *printer) item(lines ...string) {
	if !p.listing {
		p.add("")
	}
	p.add(lines...)
	p.listing = true
}

func (p *printer) note(text string) {
	p.item(ink.Wrap(ink.Faint.On("  · "), ink.Faint.On(ink.Text(text)), p.width)...)
}

func (p *printer) fault(err error) {
	p.block(outline(failedMark+" ", err.Error(), p.width))
}

// outline wraps text whose lines keep their own indents or branches.
func outline(lead, text string, width int) (lines []string) {
	for line := range strings.Lines(ink.Text(text)) {
		rest := strings.TrimLeft(line, "├└│─ ")
		lines = append(lines, ink.Wrap(line[:len(line)-len(rest)], strings.TrimSpace(rest), width-ink.Width(lead))...)
	}
	return ink.Hang(lead, lines)
}

func (p *printer) event(e event.Event) {
	switch e := e.(type) {
	case *event.Run:
		p.settle()
	case *event.Prompt:
		p.leadsTeam = e.Team
		p.prompt(e)
	case *event.Message:
		if e.From == event.FromUser {
			p.prompt(&event.Prompt{Text: e.Text, Attachments: e.Attachments})
		} else {
			p.note("Message from " + e.From + ": " + e.Text)
		}
	case *event.Delta:
		if !e.Thinking {
			p.streamed = true
			p.say(p.markdown.Write(e.Text, p.width-2))
		}
	case *event.Reply:
		p.reply(e)
	case *event.Call:
		p.begin(e.CallID, e.Tool, e.Summary).started = e.Time
	case *event.Denial:
		p.begin(e.CallID, e.Tool, e.Summary).refusal = e.Reason
	case *event.Spawn:
		p.spawn(e)
	case *event.Result:
		p.result(e)
	case *event.Report:
		if spawn := p.spawned[e.ChildID]; spawn != nil {
			p.item(p.childLine(spawn, false))
		}
	case *event.Step:
		if mark, rest, _ := strings.Cut(view.Step(e, p.tally), " "); e.Status != "" {
			name, facts, _ := strings.Cut(rest, " · ")
			p.item(ink.Wrap("  "+markOf(mark != "✓")+" ", ink.Bold.On(name)+ink.Faint.On(" · "+facts), p.width)...)
		}
	case *event.Note:
		if p.expanded {
			p.note("To the model: " + e.Text)
		}
	case *event.Notice:
		p.note(e.Text)
	case *event.Retry:
		p.endText()
		p.note(view.Retry(e))
	case *event.Compaction:
		if p.note("Compacted the conversation into a summary."); p.expanded {
			p.add(p.quote(e.Summary)...)
		}
	case *event.End:
		p.end(e)
	}
}

func (p *printer) prompt(e *event.Prompt) {
	text := cmp.Or(e.Typed, e.Text)
	if e.Team {
		text = "/team " + e.To + " " + text
	}
	if p.expanded {
		p.block(ink.Wrap(promptLead(), ink.Bold.On(ink.Text(text)), p.width))
		if e.Typed != "" {
			p.add(p.quote(e.Text)...)
		}
		for _, attachment := range e.Attachments {
			p.add(p.quote(cmp.Or(attachment.Text, "(an image)"))...)
		}
	} else {
		p.block(promptLines(text, p.width))
	}
	for _, path := range p.attached {
		p.add(ink.Faint.On(ink.Cut("  attached "+ink.Line(path), p.width)))
	}
	p.attached = nil
}

func promptLead() string { return ink.Magenta.On("▌ ") }

// promptLines shows what the user entered, or the start of it.
func promptLines(text string, width int) []string {
	const mostLines = 12
	lines := ink.Wrap("", ink.Bold.On(ink.Text(plain.Clip(text, 8<<10))), width-2)
	if len(lines) > mostLines {
		lines = append(lines[:mostLines-1], ink.Faint.On(fmt.Sprintf("… %s in all", plain.Count(strings.Count(text, "\n")+1, "line"))))
	}
	return ink.Margin(promptLead(), lines)
}

func (p *printer) reply(e *event.Reply) {
	for _, block := range e.Message.Blocks {
		if p.expanded && !p.speaking && block.Thinking != nil && block.Thinking.Text != "" {
			p.block(ink.Wrap("  ", (ink.Faint + ink.Italic).On(ink.Text(strings.TrimSpace(block.Thinking.Text))), p.width))
		}
	}
	if text := e.Message.Text(); e.Spend == nil { // an agent's report, whose last line is for the model
		text, _, _ = strings.Cut(text, "\n\nagentId: ")
		for _, c := range p.calls {
			if c.child != nil {
				p.item(p.childLine(c.child, false))
			}
		}
		p.calls = nil
		p.say(p.markdown.Write(text, p.width-2))
	} else if !p.streamed {
		p.say(p.markdown.Write(text, p.width-2))
	}
	p.endText()
	p.args = map[string]json.RawMessage{}
	for _, c := range e.Message.Calls() {
		p.args[c.ID] = c.Args
	}
}

func (p *printer) say(lines []string) {
	if len(lines) > 0 {
		p.add(p.spoken(lines)...)
		p.speaking, p.listing = true, false
	}
}

// spoken indents the lines of a reply, and marks its first.
func (p *printer) spoken(lines []string) []string {
	if p.speaking || len(lines) == 0 {
		return ink.Margin("  ", lines)
	}
	return slices.Insert(ink.Hang("● ", lines), 0, "")
}

func (p *printer) endText() {
	p.say(p.markdown.End(p.width - 2))
	p.streamed, p.speaking = false, false
}

// settle closes what a run has left open.
func (p *printer) settle() {
	p.endText()
	p.calls, p.attached = nil, nil
}

func (p *printer) end(e *event.End) {
	p.settle()
	switch e.Status {
	case event.Interrupted:
		p.block([]string{ink.Yellow.On("■") + " Interrupted"})
	case event.Limit:
		p.fault(fmt.Errorf("stopped at a limit: %s", e.Reason))
	case event.Failed:
		p.fault(fmt.Errorf("%s", e.Reason))
	}
}

// pending returns the rows that are still changing: the end of the reply, and the calls that run.
func (p *printer) pending() []string {
	rows := fit(p.spoken(p.markdown.Pending(p.width-2)), p.width)
	gap := !p.listing
	for _, c := range p.calls {
		if c.child == nil {
			if gap {
				rows, gap = append(rows, ""), false
			}
			rows = append(rows, p.callLine(ink.Faint.On(spinner()), c.tool, c.summary, ""))
		}
	}
	return rows
}

// fit breaks the lines that were left for the terminal to wrap.
func fit(lines []string, width int) (rows []string) {
	for _, line := range lines {
		if len(line) <= width || ink.Width(line) <= width {
			rows = append(rows, line)
		} else {
			rows = append(rows, ink.Break("", line, width)...)
		}
	}
	return rows
}
