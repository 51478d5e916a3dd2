package sandbox

import (
	"bytes"
	"errors"
	"syscall"

	"golang.org/x/sys/unix"
)

// awaitExit waits for a child to end, and leaves it unreaped.
func awaitExit(pid int) (syscall.WaitStatus, error) {
	queue, err := unix.Kqueue()
	if err != nil {
		return 0, err
	}
	defer unix.Close(queue)
	watch := []unix.Kevent_t{{
		Ident: uint64(pid), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD, Fflags: unix.NOTE_EXIT | unix.NOTE_EXITSTATUS,
	}}
	events := make([]unix.Kevent_t, 1)
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		_, err = unix.Kevent(queue, watch, events, nil)
	}
	if err != nil || events[0].Flags&unix.EV_ERROR == 0 {
		return syscall.WaitStatus(events[0].Data & 0xffff), err
	}
	// A child that has already ended cannot be watched.
	zombie, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0, err
	}
	return syscall.WaitStatus(zombie.Proc.P_xstat), nil
}

func processes() []int {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	pids := make([]int, 0, len(all))
	for i := range all {
		if pid := all[i].Proc.P_pid; pid > 0 {
			pids = append(pids, int(pid))
		}
	}
	return pids
}

func hasMark(pid int, mark string) bool {
	argsAndEnv, _ := unix.SysctlRaw("kern.procargs2", pid)
	return bytes.Contains(argsAndEnv, []byte("\x00"+mark))
}

// guardSelf does nothing: macOS does not say where a process's first
// environment lies, so it cannot be erased.
func guardSelf([]string) error { return nil }

// macOS has no spare limit to carry a brand.
func withBrand(_ uint64, start func() (int, error)) (int, error) { return start() }

func brandOf(int) uint64 { return 0 }
