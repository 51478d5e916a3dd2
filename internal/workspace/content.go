package workspace

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"cadre/internal/fsutil"
)

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// blob returns the file that holds the content with the given hash.
func (s *Store) blob(sum string) string {
	path := filepath.Join(s.records, "content", sum[:1], sum)
	if s.scratch != "" && !holds(filepath.Dir(path), sum) {
		return filepath.Join(s.scratch, sum)
	}
	return path
}

// keep stores the content of e, the file at path, and fills in its hash.
func (s *Store) keep(path string, e *entry) error {
	if err := s.hashInto(io.Discard, path, e); err != nil {
		return err
	}
	if old, err := lstat(s.blob(e.Content)); err == nil && old.Size == e.Size {
		return nil
	}
	return writeWhole(filepath.Dir(s.blob(e.Content)), func(f *os.File) (string, error) {
		err := s.hashInto(f, path, e) // again, since it may have changed, and so may its folder
		return s.blob(e.Content), errors.Join(err, os.MkdirAll(filepath.Dir(s.blob(e.Content)), 0o700))
	})
}

type buffer [64 << 10]byte

func (s *Store) hashInto(w io.Writer, path string, e *entry) error {
	f, err := fsutil.OpenListed(path)
	if err != nil {
		return err
	}
	defer f.Close()
	buf := s.buffers.Get().(*buffer)
	defer s.buffers.Put(buf)
	hash := sha256.New()
	// A longer file may have taken its place since it was listed. The bound is for one that keeps growing.
	e.Size, err = io.CopyBuffer(io.MultiWriter(hash, w), io.LimitReader(f, e.Size+maxInMemory), buf[:])
	e.Content = hex.EncodeToString(hash.Sum(nil))
	return err
}

// writeWhole has write fill a new file in dir, and only then gives it the path that write returns.
func writeWhole(dir string, write func(*os.File) (string, error)) error {
	f, err := os.CreateTemp(dir, trash)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(dir, 0o700) == nil {
		f, err = os.CreateTemp(dir, trash)
	}
	if err != nil {
		return err
	}
	path, err := write(f)
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}

func isFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

// keepOnly removes the content that none of the trees holds.
func (s *Store) keepOnly(trees []tree) (err error) {
	live := make(map[string]bool, len(trees[0]))
	for _, t := range trees {
		for _, e := range t {
			live[e.Content] = true
		}
	}
	for _, part := range names(s.path("content"), "", "") {
		dir := filepath.Join(s.path("content"), part)
		for _, name := range names(dir, "", "") {
			if !live[name] {
				err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
			}
		}
	}
	return err
}

func (s *Store) keepData(data []byte) (sum string, err error) {
	sum = digest(string(data))
	return sum, writeWhole(filepath.Dir(s.blob(sum)), func(f *os.File) (string, error) {
		_, err := f.Write(data)
		return s.blob(sum), err
	})
}
