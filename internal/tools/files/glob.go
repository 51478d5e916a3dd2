package files

import (
	"context"
	_ "embed" // for the description
	"fmt"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"cadre/internal/fsutil"
	"cadre/internal/tool"
)

//go:embed glob.txt
var globDescription string

const (
	defaultPaths  = 200
	maxGlobLength = 1024
	maxGlobBraces = 6 // each group multiplies the work
)

type globArgs struct {
	Pattern string `json:"pattern" alias:"glob,glob_pattern"`
	Path    string `json:"path,omitempty" alias:"dir,dir_path,directory,target_directory" help:"Folder"`
	Limit   int    `json:"limit,omitempty" alias:"head_limit,max_results"`
	Offset  int    `json:"offset,omitempty"`
}

func prepareGlob(env tool.Env, args globArgs) (tool.Plan, error) {
	if err := checkGlob(args.Pattern); err != nil {
		return tool.Plan{}, err
	}
	// The folders that the pattern spells out are part of the path that the gate judges.
	base, pattern := doublestar.SplitPattern(args.Pattern)
	depth := strings.Count(pattern, "/") + 1
	if !strings.Contains(args.Pattern, "/") {
		pattern = "**/" + pattern
	}
	if strings.Contains(pattern, "**") {
		depth = 0
	}
	pattern, wantFolders := strings.CutSuffix(pattern, "/")
	t, err := locate(env, fsutil.Abs(fsutil.Abs(env.Dir, args.Path), base))
	if err != nil {
		return tool.Plan{}, err
	}
	p, err := newPage(t, args.Offset, args.Limit, defaultPaths)
	if err != nil {
		return tool.Plan{}, err
	}
	return tool.Plan{Action: t.action(), Summary: searchSummary(args.Pattern, args.Path), Run: func(ctx context.Context, grant tool.Grant) (tool.Output, error) {
		for e := range p.tree(grant, depth).Walk(ctx) {
			if err := p.note(e.Path, e.Err, grant); err != nil {
				return tool.Output{}, err
			}
			if e.Type.IsDir() == wantFolders && globMatches(pattern, t.path, e.Path) && !p.add(t.show(e.Path)) {
				break
			}
		}
		return p.output(ctx, "No files match. Ignored files are left out unless path names their folder.")
	}}, nil
}

func checkGlob(pattern string) error {
	switch {
	case pattern == "" || len(pattern) > maxGlobLength || strings.Count(pattern, "{") > maxGlobBraces:
		return fmt.Errorf("a glob must have 1 to %d bytes and at most %d {} groups, as in src/**/*.{js,ts}", maxGlobLength, maxGlobBraces)
	case !doublestar.ValidatePattern(pattern):
		return fmt.Errorf("the glob %q has an unmatched bracket or brace; put a backslash before one that is part of a name", pattern)
	}
	return nil
}

// globMatches matches pattern against path, taken from dir.
func globMatches(pattern, dir, path string) bool {
	rel, _ := fsutil.Rel(dir, path)
	if name, ok := strings.CutPrefix(pattern, "**/"); ok && !strings.Contains(name, "/") {
		pattern, rel = name, filepath.Base(rel)
	}
	rel = filepath.ToSlash(rel)
	return rel == pattern || doublestar.MatchUnvalidated(pattern, rel) // a name may hold brackets, as in [id].tsx
}

func searchSummary(pattern, path string) string {
	if path != "" && path != "." {
		pattern += " in " + path
	}
	return clip(pattern, 200)
}
