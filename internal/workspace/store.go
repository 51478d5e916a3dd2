// Package workspace gives an agent its own copy of a folder, and merges the copy's
// changes back three ways. A shadow is a copy that is thrown away. A history holds
// what prompts changed in the folder itself, for undo.
//
// A copy is under its agent's control, so all that a merge relies on is kept apart
// from it: the list of what the copy started with, and that content, by its hash.
package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"cadre/internal/fsutil"
)

// A copy's folder and its record have the same name, which starts with its state.
const (
	inUse = "copy-"  // open, or kept for its work
	spare = "spare-" // waiting to be used again
	trash = "trash-" // being removed

	lockSuffix     = "+lock" // exists from Open to Close
	journalSuffix  = "+journal"
	lastSnapshot   = "snapshot"
	collected      = "collected" // has the time of the last collect
	maxSpares      = 4
	maxBusySpares  = 16 // while other copies are open
	maxSpareBytes  = 2 << 30
	lockRetryDelay = 5 * time.Millisecond
)

// A Store holds the copies of one project. Several processes can use it at once.
type Store struct {
	// LeaveOut, if set, names the paths of an origin that are neither copied nor
	// changed by a merge. It is called from several goroutines.
	LeaveOut func(path string) bool
	// Watch, if set, is called before a merge changes a path, and its result afterwards.
	Watch func(path string) (done func())

	home            string // copies, before its links are resolved
	records, copies string
	maxFiles        int
	maxBytes        int64
	prepare         func() error
	turn            chan struct{}
	buffers         *sync.Pool
	// scratch, if set, takes the content that the store lacks, to go when a shadow does.
	scratch string
}

// NewStore does no I/O. records is a private folder for this project. Copies are
// made below copies, which projects may share. Both paths are absolute.
func NewStore(records, copies string) *Store {
	s := &Store{
		home:     filepath.Join(copies, digest(records)[:12]),
		maxFiles: 500_000, maxBytes: 10 << 30, turn: make(chan struct{}, 1),
	}
	s.buffers = &sync.Pool{New: func() any { return new(buffer) }}
	s.prepare = sync.OnceValue(func() (err error) {
		if s.records, err = privateFolder(records); err == nil {
			s.copies, err = privateFolder(s.home)
		}
		return err
	})
	return s
}

func privateFolder(path string) (string, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return "", err
	}
	return fsutil.Resolve(path)
}

// Dir returns where the copy for id is or will be.
func (s *Store) Dir(id string) string { return filepath.Join(s.home, inUse+escape(id)) }

// Mirrors returns the folders from which the copies borrow git's objects.
func (s *Store) Mirrors() []string {
	mirrors := names(s.home, mirrorPrefix, "")
	for i, name := range mirrors {
		mirrors[i] = filepath.Join(s.home, name)
	}
	return mirrors
}

// StartedWith reports whether the copy had the relative path when it was made, or last merged.
func (c *Copy) StartedWith(rel string) bool { return c.Base[rel].exists() }

func escape(id string) string { return strings.ReplaceAll(url.QueryEscape(id), "+", "%20") }

// A Copy is one agent's folder. One goroutine uses it at a time.
type Copy struct {
	record
	store     *Store
	name, dir string
	owner     *flock.Flock // nil once closed
	dropped   map[string]bool
	ignored   []string // in the origin, from plan to fill
}

// Open returns the copy that was kept for id, or else makes one of origin, which is
// the project or another copy. A kept one then merges into origin, even if it was made
// of another copy. The caller must close it.
func (s *Store) Open(ctx context.Context, origin, id string) (*Copy, error) {
	origin, err := fsutil.Resolve(origin)
	if err != nil {
		return nil, err
	}
	var c *Copy
	err = s.locked(ctx, func() (err error) {
		s.closeAbandoned(ctx)
		if c, err = s.claim(inUse + escape(id)); err != nil {
			return err
		}
		switch {
		case !c.Ready:
			if err = c.joinShadow(origin); err == nil {
				err = c.plan(ctx, origin)
			}
		case c.Origin == origin:
		case s.isCopied(c.Origin) || s.isCopied(origin):
			err = c.changeOrigin(origin)
		default:
			err = fmt.Errorf("%s holds work on %s, not on %s: move it away to start afresh", c.dir, c.Origin, origin)
		}
		return err
	})
	if s.emptyTrash(); err == nil && !c.Ready {
		err = c.fill(ctx)
	}
	if err != nil {
		if c != nil {
			_, _ = c.Close()
		}
		return nil, err
	}
	return c, nil
}

// Close keeps a copy that has unmerged work, or that cannot be read, and gives up any
// other. The agent's processes must have ended, since the folder may go to another.
func (c *Copy) Close() (kept bool, err error) {
	if c.owner == nil {
		return c.Ready, nil
	}
	s, ctx := c.store, context.Background()
	err = c.strip(ctx)
	err = errors.Join(err, s.locked(ctx, func() error { return errors.Join(c.release(), s.collect()) }))
	s.emptyTrash()
	return c.Ready, err
}

