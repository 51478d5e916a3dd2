package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"cadre/internal/tui/console"
	"cadre/internal/tui/editor"
	"cadre/internal/view/ink"
)

// A dialog offers some choices, or takes a line of text.
type dialog struct {
	title, aside string
	// body may be nil. It scrolls if it is long.
	body     func(width int) []string
	choices  []choice
	selected int
	// filters says that what is typed narrows the choices.
	filters bool
	// tally, if set, lets several choices be marked, and gets their labels.
	tally func(marked []string)
	// write, once it is set, gets the text of the field, which then takes the place of the choices.
	write  func(text string)
	prompt string // for that text
	field  editor.Editor

	// A dialog that came unasked takes no key while it is unseen or deferred: see [screen.put].
	unasked, unseen, deferred bool

	rows         []string // of the body
	width        int      // that they were made for
	scroll, page int
}

type choice struct {
	key, label, detail string
	// pick closes the dialog, unless it sets the dialog's write.
	pick   func()
	marked bool
}

func text(text string) func(int) []string {
	return func(width int) []string { return ink.Wrap("", text, width) }
}

func (s *screen) dialog() *dialog {
	if s.menu != nil {
		return s.menu
	}
	return s.request
}

// put opens a dialog that the user did not ask for. Keys that were meant for something else must not
// answer it: it takes none until it has been on the screen for a moment, nor while a message is being written.
func (s *screen) put(d *dialog) {
	d.unasked, d.unseen, d.deferred = true, true, !s.editor.Empty()
	s.request, s.arming = d, nil
}

// noticeTime is how long a dialog must have been shown, with no key pressed, before it takes one.
const noticeTime = 400 * time.Millisecond

// watch arms the request once it has been in view for long enough. It is called with each frame.
func (s *screen) watch() {
	d := s.request
	if d == nil || !d.unseen || s.menu != nil || s.inTree() || s.arming != nil {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(noticeTime, func() {
		s.inbox.post(func() {
			if s.arming == timer {
				s.arming, d.unseen = nil, false
			}
		})
	})
	s.arming = timer
}

func (s *screen) pressInDialog(key console.Key) bool {
	d := s.dialog()
	switch {
	case d == nil:
		return false
	case d != s.request:
	case key.Name == "ctrl+t" || s.inTree(): // the tree has the keys, and the request waits
		d.unseen, s.arming = true, nil
		return false
	case key.Name == "pgup" || key.Name == "pgdown":
	case d.deferred && key.Name == "tab" && len(s.offers) == 0:
		d.deferred = false
		return true
	case d.deferred:
		return false
	case d.unseen:
		s.arming = nil
		// Soon after an answer, a key is one too many of the same. Otherwise it begins a message.
		return key.Name != "esc" && (key.Text == "" || time.Since(s.answered) < 2*noticeTime)
	case key.Name == "esc" && s.work != nil && (d.write == nil || len(d.choices) == 0), key.Name == "shift+tab", key.Name == "ctrl+o":
		return false
	case d.write == nil && key.Text != "" && d.keyed(key) < 0 && (d.tally == nil || key.Name != "space"):
		return false // it begins a message too
	}
	if d.press(key) {
		switch d {
		case s.menu:
			s.menu = nil
		case s.request:
			s.request, s.arming, s.answered = nil, nil, time.Now()
		}
	}
	return true
}

// yield has the request wait while a message is being written. It is called after each key that it did not take.
func (s *screen) yield(wrote bool) {
	if d := s.request; d != nil && d.deferred && s.editor.Empty() {
		d.deferred, d.unseen, s.arming = false, true, nil
	} else if d != nil && wrote && !s.editor.Empty() {
		d.deferred = true
	}
}

func (d *dialog) keyed(key console.Key) int {
	return slices.IndexFunc(d.choices, func(c choice) bool { return c.key != "" && strings.EqualFold(c.key, key.Name) })
}

// offered returns the choices that hold every word of the filter.
func (d *dialog) offered() []choice {
	if !d.filters {
		return d.choices
	}
	words := strings.Fields(strings.ToLower(d.field.Text()))
	return slices.DeleteFunc(slices.Clone(d.choices), func(c choice) bool {
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(strings.ToLower(c.label+" "+c.detail), word) })
	})
}

// press reports whether the dialog is finished.
func (d *dialog) press(key console.Key) (finished bool) {
	offered, by := d.offered(), step(key, d.page)
	switch keyed := d.keyed(key); {
	case (key.Name == "pgup" || key.Name == "pgdown") && d.body != nil:
		d.scroll += by
	case d.write != nil && key.Name == "enter":
		d.write(strings.TrimSpace(d.field.Text()))
		return true
	case d.write != nil && key.Name == "esc":
		d.write = nil
	case d.write != nil:
		d.field.Press(key)
	case key.Name == "esc":
		return true
	case by != 0:
		d.selected = max(min(d.selected+by, len(offered)-1), 0)
	case keyed >= 0:
		d.selected = keyed
		return d.pick(&offered[keyed], false)
	case len(offered) > 0 && (key.Name == "enter" || key.Name == "space" && d.tally != nil):
		return d.pick(&offered[d.selected], key.Name == "enter")
	case d.filters && d.field.Press(key):
		d.selected = 0
	}
	return false
}

