package fsutil

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// The reasons, wrapped in an [fs.PathError], for which a path is refused.
var (
	ErrFolder   = errors.New("is a folder")
	ErrSpecial  = errors.New("is a pipe, socket or device, not a file")
	ErrLink     = errors.New("a link has appeared in the path since it was checked")
	ErrReadOnly = errors.New("the file is marked read-only")
	ErrTooLarge = errors.New("the file is too large")
)

// Open opens the regular file at a resolved path for reading. It never blocks.
func Open(path string) (*os.File, fs.FileInfo, error) {
	return openRegular(path, os.O_RDONLY)
}

// ReadFile returns the content of the regular file at a resolved path, if that
// is at most limit bytes.
func ReadFile(path string, limit int64) ([]byte, error) {
	f, info, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info.Size() > limit {
		return nil, pathError("read", path, ErrTooLarge)
	}
	data := make([]byte, info.Size())
	n, err := io.ReadFull(f, data)
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

// ReadDir returns the entries of the folder at a resolved path, in no order.
func ReadDir(path string) ([]fs.DirEntry, error) {
	f, err := openFolder(path)
	if err != nil {
		return nil, pathError("open", path, err)
	}
	defer f.Close()
	return f.ReadDir(-1)
}

func openRegular(path string, flag int) (*os.File, fs.FileInfo, error) {
	// Look first: merely opening a pipe or a device has effects.
	if _, err := regular(os.Lstat(path)); err != nil {
		return nil, nil, pathError("open", path, err)
	}
	f, err := openFile(path, flag)
	if err != nil {
		return nil, nil, pathError("open", path, err)
	}
	info, err := regular(f.Stat())
	if err != nil {
		f.Close()
		return nil, nil, pathError("open", path, err)
	}
	return f, info, nil
}

func regular(info fs.FileInfo, err error) (fs.FileInfo, error) {
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, ErrFolder
	case info.Mode()&fs.ModeSymlink != 0:
		return nil, ErrLink
	case info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket|fs.ModeDevice) != 0:
		return nil, ErrSpecial
	}
	return info, nil
}

// pathError reports err against path, and not against a temporary file.
func pathError(op, path string, err error) error {
	if err = Cause(err); errors.Is(err, syscall.ELOOP) {
		err = ErrLink
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// Cause returns an error without the operation and the path, for a message that names the file itself.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
