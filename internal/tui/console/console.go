// Package console owns the terminal: its modes, its keys, and what is drawn on it.
// It never asks the terminal anything, so it never waits for one.
package console

import (
	"context"
	"os"
	"os/signal"
	"sync"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

const (
	// The kitty protocol tells Shift+Enter from Enter. Other terminals ignore it.
	modesOn  = ansi.SetModeBracketedPaste + "\x1b[>1u"
	modesOff = "\x1b[<u" + ansi.ResetModeBracketedPaste + ansi.ResetStyle + ansi.ShowCursor
)

// A Key is a key press or a paste.
type Key struct {
	// Name is as in "enter", "shift+tab" or "a". A paste's is "paste".
	Name string
	// Text is what it types, if anything.
	Text string
}

// A Console is a terminal in raw mode. Only Close may be called from another goroutine.
type Console struct {
	// Keys holds the input. Gone gets a value if the terminal is lost, and Resized when its size changes.
	Keys    chan Key
	Gone    chan struct{}
	Resized chan os.Signal

	in, out *os.File

	mu      sync.Mutex
	painter painter
	restore func() // nil while others have the terminal
}

// Open takes over a terminal. The caller must close it.
func Open(in, out *os.File, colour bool) (*Console, error) {
	c := &Console{
		Keys: make(chan Key, 4096), Gone: make(chan struct{}, 1), Resized: make(chan os.Signal, 1),
		in: in, out: out, painter: painter{colourless: !colour},
	}
	notifyResize(c.Resized)
	return c, c.take()
}

// Size returns the columns and rows.
func (c *Console) Size() (width, height int) {
	width, height, err := term.GetSize(int(c.out.Fd()))
	if err != nil || width == 0 || height == 0 {
		return 80, 24
	}
	return width, height
}

// Paint shows a frame, in one write.
func (c *Console) Paint(f Frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.restore != nil {
		_, _ = c.out.WriteString(c.painter.paint(f)) // the reader notices a lost terminal
	}
}

// Close erases the live rows, and leaves the terminal as it was found.
func (c *Console) Close() {
	signal.Stop(c.Resized)
	c.release()
}

// Lend gives the terminal back for as long as use runs.
func (c *Console) Lend(use func()) error {
	c.release()
	use()
	return c.take()
}

func (c *Console) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.restore != nil {
		_, _ = c.out.WriteString(c.painter.paint(Frame{Width: c.painter.width}) + modesOff)
		c.restore()
		c.restore = nil
	}
}

func (c *Console) take() error {
	input, err := uv.NewCancelReader(c.in)
	if err != nil {
		return err
	}
	fd := int(c.in.Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		input.Close()
		return err
	}
	_, _ = c.out.WriteString(modesOn)

	ctx, cancel := context.WithCancel(context.Background())
	events, ended := make(chan uv.Event), make(chan struct{})
	go func() {
		defer close(events)
		_ = uv.NewTerminalReader(input, os.Getenv("TERM")).StreamEvents(ctx, events) // however it ends, no more keys come
	}()
	go func() {
		defer close(ended)
		c.forward(ctx, events)
	}()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.restore = func() {
		if cancel(); input.Cancel() {
			<-ended
		}
		input.Close()
		_ = term.Restore(fd, before)
	}
	return nil
}

func (c *Console) forward(ctx context.Context, events <-chan uv.Event) {
	for e := range events {
		var key Key
		switch e := e.(type) {
		case uv.KeyPressEvent:
			key = Key{e.String(), e.Text}
		case uv.PasteEvent:
			key = Key{"paste", e.Content}
		default:
			continue
		}
		select {
		case c.Keys <- key:
		case <-ctx.Done():
		}
	}
	if ctx.Err() == nil {
		c.Gone <- struct{}{}
	}
}