// pick acts on a choice. Of several, one with no pick of its own is only marked, until the user confirms.
func (d *dialog) pick(c *choice, confirms bool) (finished bool) {
	if c.pick != nil {
		c.pick()
		return d.write == nil
	}
	if !confirms || !slices.ContainsFunc(d.choices, func(c choice) bool { return c.marked }) {
		c.marked = !c.marked
	}
	if confirms {
		var labels []string
		for _, c := range d.choices {
			if c.marked {
				labels = append(labels, c.label)
			}
		}
		d.tally(labels)
	}
	return confirms
}

// draw fits the dialog in height rows, if it can. Every row has a margin, so that none of the body can pass for the screen's own.
func (d *dialog) draw(width, height int) (p pane) {
	width -= 2
	p.add(ink.Wrap("", ink.Bold.On(d.title)+ink.Faint.On(d.aside), width)...)
	controls := d.drawControls(width, height-len(p.rows))
	if d.body != nil {
		p.add(d.drawBody(width, height-len(p.rows)-len(controls.rows)-1)...)
		p.add("")
	}
	p.addPane(controls)
	margin := ink.Magenta.On("┃ ")
	if d.unasked {
		margin = ink.Yellow.On("┃ ")
	}
	if ink.Margin(margin, p.rows); p.cursor != nil {
		p.cursor.Column += 2
	}
	return p
}

func (d *dialog) drawBody(width, height int) []string {
	if width != d.width {
		d.rows, d.width = d.body(width), width
	}
	if len(d.rows) <= height {
		return d.rows
	}
	d.page = max(height-1, 1)
	d.scroll = max(min(d.scroll, len(d.rows)-d.page), 0)
	end := min(d.scroll+d.page, len(d.rows))
	more := fmt.Sprintf("rows %d-%d of %d: pgup, pgdn", d.scroll+1, end, len(d.rows))
	return append(slices.Clone(d.rows[d.scroll:end]), (ink.Bold + ink.Yellow).On(more))
}

func (d *dialog) drawControls(width, height int) (p pane) {
	live := !d.unseen && !d.deferred
	if d.write != nil {
		p.add(ink.Wrap("", ink.Faint.On(d.prompt), width)...)
	}
	if live && (d.write != nil || d.filters) {
		lead := pointer()
		if d.filters {
			lead = ink.Faint.On("Search: ")
		}
		p.addField(d.field.View(lead, width, 4))
	} else if d.write != nil {
		p.add("")
	}
	if d.write == nil {
		p.add(d.drawChoices(width, min(height-3, 12), live)...)
	}
	switch {
	case d.deferred:
		p.add(keyHints(width, "tab", "to answer, or finish your message")...)
	case d.tally != nil && d.write == nil:
		p.add(keyHints(width, "space", "mark", "enter", "done")...)
	}
	return p
}

func (d *dialog) drawChoices(width, height int, live bool) (rows []string) {
	offered := d.offered()
	from, to := around(d.selected, max(height, 3), len(offered))
	widest := 0
	for _, c := range offered[from:to] {
		widest = max(widest, ink.Width(c.label))
	}
	for i, c := range offered[from:to] {
		lead, label := "  ", c.label
		if live && from+i == d.selected {
			lead, label = pointer(), ink.Bold.On(label)
		} else if !live {
			label = ink.Faint.On(label)
		}
		if c.key != "" {
			lead += ink.Cyan.On(c.key) + "  "
		}
		if d.tally != nil && c.pick == nil {
			lead += map[bool]string{true: "[x] ", false: "[ ] "}[c.marked]
		}
		if d.filters { // a long list, of one row each
			room := width - ink.Width(lead)
			rows = append(rows, lead+ink.Pad(label, min(widest, max(room-ink.Width(c.detail)-2, room*2/3)))+"  "+ink.Faint.On(c.detail))
		} else {
			rows = append(rows, ink.Wrap(lead, strings.TrimSuffix(label+" "+ink.Faint.On(c.detail), " "), width)...)
		}
	}
	if len(offered) == 0 {
		rows = append(rows, ink.Faint.On("  Nothing to choose."))
	} else if to-from < len(offered) {
		rows = append(rows, ink.Faint.On(fmt.Sprintf("  %d of %d", d.selected+1, len(offered))))
	}
	return rows
}
