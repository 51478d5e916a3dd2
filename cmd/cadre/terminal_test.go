//go:build unix

package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"cadre/internal/scripted"
)

// Keys, as a terminal sends them. Escape is in its unambiguous form, so that no key after it can be taken for Alt.
const (
	enter, tab, shiftTab, escape, backspace = "\r", "\t", "\x1b[Z", "\x1b[27u", "\x7f"
	up, down, left, pageDown                = "\x1b[A", "\x1b[B", "\x1b[D", "\x1b[6~"
)

func ctrl(letter byte) string { return string(rune(letter & 0x1f)) }

func pasted(text string) string { return ansi.BracketedPasteStart + text + ansi.BracketedPasteEnd }

// A desk is a project, a home folder and a scripted model.
type desk struct {
	testing.TB
	dir, home     string
	model         *scripted.Server
	env           []string
	width, height int
}

// newDesk takes a script, and then pairs of a path and its content.
func newDesk(t testing.TB, script string, files ...string) *desk {
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	parsed, err := scripted.Parse([]byte(script))
	if err != nil {
		t.Fatal(err)
	}
	d := &desk{TB: t, home: t.TempDir(), model: scripted.Start(parsed), width: 100, height: 40}
	d.dir = filepath.Join(d.home, "shop")
	d.env = append(modelEnv(d.model, d.home), "TERM=xterm-256color", "LANG=C.UTF-8", "CADRE_MODEL=anthropic/claude-sonnet-4-6",
		"OLLAMA_HOST="+d.model.URL, "LMSTUDIO_HOST="+d.model.URL, "LLAMACPP_HOST="+d.model.URL)
	t.Cleanup(func() {
		d.model.Close()
		for _, fault := range d.model.Faults() {
			if !strings.Contains(fault, "Invalid URL (GET") { // a search for local servers
				t.Error(fault)
			}
		}
	})
	for files = append(files, "README.md", "A shop.\n"); len(files) > 0; files = files[2:] {
		d.write(files[0], files[1])
	}
	return d
}

func (d *desk) write(name, text string) {
	path := filepath.Join(d.dir, name)
	if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(text), 0o755) != nil {
		d.Fatal("cannot write ", path)
	}
}

// holds checks a file's content. A missing file has none.
func (d *desk) holds(name, want string) {
	d.Helper()
	if got, _ := os.ReadFile(filepath.Join(d.dir, name)); string(got) != want {
		d.Fatalf("%s holds %q, want %q", name, got, want)
	}
}

// A terminal is a program in a pseudo-terminal, and an emulator that shows what it prints.
type terminal struct {
	*desk
	command  *exec.Cmd
	pty, tty *os.File
	changed  chan struct{}
	exited   chan struct{}

	mu       sync.Mutex
	emulator *vt.Emulator
	output   []byte
}

// open starts the screen, and waits until it is ready.
func (d *desk) open(args ...string) *terminal {
	d.Helper()
	t := d.start(filepath.Join(binDir, "cadre"), args...)
	t.see(` mode`)
	return t
}

func (d *desk) start(program string, args ...string) *terminal {
	t := &terminal{desk: d, command: exec.Command(program, args...), changed: make(chan struct{}, 1), exited: make(chan struct{})}
	var err error
	if t.pty, t.tty, err = pty.Open(); err != nil {
		d.Fatal(err)
	}
	t.emulator = vt.NewEmulator(d.width, d.height)
	t.resize(d.width, d.height)
	c := t.command
	c.Dir, c.Env, c.Stdin, c.Stdout, c.Stderr = d.dir, d.env, t.tty, t.tty, t.tty
	c.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := c.Start(); err != nil {
		d.Fatal(err)
	}
	go func() { _, _ = io.Copy(t.pty, t.emulator) }() // its replies
	go func() { _, _ = io.Copy(t, t.pty) }()
	go func() {
		_ = c.Wait()
		close(t.exited)
	}()
	d.Cleanup(func() {
		_ = c.Process.Kill()
		<-t.exited
		t.tty.Close()
		t.pty.Close()
		_ = t.emulator.InputPipe().(io.Closer).Close()
	})
	return t
}

func (t *terminal) Write(output []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.output = append(t.output, output...)
	select {
	case t.changed <- struct{}{}:
	default:
	}
	return t.emulator.Write(output)
}

func (t *terminal) resize(width, height int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.emulator.Resize(width, height)
	if err := pty.Setsize(t.pty, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}); err != nil {
		t.Fatal(err)
	}
}

func (t *terminal) press(keys ...string) {
	t.Helper()
	if _, err := t.pty.WriteString(strings.Join(keys, "")); err != nil {
		t.Fatal(err)
	}
}

// text returns the scrollback and the screen, and whether that is a whole frame.
func (t *terminal) text() (text string, whole bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var lines []string
	if !t.emulator.IsAltScreen() {
		for _, line := range t.emulator.Scrollback().Lines() {
			lines = append(lines, line.String())
		}
	}
	lines = append(lines, strings.Split(t.emulator.String(), "\n")...)
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	recent := string(t.output[max(len(t.output)-64<<10, 0):])
	return strings.Join(lines, "\n"), strings.LastIndex(recent, ansi.SetModeSynchronizedOutput) <= strings.LastIndex(recent, ansi.ResetModeSynchronizedOutput)
}

func (t *terminal) raw() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.output)
}

// patience only turns what would be a hang into a report.
const patience = time.Minute

// see waits until one frame matches all the patterns. One that starts with ! must not match.
func (t *terminal) see(patterns ...string) string {
	t.Helper()
	for deadline := time.After(patience); ; {
		text, whole := t.text()
		missing := ""
		for _, pattern := range patterns {
			if wanted, absent := strings.CutPrefix(pattern, "!"); regexp.MustCompile("(?m)"+wanted).MatchString(text) == absent {
				missing = pattern
			}
		}
		if whole && missing == "" {
			return text
		}
		select {
		case <-t.changed:
		case <-deadline:
			t.Fatalf("waiting for %s, the terminal shows:\n%s", missing, text)
		}
	}
}

// idle is a pattern for a screen on which no work is going on.
const idle = `!esc to interrupt`

// leave waits for the program to exit well after some keys.
func (t *terminal) leave(keys ...string) {
	t.Helper()
	t.press(keys...)
	select {
	case <-t.exited:
	case <-time.After(patience):
		t.see("an exit")
	}
	if code := t.command.ProcessState.ExitCode(); code != 0 {
		text, _ := t.text()
		t.Fatalf("exit status %d:\n%s", code, text)
	}
}

// waitsFor is a call that lasts until the test writes a file.
func waitsFor(file string) string {
	return fmt.Sprintf(`{name: bash, args: {command: "until [ -e %s ]; do sleep 0.05; done"}}`, file)
}

// tasks is a list of calls that each start an agent, with the title "job N" and the prompt "Child N.".
func tasks(n int) string {
	calls := make([]string, n)
	for i := range calls {
		calls[i] = fmt.Sprintf(`{name: task, args: {description: job %d, prompt: Child %[1]d., subagent_type: general}}`, i+1)
	}
	return "[" + strings.Join(calls, ", ") + "]"
}
