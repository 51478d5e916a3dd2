package files

import (
	"cmp"
	"context"
	_ "embed" // for the description
	"errors"
	"fmt"
	"strings"

	"cadre/internal/fsutil"
	"cadre/internal/outline"
	"cadre/internal/plain"
	"cadre/internal/tool"
)

//go:embed outline.txt
var outlineDescription string

const (
	maxOutlined   = 16 << 20
	folderEntries = 100 // for each file, so that a generated one does not crowd out the rest
)

type outlineArgs struct {
	Path    string `json:"path,omitempty" alias:"file_path,file,dir,dir_path,directory"`
	Pattern string `json:"pattern,omitempty" alias:"glob" help:"Glob for files"`
	Offset  int    `json:"offset,omitempty"`
}

func prepareOutline(env tool.Env, args outlineArgs) (tool.Plan, error) {
	pattern := cmp.Or(args.Pattern, "*")
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	t, err := locate(env, args.Path)
	if err = cmp.Or(err, checkGlob(pattern)); err != nil {
		return tool.Plan{}, err
	}
	p, err := newPage(t, args.Offset, 0, listedEntries)
	if err != nil {
		return tool.Plan{}, err
	}
	return tool.Plan{Action: t.action(), Summary: t.String(), Run: func(ctx context.Context, grant tool.Grant) (tool.Output, error) {
		if _, err := p.outline(t.path); err == nil {
			return p.output(ctx, "No definitions found. Use read or grep.")
		} else if !errors.Is(err, fsutil.ErrFolder) {
			return tool.Output{}, t.explain(err, grant)
		}
		for e := range p.tree(grant, 0).Walk(ctx) {
			more := true
			if e.Type.IsRegular() && outline.For(e.Path) != nil && globMatches(pattern, t.path, e.Path) {
				more, e.Err = p.outline(e.Path)
			}
			if err := p.note(e.Path, e.Err, grant); err != nil {
				return tool.Output{}, err
			} else if !more {
				break
			}
		}
		return p.output(ctx, "No definitions found. Ignored files and unsupported languages are left out; use grep for those.")
	}}, nil
}

// outline adds a file's definitions to the page, and says whether more are wanted.
func (p *page) outline(path string) (more bool, err error) {
	data, err := fsutil.ReadFile(path, maxOutlined)
	language, text := outline.For(path), plain.Decode(data)
	switch {
	case errors.Is(err, fsutil.ErrTooLarge):
		return true, fmt.Errorf("the file is over %s; use grep", byteSize(maxOutlined))
	case err != nil:
		return true, err
	case language == nil:
		return true, errors.New("outline does not support this file's language; use grep to find its definitions")
	}
	found, inFolder := language.Definitions(text), path != p.path
	for i, d := range found {
		item := fmt.Sprintf("%s%d-%d %s", strings.Repeat("  ", d.Depth), d.Line, d.End, clip(d.Head, 160))
		if inFolder && i == folderEntries {
			return p.add(fmt.Sprintf("[%d more; outline %s to see them.]", len(found)-i, p.show(path))), nil
		} else if inFolder && (i == 0 || p.shown == 0) {
			item = p.show(path) + ":\n" + item
		}
		if !p.add(item) {
			return false, nil
		}
	}
	return true, nil
}
