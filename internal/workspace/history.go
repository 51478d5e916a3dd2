package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"cadre/internal/fsutil"
)

// undoHeader starts each of a history's sheets.
const undoHeader = "cadre undo 1\n"

// A history's files, besides the stored content.
const (
	stepPrefix   = "step-" // followed by the time of its end, so that they sort
	runPrefix    = "run-"  // the log of a prompt that is running, or was killed
	beforeSuffix = "+before"
	newsPrefix   = "news-" // what a conversation has not been told yet
)

// keepUnreadable is how long a log that cannot be read waits for the cadre that wrote it.
const keepUnreadable = 7 * 24 * time.Hour

// A History holds what a project's latest prompts changed, so that it can be taken back.
// Several processes can use it at once.
type History struct {
	store   *Store
	project string

	maxSteps    int
	maxBytes    int64 // of all steps
	maxSnapshot int64 // of the content that one look at the tree stores
	maxFile     int64
	maxLoose    int // files, in a folder that is not a git repository
	maxCopied   int // files, in a project of which a snapshot stores even the small ones that git has
	patience    time.Duration
}

// NewHistory does no I/O. records is a private folder for this history alone. Both paths are
// absolute, and project holds no link. leaveOut names the paths that are never read.
func NewHistory(records, project string, leaveOut func(path string) bool) *History {
	store := NewStore(records, records)
	store.home, store.LeaveOut, store.maxFiles = records, leaveOut, 300_000
	return &History{
		store: store, project: project,
		maxSteps: 100, maxBytes: 1 << 30, maxSnapshot: 256 << 20, maxFile: 16 << 20, maxLoose: 50_000, maxCopied: 500,
		patience: 20 * time.Second,
	}
}

// A Prompt is what the user asked for.
type Prompt struct {
	Conversation string    `json:"session_id"`
	Text         string    `json:"text"`
	Started      time.Time `json:"started"`
	// Killed says that cadre did not live to see its end.
	Killed bool `json:"killed,omitempty"`
}

func (p Prompt) line(text sheet) sheet {
	return text.line("prompt", p.Conversation, p.Text, p.Started.UnixNano())
}

func promptIn(l line) Prompt {
	return Prompt{Conversation: l.key, Text: l.value, Started: time.Unix(0, l.n[0]).UTC()}
}

// The states of a step. Those in between are left by an undo or redo that was interrupted.
const (
	done    = "done"
	undoing = "undoing"
	undone  = "undone"
	redoing = "redoing"
)

// A step is what one prompt changed.
type step struct {
	Prompt
	name  string
	state string
	moved int64 // when it was last undone or redone
	// before and after have the same paths.
	before, after tree
	// doubtful holds those that changed while none of its calls ran.
	doubtful map[string]bool
	// leftOut holds why other changes cannot be taken back, by path.
	leftOut map[string]string
	// found is what undo found at the paths that it changed, and put what it put there.
	found, put tree
}

func newStep(p Prompt) *step {
	return &step{Prompt: p, state: done, before: tree{}, after: tree{}, found: tree{}, put: tree{}, doubtful: map[string]bool{}, leftOut: map[string]string{}}
}

func (s *step) trees() map[string]tree {
	return map[string]tree{"before": s.before, "after": s.after, "found": s.found, "put": s.put}
}

func (h *History) saveStep(s *step) error {
	text := s.line(sheet(undoHeader)).trees(s.trees())
	if s.Killed {
		text = text.line("killed", "", "")
	}
	for path := range s.doubtful {
		text = text.line("doubtful", path, "")
	}
	for path, why := range s.leftOut {
		text = text.line("left", path, why)
	}
	return h.store.write(s.name, text.line("end", s.state, "", s.moved))
}

func (h *History) loadStep(name string) (*step, error) {
	s := newStep(Prompt{})
	s.name = name
	err := readSheet(h.store.path(name), undoHeader, s.trees(), func(l line) bool {
		switch l.word {
		case "prompt":
			s.Prompt = promptIn(l)
		case "killed":
			s.Killed = true
		case "doubtful":
			s.doubtful[l.key] = true
		case "left":
			s.leftOut[l.key] = l.value
		case "end":
			s.state, s.moved = l.key, l.n[0]
		default:
			return false
		}
		return true
	})
	if err != nil {
		return nil, fmt.Errorf("%w: use the cadre that wrote it, or remove it to pass over its prompt", err)
	}
	return s, nil
}

