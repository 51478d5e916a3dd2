package eval

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cadre/internal/agent"
	"cadre/internal/config"
	"cadre/internal/diag"
	"cadre/internal/document"
	"cadre/internal/fsutil"
)

//go:embed builtin/*.eval.yaml
var builtins embed.FS

const suffix, otherSuffix = ".eval.yaml", ".eval.yml"

// Find reads the suite of an agent: the file beside the agent's own or, for one that has
// none, in the project's agents folder, or else the one that is built in.
func Find(def *agent.Definition, paths config.Paths) (*Suite, error) {
	stems := stemsOf(def, paths)
	for _, stem := range stems {
		if path := spelled(stem); path != "" {
			return Read(document.ReadLarge(path))
		}
	}
	if suite := builtIn(def.Name); suite != nil && def.Source == agent.Builtin {
		return Read(suite)
	}
	fix := "write " + stems[0] + suffix
	if builtIn(def.RemixOf) != nil {
		fix += ", or run its parent's with --suite " + def.RemixOf
	}
	return nil, fmt.Errorf("%s has no eval cases: %s", def.Name, fix)
}

// IsFile reports whether a path is named as an eval file.
func IsFile(path string) bool {
	lower := strings.ToLower(path)
	return strings.HasSuffix(lower, suffix) || strings.HasSuffix(lower, otherSuffix)
}

// Lint returns the faults of the eval files among some paths, and of those in the folders among them.
func Lint(paths []string) (found []diag.Diagnostic) {
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		files := []string{path}
		entries, _ := os.ReadDir(path)
		for _, e := range entries {
			files = append(files, filepath.Join(path, e.Name()))
		}
		for _, file := range slices.DeleteFunc(files, func(file string) bool { return !IsFile(file) }) {
			f := document.ReadLarge(file)
			_, _ = Read(f) // the file has the faults
			found = append(found, f.Diagnostics...)
		}
	}
	return found
}

// stemsOf returns the paths that an agent's eval file may have, less their suffix.
func stemsOf(def *agent.Definition, paths config.Paths) []string {
	stems := []string{filepath.Join(paths.Project, ".cadre", "agents", def.Name)}
	if dir, file := filepath.Split(def.Path); def.Path != "" {
		stem, _, _ := strings.Cut(file, ".")
		beside := []string{filepath.Join(dir, def.Name), filepath.Join(dir, stem)}
		if strings.EqualFold(stem, "agent") { // NAME/agent.yaml
			beside = append(beside, filepath.Clean(dir))
		}
		stems = append(beside, stems...)
	}
	return stems
}

// spelled returns the eval file with the given stem, in whichever case and with either extension, or "".
func spelled(stem string) string {
	dir, name := filepath.Split(stem)
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if strings.EqualFold(e.Name(), name+suffix) || strings.EqualFold(e.Name(), name+otherSuffix) {
			return filepath.Join(dir, e.Name())
		}
	}
	return ""
}

func builtIn(name string) *document.File {
	file := strings.ToLower(name) + suffix
	data, err := builtins.ReadFile("builtin/" + file)
	if err != nil {
		return nil
	}
	return document.New("built-in "+file, string(data))
}

// Home returns the folder that a suite's cases run in: the one whose .cadre, or the like, holds the suite, or else the project's top.
func (s *Suite) Home(paths config.Paths) string {
	for _, dir := range paths.Folders() {
		if rel, inside := fsutil.Rel(dir, s.Path); inside && strings.HasPrefix(rel, ".") {
			return dir
		}
	}
	return paths.Project
}
