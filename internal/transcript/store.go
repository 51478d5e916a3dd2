// Package transcript stores each agent's events in a file of JSON lines, which
// one process at a time may add to.
package transcript

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"cadre/internal/event"
)

const (
	prefix = "agent-"
	suffix = ".jsonl"
	// shortID is how much of an id will do, if no other starts the same.
	shortID = 6
)

// ErrUnknown is wrapped by the error for an id that has no transcript.
var ErrUnknown = errors.New("this project has no conversation")

// A Store holds the transcripts of one project. It is safe for concurrent use.
// The events that it returns may be shared with other callers, and must not be changed.
type Store struct {
	dir      string
	closing  sync.WaitGroup
	lastRead atomic.Pointer[content]
}

// NewStore returns the store in a folder. It creates nothing yet.
func NewStore(dir string) *Store { return &Store{dir: dir} }

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// NewID returns an id for a new agent.
func NewID() string {
	var id [6]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:])
}

// Path returns the file that holds the agent's transcript.
func (s *Store) Path(id string) string { return filepath.Join(s.dir, prefix+id+suffix) }

// Create starts an empty transcript.
func (s *Store) Create(id string) (*Log, error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, unwritable(err)
	}
	file, err := os.OpenFile(s.Path(id), os.O_RDWR|os.O_APPEND|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, unwritable(err)
	}
	return s.claim(id, file)
}

// Open reads a transcript, and claims it for more events. If its last line was
// cut short, that line is dropped and notice says so.
func (s *Store) Open(id string) (log *Log, events []event.Event, notice string, err error) {
	file, err := s.open(id, os.O_RDWR|os.O_APPEND)
	if err != nil {
		return nil, nil, "", err
	}
	if log, err = s.claim(id, file); err != nil {
		return nil, nil, "", err
	}
	content, err := s.read(file)
	if err == nil {
		err = log.mend(content)
	}
	if err != nil {
		log.Close()
		return nil, nil, "", err
	}
	if content.cut {
		notice = fmt.Sprintf("the last line of %s was incomplete, and has been dropped", file.Name())
	}
	return log, content.events, notice, nil
}

// Read returns a transcript's whole events, even while another process adds to it.
func (s *Store) Read(id string) ([]event.Event, error) {
	file, err := s.open(id, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := s.read(file)
	return content.events, err
}

// Wait returns when every closed log has reached the disk.
func (s *Store) Wait() { s.closing.Wait() }

func (s *Store) open(id string, flag int) (*os.File, error) {
	if id == "" || strings.ContainsFunc(id, func(r rune) bool { return !isAlphanumeric(r) }) {
		return nil, s.unknown(id, "")
	}
	id = strings.ToLower(id)
	file, err := os.OpenFile(s.Path(id), flag, 0)
	if errors.Is(err, fs.ErrNotExist) && len(id) >= shortID {
		if matches, _ := fs.Glob(os.DirFS(s.dir), prefix+id+"*"+suffix); len(matches) == 1 {
			file, err = os.OpenFile(filepath.Join(s.dir, matches[0]), flag, 0)
		}
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, s.unknown(id, s.projectOf(id))
	case err != nil && flag != os.O_RDONLY:
		return nil, unwritable(err)
	}
	return file, err
}

func (s *Store) unknown(id, itsProject string) error {
	if itsProject != "" {
		return fmt.Errorf("%w %q: it belongs to %s; run cadre there, or pass that folder with -C", ErrUnknown, id, itsProject)
	}
	return fmt.Errorf("%w %q; `cadre history` lists the ids", ErrUnknown, id)
}

// projectOf looks for the id among the other projects' transcripts.
func (s *Store) projectOf(id string) string {
	projects := filepath.Dir(s.dir)
	matches, _ := fs.Glob(os.DirFS(projects), "*/"+prefix+id+suffix)
	for _, match := range matches {
		if entry, err := peek(filepath.Join(projects, match)); err == nil {
			return entry.Project
		}
	}
	return ""
}

func unwritable(err error) error {
	return fmt.Errorf("cannot save the transcript: %w; make room or fix the permissions there, or set CADRE_HOME to another folder", err)
}
