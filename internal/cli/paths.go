package cli

import (
	"fmt"
	"path/filepath"

	"cadre/internal/app"
	"cadre/internal/fsutil"
)

// argumentPath returns the path that an argument names, which starts from -C.
func argumentPath(o *app.Options, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(o.Dir, path)
}

func resolveArgument(o *app.Options, path string) (string, error) {
	path, err := filepath.Abs(argumentPath(o, path))
	if err != nil {
		return "", err
	}
	return fsutil.Resolve(path)
}

// traceFile returns the path that an argument names, or "". An agent is not to find an earlier run's answers there.
func traceFile(o *app.Options, path string) string {
	if path != "" {
		path, _ = resolveArgument(o, path) // reading or writing it tells of a fault
	}
	return path
}

// saveFile replaces a file that the user named, whole or not at all.
func saveFile(o *app.Options, path string, data []byte) error {
	resolved, err := resolveArgument(o, path)
	if err == nil {
		err = fsutil.Replace(resolved, data)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
