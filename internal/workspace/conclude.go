package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cadre/internal/fsutil"
)

const commandsUnknown = "what commands changed is not known, since "

// conclude makes a step of a prompt's log, unless the prompt changed nothing. It takes a change
// for the prompt's if a write made it, or if it was made while a command ran.
func (h *History) conclude(ctx context.Context, name string, killed bool) (changed bool, err error) {
	log, err := h.readLog(name)
	if err != nil {
		return false, err
	}
	var before tree
	var ignored []string
	if log.Killed = killed; len(log.spans) > 0 {
		var differing []sighting
		if before, differing, ignored, err = h.differences(ctx, name, log); err == nil {
			err = h.addCommands(ctx, name, log, before, differing)
		}
		if ctx.Err() != nil {
			return false, ctx.Err()
		} else if err != nil {
			log.step, before = newStep(log.Prompt), nil
			log.leftOut["."] = commandsUnknown + err.Error()
		}
	}
	if err := errors.Join(h.addWrites(log, before), h.fetch(ctx, log.before)); err != nil {
		return false, err
	}
	log.sift()
	h.addNewlyIgnored(log, ignored)
	if len(log.before) == 0 && len(log.leftOut) == 0 {
		return false, nil
	}
	if !killed {
		log.last = time.Now().UnixNano()
	}
	log.name = fmt.Sprintf("%s%019d-%.8s", stepPrefix, log.last, strings.TrimPrefix(name, runPrefix))
	return true, h.saveStep(log.step)
}

// addCommands adds the paths that differ from the snapshot.
func (h *History) addCommands(ctx context.Context, name string, log *runLog, before tree, differing []sighting) error {
	if len(differing) == 0 {
		return nil
	}
	moved := map[entry]string{} // the content of what is gone, by what a move keeps
	likeness := func(e entry) entry {
		if e.isLink() {
			return e
		}
		return entry{Mode: e.Mode, Size: e.Size, Modified: e.Modified}
	}
	for _, d := range differing {
		if was := before[d.path]; was.unlessFolder().exists() && !d.exists() {
			moved[likeness(was)] = was.Content
		}
	}
	differing = slices.DeleteFunc(differing, func(d sighting) bool { // one that was ignored is gone, or is not our concern
		return before[d.path].Content == unseen && d.exists() || !before[d.path].exists() && wasUnseen(before, d.path)
	})
	if err := h.keepAll(ctx, differing, nil); err != nil {
		return err
	}
	others := h.othersResults(name, log.Started)
	for _, d := range differing {
		was := before[d.path]
		ours, at := h.byCommand(log, d, was)
		if from, ok := moved[likeness(d.entry)]; ok && !was.exists() {
			if ours = ours || at <= log.last; from == unseen {
				d.Content = unseen // removing it would lose what cannot be put back
			}
		}
		if slices.ContainsFunc(others, func(t tree) bool { e, ok := t[d.path]; return ok && e.identical(d.entry) }) {
			continue
		}
		if log.before[d.path], log.after[d.path] = was, d.entry; !ours {
			log.doubtful[d.path] = true
		}
	}
	return nil
}

func wasUnseen(before tree, path string) bool {
	dir := filepath.Dir(path)
	return dir != "." && (before[dir].Content == unseen || !before[dir].exists() && wasUnseen(before, dir))
}

// byCommand reports whether a command was running when a path became as it is, and the path's own time.
func (h *History) byCommand(log *runLog, now sighting, was entry) (ours bool, at int64) {
	at = now.changedAt()
	switch {
	case now.isFile():
	case now.isLink(), now.Mode.IsDir() && was.Mode.IsDir():
		at, _ = changeTime(filepath.Join(h.project, now.path))
	default: // only its folder tells the time, and only that of its last change
		at = h.folderChangedAt(now.path)
		return log.spans[0][0]-fsutil.Tick(at) <= at && (at <= log.last || !log.Killed), at
	}
	// What is older than the prompt came with a folder that was moved. At a new path it may be the only copy.
	for dir := filepath.Dir(now.path); dir != "." && was.exists() && at < log.Started.UnixNano(); dir = filepath.Dir(dir) {
		if moved, _ := changeTime(filepath.Join(h.project, dir)); log.inCommand(moved) {
			return true, at
		}
	}
	return log.inCommand(at), at
}

// addNewlyIgnored names what commands made that stays, though it may not be ignored after an undo.
func (h *History) addNewlyIgnored(log *runLog, ignored []string) {
	newRules := slices.ContainsFunc(log.before.paths(), func(path string) bool { return filepath.Base(path) == ".gitignore" && !log.doubtful[path] })
	for _, path := range ignored {
		_, written := log.first[path]
		if at, _ := changeTime(filepath.Join(h.project, path)); !written && at <= log.last && (newRules || isGit(filepath.Base(path))) {
			log.leftOut[path] = "it is new, but ignored or git's own"
		}
	}
}