// stepNames returns the latest first.
func (h *History) stepNames() []string {
	found := names(h.store.records, stepPrefix, "")
	slices.Sort(found)
	slices.Reverse(found)
	return found
}

// locked runs f once the prompts of killed processes have become steps.
func (h *History) locked(ctx context.Context, f func() error) error {
	s := h.store
	return s.locked(ctx, func() error {
		for _, lock := range names(s.records, runPrefix, lockSuffix) {
			owner, name := flock.New(s.path(lock)), strings.TrimSuffix(lock, lockSuffix)
			if free, _ := owner.TryLock(); !free {
				continue
			}
			log, _ := lstat(s.path(name))
			expired := time.Since(time.Unix(0, log.Modified)) > keepUnreadable
			if _, err := h.conclude(ctx, name, true); err == nil || expired && ctx.Err() == nil {
				h.forget(name, owner)
			}
			_ = owner.Close()
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		return f()
	})
}

func (h *History) forget(run string, owner *flock.Flock) {
	_ = errors.Join(os.Remove(h.store.path(run)), os.Remove(h.store.path(run+beforeSuffix)), owner.Close(), os.Remove(owner.Path()))
}

// prune drops the oldest steps that are over the limits. Unless more prompts are running
// than own, since they store content at any time, it removes the content that nothing names.
func (h *History) prune(own int, inUse tree) error {
	s := h.store
	last, _ := s.load(lastSnapshot)
	live, counted, talks := []tree{last.Base, inUse}, map[string]bool{}, map[string]bool{}
	var bytes int64
	var unknown error
	for i, name := range h.stepNames() {
		step, err := h.loadStep(name)
		var trees []tree
		if err == nil {
			trees = slices.Collect(maps.Values(step.trees()))
		}
		for _, t := range trees {
			for _, e := range t {
				if !counted[e.Content] {
					counted[e.Content], bytes = true, bytes+e.Size
				}
			}
		}
		switch {
		case i >= h.maxSteps || i > 0 && bytes > h.maxBytes:
			_ = os.Remove(s.path(name))
		case err != nil:
			unknown = err
		default:
			live, talks[newsPrefix+escape(step.Conversation)] = append(live, trees...), true
		}
	}
	if unknown != nil || len(names(s.records, runPrefix, lockSuffix)) > own {
		return nil
	}
	for _, name := range names(s.records, "", "") {
		if strings.HasPrefix(name, trash) || strings.HasPrefix(name, newsPrefix) && !talks[name] {
			_ = os.Remove(s.path(name))
		}
	}
	return s.keepOnly(live)
}

// News returns, once, the files of a conversation that were taken back or brought
// back since it last asked. Their value is true if they are taken back.
func (h *History) News(conversation string) map[string]bool {
	path := filepath.Join(h.store.home, newsPrefix+escape(conversation))
	news := readNews(path)
	if len(news) > 0 {
		_ = os.Remove(path)
	}
	return news
}

func readNews(path string) map[string]bool {
	news := map[string]bool{}
	_ = readSheet(path, undoHeader, nil, func(l line) bool {
		if l.word != "end" {
			news[l.key] = l.word == undone
		}
		return true
	})
	return news
}

// addNews lets an undo and a redo of one file cancel out.
func (h *History) addNews(conversation string, paths []string, back bool) error {
	name := newsPrefix + escape(conversation)
	news, text := readNews(h.store.path(name)), sheet(undoHeader)
	for _, path := range paths {
		if was, known := news[path]; known && was != back {
			delete(news, path)
		} else {
			news[path] = back
		}
	}
	for path, back := range news {
		text = text.line(map[bool]string{true: undone, false: done}[back], path, "")
	}
	return h.store.write(name, text.line("end", "", ""))
}

// covers returns path relative to the project, if undo may change it.
func (h *History) covers(path string) (rel string, ok bool) {
	rel, ok = fsutil.Rel(h.project, path)
	return rel, ok && rel != "." && !slices.ContainsFunc(strings.Split(rel, string(filepath.Separator)), isGit) && !h.leavesOut(rel)
}

func (h *History) leavesOut(rel string) bool {
	path, name := fsutil.Join(h.project, rel), filepath.Base(rel)
	return isGit(name) || name == staged || path == h.store.records || h.store.hides(path)
}
