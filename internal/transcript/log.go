package transcript

import (
	"encoding/json"
	"fmt"
	"os"
	"time"

	"cadre/internal/event"
	"cadre/internal/fsutil"
)

// syncInterval bounds what a power cut can lose. A killed process loses
// nothing, since Append hands each event to the kernel before it returns.
const syncInterval = time.Second

// lockPatience outlasts a process that a killed cadre was just starting, which has its locks until it runs its program.
const lockPatience = 500 * time.Millisecond

// A Log is a transcript that this process has claimed. One goroutine uses it at a time.
type Log struct {
	store   *Store
	file    *os.File
	encoder *json.Encoder
	sync    *time.Timer
	syncDue time.Time
}

// claim takes over file, and closes it on failure.
func (s *Store) claim(id string, file *os.File) (*Log, error) {
	locked, err := fsutil.TryLock(file)
	for deadline := time.Now().Add(lockPatience); !locked && err == nil && time.Now().Before(deadline); locked, err = fsutil.TryLock(file) {
		time.Sleep(lockPatience / 50)
	}
	if locked {
		return &Log{store: s, file: file, encoder: event.NewEncoder(file)}, nil
	}
	file.Close()
	if err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", file.Name(), err)
	}
	return nil, fmt.Errorf("conversation %s is in use by a running agent; wait for it to end, or stop it", id)
}

// mend makes the file end with a whole line.
func (l *Log) mend(c content) (err error) {
	if c.cut {
		err = os.Truncate(l.file.Name(), c.size)
	} else if c.unterminated {
		_, err = l.file.WriteString("\n")
	}
	if err != nil {
		return unwritable(err)
	}
	return nil
}

// Append stores an event. After one failure every later Append fails too, so
// that only the last line can be damaged.
func (l *Log) Append(e event.Event) error {
	if err := l.encoder.Encode(e); err != nil {
		return unwritable(err)
	}
	if now := time.Now(); now.After(l.syncDue) {
		l.syncDue = now.Add(syncInterval)
		l.sync = time.AfterFunc(syncInterval, func() { _ = l.file.Sync() })
	}
	return nil
}

// Close gives up the claim at once, and syncs in the background: see [Store.Wait].
func (l *Log) Close() {
	fsutil.Unlock(l.file)
	if l.sync != nil {
		l.sync.Stop()
	}
	l.store.closing.Go(func() {
		_ = l.file.Sync()
		l.file.Close()
	})
}
