package workspace

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

// lstat returns an entry without its content. It has no stamp, so files are always read.
func lstat(path string) (entry, error) {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return entry{}, err
	case info.Mode().IsRegular():
		return entry{Mode: info.Mode().Perm(), Size: info.Size(), Modified: info.ModTime().UnixNano()}, nil
	case info.Mode().Type() == fs.ModeDir:
		return entry{Mode: info.Mode()}, nil
	case info.Mode()&fs.ModeSymlink != 0:
		return entry{Mode: fs.ModeSymlink}, nil
	}
	return entry{Mode: fs.ModeIrregular}, nil
}

func lstatBelow(dir string) (stat func(rel string) (entry, error), done func()) {
	return func(rel string) (entry, error) { return lstat(filepath.Join(dir, rel)) }, func() {}
}

func ownGroup(*exec.Cmd) {}

// changeTime returns when a folder or link last changed.
func changeTime(path string) (nanoseconds int64, isFolder bool) {
	info, err := os.Lstat(path)
	if err != nil {
		return 0, false
	}
	return info.ModTime().UnixNano(), info.IsDir()
}
