package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"cadre/internal/diag"
	"cadre/internal/document"
	"cadre/internal/fsutil"
)

// version is the newest format of the record that this program reads.
const version = 1

// A Store holds the user's plugins. Each version of a plugin has a folder that never
// changes, files/NAME/FOLDER, so that one write of the record installs it.
type Store struct{ dir string }

// NewStore does no I/O.
func NewStore(cadreHome string) Store { return Store{filepath.Join(cadreHome, "plugins")} }

type record struct {
	Version int         `json:"version"`
	Plugins []Installed `json:"plugins"`
}

// Installed is what the record says of one plugin.
type Installed struct {
	Name string `json:"name"`
	Source
	// Commit is empty for a folder that is no git repository.
	Commit string `json:"commit,omitempty"`
	// Content is a digest of all its files, and Programs of those that a command could run.
	Content  string `json:"content"`
	Programs string `json:"programs"`
	Folder   string `json:"folder"`
	// Asks spells out what it would run or be granted. That has effect only if the user has Agreed.
	Asks   []string `json:"asks,omitempty"`
	Agreed bool     `json:"agreed"`
}

// Files returns the folder that holds the files of all the plugins, and nothing else.
func (s Store) Files() string { return filepath.Join(s.dir, "files") }

// Dir returns the folder of an installed plugin.
func (s Store) Dir(in Installed) string {
	return filepath.Join(s.Files(), strings.ToLower(in.Name), in.Folder)
}

// Identify returns a name for an installed file that lasts through updates, or "" for any other path.
func (s Store) Identify(path string) string {
	rel, inside := fsutil.Rel(s.Files(), path)
	if parts := strings.SplitN(filepath.ToSlash(rel), "/", 3); inside && len(parts) == 3 {
		return parts[0] + ":" + parts[2]
	}
	return ""
}

func (s Store) recordPath() string { return filepath.Join(s.dir, "installed.json") }

// List returns the installed plugins, oldest first.
func (s Store) List() ([]Installed, error) {
	data, err := os.ReadFile(s.recordPath())
	if _, dirErr := os.Stat(s.dir); err != nil && (errors.Is(err, fs.ErrNotExist) || dirErr != nil) {
		return nil, nil
	}
	var r record
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err == nil && slices.ContainsFunc(r.Plugins, func(in Installed) bool { return !isName(in.Name) || !isName(in.Folder) }) {
		err = errors.New("a name or a folder is not valid")
	}
	switch {
	case r.Version > version:
		return nil, document.TooNew(s.recordPath(), r.Version, version)
	case err != nil:
		return nil, fmt.Errorf("cannot read %s (%w); mend it, or remove it and install the plugins again", s.recordPath(), err)
	}
	return r.Plugins, nil
}

// Find returns the installed plugin of a name, in any case.
func (s Store) Find(name string) (Installed, error) {
	all, err := s.List()
	if err != nil {
		return Installed{}, err
	}
	var names []string
	for _, in := range all {
		if strings.EqualFold(in.Name, name) {
			return in, nil
		}
		names = append(names, in.Name)
	}
	if len(names) == 0 {
		return Installed{}, fmt.Errorf("no plugin named %q is installed, nor any other", name)
	}
	return Installed{}, fmt.Errorf("no plugin named %q is installed; %s", name, diag.Choose(name, names))
}

// Open reads an installed plugin. It fails if the files are gone, since they may have held guards.
func (s Store) Open(in Installed) (*Plugin, error) {
	if _, err := os.Stat(s.Dir(in)); err != nil {
		return nil, fmt.Errorf("the files of the plugin %s are missing; run `cadre plugin update %[1]s` or `cadre plugin remove %[1]s`", in.Name)
	}
	p := s.Read(s.Dir(in), in.Name)
	p.Grants = func(asks ...string) bool {
		return !slices.ContainsFunc(asks, func(ask string) bool { return !in.Agreed || !slices.Contains(in.Asks, ask) })
	}
	return p, nil
}

// Commit installs a candidate, in place of any earlier version from the same source.
func (s Store) Commit(ctx context.Context, c *Candidate) error {
	return s.change(ctx, c.Name, func(old *Installed) (*Installed, error) {
		if old != nil && old.URL != c.URL {
			return nil, c.clash(*old)
		}
		next := c.Installed
		if old != nil && old.Content == next.Content {
			if _, err := os.Stat(s.Dir(*old)); err == nil {
				next.Folder = old.Folder
				return &next, nil
			}
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(s.Dir(next)), 0o700), os.MkdirAll(c.Plugin.Data, 0o700)); err != nil {
			return nil, err
		}
		return &next, os.Rename(c.Plugin.Dir, s.Dir(next))
	})
}

// Remove forgets a plugin, and deletes its files and its data.
func (s Store) Remove(ctx context.Context, in Installed) error {
	return s.change(ctx, in.Name, func(*Installed) (*Installed, error) { return nil, nil })
}

// change replaces the record of one plugin, which is nil if there is none, while no other process can.
// The version that it replaces stays on disk until the next change, for conversations that are using it.
func (s Store) change(ctx context.Context, name string, edit func(old *Installed) (*Installed, error)) error {
	lock := flock.New(filepath.Join(s.dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	all, err := s.List()
	if err != nil {
		return err
	}
	var old *Installed
	i := slices.IndexFunc(all, func(in Installed) bool { return strings.EqualFold(in.Name, name) })
	if i < 0 {
		i = len(all)
	} else {
		old = new(all[i])
		all = slices.Delete(all, i, i+1)
	}
	next, err := edit(old)
	if err != nil {
		return err
	}
	if next != nil {
		all = slices.Insert(all, i, *next)
	}
	data, _ := json.MarshalIndent(record{version, all}, "", "  ") // plain data
	path, err := fsutil.Resolve(s.recordPath())
	if err == nil {
		err = fsutil.Replace(path, data)
	}
	versions := filepath.Join(s.Files(), strings.ToLower(name))
	switch {
	case err != nil:
		return err
	case next == nil:
		return errors.Join(os.RemoveAll(versions), os.RemoveAll(filepath.Join(s.dir, "data", strings.ToLower(name))))
	}
	sweep(versions, func(e fs.DirEntry) bool { return e.Name() != next.Folder && (old == nil || e.Name() != old.Folder) })
	return nil
}

// sweep deletes what it can of the entries that are no longer needed.
func sweep(dir string, stale func(fs.DirEntry) bool) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if stale(entry) {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}
