package tui

import (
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
	d.unasked, d.unseen, d.deferred = true, true, s.writing()
	s.request, s.arming = d, nil
}

// writing reports whether a message is being written. A y that came too soon for its request is none.
func (s *screen) writing() bool { return s.messaging() || !s.editor.Only('y') }

// noticeTime is how long a dialog must have been shown, with no key pressed, before it takes one.
const noticeTime = 400 * time.Millisecond

// watch arms the request once it has been in view for long enough. It is called with each frame.
func (s *screen) watch() {
	d := s.request
	if d != nil && d.deferred && !s.writing() {
		d.deferred, d.unseen, s.arming = false, true, nil
	}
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
	case key.Name == "ctrl+x":
		return false
	case key.Name == "pgup" || key.Name == "pgdown":
		if d.deferred && s.reader != nil {
			return false
		}
	case d.deferred && key.Name == "tab" && len(s.offers) == 0:
		if d.deferred = false; s.reader != nil { // only its title was shown
			d.unseen, s.arming = true, nil
		}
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
			if s.request, s.arming, s.answered = nil, nil, time.Now(); s.editor.Only('y') {
				s.editor.Take()
			}
		}
	}
	return true
}

// yield has the request wait while a message is being written. It is called after each key that it did not take.
func (s *screen) yield(key console.Key) {
	if d := s.request; d != nil && key.Text != "" {
		d.deferred = true // until the next frame, if this was no message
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
