package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/tui/console"
	"cadre/internal/view"
	"cadre/internal/view/ink"
)

// A pane is some rows, and the cursor if it is among them.
type pane struct {
	rows   []string
	cursor *console.Point
}

func (p *pane) add(rows ...string) { p.rows = append(p.rows, rows...) }

func (p *pane) addField(rows []string, cursor console.Point) { p.addPane(pane{rows, &cursor}) }

func (p *pane) addPane(below pane) {
	if at := below.cursor; at != nil {
		p.cursor = &console.Point{Row: len(p.rows) + at.Row, Column: at.Column}
	}
	p.add(below.rows...)
}

// keep drops the top rows that do not fit.
func (p *pane) keep(height int) {
	extra := max(len(p.rows)-height, 0)
	if p.rows = p.rows[extra:]; p.cursor != nil {
		p.cursor.Row = max(p.cursor.Row-extra, 0)
	}
}

func last[T any](list []T, n int) []T { return list[max(len(list)-max(n, 0), 0):] }

func (s *screen) measure() {
	s.width, s.height = s.console.Size()
	s.log.width = s.width
}

// draw paints a frame, and returns the time. The rows at the bottom have first claim on the height.
func (s *screen) draw() time.Time {
	s.measure()
	s.watch()
	frame, all, bottom := console.Frame{Width: s.width, Full: s.reader != nil}, pane{}, s.drawInput()
	room := s.height - len(bottom.rows)
	if s.reader != nil {
		all.add(s.drawReader(room)...)
	} else {
		activity := s.drawActivity(room)
		all.add(last(s.log.pending(), room-len(activity))...)
		all.add(activity...)
		frame.Done = s.log.take()
	}
	all.addPane(bottom)
	all.keep(s.height)
	frame.Live, frame.Cursor = all.rows, all.cursor
	s.console.Paint(frame)
	return time.Now()
}

// drawActivity shows what is going on: the work, the tree of agents, and the text that waits.
func (s *screen) drawActivity(room int) (rows []string) {
	if w := s.work; w != nil {
		if w.unshown != "" {
			rows = append(append(rows, ""), promptLines(w.unshown, s.width)...)
			rows = append(rows, last(w.output.rows(s.width), min(room-len(rows)-2, s.height/2))...)
		}
		doing, mark, took := w.doing, ink.Magenta.On(spinner()), " · "+clock(time.Since(w.started))
		if s.request != nil {
			doing, mark, took = "Waiting for you", waitingMark, ""
		} else if root := s.crew.root; root != nil && doing == working && root.thinking {
			doing = "Thinking"
		}
		rows = append(rows, "", mark+" "+doing+ink.Faint.On(took+" · esc to interrupt"))
	}
	var queued []string
	for _, text := range last(slices.Concat(s.steering, s.held), 4) {
		queued = append(queued, ink.Faint.On("  queued: ")+ink.Line(text))
	}
	tree := s.drawTree(min(room-len(rows)-len(queued), max(s.height/2, 4)))
	if len(rows) == 0 && len(tree) > 0 {
		rows = []string{""}
	}
	return slices.Concat(rows, tree, queued)
}

// drawInput shows whatever takes the keys, and the status under it.
func (s *screen) drawInput() (p pane) {
	below := s.drawStatus()
	if offers := s.drawOffers(); len(offers) > 0 {
		below = offers
	}
	d, spare := s.dialog(), min(s.height/4, 6)
	if d != nil && s.height < 18 { // the dialog needs every row
		if spare = 0; s.hint == "" && len(s.offers) == 0 {
			below = nil
		}
	} else {
		p.add("")
	}
	if len(below) > 0 {
		below = slices.Insert(below, 0, ink.Faint.On(strings.Repeat("─", s.width)))
	}
	var draft pane
	if d == nil || d == s.request && (d.deferred || !s.editor.Empty()) {
		lead := pointer()
		if strings.HasPrefix(s.editor.Before(), "!") {
			lead = (ink.Bold + ink.Yellow).On("$ ")
		}
		if draft.addField(s.editor.View(lead, s.width, s.height/3)); s.editor.Empty() {
			draft.rows[0] += ink.Faint.On(s.placeholder())
		}
		if s.inTree() || d != nil && !d.deferred {
			draft.cursor = nil
		}
	}
	if d != nil && d == s.request {
		if d.aside = ""; len(s.waiting) > 1 {
			d.aside = fmt.Sprintf(" · %d more waiting", len(s.waiting)-1)
		}
	}
	switch {
	case d == nil:
	case d == s.request && s.inTree():
		p.addPane(d.drawFolded(s.width, "")) // the tree names the key
	case d.deferred && s.reader != nil:
		p.addPane(d.drawFolded(s.width, "tab"))
	default:
		p.addPane(d.draw(s.width, s.height-len(below)-len(draft.rows)-spare))
	}
	p.addPane(draft)
	p.add(below...)
	return p
}

