//go:build unix

package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// reapDelay lets one look at the process table serve a burst of commands.
const reapDelay = time.Second

// A host keeps track of the sessions that it started.
//
// A session's id is its leader's. A leader that has ended is left unreaped for
// as long as its session has other members, so the system cannot give that id to
// a stranger, and every id in families is safe to signal.
type host struct {
	scratch, marker string
	confiner        *confiner
	watcher         *watcher

	mu       sync.Mutex
	families map[int]*family
	reaper   *time.Timer // set while a reaping is due
}

// A family is one command's processes: those in its session, and those that
// left it but carry its mark in their environment, or its brand.
type family struct {
	host   *host
	leader int
	mark   string
	brand  uint64
	ended  bool // the leader has; guarded by host.mu
}

func newHost(scratch, marker string, hidden []string) (*host, error) {
	if err := guardSelf(hidden); err != nil {
		return nil, fmt.Errorf("cannot hide cadre's keys from commands: %w", err)
	}
	w, err := startWatcher(scratch, marker)
	if err != nil {
		return nil, fmt.Errorf("cannot start the process that cleans up after commands: %w", err)
	}
	return &host{scratch: scratch, marker: marker, confiner: newConfiner(scratch), watcher: w, families: map[int]*family{}}, nil
}

func (h *host) start(l launch) (*family, error) {
	spawn := h.confiner.spawn
	if l.confinement == nil {
		spawn = forkExec
	}
	pid, err := spawn(l)
	if err != nil {
		return nil, err
	}
	f := &family{host: h, leader: pid, mark: l.mark, brand: l.brand}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.families[pid] = f
	h.watcher.record(h.families)
	return f, nil
}

func forkExec(l launch) (int, error) { return forkExecWith(l, &syscall.SysProcAttr{Setsid: true}) }

func forkExecWith(l launch, sys *syscall.SysProcAttr) (int, error) {
	attr := &syscall.ProcAttr{Dir: l.dir, Env: l.env, Files: []uintptr{l.files[0].Fd(), l.files[1].Fd(), l.files[2].Fd()}, Sys: sys}
	return withBrand(l.brand, func() (int, error) { return syscall.ForkExec(l.path, l.args, attr) })
}

func (f *family) wait() (Exit, error) {
	status, err := awaitExit(f.leader)
	h := f.host
	h.mu.Lock()
	defer h.mu.Unlock()
	f.ended = true
	if h.families == nil {
		reap(f.leader)
	} else if h.reaper == nil {
		h.reaper = time.AfterFunc(reapDelay, h.reapFinished)
	}
	if status.Signaled() {
		return Exit{Code: -1, Signal: unix.SignalName(status.Signal())}, err
	}
	return Exit{Code: status.ExitStatus()}, err
}

// reapFinished forgets the sessions that have no process left.
func (h *host) reapFinished() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.reaper = nil
	if h.families == nil {
		return
	}
	inUse := map[int]bool{}
	for _, pid := range processes() {
		if session, err := unix.Getsid(pid); err == nil && session != pid {
			inUse[session] = true
		}
	}
	var finished []int
	for id, f := range h.families {
		if f.ended && !inUse[id] {
			finished = append(finished, id)
			delete(h.families, id)
		}
	}
	h.watcher.record(h.families)
	for _, id := range finished {
		reap(id)
	}
}

func reap(pid int) { _, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil) }

// terminate asks the leader's group to end.
func (f *family) terminate() {
	f.host.mu.Lock()
	defer f.host.mu.Unlock()
	if f.host.families[f.leader] == f {
		_ = unix.Kill(-f.leader, unix.SIGTERM)
	}
}

func (f *family) kill() {
	f.host.mu.Lock()
	defer f.host.mu.Unlock()
	var sessions []int
	if f.host.families[f.leader] == f {
		sessions = append(sessions, f.leader)
	}
	killAll(sessions, f.mark+"\x00", f.brand, 1)
}

// killAll ends the members of sessions, and every process with an entry in its
// environment that starts with mark, or with one of count brands. It looks again
// until it finds no new one, since they may be forking.
func killAll(sessions []int, mark string, brand, count uint64) {
	// cadre has a brand while it starts a command, and so may what else it starts at that moment.
	own, _ := unix.Getsid(0)
	for _, id := range sessions {
		_ = unix.Kill(-id, unix.SIGKILL)
	}
	ours := func(pid int) bool {
		session, err := unix.Getsid(pid)
		return err == nil && (slices.Contains(sessions, session) || session != own && brandOf(pid)-brand < count) || hasMark(pid, mark)
	}
	killed := map[int]bool{}
	for _, id := range sessions {
		killed[id] = true
	}
	for found := true; found; {
		found = false
		for _, pid := range processes() {
			if killed[pid] || !ours(pid) {
				continue
			}
			killed[pid] = true
			// On Linux p is a handle, so the process checked again is the one signalled.
			if p, err := os.FindProcess(pid); err == nil {
				found = ours(pid) && p.Kill() == nil || found
				_ = p.Release()
			}
		}
	}
}

func (h *host) close() error {
	h.confiner.close()
	h.mu.Lock()
	defer h.mu.Unlock()
	killAll(slices.Collect(maps.Keys(h.families)), h.marker+"=", firstBrand(h.marker), brandsPerRunner)
	h.watcher.record(nil)
	for id, f := range h.families {
		if f.ended {
			reap(id)
		}
	}
	h.families = nil
	if os.RemoveAll(h.scratch) == nil {
		h.watcher.dismiss()
		return nil
	}
	// The watcher also copes with folders that a command made read-only.
	if err := h.watcher.finish(); err != nil {
		return errors.Join(err, os.RemoveAll(h.scratch))
	}
	return nil
}
