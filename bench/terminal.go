//go:build linux

package main

import (
	"bytes"
	"io"
	"os"
	"sync"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// A terminal is a program in a pseudo-terminal.
type terminal struct {
	*process
	pty      *os.File
	emulator *vt.Emulator
	changed  chan struct{}

	mu     sync.Mutex
	output []byte
	seen   int // how much of the output await is done with
}

// onScreen starts a program, waits for its prompt, and ends it after use. The wall time is to the end of that use.
func (s *site) onScreen(use func(*terminal), program string, args ...string) (cost sample) {
	const width, height = 100, 40
	command, launched := s.command(program, args...), time.Now()
	t := &terminal{emulator: vt.NewEmulator(width, height), changed: make(chan struct{}, 1)}
	t.pty = must(pty.StartWithSize(command, &pty.Winsize{Cols: width, Rows: height}))
	t.process = s.watch(command, launched)
	go func() { _, _ = io.Copy(t.pty, t.emulator) }()
	go func() { _, _ = io.Copy(t, t.pty) }()
	defer func() {
		wall := time.Since(launched)
		_ = command.Process.Kill()
		cost, _ = t.finish()
		cost.wall = wall
		t.pty.Close()
		_ = t.emulator.InputPipe().(io.Closer).Close()
	}()
	t.await("❯")
	use(t)
	return cost
}

// Write takes the program's output. The emulator is slow, so it gets only the start, to answer the queries there.
func (t *terminal) Write(output []byte) (int, error) {
	t.mu.Lock()
	t.output = append(t.output, output...)
	early := len(t.output)-len(output) < 4096
	t.mu.Unlock()
	select {
	case t.changed <- struct{}{}:
	default:
	}
	if early {
		return t.emulator.Write(output)
	}
	return len(output), nil
}

// await returns when some text has been printed since the last keys.
func (t *terminal) await(text string) {
	for {
		t.mu.Lock()
		output := t.output
		t.mu.Unlock()
		if bytes.Contains(output[t.seen:], []byte(text)) {
			return
		}
		t.seen = max(t.seen, len(output)-len(text))
		select {
		case <-t.changed:
		case <-t.alive.Done():
			fail("the screen ended without %q: %q", text, ending(string(output)))
		}
	}
}

// press returns how long it took for keys to bring some text.
func (t *terminal) press(keys, text string) time.Duration {
	t.mu.Lock()
	t.seen = len(t.output)
	t.mu.Unlock()
	pressed := time.Now()
	must(t.pty.WriteString(keys))
	t.await(text)
	return time.Since(pressed)
}

func (t *terminal) echo() time.Duration { return t.press("§", "§") }
