package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"cadre/internal/fsutil"
)

const (
	// snapshotDelay leaves the machine to a request, until that is on its way.
	snapshotDelay = 100 * time.Millisecond
	// maxAge is how old a snapshot may be at the first command. The user may have saved files since.
	maxAge = 5 * time.Second
	// While a command runs, the log says so at intervals between these.
	firstBeat, slowestBeat = 5 * time.Millisecond, 250 * time.Millisecond
)

// A Recorder notes what one prompt changes. It logs each write, and the times at which
// commands ran, before they happen. A snapshot tells what the commands found.
// Several goroutines may use it at once.
type Recorder struct {
	history *History
	prompt  Prompt
	name    string
	failed  func(error)

	ctx    context.Context // ends at Close
	cancel context.CancelFunc
	open   func() error
	idle   *time.Timer

	looking sync.Mutex // guards what follows
	taken   time.Time
	lookErr error
	settled atomic.Bool // once it is true, these do not change

	mu      sync.Mutex // guards what follows
	owner   *flock.Flock
	log     *os.File
	logged  bool
	running int
	beat    *time.Timer
}

// Record returns a recorder that is idle. Nothing that goes wrong stops the prompt: failed is told of it.
// The caller must close the recorder.
func (h *History) Record(p Prompt, failed func(error)) *Recorder {
	r := &Recorder{history: h, prompt: p, failed: failed}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	r.open = sync.OnceValue(func() error { return h.locked(r.ctx, r.openLog) })
	r.idle = time.AfterFunc(snapshotDelay, r.lookAhead)
	return r
}

func (r *Recorder) openLog() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.history.store
	r.name = runPrefix + rand.Text()
	r.owner = flock.New(s.path(r.name + lockSuffix))
	if _, err = r.owner.TryLock(); err == nil {
		r.log, err = os.OpenFile(s.path(r.name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	}
	return err
}

// append needs r.mu.
func (r *Recorder) append(text sheet) {
	if r.ctx.Err() != nil || len(text) == 0 {
		return
	}
	if !r.logged {
		text, r.logged = append(r.prompt.line(sheet(undoHeader)), text...), true
	}
	if _, err := r.log.Write(text); err != nil {
		r.failed(err)
	}
}

// Idle says that a wait for the model begins. If that lasts, the snapshot is taken
// meanwhile, so that the first command need not wait for it.
func (r *Recorder) Idle() {
	if !r.settled.Load() {
		r.idle.Reset(snapshotDelay)
	}
}

// Busy says that the wait is over.
func (r *Recorder) Busy() { r.idle.Stop() }

func (r *Recorder) lookAhead() {
	r.looking.Lock()
	defer r.looking.Unlock()
	if r.taken.IsZero() && r.ctx.Err() == nil {
		r.look()
	}
}

// look puts a snapshot on the disk, and keeps none in memory. It needs r.looking.
func (r *Recorder) look() {
	defer func() { r.taken = time.Now() }()
	if r.lookErr = r.open(); r.lookErr != nil {
		return
	}
	h := r.history
	var stored tree
	if stored, r.lookErr = h.snapshot(r.ctx, r.name+beforeSuffix); stored != nil {
		_ = h.locked(r.ctx, func() error { // so that prompts which change nothing leave nothing to pile up
			r.mu.Lock()
			defer r.mu.Unlock()
			if r.logged {
				return nil
			}
			return h.prune(1, stored)
		})
	}
}

// Command is called before anything runs that may change any file, and its result once that has ended.
func (r *Recorder) Command(ctx context.Context) (done func()) {
	if !r.settle(ctx) {
		return func() {}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.running++; r.running == 1 {
		r.append(sheet{}.line("begin", "", "", time.Now().UnixNano()))
		r.beatAfter(firstBeat)
	}
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.alive()
		if r.running--; r.running == 0 {
			r.beat.Stop()
		}
	}
}

// settle waits until the snapshot is on the disk, and reports whether there is one.
func (r *Recorder) settle(ctx context.Context) bool {
	if !r.settled.Load() {
		finished := make(chan struct{})
		go func() {
			defer close(finished)
			r.store()
		}()
		select {
		case <-finished:
		case <-ctx.Done():
			return false
		}
	}
	return r.settled.Load() && r.lookErr == nil
}

func (r *Recorder) store() {
	r.looking.Lock()
	defer r.looking.Unlock()
	if r.settled.Load() || r.ctx.Err() != nil {
		return
	}
	defer r.settled.Store(true)
	if r.taken.IsZero() || r.lookErr == nil && time.Since(r.taken) > maxAge {
		r.look()
	}
	if r.lookErr != nil && r.ctx.Err() == nil {
		r.failed(r.lookErr)
	}
	if r.lookErr != nil && r.open() == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.append(sheet{}.line("left", ".", commandsUnknown+r.lookErr.Error()))
	}
}

func (r *Recorder) alive() { r.append(sheet{}.line("alive", "", "", time.Now().UnixNano())) }

// beatAfter logs that commands are running, which tells their changes from later ones if cadre is killed.
func (r *Recorder) beatAfter(interval time.Duration) {
	var beat *time.Timer
	beat = time.AfterFunc(interval, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.running > 0 && r.beat == beat && r.ctx.Err() == nil {
			r.alive()
			r.beatAfter(min(interval+interval/8, slowestBeat))
		}
	})
	r.beat = beat
}

// Write is called before the file at a resolved path is changed, and its result afterwards.
// The file counts even if git ignores it.
func (r *Recorder) Write(path string) (done func()) {
	h := r.history
	if err := r.open(); err != nil {
		r.failed(err)
		return func() {}
	}
	rel, covered := h.covers(path)
	if !covered {
		before, _ := lstat(path)
		return func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			if after, _ := lstat(path); after != before {
				r.append(sheet{}.line("left", rel, "it is outside the project, in .git, or private"))
			}
		}
	}
	paths := []string{rel}
	for dir := filepath.Dir(rel); dir != "." && !holds(h.project, dir); dir = filepath.Dir(dir) {
		paths = append(paths, dir)
	}
	r.note("found", paths)
	return func() { r.note("put", paths) }
}

func (r *Recorder) note(word string, paths []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var text sheet
	for _, rel := range paths {
		e, _ := lstat(fsutil.Join(r.history.project, rel))
		e, err := r.history.keep(rel, e)
		if err != nil {
			r.failed(err)
			text = text.line("left", rel, err.Error())
		}
		text = text.entry(word, rel, e)
	}
	r.append(text.line("at", "", "", time.Now().UnixNano()))
}

// Close makes a step of what the prompt changed, if anything.
func (r *Recorder) Close() {
	r.mu.Lock()
	if r.running > 0 {
		r.alive()
	}
	r.cancel()
	r.idle.Stop()
	r.mu.Unlock()
	r.looking.Lock()
	defer r.looking.Unlock()
	if r.owner == nil {
		return
	}
	h, ctx := r.history, context.Background()
	defer r.owner.Close()
	err := r.log.Close()
	if !r.logged {
		h.forget(r.name, r.owner)
		return
	}
	err = errors.Join(err, h.locked(ctx, func() error {
		changed, err := h.conclude(ctx, r.name, false)
		if err != nil {
			return err // the next to come tries again
		}
		if h.forget(r.name, r.owner); !changed {
			return nil
		}
		return h.prune(0, nil)
	}))
	if err != nil {
		r.failed(err)
	}
}
