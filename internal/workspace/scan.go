package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"cadre/internal/fsutil"
	"cadre/internal/search"
)

// A scan takes a snapshot of what git would not ignore in a folder.
type scan struct {
	*Store
	dir      string
	leaveOut func(rel string) bool
	// known spares reading the files that it vouches for.
	known tree
	// isCopy says that known paths count even if they are ignored by now, and that what
	// cannot be read is an error: either would otherwise pass for deleted.
	isCopy bool
}

// run also returns the paths that it passed over, but none below them.
func (s scan) run(ctx context.Context) (t tree, skipped []string, err error) {
	paths, skipped, err := s.list(ctx)
	if err == nil {
		t, err = s.take(ctx, paths)
	}
	for i := 0; i < len(paths) && len(t) < len(paths); i++ {
		if _, taken := t[paths[i]]; !taken && holds(s.dir, paths[i]) { // a pipe, or a file that cannot be read
			skipped = append(skipped, paths[i])
		}
	}
	return t, slices.DeleteFunc(skipped, func(path string) bool { return t[path].exists() }), err
}

// take returns a snapshot of the given paths.
func (s scan) take(ctx context.Context, paths []string) (tree, error) {
	started := time.Now()
	entries := make([]entry, len(paths))
	stat, done := lstatBelow(s.dir)
	defer done()
	var bytes atomic.Int64
	err := each(ctx, len(paths), func(i int) (err error) {
		if entries[i], err = stat(paths[i]); bytes.Add(entries[i].Size) > s.maxBytes {
			return s.tooLarge(fmt.Sprintf("%d GB", s.maxBytes>>30))
		}
		return s.unlessHarmless(err)
	})
	if err != nil {
		return nil, err
	}
	err = each(ctx, len(paths), func(i int) (err error) {
		if known := s.known[paths[i]]; known.vouchesFor(entries[i]) {
			entries[i] = known
			return nil
		}
		entries[i], err = s.read(fsutil.Join(s.dir, paths[i]), entries[i].settled(started))
		return s.unlessHarmless(err)
	})
	t := make(tree, len(paths))
	for i, e := range entries {
		if e.exists() && e.Mode != fs.ModeIrregular {
			t[paths[i]] = e
		}
	}
	return t, err
}

// list counts a folder that cannot be read among both its results.
func (s scan) list(ctx context.Context) (paths, skipped []string, err error) {
	paths = make([]string, 0, len(s.known))
	start := len(fsutil.Join(s.dir, ""))
	var mu sync.Mutex
	walk := search.Tree{Root: s.dir, Project: s.dir, OnlyGit: true}
	walk.MayRead = func(path string) bool { return !s.leaveOut(path[start:]) }
	walk.Skipped = func(path string) {
		mu.Lock()
		defer mu.Unlock()
		skipped = append(skipped, path[start:])
	}
	for e := range walk.Walk(ctx) {
		if e.Path == s.dir || s.unlessHarmless(e.Err) != nil {
			err = e.Err
			break
		}
		if paths = append(paths, e.Path[start:]); len(paths) > s.maxFiles {
			err = s.tooLarge(fmt.Sprintf("%d files", s.maxFiles))
			break
		}
		if e.Err != nil {
			walk.Skipped(e.Path)
		}
	}
	// A known path that is ignored by now counts, and so do the known ones below it.
	for i := 0; s.isCopy && err == nil && i < len(skipped); i++ {
		if rel := skipped[i]; s.known[rel].exists() {
			paths = append(paths, rel)
			for _, name := range names(fsutil.Join(s.dir, rel), "", "") {
				skipped = append(skipped, fsutil.Join(rel, name))
			}
		}
	}
	return paths, skipped, cmp.Or(err, ctx.Err())
}

func (s scan) unlessHarmless(err error) error {
	if err == nil {
		return nil
	}
	failed, ok := errors.AsType[*fs.PathError](err)
	if ok && !strings.HasPrefix(failed.Path, fsutil.Join(s.records, "")) && (errors.Is(err, fs.ErrNotExist) || !s.isCopy && errors.Is(err, fs.ErrPermission)) {
		return nil
	}
	return err
}

func (s scan) tooLarge(limit string) error {
	return fmt.Errorf("%s is too large for a copy, at more than %s: work in a smaller folder, or list the bulk in .gitignore", s.dir, limit)
}

// read completes an entry from lstat with its content.
func (s *Store) read(path string, e entry) (_ entry, err error) {
	if e.isFile() {
		err = s.keep(path, &e)
	} else if e.isLink() {
		e.Content, err = os.Readlink(path)
	}
	if err != nil {
		return entry{}, err
	}
	return e, nil
}

// each calls f for 0 to n-1 in parallel, up to the first error. Neighbours go to one
// goroutine, since the kernel makes those that create files in one folder take turns.
func each(ctx context.Context, n int, f func(i int) error) error {
	const batch = 64
	work, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), n/batch+1) {
		workers.Go(func() {
			for end := 0; end < n; {
				end = int(next.Add(batch))
				for i := end - batch; i < min(end, n) && work.Err() == nil; i++ {
					if err := f(i); err != nil {
						stop(err)
					}
				}
			}
		})
	}
	workers.Wait()
	return cmp.Or(ctx.Err(), context.Cause(work))
}
