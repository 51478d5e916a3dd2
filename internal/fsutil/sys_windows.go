package fsutil

import (
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// OpenListed opens a resolved path that [ReadDir] has just listed as a regular file.
func OpenListed(path string) (io.ReadCloser, error) {
	return os.Open(path)
}

func openFile(path string, flag int) (*os.File, error) {
	if err := stillResolved(path); err != nil {
		return nil, err
	}
	return os.OpenFile(path, flag, 0)
}

func openFolder(path string) (*os.File, error) { return openFile(path, os.O_RDONLY) }

// stillResolved narrows the time in which a link can be swapped in, but cannot close it.
func stillResolved(path string) error {
	now, err := Resolve(path)
	if err == nil && now != path {
		return ErrLink
	}
	return err
}

func swapIn(path string, data []byte, old *os.File) error {
	if err := stillResolved(path); err != nil {
		return err
	}
	if old != nil {
		var info windows.ByHandleFileInformation
		if windows.GetFileInformationByHandle(windows.Handle(old.Fd()), &info) == nil && info.NumberOfLinks > 1 {
			return errKeepFile
		}
		old.Close() // an open file cannot be replaced
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	temp := filepath.Join(filepath.Dir(path), tempName())
	err := os.WriteFile(temp, data, 0o666)
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		os.Remove(temp)
	}
	return err
}

// StampOf returns the zero Stamp, since a program can set back the times that Windows shows.
func StampOf(string) (_ Stamp, size int64) { return Stamp{}, 0 }
