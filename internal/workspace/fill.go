package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"cadre/internal/fsutil"
)

// plan takes the origin as it stands for the copy's base.
func (c *Copy) plan(ctx context.Context, origin string) (err error) {
	c.record = record{Origin: origin, Rerouted: map[string]string{}, Lent: tree{}}
	c.Base, c.ignored, err = c.store.snapshot(ctx, origin, c.leftOut())
	return err
}

// fill makes the folder of a planned copy, out of a spare if there is one.
func (c *Copy) fill(ctx context.Context) error {
	s := c.store
	if err := s.save(c.name, record{}); err != nil {
		return err
	}
	err := s.locked(ctx, func() error {
		for _, name := range names(s.copies, spare, "") {
			if os.Rename(filepath.Join(s.copies, name), c.dir) == nil {
				_ = os.Rename(s.path(name), s.path(c.name))
				break
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	had, _ := s.load(c.name)
	if err := c.checkOut(ctx, had.Base); err != nil {
		return err
	}
	if err := c.giveRepositories(ctx, c.ignored); err != nil {
		return err
	}
	l := lender{c, c.leftOut()}
	for _, path := range c.ignored {
		if err := l.lend(ctx, path, false); err != nil {
			return err
		}
	}
	c.Ready = true
	return s.save(c.name, c.record)
}

// leftOut returns a test for the relative paths that are neither copied nor merged.
func (c *Copy) leftOut() func(rel string) bool {
	s := c.store
	own, common := s.gitFolders(c.Origin)
	closed := []string{s.records, s.copies, own, common}
	return func(rel string) bool {
		path := fsutil.Join(c.Origin, rel)
		name := filepath.Base(rel)
		return isGit(name) || name == staged || slices.Contains(closed, path) || s.hides(path)
	}
}

func (s *Store) hides(path string) bool { return s.LeaveOut != nil && s.LeaveOut(path) }

// isGit reports whether some file system takes name for .git.
func isGit(name string) bool {
	return strings.EqualFold(strings.TrimRight(name, ". "), ".git") || strings.EqualFold(name, "git~1")
}

// snapshot stores the origin as it stands, reading only what changed since the last time.
func (s *Store) snapshot(ctx context.Context, origin string, leaveOut func(string) bool) (now tree, ignored []string, err error) {
	name := lastSnapshot
	if filepath.Dir(origin) == s.copies {
		name = filepath.Base(origin)
	}
	last, _ := s.load(name)
	now, ignored, err = scan{Store: s, dir: origin, leaveOut: leaveOut, known: last.Base}.run(ctx)
	if err == nil && name == lastSnapshot && !maps.Equal(now, last.Base) {
		err = s.save(name, record{Base: now})
	}
	return now, ignored, err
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
	var mu sync.Mutex
	for next := []string{"."}; len(next) > 0; {
		folders := next
		next = nil
		err := visit(ctx, root, folders, func(rel string) error {
			path, wanted := fsutil.Join(root, rel), want[rel]
			e, err := lstat(path)
			switch {
			case err != nil:
				return err
			case e.Mode.IsDir() && e.Mode == wanted.Mode|0o700:
			case had[rel].vouchesFor(e) && had[rel].same(wanted) && e.Modified == wanted.Modified && !e.Shared:
				e = had[rel]
			default:
				return removeAll(path)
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

// checkOut makes the copy's folder, whose last snapshot is had, hold just c.Base.
func (c *Copy) checkOut(ctx context.Context, had tree) error {
	if err := errors.Join(os.MkdirAll(c.dir, 0o700), os.Chmod(c.dir, 0o700)); err != nil {
		return err
	}
	left, err := sweep(ctx, c.dir, had, c.Base)
	if err != nil {
		return err
	}
	missing := tree{}
	for path, e := range c.Base {
		if kept, ok := left[path]; ok {
			c.Base[path] = kept
		} else {
			missing[path] = e
		}
	}
	var files []string
	for _, path := range missing.paths() {
		switch e := c.Base[path]; {
		case e.Mode.IsDir():
			err = errors.Join(os.Mkdir(fsutil.Join(c.dir, path), 0o700), os.Chmod(fsutil.Join(c.dir, path), e.Mode.Perm()|0o700))
		case e.isLink():
			if target := c.reroute(path, e.Content); target != e.Content {
				c.Rerouted[path], e.Content = e.Content, target
				c.Base[path] = e
			}
			err = os.Symlink(e.Content, fsutil.Join(c.dir, path))
		default:
			files = append(files, path)
		}
		if err != nil {
			return err
		}
	}
	written := make([]entry, len(files))
	err = each(ctx, len(files), func(i int) (err error) {
		e, path := c.Base[files[i]], fsutil.Join(c.dir, files[i])
		if err = copyFile(c.store.blob(e.Content), path, e); err == nil {
			written[i], err = lstat(path)
		}
		if errors.Is(err, fs.ErrNotExist) || err == nil && written[i].Size != e.Size {
			_ = os.Remove(c.store.path(lastSnapshot)) // so that all is stored anew
			return fmt.Errorf("the stored content of %s is damaged: try again", files[i])
		}
		written[i].Content = e.Content
		return err
	})
	now := time.Now()
	for i, path := range files {
		c.Base[path] = written[i].settled(now)
	}
	return err
}

// reroute returns the target that the origin's link at rel has in the copy. A link into
// the origin leads into the copy, and any other leads where it did.
func (c *Copy) reroute(rel, target string) string {
	if !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(filepath.Dir(rel), target)) {
		return target
	}
	resolved, err := fsutil.Resolve(fsutil.Join(c.Origin, rel))
	if err != nil {
		return target
	}
	if rel, inside := fsutil.Rel(c.Origin, resolved); inside {
		return filepath.Join(c.dir, rel)
	}
	if filepath.IsAbs(target) {
		return target
	}
	return resolved
}

// copyFile makes a new file with e's mode and time, which build tools go by. Where the
// file system can, the two files share their blocks.
func copyFile(from, to string, e entry) error {
	source, _, err := fsutil.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	f, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, io.LimitReader(source, e.Size))
	return errors.Join(err, f.Chmod(e.Mode), f.Close(), os.Chtimes(to, time.Time{}, time.Unix(0, e.Modified)))
}
