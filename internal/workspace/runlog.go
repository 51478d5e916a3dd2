package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"cadre/internal/fsutil"
)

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

// inCommand reports whether a command was running at a time that the file system gave.
func (log *runLog) inCommand(at int64) bool {
	return slices.ContainsFunc(log.spans, func(span [2]int64) bool { return span[0]-fsutil.Tick(at) <= at && at <= span[1] })
}
