// Package sandbox runs processes that cannot take cadre's terminal, see its
// keys or outlive it, and has the kernel hold them to a [policy.Confinement].
// docs/sandbox.md says what is enforced on each system, and what is not.
package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"

	"cadre/internal/fsutil"
	"cadre/internal/policy"
)

// A Command is a program to run.
type Command struct {
	// Args[0] is looked up in PATH, unless it is a path.
	Args []string
	Dir  string
	// Env holds NAME=value entries that add to cadre's environment, or replace part of it.
	Env []string
	// Given is Env for what the user has set for this very program, which may be a hidden variable.
	Given []string
	Stdin []byte
	// Input, if set, is read in place of Stdin. The caller closes it after Start.
	Input *os.File
	// A nil writer discards. One writer given as both gets the two streams in
	// the order of their writing. Writers must be comparable, and must not block.
	Stdout, Stderr io.Writer
	// Confinement is nil for a command that runs unconfined. Its Hides is called
	// from several goroutines at once.
	Confinement *policy.Confinement
}

// A Runner starts processes, and ends them when it is closed or cadre dies.
// It is safe for concurrent use.
type Runner struct {
	hidden  []string
	started atomic.Uint64

	// life is held for writing by Close, and for reading by all that it must wait for.
	life   sync.RWMutex
	closed bool

	prepare sync.Once
	err     error
	scratch string
	// marker names a variable that only this runner's processes have. Its value
	// numbers the command that they descend from.
	marker string
	host   *host
}

// A launch is a command with everything looked up, as the system takes it.
type launch struct {
	path, dir   string
	args, env   []string
	files       [3]*os.File
	mark        string // the marker's entry in env
	brand       uint64 // the same as a number, for a process that loses its environment
	confinement *policy.Confinement
}

// brandsPerRunner leaves the last seven digits of a brand to number the commands. watcher.sh relies on that.
const brandsPerRunner = 10_000_000

// firstBrand returns a number of 19 digits that is as unique as the marker.
func firstBrand(marker string) uint64 {
	const least = 100_000_000_000
	digest := fnv.New64a()
	digest.Write([]byte(marker))
	return (least + digest.Sum64()%(8*least)) * brandsPerRunner
}

// NewRunner returns a runner whose commands never get the named variables.
// It starts nothing.
func NewRunner(hiddenVariables []string) *Runner {
	return &Runner{hidden: hiddenVariables}
}

// Start starts c in a session of its own. It fails, and runs nothing, if c's
// confinement cannot be held.
func (r *Runner) Start(c Command) (*Process, error) {
	r.life.RLock()
	defer r.life.RUnlock()
	if err := r.ready(); err != nil {
		return nil, err
	}
	path, err := locate(c)
	if err != nil {
		return nil, err
	}
	number := r.started.Add(1)
	mark := r.marker + "=" + strconv.FormatUint(number, 10)
	l := launch{
		path: path, dir: c.Dir, args: c.Args, env: environment(c, mark, r.hidden),
		mark: mark, brand: firstBrand(r.marker) + number%brandsPerRunner, confinement: c.Confinement,
	}
	p, err := startProcess(r.host, l, c)
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", c.Args[0], err)
	}
	return p, nil
}

// CreateTemp makes a file that commands can read, and that Close removes.
func (r *Runner) CreateTemp(pattern string) (*os.File, error) {
	r.life.RLock()
	defer r.life.RUnlock()
	if err := r.ready(); err != nil {
		return nil, err
	}
	return os.CreateTemp(r.scratch, pattern)
}

// Close ends every process, and removes the scratch folders.
func (r *Runner) Close() error {
	r.life.Lock()
	defer r.life.Unlock()
	if r.closed {
		return nil
	}
	r.closed = true
	if r.host == nil {
		return nil
	}
	return r.host.close()
}

func (r *Runner) ready() error {
	if r.closed {
		return errors.New("no command can start: cadre is shutting down")
	}
	r.prepare.Do(func() {
		if r.scratch, r.err = os.MkdirTemp(resolve(os.TempDir()), "cadre-"); r.err != nil {
			r.err = fmt.Errorf("commands need a temporary folder: %w; set TMPDIR to one that can be written", r.err)
			return
		}
		r.marker = "CADRE_RUN_" + rand.Text()[:12]
		if r.host, r.err = newHost(r.scratch, r.marker, r.hidden); r.err != nil {
			os.RemoveAll(r.scratch)
		}
	})
	return r.err
}

// locate finds c's program. It checks c.Dir too, since the system reports a
// missing folder as if the program were missing.
func locate(c Command) (string, error) {
	if len(c.Args) == 0 {
		return "", errors.New("the command names no program")
	}
	if c.Dir != "" {
		if _, err := os.Stat(c.Dir); err != nil {
			return "", fmt.Errorf("cannot enter the working directory: %w", err)
		}
	}
	if name := c.Args[0]; filepath.Base(name) != name {
		return name, nil
	}
	return exec.LookPath(c.Args[0])
}

// resolve follows the links in path. One that leads nowhere, as a loop does, stands for itself.
func resolve(path string) string {
	if resolved, err := fsutil.Resolve(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}
