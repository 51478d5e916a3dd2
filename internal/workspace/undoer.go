package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"cadre/internal/fsutil"
)

// An undoer plans all that it will write, stores the plan, and only then writes.
type undoer struct {
	*History
	editor
	step  *step
	files map[string]FileOutcome
	// ours is what the project holds at the paths that are to change, and result what they are to hold.
	ours, result tree
	// full is set once a disk has no room, and leaves the step to be finished later.
	full error
}

func (u *undoer) run(ctx context.Context, o UndoOptions) error {
	s := u.step
	from, to, during, end := s.after, s.before, undoing, undone
	if o.Redo {
		from, to, during, end = s.put, s.found, redoing, done
	} else {
		if s.state == done {
			s.found, s.put = tree{}, tree{}
		}
		for path, why := range s.leftOut {
			u.report(path, LeftOut, why, entry{})
		}
	}
	for _, path := range to.paths() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if _, ok := u.covers(fsutil.Join(u.project, path)); !ok || !filepath.IsLocal(path) {
			u.report(path, LeftOut, "it is in .git, or private", entry{})
		} else if !s.doubtful[path] || o.All || o.Redo {
			u.plan(path, from[path], to[path], o.Redo)
		} else if isShown(from[path], to[path]) {
			u.report(path, Doubtful, "it changed while none of the prompt's calls is known to have run", to[path])
		}
	}
	if o.DryRun {
		return nil
	}
	if !o.Redo {
		maps.Copy(s.found, u.ours)
		maps.Copy(s.put, u.result)
	}
	s.state, s.moved = during, time.Now().UnixNano()
	if err := u.saveStep(s); err != nil {
		return err
	}
	err := cmp.Or(u.apply(ctx), u.full)
	if err == nil {
		s.state = end
		err = u.saveStep(s)
	}
	return errors.Join(err, u.addNews(s.Conversation, slices.Compact(slices.Sorted(slices.Values(u.edited))), !o.Redo))
}

func (u *undoer) report(path string, effect Effect, reason string, wanted entry) {
	file := FileOutcome{Path: filepath.ToSlash(path), Effect: effect, Reason: reason}
	if wanted.isFile() {
		file.Content = u.store.blob(wanted.Content)
	} else if wanted.isLink() {
		file.Reason += fmt.Sprintf("; it was a link to %q", wanted.Content)
	}
	u.files[path] = file
}

func (u *undoer) conflict(path string, err error, wanted entry) {
	if u.report(path, Conflicted, err.Error(), wanted); isFull(err) {
		u.full = err
	}
}

// current stores what the project holds at a path.
func (u *undoer) current(path string) (entry, error) {
	e, err := u.peek(path)
	if err != nil || !e.exists() {
		return e, err
	} else if e.Size > u.maxFile {
		return e, errors.New("it has grown too large")
	}
	return u.look(path)
}

// plan decides what becomes of a path that is to go from base to wanted.
func (u *undoer) plan(path string, base, wanted entry, redo bool) {
	ours, err := u.current(path)
	result, effect := wanted, Restored
	put, planned := u.step.put[path]
	switch stored, _ := lstat(u.store.blob(cmp.Or(wanted.Content, "-"))); {
	case err != nil:
	case ours.Mode.IsDir() && base.Mode.IsDir() && wanted.Mode.IsDir():
		if result.Mode = mergeModes(base, ours, wanted); result.Mode != ours.Mode && (redo || !planned || ours.Mode != put.Mode) {
			u.ours[path], u.result[path] = ours, result
			u.report(path, Restored, "", entry{})
		}
		return
	case ours.same(wanted), !redo && planned && ours.same(put):
		return
	case wanted.isFile() && (!stored.exists() || stored.Size != wanted.Size):
		u.report(path, LeftOut, "its stored content is damaged", entry{})
		return
	case ours.same(base):
	case base.Mode.IsDir() && !wanted.exists(): // the user has put something else in a new folder's place
		return
	case ours.isFile() && base.isFile() && wanted.isFile():
		effect = Merged
		if result, err = u.merge(base, ours, wanted); err == nil && result.same(ours) {
			return
		}
	case !ours.exists() && !base.Mode.IsDir():
		err = errors.New("it was deleted since")
	case !ours.exists():
	case !base.exists():
		err = errors.New("something else was put there since")
	default:
		err = errors.New("it was changed since")
	}
	if err != nil {
		u.conflict(path, err, wanted)
		return
	}
	if u.ours[path], u.result[path] = ours, result; result.unlessFolder().exists() {
		u.report(path, effect, "", entry{})
	} else if ours.unlessFolder().exists() {
		u.report(path, Removed, "", entry{})
	}
}

// merge returns ours with the changes that lead from base to wanted.
func (u *undoer) merge(base, ours, wanted entry) (entry, error) {
	result := entry{Mode: mergeModes(base, ours, wanted), Content: ours.Content, Size: ours.Size}
	switch base.Content {
	case wanted.Content:
		return result, nil
	case ours.Content:
		result.Content, result.Size = wanted.Content, wanted.Size
		return result, nil
	}
	merged, clashes, err := u.store.mergeContent(base.Content, ours.Content, wanted.Content, "")
	if errors.Is(err, errNotText) {
		err = fmt.Errorf("it was changed since, and %w", err)
	} else if clashes {
		err = errors.New("the same lines were changed since")
	}
	merged.Mode = result.Mode
	return merged, err
}

// apply removes first, from the bottom up, since a file may take a folder's place.
func (u *undoer) apply(ctx context.Context) error {
	paths := u.result.paths()
	for _, path := range slices.Backward(paths) {
		if ours, result := u.ours[path], u.result[path]; ctx.Err() == nil && ours.exists() && (!result.exists() || ours.Mode.IsDir() != result.Mode.IsDir()) {
			u.replace(path, ours, entry{})
			u.ours[path] = entry{}
		}
	}
	for _, path := range paths {
		if ctx.Err() == nil && u.result[path].exists() {
			u.replace(path, u.ours[path], u.result[path])
		}
	}
	return ctx.Err()
}

func (u *undoer) replace(path string, old, e entry) {
	now, err := u.current(path)
	switch {
	case err == nil && now.Mode.IsDir() && old.Mode.IsDir() && e.Mode.IsDir():
		err = u.chmod(path, e.Mode.Perm())
	case err != nil || now.same(e):
	case !now.same(old):
		err = errors.New("something else is there now")
	case e.exists():
		err = u.makeFolders(filepath.Dir(path))
		fallthrough
	default:
		if err == nil {
			err = u.write(path, now, e)
		}
	}
	if err != nil {
		u.conflict(path, err, u.result[path])
	}
}

func (u *undoer) makeFolders(path string) error {
	if u.isFolder(path) {
		return nil
	}
	if err := u.makeFolders(filepath.Dir(path)); err != nil {
		return err
	}
	return u.root.Mkdir(path, 0o777)
}
