//go:build linux || darwin

package workspace

import (
	"io/fs"
	"os/exec"

	"golang.org/x/sys/unix"

	"cadre/internal/fsutil"
)

// lstat returns an entry without its content.
func lstat(path string) (entry, error) { return lstatAt(unix.AT_FDCWD, path) }

// lstatBelow returns lstat for paths relative to dir, which spares the kernel the way there. The caller must call done.
func lstatBelow(dir string) (stat func(rel string) (entry, error), done func()) {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return func(string) (entry, error) { return entry{}, &fs.PathError{Op: "open", Path: dir, Err: err} }, func() {}
	}
	return func(rel string) (entry, error) { return lstatAt(fd, rel) }, func() { _ = unix.Close(fd) }
}

func lstatAt(dir int, path string) (entry, error) {
	var st unix.Stat_t
	if err := unix.Fstatat(dir, path, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return entry{}, &fs.PathError{Op: "lstat", Path: path, Err: err}
	}
	switch perm := fs.FileMode(st.Mode).Perm(); st.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		return entry{Mode: fs.ModeDir | perm}, nil
	case unix.S_IFLNK:
		return entry{Mode: fs.ModeSymlink}, nil
	case unix.S_IFREG:
		e := entry{Mode: perm, Size: st.Size, Modified: st.Mtim.Nano(), Shared: st.Nlink > 1}
		e.Stamp = fsutil.Stamp{Changed: st.Ctim.Nano(), Inode: st.Ino}
		return e, nil
	}
	return entry{Mode: fs.ModeIrregular}, nil
}

// ownGroup keeps the terminal's Ctrl-C from a command.
func ownGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &unix.SysProcAttr{Setpgid: true} }

// changeTime returns when a folder or link last changed.
func changeTime(path string) (nanoseconds int64, isFolder bool) {
	var st unix.Stat_t
	err := unix.Lstat(path, &st)
	return st.Ctim.Nano(), err == nil && st.Mode&unix.S_IFMT == unix.S_IFDIR
}
