package console

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"cadre/internal/view/ink"
)

// A Frame is one state of the screen.
type Frame struct {
	Width int
	// Done is printed once, above the live rows, and is the terminal's from then on. Its lines may be of any length.
	Done []string
	// Live replaces the live rows of the frame before. They must not outnumber the terminal's, and are cut to its width.
	Live []string
	// Cursor is a place in Live, or nil to hide it.
	Cursor *Point
	// Full shows Live on the alternate screen. Done must then be empty.
	Full bool
}

// A Point counts cells from the top left.
type Point struct{ Row, Column int }

// A painter turns frames into the output that changes one into the next.
// Its moves are relative, since it does not know where on the screen it is.
type painter struct {
	colourless bool

	out   strings.Builder
	width int
	full  bool
	rows  []string // as they stand on the screen
	at    Point
}

func (p *painter) paint(f Frame) string {
	p.out.Reset()
	p.out.WriteString(ansi.SetModeSynchronizedOutput + ansi.HideCursor)
	if f.Width != p.width || f.Full != p.full || len(f.Done) > 0 || len(f.Live) == 0 {
		p.erase(f.Width)
	}
	if f.Full && !p.full {
		p.out.WriteString(ansi.SetModeAltScreenSaveCursor)
	} else if p.full && !f.Full {
		p.out.WriteString(ansi.ResetModeAltScreenSaveCursor)
	}
	if f.Full && len(f.Live) != len(p.rows) {
		p.out.WriteString(ansi.CursorHomePosition)
		p.eraseDown()
		p.rows, p.at = nil, Point{}
	}
	p.width, p.full = f.Width, f.Full
	for _, line := range f.Done {
		p.out.WriteString(line + "\r\n")
	}
	p.update(f.Live)
	if f.Cursor != nil {
		p.move(*f.Cursor)
		p.out.WriteString(ansi.ShowCursor)
	} else {
		p.move(Point{})
	}
	p.out.WriteString(ansi.ResetModeSynchronizedOutput)
	if p.colourless {
		return ink.Colourless(p.out.String())
	}
	return p.out.String()
}

// erase removes the live rows. A terminal that has become narrower has wrapped them.
func (p *painter) erase(width int) {
	if width < p.width && !p.full {
		above := p.at.Column / width
		for _, row := range p.rows[:p.at.Row] {
			above += max(1, (ansi.StringWidth(row)+width-1)/width)
		}
		p.at.Row = above
	}
	p.move(Point{})
	p.eraseDown()
	p.rows = nil
}

// eraseDown starts from the second column: from the top left corner, some terminals would first copy the screen to the scrollback.
func (p *painter) eraseDown() {
	p.out.WriteString(ansi.EraseEntireLine + ansi.CursorForward(1) + ansi.EraseScreenBelow + "\r")
}

func (p *painter) update(rows []string) {
	rows = slices.Clone(rows)
	// With wrapping off, a character that the terminal takes to be wider than we do cannot shift the rows.
	p.out.WriteString(ansi.ResetModeAutoWrap)
	for i := range rows {
		if rows[i] = ink.Cut(rows[i], p.width); i >= len(p.rows) || rows[i] != p.rows[i] {
			p.move(Point{Row: i})
			p.out.WriteString(ansi.EraseEntireLine + rows[i])
		}
	}
	p.out.WriteString(ansi.SetModeAutoWrap)
	if len(rows) < len(p.rows) {
		p.move(Point{Row: len(rows)})
		p.eraseDown()
	}
	p.rows = rows
}

// move goes down by line feeds, which scroll at the bottom of the screen.
func (p *painter) move(to Point) {
	p.out.WriteString("\r" + strings.Repeat("\n", max(to.Row-p.at.Row, 0)))
	if to.Row < p.at.Row {
		p.out.WriteString(ansi.CursorUp(p.at.Row - to.Row))
	}
	if to.Column > 0 {
		p.out.WriteString(ansi.CursorForward(to.Column))
	}
	p.at = to
}
