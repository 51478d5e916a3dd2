package main

import (
	"os"
	"path/filepath"
	"testing"
)

// TestInstalled runs the copies of cadre that packaging/check-install has installed, each alone on the PATH.
func TestInstalled(t *testing.T) {
	dirs := filepath.SplitList(os.Getenv("CADRE_TEST_INSTALLED"))
	if len(dirs) == 0 {
		t.Skip("packaging/check-install runs this test")
	}
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			runScripts(t, "installed", "anthropic", "PATH="+dir+":/usr/bin:/bin", "INSTALLED="+dir, "COMMIT="+os.Getenv("CADRE_TEST_COMMIT"))
		})
	}
}
