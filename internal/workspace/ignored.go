package workspace

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cadre/internal/fsutil"
)

const (
	// claimsFile, in a copy's journal, lists the paths that merge whatever they are named.
	claimsFile = "claims"

	// A copy can use these, so it is lent them, but they can be made again.
	derivedNames      = "/node_modules/vendor/bower_components/Pods/site-packages/.terraform/.yarn/.coverage/"
	derivedExtensions = "/.so/.dylib/.dll/.exe/.test/.egg-info/"
)

// Claim makes the file at a path in the copy merge, even if it looks like build output.
// Several goroutines may call it at once.
func (c *Copy) Claim(path string) error {
	if rel, inside := fsutil.Rel(c.dir, path); inside {
		return c.store.addClaims(c.name, rel)
	}
	return nil
}

// passOn claims what was merged into another copy, for that one's own merge.
func (c *Copy) passOn(merged []string) error {
	if filepath.Dir(c.Origin) != c.store.copies {
		return nil
	}
	return c.store.addClaims(filepath.Base(c.Origin), merged...)
}

func (s *Store) addClaims(name string, paths ...string) error {
	journal, err := privateFolder(s.path(name + journalSuffix))
	if err != nil {
		return err
	}
	f, err := os.OpenFile(fsutil.Join(journal, claimsFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString("\x00" + strings.Join(paths, "\x00"))
	return errors.Join(err, f.Close())
}

// claims returns the claimed paths, and the folders above them.
func (c *Copy) claims() (map[string]bool, error) {
	data, err := os.ReadFile(fsutil.Join(c.store.path(c.name+journalSuffix), claimsFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	claimed := map[string]bool{".": true, "": true}
	for path := range strings.SplitSeq(string(data), "\x00") {
		for ; !claimed[path]; path = filepath.Dir(path) {
			claimed[path] = true
		}
	}
	return claimed, nil
}

// Dropped returns the paths whose changes Merge or Close has passed over, but for caches.
// A .git is among them if its HEAD or a ref moved.
func (c *Copy) Dropped() []string { return slices.Sorted(maps.Keys(c.dropped)) }

// addIgnored adds to now, a snapshot of what git sees in the copy, the ignored files that
// are to be merged. Deleting one is not merged: git clean would cost the user them all.
func (c *Copy) addIgnored(ctx context.Context, s scan, now tree, next []string) error {
	claimed, err := c.claims()
	if err != nil {
		return err
	}
	found, derived := map[string]bool{}, map[string]bool{".": false}
	for i := 0; i < len(next) && ctx.Err() == nil; i++ {
		rel, path := next[i], fsutil.Join(c.dir, next[i])
		e, err := lstat(path)
		if err != nil {
			return err
		}
		wasFolder := c.Lent[rel].Mode.IsDir() && c.Lent[rel].Content == ""
		switch {
		case c.isAsLent(rel, e) && !claimed[rel]:
		case !wasFolder && (s.leaveOut(rel) || !claimed[rel] && c.isDerived(rel, derived)):
			if !isCache(filepath.Base(rel)) && (!e.Mode.IsDir() || len(names(path, "", "")) > 0) {
				c.dropped[rel] = true
			}
		case e.Mode.IsDir():
			for _, name := range names(path, "", "") {
				next = append(next, fsutil.Join(rel, name))
			}
		default:
			for ; rel != "." && !now[rel].exists(); rel = filepath.Dir(rel) {
				found[rel] = true
			}
		}
	}
	ignored, err := s.take(ctx, slices.Collect(maps.Keys(found)))
	maps.Copy(now, ignored)
	for rel := range c.Lent {
		if !holds(c.dir, rel) && holds(c.dir, filepath.Dir(rel)) {
			c.dropped[rel] = true
		}
	}
	return err
}

// isAsLent reports whether e, from lstat, is the file, link or git folder that the copy was given.
func (c *Copy) isAsLent(rel string, e entry) bool {
	lent, path := c.Lent[rel], fsutil.Join(c.dir, rel)
	switch {
	case e.isLink():
		target, _ := os.Readlink(path)
		return c.isLentLink(rel, target)
	case e.Mode.IsDir():
		return lent.Content != "" && lent.Content == refsIn(path)
	}
	return e.Mode == lent.Mode && e.Size == lent.Size && e.Modified == lent.Modified
}

// isLentLink is true of one that the agent has moved, too.
func (c *Copy) isLentLink(rel, target string) bool {
	lentAt, inOrigin := fsutil.Rel(c.Origin, target)
	return c.Lent[rel].isLink() && c.Lent[rel].Content == target || inOrigin && c.Lent[lentAt].isLink()
}

// isDerived reports whether a path is, or lies in, build output, installed packages or a cache.
func (c *Copy) isDerived(rel string, known map[string]bool) bool {
	derived, ok := known[rel]
	if !ok {
		path, name := fsutil.Join(c.dir, rel), filepath.Base(rel)
		e, _ := lstat(path)
		derived = c.isDerived(filepath.Dir(rel), known) || isOutput(path, e) || isVenv(path) || isCache(name) ||
			among(derivedNames, name) || among(derivedExtensions, filepath.Ext(name)) || isCompiled(path, e)
		known[rel] = derived
	}
	return derived
}

func isCache(name string) bool {
	return (name[0] == '.' || name[0] == '_') && strings.Contains(name, "cache")
}

func isCompiled(path string, e entry) bool {
	if !e.isFile() || e.Mode&0o100 == 0 {
		return false
	}
	data, _ := fsutil.ReadFile(path, maxCopiedFile)
	return fsutil.IsBinary(data)
}
