package tui

import (
	"fmt"
	"slices"
	"strings"

	"cadre/internal/view/ink"
)

// draw fits the dialog in height rows, if it can. If they are few, it does without empty ones.
func (d *dialog) draw(width, height int) (p pane) {
	width -= 2
	p.add(d.drawTitle(width)...)
	const leastBody = 2
	room := height - len(p.rows)
	if d.body != nil && width != d.width {
		d.rows, d.width = d.body(width), width
	}
	controls := d.drawControls(width, room-min(len(d.rows), leastBody))
	if room -= len(controls.rows); len(d.rows) > 0 && room > min(len(d.rows)+1, 8) {
		p.add(slices.Concat([]string{""}, d.drawBody(room-2), []string{""})...)
	} else {
		p.add(d.drawBody(max(room, leastBody))...)
	}
	p.addPane(controls)
	return d.framed(p)
}

// drawFolded leaves the room to the tree or the agent that the user is looking at.
func (d *dialog) drawFolded(width int, key string) pane {
	rows := d.drawTitle(width - 2)
	if key != "" {
		rows = append(rows, keyHints(width-2, key, "to answer")...)
	}
	return d.framed(pane{rows: rows})
}

func (d *dialog) drawTitle(width int) []string {
	return ink.Wrap("", ink.Bold.On(d.title)+ink.Faint.On(d.aside), width)
}

// framed gives every row a margin, so that none of the body can pass for the screen's own.
func (d *dialog) framed(p pane) pane {
	margin := ink.Magenta.On("┃ ")
	if d.unasked {
		margin = ink.Yellow.On("┃ ")
	}
	if ink.Margin(margin, p.rows); p.cursor != nil {
		p.cursor.Column += 2
	}
	return p
}

func (d *dialog) drawBody(height int) []string {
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
		room := height - len(p.rows)
		if d.deferred || d.tally != nil {
			room--
		}
		rows := d.drawChoices(width, room, live, false)
		if len(rows) > room {
			rows = d.drawChoices(width, room, live, true)
		}
		p.add(rows...)
	}
	switch {
	case d.deferred:
		p.add(keyHints(width, "tab", "to answer, or send your message")...)
	case d.tally != nil && d.write == nil:
		p.add(keyHints(width, "space", "mark", "enter", "done")...)
	}
	return p
}

// drawChoices, with terse, cuts all but the selected choice to one row.
func (d *dialog) drawChoices(width, height int, live, terse bool) (rows []string) {
	offered := d.offered()
	if len(offered) > height {
		height-- // for the count
	}
	from, to := around(d.selected, min(max(height, 3), 12), len(offered))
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
		switch {
		case d.filters: // a long list, of one row each
			room := width - ink.Width(lead)
			rows = append(rows, lead+ink.Pad(label, min(widest, max(room-ink.Width(c.detail)-2, room*2/3)))+"  "+ink.Faint.On(c.detail))
		case terse && from+i != d.selected:
			rows = append(rows, ink.Cut(lead+label, width))
		default:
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
