//go:build unix

package fsutil

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
)

func TestHoldLosesNoChange(t *testing.T) {
	const writers, changes = 4, 10
	path, err := Resolve(filepath.Join(t.TempDir(), "file"))
	if err != nil || Replace(path, nil) != nil {
		t.Fatal("cannot make the file", err)
	}
	var all sync.WaitGroup
	for range writers {
		all.Go(func() {
			for range changes {
				release := Hold(t.Context(), path)
				data, _ := os.ReadFile(path)
				if err := Replace(path, append(data, '.')); err != nil {
					t.Error(err)
				}
				release()
			}
		})
	}
	all.Wait()
	if data, _ := os.ReadFile(path); len(data) != writers*changes {
		t.Errorf("%d changes are left", len(data))
	}
}
