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
	"sync"
	"time"
)

const commandsUnknown = "what commands changed is not known, since "

// A runLog is what a Recorder wrote.
type runLog struct {
	*step
	// spans are the times in which commands ran.
	spans [][2]int64
	last  int64
	// first is what the first write to each path found, and latest what the last one put there.
	first, latest tree
	// late holds the paths that were first written once a command had run.
	late map[string]bool
}

func (h *History) readLog(name string) (*runLog, error) {
	log := &runLog{step: newStep(Prompt{}), first: tree{}, latest: tree{}, late: map[string]bool{}}
	err := readSheet(h.store.path(name), undoHeader, map[string]tree{"put": log.latest}, func(l line) bool {
		switch {
		case l.word == "prompt":
			log.Prompt = promptIn(l)
		case l.word == "left":
			log.leftOut[l.key] = l.value
		case l.word == "found":
			if _, known := log.first[l.key]; !known {
				log.first[l.key], log.late[l.key] = l.entry(), len(log.spans) > 0
			}
			delete(log.latest, l.key)
		case l.word == "begin":
			log.spans, log.last = append(log.spans, [2]int64{l.n[0], l.n[0]}), l.n[0]
		case l.word == "alive" && len(log.spans) > 0:
			log.spans[len(log.spans)-1][1], log.last = l.n[0], l.n[0]
		case l.word == "at":
			log.last = l.n[0]
		default:
			return false
		}
		return true
	})
	if size, _ := lstat(h.store.path(name)); errors.Is(err, errCutShort) || errors.Is(err, fs.ErrNotExist) || size.Size == 0 {
		err = nil // a log has no end
	}
	return log, err
}

func (e entry) changedAt() int64 { return cmp.Or(e.Stamp.Changed, e.Modified) }

// byCommand reports whether a command was running at a time that the file system gave.
func (log *runLog) byCommand(at int64) bool {
	return slices.ContainsFunc(log.spans, func(span [2]int64) bool { return span[0]-tick(at) <= at && at <= span[1] })
}

// conclude makes a step of a prompt's log, unless the prompt changed nothing. It takes a change
// for the prompt's if a write made it, or if it was made while a command ran.
func (h *History) conclude(ctx context.Context, name string, killed bool) (changed bool, err error) {
	log, err := h.readLog(name)
	if err != nil {
		return false, err
	}
	var before tree
	if log.Killed = killed; len(log.spans) > 0 {
		if before, err = h.store.readTree(name + beforeSuffix); err == nil {
			err = h.addCommands(ctx, name, log, before)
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
	if log.sift(); len(log.before) == len(log.doubtful) && len(log.leftOut) == 0 && (!killed || len(log.doubtful) == 0) {
		return false, nil
	}
	if !killed {
		log.last = time.Now().UnixNano()
	}
	log.name = fmt.Sprintf("%s%019d-%.8s", stepPrefix, log.last, strings.TrimPrefix(name, runPrefix))
	return true, h.saveStep(log.step)
}

// addCommands adds how the tree differs from the snapshot.
func (h *History) addCommands(ctx context.Context, name string, log *runLog, before tree) error {
	differing, err := h.differences(ctx, before)
	if err != nil || len(differing) == 0 {
		return err
	}
	moved := map[entry]string{} // the content of what is gone, by what a move keeps
	likeness := func(e entry) entry { return entry{Mode: e.Mode, Size: e.Size, Modified: e.Modified} }
	for _, d := range differing {
		if was := before[d.path]; was.isFile() && !d.exists() {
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
		was, at := before[d.path], d.changedAt()
		ours := log.byCommand(at)
		if d.isLink() {
			at, _ = changeTime(filepath.Join(h.project, d.path))
			ours = log.byCommand(at) || at < log.Started.UnixNano() // it came with its folder
		} else if !d.isFile() { // only its folder tells the time, and only that of its last change
			at = h.folderChangedAt(d.path)
			ours = log.spans[0][0]-tick(at) <= at && (at <= log.last || !log.Killed)
		} else if from, ok := moved[likeness(d.entry)]; ok && !was.exists() {
			if ours = ours || at <= log.last; from == unseen {
				d.Content = unseen // removing it would lose what cannot be put back
			}
		}
		if slices.ContainsFunc(others, func(t tree) bool { e, ok := t[d.path]; return ok && e.same(d.entry) }) {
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

// differences returns what lstat says of the paths for which before does not vouch.
func (h *History) differences(ctx context.Context, before tree) (differing []sighting, err error) {
	ctx, cancel := context.WithTimeout(ctx, h.patience)
	defer cancel()
	var mu sync.Mutex
	compare := func(path string, e entry) {
		was := before[path]
		if e.isLink() && was.isLink() {
			e, _ = h.keep(path, e)
		}
		if e.isFile() && !was.vouchesFor(e) || !e.isFile() && !e.same(was) && e.Mode != fs.ModeIrregular {
			mu.Lock()
			defer mu.Unlock()
			differing = append(differing, sighting{path, e})
		}
	}
	listed, _, err := h.survey(ctx, func(int) func(string, entry) { return compare })
	if err != nil {
		return nil, err
	}
	slices.Sort(listed)
	project := editor{top: h.project}
	for path := range before { // gone, or ignored by now
		if _, ok := slices.BinarySearch(listed, path); !ok {
			if e, err := project.peek(path); err == nil {
				compare(path, e)
			}
		}
	}
	return differing, nil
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
		if file, _ := lstat(h.store.path(name)); file.Modified < since.UnixNano()-tick(file.Modified) {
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
			(!was.isFile() || log.byCommand(was.changedAt()) || was.changedAt() < log.Started.UnixNano()) {
			was = seen // a command got there first
		}
		now, err := (&editor{top: h.project}).peek(path)
		put, finished := log.latest[path]
		byCommand := log.byCommand(now.changedAt()) || now.changedAt() < put.changedAt()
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
		if _, known := s.leftOut[path]; why != "" && !untouched && !s.doubtful[path] && !known && (before.Content != unseen || !after.exists()) {
			s.leftOut[path] = why
		}
		if _, left := s.leftOut[path]; left || why != "" || before.same(after) {
			delete(s.before, path)
			delete(s.after, path)
			delete(s.doubtful, path)
		}
	}
}
