package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cadre/internal/fsutil"
)

// The parts of a git folder that a copy gets (see gitrepository-layout). A linked
// worktree has the first kind of its own, and shares the second.
const (
	ownParts    = "HEAD index sharedindex.* *_HEAD MERGE_MSG MERGE_MODE rebase-* sequencer info"
	commonParts = "refs packed-refs reftable shallow info hooks"

	maxGitFile   = 1 << 20
	mirrorPrefix = "objects-"
)

// gitFolders returns the git folder of the work tree at dir, and the one that it shares
// with linked worktrees. Both are empty if there is none. In a copy, what leads
// elsewhere is the agent's doing, and is not followed.
func (s *Store) gitFolders(dir string) (own, common string) {
	own = fsutil.Join(dir, ".git")
	common = own
	if !s.isCopied(dir) {
		if target, ok := strings.CutPrefix(readLine(own), "gitdir: "); ok {
			own = fsutil.Abs(dir, target)
		}
		own, _ = fsutil.Resolve(own)
		common, _ = fsutil.Resolve(fsutil.Abs(own, readLine(fsutil.Join(own, "commondir"))))
	}
	if readLine(fsutil.Join(own, "HEAD")) == "" || s.hides(own) || s.hides(common) {
		return "", ""
	}
	return own, common
}

func (s *Store) isCopied(path string) bool {
	return fsutil.Within(s.copies, path)
}

func readLine(path string) string {
	data, _ := fsutil.ReadFile(path, maxGitFile)
	return strings.TrimRight(string(data), "\r\n")
}

// refsIn returns a text that changes when HEAD or a ref in a git folder moves.
func refsIn(git string) string {
	var state strings.Builder
	for _, part := range []string{"HEAD", "packed-refs", "reftable/tables.list", "refs"} {
		_ = filepath.WalkDir(filepath.Join(git, part), func(path string, e fs.DirEntry, err error) error {
			if err == nil && !e.IsDir() {
				state.WriteString(path[len(git):] + readLine(path))
			}
			return nil
		})
	}
	return digest(state.String())
}

// giveRepositories gives the copy a git folder for each .git among the origin's unlisted
// paths. The origin's are read as plain files, since even git status would write to them.
func (c *Copy) giveRepositories(ctx context.Context, unlisted []string) error {
	s := c.store
	objects := map[string]string{} // the origin's, by the copy's
	for _, rel := range unlisted {
		if filepath.Base(rel) != ".git" {
			continue
		}
		if own, common := s.gitFolders(filepath.Dir(fsutil.Join(c.Origin, rel))); own != "" {
			if err := s.copyGitState(own, common, fsutil.Join(c.dir, rel)); err != nil {
				return err
			}
			c.Lent[rel] = entry{Mode: fs.ModeDir, Content: refsIn(fsutil.Join(c.dir, rel))}
			objects[filepath.Join(c.dir, rel, "objects")] = fsutil.Join(common, "objects")
		}
	}
	// Objects come last, so that none is missing if somebody commits meanwhile.
	return s.locked(ctx, func() (err error) {
		alone := len(names(s.copies, inUse, "")) == 1
		var used []string
		for to, from := range objects {
			mirrors, failed := s.mirror(ctx, from, to, alone)
			used = append(used, mirrors...)
			err = errors.Join(err, failed, fsutil.Replace(filepath.Join(to, "info", "alternates"), []byte(strings.Join(mirrors, "\n")+"\n")))
		}
		for _, name := range names(s.copies, mirrorPrefix, "") {
			if path := fsutil.Join(s.copies, name); alone && err == nil && !slices.Contains(used, path) {
				err = removeAll(path)
			}
		}
		return err
	})
}

