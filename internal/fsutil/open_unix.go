//go:build linux || darwin

package fsutil

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

const neverBlock = unix.O_NONBLOCK | unix.O_NOCTTY

// OpenListed opens a resolved path that [ReadDir] has just listed as a regular
// file. It takes one system call to [Open]'s six, for those that read whole trees.
func OpenListed(path string) (io.ReadCloser, error) {
	fd, err := openNoLinks(path, unix.O_RDONLY|neverBlock)
	if err != nil {
		return nil, pathError("open", path, err)
	}
	return descriptor(fd), nil
}

type descriptor int

func (d descriptor) Read(p []byte) (int, error) {
	n, err := uninterrupted(func() (int, error) { return unix.Read(int(d), p) })
	if n == 0 && len(p) > 0 {
		return 0, io.EOF
	}
	return max(n, 0), err
}

func (d descriptor) Close() error { return unix.Close(int(d)) }

func openFile(path string, flag int) (*os.File, error) {
	fd, err := openNoLinks(path, flag|neverBlock)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

func openFolder(path string) (*os.File, error) {
	fd, err := openNoLinks(path, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

func openAt(dir int, name string, flag int, perm uint32) (int, error) {
	return uninterrupted(func() (int, error) { return unix.Openat(dir, name, flag|unix.O_CLOEXEC, perm) })
}

func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); err == nil || !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}

// StampOf returns the stamp and size of what is at a path, without following a link. They are zero if that fails.
func StampOf(path string) (_ Stamp, size int64) {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil {
		return Stamp{}, 0
	}
	return Stamp{Changed: st.Ctim.Nano(), Inode: st.Ino}, st.Size
}
