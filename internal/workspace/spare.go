package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"cadre/internal/fsutil"
)

// strip readies a copy that holds no work for another use, by removing what is ignored.
func (c *Copy) strip(ctx context.Context) error {
	if !c.Ready {
		return nil
	}
	now, changed, err := c.changes(ctx)
	if err != nil || len(changed) > 0 {
		return err
	}
	if c.store.scratch != "" {
		last, _ := c.store.load(lastSnapshot)
		return c.scrub(ctx, now, last.Base)
	}
	return c.scrub(ctx, now, now)
}

// release unlocks a copy. Unless that holds work, it becomes a spare, or trash.
func (c *Copy) release() error {
	if c.Ready {
		return c.unlock()
	}
	s, name, most := c.store, spare+rand.Text(), maxBusySpares
	if len(names(s.records, inUse, lockSuffix)) == 1 {
		most = maxSpares
	}
	if size := c.Base.size(); size > 0 {
		most = max(1, min(most, int(maxSpareBytes/size)))
	}
	spares := names(s.copies, spare, "")
	for _, extra := range spares[min(most, len(spares)):] {
		_ = s.discard(extra)
	}
	if len(spares) >= most || s.scratch != "" && (!c.Swept || len(c.Base) == 0) {
		return errors.Join(s.discard(c.name), c.unlock())
	}
	if err := os.Rename(c.dir, filepath.Join(s.copies, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return errors.Join(err, c.owner.Close()) // left as abandoned, for the next Open
	}
	_ = os.Rename(s.path(c.name), s.path(name)) // a spare without a record is only slower to use
	return errors.Join(os.RemoveAll(s.path(c.name+journalSuffix)), c.unlock())
}

// scrub removes from the copy, whose last snapshot is had, all but the given files.
func (c *Copy) scrub(ctx context.Context, had, project tree) error {
	c.record = record{}
	if err := c.store.save(c.name, c.record); err != nil { // or after a crash, what is gone would pass for work
		return err
	}
	left, err := sweep(ctx, c.dir, had, project)
	if err == nil {
		c.Base, c.Swept = left, true
		err = c.store.save(c.name, c.record)
	}
	return err
}

// visit calls f in parallel for what the given folders below root hold.
func visit(ctx context.Context, root string, folders []string, f func(rel string) error) error {
	return each(ctx, len(folders), func(i int) error {
		entries, err := fsutil.ReadDir(filepath.Join(root, folders[i]))
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		for _, e := range entries {
			err = errors.Join(err, f(strings.TrimPrefix(fsutil.Join(folders[i], e.Name()), fsutil.Join(".", ""))))
		}
		return err
	})
}

// sweep removes from root, whose last snapshot is had, all that is not as in want.
// It returns what is left.
func sweep(ctx context.Context, root string, had, want tree) (tree, error) {
	left := make(tree, len(had))
	stat, done := lstatBelow(root)
	defer done()
	var mu sync.Mutex
	for next := []string{"."}; len(next) > 0; {
		folders := next
		next = nil
		err := visit(ctx, root, folders, func(rel string) error {
			was, wanted := had[rel], want[rel]
			e, err := stat(rel)
			switch {
			case err != nil:
				return err
			case e.Mode.IsDir() && e.Mode == wanted.Mode|0o700:
			case was.vouchesFor(e) && was.serves(wanted):
				e = was
			default:
				return removeAll(fsutil.Join(root, rel))
			}
			mu.Lock()
			defer mu.Unlock()
			if left[rel] = e; e.Mode.IsDir() {
				next = append(next, rel)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return left, nil
}

// removeAll also removes read-only folders, such as those of Go's module cache.
func removeAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, e fs.DirEntry, err error) error {
		if err == nil && e.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

// serves reports whether a spare's file can stand for the wanted one.
func (e entry) serves(wanted entry) bool {
	return e.isFile() && e.same(wanted) && e.Modified == wanted.Modified && !e.Shared
}

var errTouched = errors.New("the spare has changed since it was swept")

// trim is sweep for a spare that was swept at the given time, and turns had into what is left. It looks
// only at the folders, which tell if a name has come or gone since, and at the top, which was renamed.
// A file below that was written in place is taken for a change made in the copy, so it is for shadows only.
func trim(ctx context.Context, root string, swept int64, had, want tree) error {
	var folders, stale []string
	atTop := 0
	for rel, e := range had {
		wanted := want[rel]
		if !strings.ContainsRune(rel, filepath.Separator) {
			atTop++
			if now, _ := lstat(fsutil.Join(root, rel)); e != now && !e.vouchesFor(now) {
				return errTouched
			}
		}
		switch {
		case e.Mode.IsDir() && wanted.Mode.IsDir() && e.Mode != wanted.Mode|0o700:
			return errTouched
		case e.Mode.IsDir() && !wanted.Mode.IsDir(), !e.Mode.IsDir() && !e.serves(wanted):
			stale = append(stale, rel)
		}
		if e.Mode.IsDir() {
			folders = append(folders, rel)
		}
	}
	if atTop != len(names(root, "", "")) {
		return errTouched
	}
	err := each(ctx, len(folders), func(i int) error {
		if at, isFolder := changeTime(fsutil.Join(root, folders[i])); !isFolder || at > swept {
			return errTouched
		}
		return nil
	})
	for _, rel := range stale {
		if err == nil {
			delete(had, rel)
			err = removeAll(fsutil.Join(root, rel))
		}
	}
	return err
}
