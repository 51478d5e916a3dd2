package fsutil

import (
	"context"
	"os"
	"runtime"
	"time"
)

// holdPatience outlasts any other cadre's change, but not a program that keeps a lock of its own on the file.
const holdPatience = 5 * time.Second

// Hold keeps other callers, in any process, from the file at a resolved path until release, so that
// none replaces it between a read and a [Replace]. A file that is missing or cannot be locked is not held.
// Nor is any on Windows, where an open file cannot be replaced.
func Hold(ctx context.Context, path string) (release func()) {
	for deadline := time.Now().Add(holdPatience); runtime.GOOS != "windows" && ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		file, opened, err := Open(path)
		if err != nil {
			break
		}
		locked, err := TryLock(file)
		release = func() {
			Unlock(file)
			file.Close()
		}
		// The last holder may have put a new file in this one's place.
		if now, _ := os.Lstat(path); locked && os.SameFile(opened, now) {
			return release
		}
		if release(); err != nil {
			break
		}
	}
	return func() {}
}