func (s *screen) placeholder() string {
	switch {
	case s.messaging():
		return "Message " + ink.Line(s.reader.agent.name)
	case s.work != nil:
		return "Type to steer it"
	case s.planReady:
		return "ctrl+s hands the plan to " + builder
	}
	return ""
}

// drawStatus takes a second row if one is too narrow.
func (s *screen) drawStatus() []string {
	if s.hint != "" {
		return ink.Wrap("  ", s.hint, s.width)
	}
	now := s.next
	if s.work != nil && s.work.terms.agent != "" {
		if now = s.work.terms; now.model == s.next.model {
			now.window = s.next.window
		}
	}
	// What is in force comes first. A choice made since is only a promise.
	changing := func(now, next string) string {
		if now == next || next == "" {
			return ""
		}
		return ink.Faint.On(" (next prompt: " + ink.Line(next) + ")")
	}
	modeStyle := map[policy.Mode]ink.Style{policy.Auto: ink.Bold + ink.Red, policy.Plan: ink.Bold + ink.Cyan}[now.mode]
	parts := []string{
		ink.Bold.On(ink.Line(now.agent)) + changing(now.agent, s.next.agent),
		modeStyle.On(ink.Line(string(now.mode))+" mode") + changing(string(now.mode), string(s.next.mode)),
	}
	if now.model != "" {
		parts = append(parts, ink.Faint.On(modelID(now.model))+changing(modelID(now.model), modelID(s.next.model)))
	} else if now.fault != "" {
		parts = append(parts, ink.Red.On("no model"))
	}
	if used := s.crew.context; used > 0 && now.window > 0 {
		parts = append(parts, ink.Faint.On(fmt.Sprintf("%d%% of %s", (100*used+now.window-1)/now.window, view.Tokens(now.window))))
	} else if used > 0 {
		parts = append(parts, ink.Faint.On(view.Tokens(used)+" tokens"))
	}
	if t := s.crew.total; t.Turns > 0 {
		parts = append(parts, ink.Faint.On(view.Cost(t.CostUSD, t.Unpriced)))
	}
	if n := s.setup.faults; n > 0 {
		parts = append(parts, ink.Red.On("▲ "+plain.Count(n, "fault")+": /lint"))
	}
	return flow(parts, s.width)
}

// flow sets parts side by side, on as many rows as they need.
func flow(parts []string, width int) (rows []string) {
	for _, part := range parts {
		if n := len(rows) - 1; n >= 0 && ink.Width(rows[n]+" · "+part) <= width {
			rows[n] += ink.Faint.On(" · ") + part
		} else {
			rows = append(rows, "  "+part)
		}
	}
	return rows
}

// keyHints takes pairs of a key and what it does.
func keyHints(width int, pairs ...string) []string {
	var parts []string
	for pair := range slices.Chunk(pairs, 2) {
		parts = append(parts, pair[0]+" "+ink.Faint.On(pair[1]))
	}
	return flow(parts, width)
}

func modelID(name string) string { return ink.Line(name[strings.LastIndexByte(name, '/')+1:]) }

func clock(d time.Duration) string { return d.Truncate(time.Second).String() }

func spinner() string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return string(frames[time.Now().UnixMilli()/spinTime.Milliseconds()%int64(len(frames))])
}
