package sandbox

import (
	"sync"

	"golang.org/x/sys/unix"
)

// A brand is carried as the soft limit on file locks, which Linux has not enforced since 2.4 but
// still hands down. Unlike a session or a variable, it stays with a daemon that rewrites its title.

// branding guards the limit, which is the whole process's.
var branding sync.Mutex

// withBrand gives the brand to the process that start makes. Under a lower hard limit it gets none.
func withBrand(brand uint64, start func() (int, error)) (int, error) {
	branding.Lock()
	defer branding.Unlock()
	var usual unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_LOCKS, &usual) == nil && unix.Setrlimit(unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: brand, Max: usual.Max}) == nil {
		defer func() { _ = unix.Setrlimit(unix.RLIMIT_LOCKS, &usual) }()
	}
	return start()
}

func brandOf(pid int) uint64 {
	var limit unix.Rlimit
	_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit)
	return limit.Cur
}
