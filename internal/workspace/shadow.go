package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cadre/internal/fsutil"
)

const (
	shadowPrefix = inUse + "shadow."

	// These are in a shadow's journal.
	privateDir  = "private"
	scratchDir  = "content"
	childrenDir = "children" // has an empty file for each copy made of the shadow, or of such a copy
)

// A Shadow is a copy that is never merged, and that leaves nothing behind.
// One goroutine uses it at a time, but for Claim.
type Shadow struct {
	copy *Copy
	// pristine is what it got from the origin.
	pristine tree
}

// Shadow returns a throw-away copy of origin, or with "" an empty folder. The caller must discard it.
func (s *Store) Shadow(ctx context.Context, origin string) (*Shadow, error) {
	var c *Copy
	err := s.locked(ctx, func() (err error) {
		s.closeAbandoned(ctx)
		c, err = s.claim(shadowPrefix + strings.ToLower(rand.Text()[:12]))
		return err
	})
	if err != nil {
		return nil, err
	}
	s.emptyTrash()
	shadow := &Shadow{copy: c}
	c.store = s // the origin's content is for all to share
	err = shadow.fill(ctx, origin)
	if c.store = s.within(c.name); err != nil {
		return nil, errors.Join(err, shadow.Discard())
	}
	shadow.pristine = c.Base
	return shadow, nil
}

func (s *Shadow) fill(ctx context.Context, origin string) error {
	c := s.copy
	if err := os.MkdirAll(s.Private(), 0o700); err != nil {
		return err
	}
	if origin == "" {
		c.record = record{Origin: c.dir, Base: tree{}, Lent: tree{}}
		return os.Mkdir(c.dir, 0o700)
	}
	origin, err := fsutil.Resolve(origin)
	if err != nil {
		return err
	}
	if holds(c.store.records, lastSnapshot) {
		err = c.plan(ctx, origin)
	} else { // one reads all the files, and the others need not
		err = c.store.locked(ctx, func() error { return c.plan(ctx, origin) })
	}
	if err != nil {
		return err
	}
	return c.fill(ctx)
}

func (c *Copy) isShadow() bool { return strings.HasPrefix(c.name, shadowPrefix) }

// Dir returns the shadow's tree. Its path holds no link.
func (s *Shadow) Dir() string { return s.copy.dir }

// Private returns a folder outside the tree, which is removed with the shadow.
func (s *Shadow) Private() string { return s.copy.store.inJournal(s.copy.name, privateDir) }

// Claim makes the file at a path in the shadow count among its changes, even if it looks
// like build output. Several goroutines may call it at once.
func (s *Shadow) Claim(path string) error { return s.copy.Claim(path) }

// Plant writes files, by their paths with slashes, and then takes the tree as it stands for
// the base of Changes. Content that starts with #! is executable. No link is followed.
func (s *Shadow) Plant(ctx context.Context, files map[string]string) error {
	c := s.copy
	if c.owner == nil {
		return fs.ErrClosed
	}
	paths := slices.Sorted(maps.Keys(files))
	for _, path := range paths {
		rel := filepath.Clean(filepath.FromSlash(path))
		if !filepath.IsLocal(rel) || rel == "." || slices.ContainsFunc(strings.Split(rel, string(filepath.Separator)), isGit) {
			return fmt.Errorf("cannot plant %q: give a path inside the project, and outside .git", path)
		}
	}
	for _, path := range paths {
		if err := c.plant(filepath.Clean(filepath.FromSlash(path)), files[path]); err != nil {
			return fmt.Errorf("cannot plant %q: %w", path, err)
		}
	}
	now, changed, err := c.changes(ctx)
	if err != nil {
		return err
	}
	for _, path := range changed {
		delete(c.Rerouted, path)
		if c.Lent[path].isFile() {
			delete(c.Lent, path)
		}
	}
	c.Base = now
	return nil
}

func (c *Copy) plant(rel, content string) error {
	if err := c.makeFolder(filepath.Dir(rel)); err != nil {
		return err
	}
	path, mode := fsutil.Join(c.dir, rel), fs.FileMode(0o644)
	switch old, _ := lstat(path); {
	case old.Mode.IsDir():
		return fsutil.ErrFolder
	case old.isFile():
		mode = old.Mode
	}
	if strings.HasPrefix(content, "#!") {
		mode |= 0o111
	}
	delete(c.Lent, rel)
	_ = os.Remove(path)
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = f.WriteString(content)
	return errors.Join(err, f.Chmod(mode), f.Close(), c.Claim(path))
}