// mirror returns the folders from which the object folder to can borrow all that from has.
// They are mirrors that copies share, and never the user's own: git changes the time of a
// borrowed object whenever it would write it, and git gc may remove one that a copy needs.
func (s *Store) mirror(ctx context.Context, from, to string, prune bool) (mirrors []string, err error) {
	sources := []string{from}
	for i := 0; i < len(sources); i++ {
		for line := range strings.Lines(readLine(filepath.Join(sources[i], "info", "alternates"))) {
			path, failed := fsutil.Resolve(fsutil.Abs(sources[i], strings.TrimSpace(line)))
			if failed == nil && line[0] != '#' && !s.hides(path) && !slices.Contains(sources, path) && s.isCopied(path) == s.isCopied(from) {
				sources = append(sources, path)
			}
		}
	}
	if s.isCopied(from) { // it borrows from mirrors already, and may be given up first
		return sources[1:], copyObjects(ctx, from, to, false)
	}
	for _, source := range sources {
		mirror := fsutil.Join(s.copies, mirrorPrefix+digest(source)[:12])
		mirrors, err = append(mirrors, mirror), errors.Join(err, copyObjects(ctx, source, mirror, prune))
	}
	return mirrors, err
}

// copyObjects adds the loose objects and packs that to lacks. With prune, it removes
// those that from lacks.
func copyObjects(ctx context.Context, from, to string, prune bool) error {
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	folders := slices.Compact(slices.Sorted(slices.Values(append(names(from, "", ""), names(to, "", "")...))))
	return each(ctx, len(folders), func(i int) (err error) {
		if len(folders[i]) != 2 && folders[i] != "pack" {
			return nil
		}
		from, to := fsutil.Join(from, folders[i]), fsutil.Join(to, folders[i])
		stale := map[string]bool{}
		for _, name := range names(to, "", "") {
			stale[name] = true
		}
		for _, name := range names(from, "", "") {
			if stale[name] || strings.HasPrefix(name, "tmp") || strings.HasPrefix(name, "multi-pack-index") {
				delete(stale, name)
				continue
			}
			source, _, failed := fsutil.Open(fsutil.Join(from, name))
			if failed != nil {
				continue // git has just packed it, or it is no object
			}
			err = errors.Join(err, writeWhole(to, func(f *os.File) (string, error) {
				_, err := f.ReadFrom(source)
				return fsutil.Join(to, name), err
			}), source.Close())
		}
		for name := range stale {
			if prune {
				err = errors.Join(err, os.Remove(fsutil.Join(to, name)))
			}
		}
		return err
	})
}

// copyGitState makes the git folder to, with all but the objects.
func (s *Store) copyGitState(own, common, to string) error {
	err := os.MkdirAll(fsutil.Join(to, "refs"), 0o777)
	for _, part := range [][2]string{{common, commonParts}, {own, ownParts}} {
		for _, name := range names(part[0], "", "") {
			matches := func(pattern string) bool { ok, _ := filepath.Match(pattern, name); return ok }
			if slices.ContainsFunc(strings.Fields(part[1]), matches) {
				err = errors.Join(err, s.copyTree(fsutil.Join(part[0], name), fsutil.Join(to, name)))
			}
		}
	}
	// The last value counts. These keep git from the origin, and from leaving processes behind.
	// A copy has the times and sizes that the index knows, but other inodes.
	const overrides = "\n[core]\n\tcheckStat = minimal\n\ttrustctime = false\n\tbare = false\n\tworktree = ..\n\tfsmonitor = false\n[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n"
	for _, path := range []string{fsutil.Join(common, "config"), fsutil.Join(own, "config.worktree")} {
		text := overrides
		if !s.hides(path) {
			text = readLine(path) + overrides
		}
		err = errors.Join(err, os.WriteFile(fsutil.Join(to, filepath.Base(path)), []byte(text), 0o666))
	}
	return err
}

// copyTree copies the files and folders at from that to lacks.
func (s *Store) copyTree(from, to string) error {
	e, err := lstat(from)
	switch {
	case err != nil || s.hides(from) || strings.HasSuffix(from, ".sample") || strings.HasSuffix(from, ".lock"):
	case e.isFile():
		err = copyFile(from, to, e)
	case e.Mode.IsDir():
		err = os.MkdirAll(to, 0o777)
		for _, name := range names(from, "", "") {
			err = errors.Join(err, s.copyTree(fsutil.Join(from, name), fsutil.Join(to, name)))
		}
		return err
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}
