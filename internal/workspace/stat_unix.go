//go:build linux || darwin

package workspace

import (
	"io/fs"
	"os/exec"

	"golang.org/x/sys/unix"
)

// lstat returns an entry without its content.
func lstat(path string) (entry, error) {
	var st unix.Stat_t
	if err := unix.Lstat(path, &st); err != nil {
		return entry{}, &fs.PathError{Op: "lstat", Path: path, Err: err}
	}
	switch perm := fs.FileMode(st.Mode).Perm(); st.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		return entry{Mode: fs.ModeDir | perm}, nil
	case unix.S_IFLNK:
		return entry{Mode: fs.ModeSymlink}, nil
	case unix.S_IFREG:
		e := entry{Mode: perm, Size: st.Size, Modified: st.Mtim.Nano(), Shared: st.Nlink > 1}
		e.Stamp = stamp{Changed: st.Ctim.Nano(), Inode: st.Ino}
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