// discard takes a copy's folder and records out of use, in no time. emptyTrash removes them.
func (s *Store) discard(name string) error {
	var failed error
	for _, path := range []string{filepath.Join(s.copies, name), s.path(name + journalSuffix), s.path(name)} {
		if err := os.Rename(path, filepath.Join(s.copies, trash+rand.Text())); err != nil {
			failed = errors.Join(failed, removeAll(path))
		}
	}
	return failed
}

func (s *Store) emptyTrash() {
	for _, name := range names(s.copies, trash, "") {
		_ = removeAll(filepath.Join(s.copies, name)) // another may be at it too
	}
}

// locked runs f while no other goroutine or process takes a snapshot, merges, or
// changes the state of a copy.
func (s *Store) locked(ctx context.Context, f func() error) error {
	if err := s.prepare(); err != nil {
		return err
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	lock := flock.New(s.path("lock"))
	if _, err := lock.TryLockContext(ctx, lockRetryDelay); err != nil {
		return err
	}
	defer lock.Close()
	return f()
}

func (s *Store) path(name string) string { return filepath.Join(s.records, name) }

func (s *Store) claim(name string) (*Copy, error) {
	c := &Copy{store: s, name: name, dir: filepath.Join(s.copies, name), owner: flock.New(s.path(name + lockSuffix)), dropped: map[string]bool{}}
	if ok, err := c.owner.TryLock(); err != nil {
		return nil, err
	} else if !ok {
		return nil, fmt.Errorf("%s is in use: wait for its agent to end", c.dir)
	}
	c.store = s.within(s.shadowOf(name))
	if _, err := os.Lstat(c.dir); errors.Is(err, fs.ErrNotExist) || c.isShadow() {
		return c, nil
	}
	var err error
	if c.record, err = s.load(name); err != nil {
		_ = c.unlock()
		return nil, fmt.Errorf("%s may hold work, but its record is lost (%w): move it away to start afresh", c.dir, err)
	}
	return c, nil
}

func (c *Copy) unlock() error {
	owner := c.owner
	c.owner = nil
	return errors.Join(owner.Close(), os.Remove(owner.Path()))
}

// closeAbandoned does for the copies of killed processes what Close or Discard would have done.
func (s *Store) closeAbandoned(ctx context.Context) {
	for _, lock := range names(s.records, shadowPrefix, lockSuffix) {
		if c, err := s.claim(strings.TrimSuffix(lock, lockSuffix)); err == nil {
			_ = errors.Join(c.discardChildren(), s.discard(c.name), c.unlock())
		}
	}
	for _, lock := range names(s.records, inUse, lockSuffix) {
		if c, err := s.claim(strings.TrimSuffix(lock, lockSuffix)); err == nil {
			_ = c.strip(context.WithoutCancel(ctx)) // it is kept
			_ = c.release()
		}
	}
}

// collect removes the records that have no folder, and the content that no record
// names. It waits until no copy is open, since those store content at any time.
func (s *Store) collect() error {
	if len(names(s.records, inUse, lockSuffix)) > 0 {
		return nil
	}
	last, _ := s.load(lastSnapshot)
	live, folders := []tree{last.Base}, names(s.copies, "", "")
	for _, name := range names(s.records, "", "") {
		folder, _, isJournal := strings.Cut(name, journalSuffix)
		switch gone := !slices.Contains(folders, folder); {
		case strings.HasPrefix(name, trash), gone && (strings.HasPrefix(name, inUse) || strings.HasPrefix(name, spare)):
			_ = os.RemoveAll(s.path(name))
		case isJournal:
			for _, note := range names(s.path(name), "", "") {
				live = append(live, tree{note: {Content: strings.TrimSuffix(readLine(fsutil.Join(s.path(name), note)), "!")}})
			}
		case strings.HasPrefix(name, inUse):
			kept, err := s.load(name)
			if err != nil {
				return nil // which content it needs is unknown
			}
			live = append(live, kept.Base, kept.Lent)
		}
	}
	if err := s.keepOnly(live); err != nil {
		return err
	}
	_ = os.WriteFile(filepath.Join(s.path("content"), collected), nil, 0o600) // it only spares work
	return nil
}

// hasGrown reports whether content was stored, or the origin has changed, since the last collect.
func (s *Store) hasGrown() bool {
	mark, _ := lstat(filepath.Join(s.path("content"), collected))
	last, _ := lstat(s.path(lastSnapshot))
	return last.Modified >= mark.Modified || slices.ContainsFunc(names(s.path("content"), "", ""), func(part string) bool {
		at, isFolder := changeTime(filepath.Join(s.path("content"), part))
		return isFolder && at >= mark.Modified
	})
}

// names lists what is in dir with the given prefix and suffix.
func names(dir, prefix, suffix string) []string {
	entries, _ := fsutil.ReadDir(dir)
	var found []string
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), prefix) && strings.HasSuffix(e.Name(), suffix) {
			found = append(found, e.Name())
		}
	}
	return found
}
