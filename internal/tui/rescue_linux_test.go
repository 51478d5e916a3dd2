package tui

import (
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"

	"cadre/internal/tui/console"
)

func TestAPanicGivesTheTerminalBackAndGoesOn(t *testing.T) {
	master, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer master.Close()
	defer tty.Close()
	state := func() term.State {
		state, err := term.GetState(int(tty.Fd()))
		if err != nil {
			t.Fatal(err)
		}
		return *state
	}
	before, s := state(), new(screen)
	if s.console, err = console.Open(tty, tty, true); err != nil || state() == before {
		t.Fatal("the terminal was not taken: ", err)
	}
	defer func() {
		if cause := recover(); cause != "fault" || state() != before {
			t.Errorf("the panic is %v, and the terminal was restored: %t", cause, state() == before)
		}
	}()
	// As the engine defers it.
	rescue := s.rescue
	defer rescue()
	panic("fault")
}
