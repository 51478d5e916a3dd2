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
	left, err := c.reuse(ctx)
	if err != nil {
		return err
	}
	if err := c.checkOut(ctx, left); err != nil {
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
	if c.Ready = true; c.isShadow() {
		return nil // none is ever opened again
	}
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

// reuse returns what the copy's folder, which may have been a spare, already holds of c.Base. It removes the rest.
func (c *Copy) reuse(ctx context.Context) (tree, error) {
	if err := errors.Join(os.MkdirAll(c.dir, 0o700), os.Chmod(c.dir, 0o700)); err != nil {
		return nil, err
	}
	had, _ := c.store.load(c.name)
	if stored, _ := lstat(c.store.path(c.name)); had.Swept && c.isShadow() && trim(ctx, c.dir, stored.Modified, had.Base, c.Base) == nil {
		return had.Base, nil
	}
	return sweep(ctx, c.dir, had.Base, c.Base)
}

// checkOut adds to the copy's folder, which holds left, the rest of c.Base.
func (c *Copy) checkOut(ctx context.Context, left tree) (err error) {
	missing := tree{}
	if len(left) < len(c.Base) {
		for path, e := range c.Base {
			if !left[path].exists() {
				missing[path], left[path] = e, e
			}
		}
	}
	c.Base = left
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
