package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"cadre/internal/fsutil"
)

// staged is where an editor writes before it renames. After a crash, the next one takes it over.
const staged = ".cadre-merge.tmp"

// An editor puts stored content into a tree that others may be working in. It follows no link.
type editor struct {
	content *Store
	top     string
	root    *os.Root
	edited  []string // files and links
}

// edit returns an editor, whose root the caller must close.
func (s *Store) edit(top string) (editor, error) {
	if _, err := fsutil.ReadDir(top); err != nil {
		return editor{}, err // such as when it has become a link
	}
	root, err := os.OpenRoot(top)
	return editor{content: s, top: top, root: root}, err
}

// look returns what the tree holds at a path whose parents are real folders.
func (ed *editor) look(path string) (entry, error) {
	e, err := lstat(fsutil.Join(ed.top, path))
	if errors.Is(err, fs.ErrNotExist) {
		return entry{}, nil
	} else if err != nil {
		return entry{}, err
	}
	// Some file systems have more spellings of a name than isGit knows.
	if git, err := ed.root.Lstat(filepath.Join(filepath.Dir(path), ".git")); err == nil && !e.Shared {
		if info, err := ed.root.Lstat(path); err == nil && os.SameFile(git, info) {
			return entry{Mode: fs.ModeIrregular}, nil
		}
	}
	return ed.content.read(fsutil.Join(ed.top, path), e)
}

// peek is lstat for a path whose parents may be anything.
func (ed *editor) peek(path string) (entry, error) {
	if !ed.isFolder(filepath.Dir(path)) {
		return entry{}, nil
	}
	e, err := lstat(fsutil.Join(ed.top, path))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return e, err
}

func (ed *editor) isFolder(path string) bool {
	if path == "." {
		return true
	}
	e, _ := lstat(fsutil.Join(ed.top, path))
	return e.Mode.IsDir() && ed.isFolder(filepath.Dir(path))
}

// write puts e, which may be nothing, in the place of old, in one step.
func (ed *editor) write(path string, old, e entry) (err error) {
	if e.same(old) {
		return nil
	}
	if watch := ed.content.Watch; watch != nil {
		defer watch(fsutil.Join(ed.top, path))()
	}
	temp := filepath.Join(filepath.Dir(path), staged)
	switch {
	case !e.exists() && old.Mode.IsDir():
		_ = ed.root.Remove(path) // it stays if it holds anything
		return nil
	case !e.exists():
		err = ed.root.Remove(path)
	case e.Mode.IsDir():
		return ed.root.Mkdir(path, e.Mode.Perm()|0o700)
	case e.isFile() && old.Mode == e.Mode && old.Mode&0o200 != 0 && !old.Shared && e.Size <= maxInMemory:
		var data []byte
		if data, err = os.ReadFile(ed.content.blob(e.Content)); err == nil {
			err = fsutil.Replace(fsutil.Join(ed.top, path), data) // keeps the owner and attributes
		}
	default:
		_ = ed.root.Remove(temp)
		if err = ed.stage(temp, e, old.exists()); err == nil {
			err = ed.root.Rename(temp, path)
		}
		if err != nil {
			_ = ed.root.Remove(temp)
		}
	}
	if err == nil {
		ed.edited = append(ed.edited, path)
	}
	return err
}

// chmod keeps the bits that an entry lacks, such as set-group-ID.
func (ed *editor) chmod(path string, perm fs.FileMode) error {
	info, err := ed.root.Lstat(path)
	if err != nil {
		return err
	}
	return ed.root.Chmod(path, info.Mode()&^fs.ModePerm|perm)
}

func (ed *editor) stage(path string, e entry, replaces bool) error {
	if e.isLink() {
		return ed.root.Symlink(e.Content, path)
	}
	source, err := os.Open(ed.content.blob(e.Content))
	if err != nil {
		return err
	}
	defer source.Close()
	f, err := ed.root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if _, err = f.ReadFrom(source); err == nil && replaces {
		err = f.Sync() // or a power cut could lose both contents
	}
	return errors.Join(err, f.Chmod(e.Mode), f.Close())
}
