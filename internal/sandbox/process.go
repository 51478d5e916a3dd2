package sandbox

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"
)

const (
	// stopGrace is how long a stopped command has to remove its lock files.
	stopGrace = 300 * time.Millisecond
	// killWait bounds the wait for a process that cannot be killed: one that has
	// become another user's, or that hangs on a dead disk.
	killWait = 2 * time.Second
)

// A Process is a command that was started, with all that it starts in turn.
type Process struct {
	family  *family
	outputs []*output
	done    chan struct{}
	exit    Exit
	err     error
}

// An Exit is how a command ended.
type Exit struct {
	// Code is -1 after a signal.
	Code int
	// Signal is the name of the signal that ended it, such as "SIGKILL", or "".
	Signal string
}

func (e Exit) String() string {
	if e.Signal != "" {
		return "killed by " + e.Signal
	}
	return fmt.Sprintf("exit code %d", e.Code)
}

// Wait returns once the command's first process has ended and its output has
// been written. What that process left running lives on until the runner is
// closed, and its later output is discarded.
//
// If ctx ends first, Wait ends the command and all that it started, and returns
// ctx's error along with the exit.
func (p *Process) Wait(ctx context.Context) (Exit, error) {
	select {
	case <-p.done:
		return p.exit, p.err
	case <-ctx.Done():
	}
	p.Stop()
	select {
	case <-p.done:
		return p.exit, ctx.Err()
	case <-time.After(killWait):
		p.detach()
		return Exit{Code: -1}, ctx.Err()
	}
}

func (p *Process) detach() {
	for _, o := range p.outputs {
		o.detach()
	}
}

// Stop ends the command and all that it started, also after Wait has returned.
func (p *Process) Stop() {
	p.family.terminate()
	grace, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	// The first process is often a shell, which dies at once. Its children have
	// finished too when nothing holds the output open.
	ends := []chan struct{}{p.done}
	for _, o := range p.outputs {
		ends = append(ends, o.closed)
	}
	for _, end := range ends {
		select {
		case <-end:
		case <-grace.Done():
		}
	}
	p.family.kill()
}

func startProcess(h *host, l launch, c Command) (*Process, error) {
	p := &Process{done: make(chan struct{})}
	// Closing the child's ends also ends the copying, if it never starts.
	defer func() {
		for _, f := range l.files {
			f.Close()
		}
	}()
	var err error
	if l.files[0], err = input(c); err != nil {
		return nil, err
	}
	if l.files[1], err = p.outputTo(c.Stdout); err != nil {
		return nil, err
	}
	if c.Stderr == c.Stdout {
		l.files[2] = l.files[1]
	} else if l.files[2], err = p.outputTo(c.Stderr); err != nil {
		return nil, err
	}
	if p.family, err = h.start(l); err != nil {
		return nil, err
	}
	go func() {
		p.exit, p.err = p.family.wait()
		p.detach()
		close(p.done)
	}()
	return p, nil
}

func input(c Command) (*os.File, error) {
	if c.Input != nil {
		return c.Input, nil
	}
	if len(c.Stdin) == 0 {
		return os.Open(os.DevNull)
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		defer w.Close()
		_, _ = w.Write(c.Stdin) // a command need not read its input
	}()
	return r, nil
}

func (p *Process) outputTo(to io.Writer) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	if to == nil {
		to = io.Discard
	}
	p.outputs = append(p.outputs, copyOutput(r, to))
	return w, nil
}

// drain copies until r ends or fails. It outlasts a writer's errors, which must
// not block the command, and its buffer grows only for a command that fills it.
func drain(to io.Writer, r io.Reader) {
	for buffer := make([]byte, 512); ; {
		n, err := r.Read(buffer)
		if n > 0 {
			_, _ = to.Write(buffer[:n])
		}
		if err != nil {
			return
		}
		if n == len(buffer) && n < 64<<10 {
			buffer = make([]byte, 64<<10)
		}
	}
}