// differences returns what lstat says of the paths for which the prompt's snapshot does not vouch, and the
// new ignored paths. Of the snapshot it returns only the folders, and what differs, was written or is unseen.
func (h *History) differences(ctx context.Context, name string, log *runLog) (before tree, differing []sighting, ignored []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, h.patience)
	defer cancel()
	l, err := h.list(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	var unread error
	snapshot := func(yield func(string, entry) bool) {
		unread = readSheet(h.store.path(name+beforeSuffix), undoHeader, nil, func(l line) bool {
			return l.word == "end" || l.word == "before" && yield(l.key, l.entry())
		})
	}
	before = tree{}
	remember := func(path string, was entry) {
		was.Content = strings.Clone(was.Content) // or the snapshot's text would stay in memory
		before[strings.Clone(path)] = was
	}
	compare := func(path string, was, now entry) {
		if now.isLink() && was.isLink() {
			now, _ = h.keep(path, now)
		} else if now.Mode == fs.ModeIrregular && was.Mode != fs.ModeIrregular {
			now = entry{} // a pipe or socket is not ours to remove
		}
		differs := now.isFile() && !was.vouchesFor(now) || !now.isFile() && !now.identical(was) && now.Mode != fs.ModeIrregular
		if differs {
			differing = append(differing, sighting{path, now})
		}
		if _, written := log.first[path]; was.exists() && (differs || written || !was.isFile() || was.Content == unseen) {
			remember(path, was)
		}
	}
	project := editor{top: h.project}
	err = h.compare(ctx, l, snapshot, compare, func(path string, was entry) { // gone, or ignored
		if now, err := project.peek(path); err == nil {
			compare(path, was, now)
		}
		remember(path, was)
	})
	ignored = slices.DeleteFunc(l.skipped, func(path string) bool { return before[path].exists() || wasUnseen(before, path) })
	return before, differing, ignored, cmp.Or(err, unread)
}

// folderChangedAt returns when the nearest folder above a path last had a name added or removed.
func (h *History) folderChangedAt(path string) int64 {
	for {
		path = filepath.Dir(path)
		if at, ok := changeTime(filepath.Join(h.project, path)); ok || path == "." {
			return at
		}
	}
}

// othersResults returns what other prompts, and undo, are known to have written since a time.
func (h *History) othersResults(own string, since time.Time) (results []tree) {
	for _, lock := range names(h.store.records, runPrefix, lockSuffix) {
		if name := strings.TrimSuffix(lock, lockSuffix); name != own {
			log, _ := h.readLog(name)
			results = append(results, log.latest)
		}
	}
	for _, name := range h.stepNames() {
		if file, _ := lstat(h.store.path(name)); file.Modified < since.UnixNano()-fsutil.Tick(file.Modified) {
			continue
		}
		step, err := h.loadStep(name)
		if err != nil {
			continue
		}
		if name > fmt.Sprintf("%s%019d", stepPrefix, since.UnixNano()) {
			maps.DeleteFunc(step.after, func(path string, _ entry) bool { return step.doubtful[path] })
			results = append(results, step.after)
		}
		if step.moved > since.UnixNano() {
			results = append(results, map[bool]tree{true: step.found, false: step.put}[step.state == done])
		}
	}
	return results
}

// addWrites adds what is known exactly, so that the user's changes before and after it stay apart.
func (h *History) addWrites(log *runLog, before tree) error {
	for path, was := range log.first {
		seen := before[path]
		if log.late[path] && before != nil && seen.missing() == "" && !seen.vouchesFor(was) && !wasUnseen(before, path) &&
			(!was.isFile() || log.inCommand(was.changedAt()) || was.changedAt() < log.Started.UnixNano()) {
			was = seen // a command got there first
		}
		now, err := (&editor{top: h.project}).peek(path)
		put, finished := log.latest[path]
		byCommand := log.inCommand(now.changedAt()) || now.changedAt() < put.changedAt()
		if !now.isFile() {
			byCommand = len(log.spans) > 0 && log.spans[len(log.spans)-1][1] >= put.changedAt() && (!log.Killed || h.folderChangedAt(path) <= log.last)
		}
		if delete(log.doubtful, path); err == nil && (byCommand || !finished) {
			if put, err = h.keep(path, now); err != nil {
				return err
			}
		}
		if log.before[path], log.after[path] = was, put; !finished && !byCommand {
			log.doubtful[path] = true
		}
	}
	return nil
}

// sift drops what did not change after all, and sets apart what cannot be taken back.
func (s *step) sift() {
	for path, before := range s.before {
		after := s.after[path]
		why := cmp.Or(before.missing(), after.missing())
		untouched := before.Size == after.Size && before.Modified == after.Modified && before.Mode == after.Mode
		if before.isFile() && before.missing() == "" && !untouched {
			why = "" // undo cannot replace the file, but can say where its earlier content is
		}
		if _, known := s.leftOut[path]; why != "" && !untouched && !s.doubtful[path] && !known && (before.Content != unseen || !after.exists()) {
			s.leftOut[path] = why
		}
		if _, left := s.leftOut[path]; left || why != "" || before.identical(after) {
			delete(s.before, path)
			delete(s.after, path)
			delete(s.doubtful, path)
		}
	}
}
