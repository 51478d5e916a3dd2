// Package files holds the tools that read, change and search files.
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	"cadre/internal/fsutil"
	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/tool"
)

// New returns read, write, edit, glob, grep, list and outline. Changes to a file are kept
// apart only within one set, so all agents must share it.
func New() []tool.Tool {
	locks := new(fileLocks)
	return []tool.Tool{
		tool.New("read", policy.Read, readDescription, prepareRead),
		tool.New("write", policy.Write, writeDescription, locks.prepareWrite),
		tool.New("edit", policy.Write, editDescription, locks.prepareEdit),
		tool.New("glob", policy.Read, globDescription, prepareGlob),
		tool.New("grep", policy.Read, grepDescription, new(searcher).prepareGrep),
		tool.New("list", policy.Read, listDescription, prepareList),
		tool.New("outline", policy.Read, outlineDescription, prepareOutline),
	}
}

const maxPathLength = 4096

// A target is the file or folder that a call is about.
type target struct {
	env   tool.Env
	path  string // resolved
	named string
}

// locate finds a file or folder. The empty path is the working directory.
func locate(env tool.Env, path string) (target, error) {
	if len(path) > maxPathLength || strings.ContainsRune(path, 0) {
		return target{}, fmt.Errorf("path must be at most %d bytes long, with no NUL in it", maxPathLength)
	}
	named := fsutil.Abs(env.Dir, path)
	if len(env.Origins) > 0 {
		return locateInCopy(env, named)
	}
	resolved, err := fsutil.Resolve(named)
	return target{env: env, path: resolved, named: filepath.Clean(named)}, err
}

// locateInCopy lets a copy take the place of its origins: a path into one of them leads
// into the copy, and ".." leaves the copy for what lies around the user's tree.
func locateInCopy(env tool.Env, named string) (target, error) {
	named = inCopy(env, named)
	if rel, startsInside := fsutil.Rel(env.Project, named); startsInside && !filepath.IsLocal(rel) {
		named = env.Origins[0] + string(filepath.Separator) + rel
	}
	resolved, err := fsutil.Resolve(named)
	if moved := inCopy(env, resolved); err == nil && moved != resolved {
		resolved, err = fsutil.Resolve(moved) // the origin's again, if the copy only links to it
	}
	return target{env: env, path: resolved, named: filepath.Clean(named)}, err
}

// inCopy moves a path from an origin to the copy. The copies come first, since the user's tree may hold them.
func inCopy(env tool.Env, path string) string {
	for _, tree := range slices.Backward(append(slices.Clip(env.Origins), env.Project)) {
		if rel, inside := fsutil.Rel(tree, path); inside && tree != env.Project {
			return env.Project + string(filepath.Separator) + rel
		} else if inside {
			break
		}
	}
	return path
}

func locateFile(env tool.Env, path string) (target, error) {
	if path == "" || strings.HasSuffix(path, "/") {
		return target{}, errors.New("path must name a file; to see a folder, use list")
	}
	return locate(env, path)
}

func (t target) action() policy.Action { return policy.Action{Path: t.path, NamedPath: t.named} }

func (t target) String() string { return t.show(t.path) }

// show writes a path as results do: relative to the working directory if it is
// inside it, and quoted if it could be taken for more than one line.
func (t target) show(path string) string {
	path, _ = fsutil.Rel(t.env.Dir, path)
	if path = filepath.ToSlash(path); !utf8.ValidString(path) || strings.ContainsFunc(path, unicode.IsControl) {
		return strconv.Quote(path)
	}
	return path
}

// explain words a failure to open the target for the model.
func (t target) explain(err error, grant tool.Grant) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s does not exist%s", t, t.suggest(grant))
	case errors.Is(err, fsutil.ErrFolder):
		return fmt.Errorf("%s is a folder; use list to see what is in it", t)
	case errors.Is(err, syscall.ENOTDIR):
		return fmt.Errorf("%s: a file is where a folder is needed", t)
	}
	return fmt.Errorf("%s: %w", t, fsutil.Cause(err))
}

func mayRead(grant tool.Grant, path string) bool { return grant.MayRead == nil || grant.MayRead(path) }

func byteSize(n int64) string {
	switch {
	case n >= 1<<20:
		return fmt.Sprintf("%.1f MB", float64(n)/(1<<20))
	case n >= 1<<10:
		return fmt.Sprintf("%.1f KB", float64(n)/(1<<10))
	}
	return plain.Count(int(n), "byte")
}

// clip returns valid UTF-8 made from at most limit bytes of text, and marks a cut.
func clip(text string, limit int) string {
	if len(text) > limit {
		for floor := limit - utf8.UTFMax + 1; limit > floor && !utf8.RuneStart(text[limit]); {
			limit--
		}
		text = text[:limit] + "…"
	}
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