// makeFolder makes rel and its parents real folders. One that was lent as a link is lent piece by piece.
func (c *Copy) makeFolder(rel string) error {
	if rel == "." {
		return nil
	}
	if err := c.makeFolder(filepath.Dir(rel)); err != nil {
		return err
	}
	path := fsutil.Join(c.dir, rel)
	switch e, _ := lstat(path); {
	case e.Mode.IsDir():
		return nil
	case e.isLink():
		_ = os.Remove(path)
	case e.exists():
		return fmt.Errorf("%s is not a folder", filepath.ToSlash(rel))
	}
	err := os.Mkdir(path, 0o755)
	if lent := c.Lent[rel]; err == nil && lent.isLink() {
		c.Lent[rel] = entry{Mode: fs.ModeDir}
		for _, name := range names(lent.Content, "", "") {
			err = errors.Join(err, c.link(fsutil.Join(rel, name), fsutil.Join(lent.Content, name)))
		}
	}
	return err
}

// Changes returns how the files and links differ from the base, sorted by path.
func (s *Shadow) Changes(ctx context.Context) ([]Change, error) {
	c := s.copy
	if c.owner == nil {
		return nil, fs.ErrClosed
	}
	now, changed, err := c.changes(ctx)
	if err != nil {
		return nil, err
	}
	var changes []Change
	for _, path := range changed {
		before, after := c.portable(path, c.base(path)), c.portable(path, now[path])
		if before.same(after) {
			continue
		}
		change, err := c.store.describe(path, before, after)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		changes = append(changes, change)
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes, nil
}

// portable returns nothing for a folder, and makes a link into the copy relative.
func (c *Copy) portable(path string, e entry) entry {
	if target := filepath.Clean(e.Content); e.isLink() && filepath.IsAbs(target) && fsutil.Within(c.dir, target) {
		e.Content, _ = filepath.Rel(filepath.Dir(fsutil.Join(c.dir, path)), target)
	}
	return e.unlessFolder()
}

// Discard removes the shadow, all that was stored for it, and the copies that were made of it.
// The processes that work in them must have ended.
func (s *Shadow) Discard() error {
	c, ctx := s.copy, context.Background()
	if c.owner == nil {
		return nil
	}
	_ = c.scrub(ctx, c.Base, s.pristine) // or else it is not kept as a spare
	c.Ready = false
	defer c.store.emptyTrash()
	return c.store.locked(ctx, func() error {
		err := errors.Join(c.discardChildren(), c.release())
		if c.store.hasGrown() {
			err = errors.Join(err, c.store.collect())
		}
		return err
	})
}

func (c *Copy) discardChildren() (err error) {
	for _, name := range names(c.store.inJournal(c.name, childrenDir), inUse, "") {
		err = errors.Join(err, c.store.discard(name))
	}
	return err
}

// joinShadow ties the copy to the shadow that origin is, or stems from, if there is one.
func (c *Copy) joinShadow(origin string) error {
	shadow := c.store.shadowOf(filepath.Base(origin))
	if filepath.Dir(origin) != c.store.copies || shadow == "" {
		return nil
	}
	c.store = c.store.within(shadow)
	return fsutil.Replace(fsutil.Join(c.store.inJournal(shadow, childrenDir), c.name), nil)
}

// shadowOf returns the shadow that the named copy is, or stems from, or else "".
func (s *Store) shadowOf(name string) string {
	if strings.HasPrefix(name, shadowPrefix) {
		return name
	}
	for _, lock := range names(s.records, shadowPrefix, lockSuffix) {
		if shadow := strings.TrimSuffix(lock, lockSuffix); holds(s.inJournal(shadow, childrenDir), name) {
			return shadow
		}
	}
	return ""
}

// within returns the store as a shadow and its copies use it.
func (s *Store) within(shadow string) *Store {
	if shadow == "" {
		return s
	}
	view := *s
	view.scratch = s.inJournal(shadow, scratchDir)
	view.LeaveOut = s.hides // which its owner may yet replace
	return &view
}

func (s *Store) inJournal(name, part string) string {
	return fsutil.Join(s.path(name+journalSuffix), part)
}
