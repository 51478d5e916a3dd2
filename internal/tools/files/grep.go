package files

import (
	"cmp"
	"context"
	_ "embed" // for the description
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"cadre/internal/fsutil"
	"cadre/internal/search"
	"cadre/internal/tool"
)

//go:embed grep.txt
var grepDescription string

const (
	defaultMatches = 100
	maxContext     = 200
)

type grepArgs struct {
	Pattern    string `json:"pattern" alias:"regex,query"`
	Path       string `json:"path,omitempty" alias:"file_path,dir,dir_path,directory" help:"File or folder"`
	Glob       string `json:"glob,omitempty" alias:"include,include_pattern,file_pattern" help:"As in *.{ts,tsx}; a leading ! excludes"`
	IgnoreCase bool   `json:"ignore_case,omitempty" alias:"-i,case_insensitive"`
	Mode       string `json:"output_mode,omitempty" alias:"mode" enum:"content,files_with_matches,count"`
	Context    int    `json:"context,omitempty" alias:"-C,context_lines" help:"Lines around a match"`
	Before     int    `json:"before,omitempty" alias:"-B,before_context" help:"-"`
	After      int    `json:"after,omitempty" alias:"-A,after_context" help:"-"`
	Limit      int    `json:"limit,omitempty" alias:"head_limit,max_results" help:"Default 100"`
	Offset     int    `json:"offset,omitempty"`
}

// A searcher is what the searches of all agents share.
type searcher struct{ memory search.Memory }

// A grep is one call of the tool.
type grep struct {
	*page
	mode             string
	query            search.Query
	include, exclude []string
}

func (s *searcher) prepareGrep(env tool.Env, args grepArgs) (tool.Plan, error) {
	t, err := locate(env, args.Path)
	if err != nil {
		return tool.Plan{}, err
	}
	g := &grep{mode: cmp.Or(args.Mode, "content")}
	if g.page, err = newPage(t, args.Offset, args.Limit, defaultMatches); err != nil {
		return tool.Plan{}, err
	}
	g.memory = &s.memory
	if g.query.Pattern, err = search.Compile(args.Pattern, args.IgnoreCase); err != nil {
		return tool.Plan{}, fmt.Errorf(`%s. The syntax is RE2, with no lookaround or backreferences; put literal text between \Q and \E`, clip(err.Error(), 300))
	}
	if err := g.parseGlobs(args.Glob); err != nil {
		return tool.Plan{}, err
	}
	switch g.mode {
	case "content":
		g.query.Limit = g.offset + g.limit + 1
		g.query.Before, g.query.After = cmp.Or(args.Before, args.Context), cmp.Or(args.After, args.Context)
	case "files_with_matches":
		g.query.Limit, g.query.OnlyCount = 1, true
	case "count":
		g.query.OnlyCount = true
	}
	if min(g.query.Before, g.query.After) < 0 || max(g.query.Before, g.query.After) > maxContext {
		return tool.Plan{}, fmt.Errorf("context, before and after must be from 0 to %d; use read to see more", maxContext)
	}
	return tool.Plan{Action: t.action(), Summary: searchSummary(args.Pattern, args.Path), Run: g.run}, nil
}

// parseGlobs takes one glob, or several with commas or spaces between them.
func (g *grep) parseGlobs(text string) error {
	braces := 0
	separates := func(r rune) bool {
		switch r {
		case '{':
			braces++
		case '}':
			braces--
		}
		return braces == 0 && (r == ',' || r == ' ')
	}
	for glob := range strings.FieldsFuncSeq(text, separates) {
		glob, excludes := strings.CutPrefix(glob, "!")
		if err := checkGlob(glob); err != nil {
			return err
		}
		if !strings.Contains(strings.TrimSuffix(glob, "/"), "/") {
			glob = "**/" + glob
		}
		if glob = strings.TrimPrefix(glob, "./"); excludes {
			g.exclude = append(g.exclude, strings.TrimSuffix(glob, "/")+"/**") // a file, or a folder and all in it
		} else if strings.HasSuffix(glob, "/") {
			g.include = append(g.include, glob+"**")
		} else {
			g.include = append(g.include, glob)
		}
	}
	return nil
}

func (g *grep) run(ctx context.Context, grant tool.Grant) (tool.Output, error) {
	entries, none := g.walk(ctx, grant), "No matches. Binary files are not searched, nor ignored ones unless path names them."
	if f, _, err := fsutil.Open(g.path); err == nil {
		f.Close()
		entries, none = slices.Values([]search.Entry{{Path: g.path}}), "No matches, or the file is binary."
	} else if !errors.Is(err, fsutil.ErrFolder) {
		return tool.Output{}, g.explain(err, grant)
	}
	for r := range search.Grep(ctx, entries, g.query) {
		more := r.Count == 0 || g.report(r)
		if err := g.note(r.Path, r.Err, grant); err != nil {
			return tool.Output{}, err
		}
		if !more {
			break
		}
	}
	return g.output(ctx, none)
}

func (g *grep) walk(ctx context.Context, grant tool.Grant) iter.Seq[search.Entry] {
	return func(yield func(search.Entry) bool) {
		for e := range g.tree(grant, 0).Walk(ctx) {
			// Models write globs from the folder searched, and from the working directory.
			matches := func(glob string) bool {
				return globMatches(glob, g.path, e.Path) || g.path != g.env.Dir && !strings.HasPrefix(glob, "**/") && globMatches(glob, g.env.Dir, e.Path)
			}
			wanted := (g.include == nil || e.Err != nil || slices.ContainsFunc(g.include, matches)) && !slices.ContainsFunc(g.exclude, matches)
			if wanted && !yield(e) {
				return
			}
		}
	}
}

// report adds a file's results to the page, and says whether more are wanted.
func (g *grep) report(r search.Result) bool {
	name := g.show(r.Path)
	switch g.mode {
	case "files_with_matches":
		return g.add(name)
	case "count":
		return g.add(name + ":" + strconv.Itoa(r.Count))
	}
	var item []string // one match and the lines around it
	match, previous := 0, -1
	for _, line := range r.Lines {
		if match > 0 && (line.IsMatch || line.Number > match+g.query.After) {
			if !g.add(strings.Join(item, "\n")) {
				return false
			}
			item, match = item[:0], 0
		}
		if g.query.Before+g.query.After > 0 && line.Number > previous+1 && g.shown > 0 {
			item = append(item, "--")
		}
		mark := "-"
		if line.IsMatch {
			mark, match = ":", line.Number
		}
		item, previous = append(item, name+mark+strconv.Itoa(line.Number)+mark+line.Text), line.Number
	}
	return g.add(strings.Join(item, "\n"))
}
