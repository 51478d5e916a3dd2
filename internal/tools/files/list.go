package files

import (
	"context"
	_ "embed" // for the description
	"io/fs"

	"cadre/internal/tool"
)

//go:embed list.txt
var listDescription string

const listedEntries = 500

type listArgs struct {
	Path    string `json:"path,omitempty" alias:"dir,dir_path,directory,target_directory"`
	Pattern string `json:"pattern,omitempty" alias:"glob" help:"-"`
	Depth   int    `json:"depth,omitempty" alias:"max_depth"`
	Offset  int    `json:"offset,omitempty"`
}

func prepareList(env tool.Env, args listArgs) (tool.Plan, error) {
	if args.Pattern != "" {
		return prepareGlob(env, globArgs{Pattern: args.Pattern, Path: args.Path, Offset: args.Offset})
	}
	t, err := locate(env, args.Path)
	if err != nil {
		return tool.Plan{}, err
	}
	p, err := newPage(t, args.Offset, 0, listedEntries)
	if err != nil {
		return tool.Plan{}, err
	}
	return tool.Plan{Action: t.action(), Summary: t.String(), Run: func(ctx context.Context, grant tool.Grant) (tool.Output, error) {
		for e := range p.tree(grant, max(args.Depth, 1)).Walk(ctx) {
			if err := p.note(e.Path, e.Err, grant); err != nil {
				return tool.Output{}, err
			}
			item := t.show(e.Path)
			if e.Type.IsDir() {
				item += "/"
			} else if e.Type&fs.ModeSymlink != 0 {
				item += " (link)"
			}
			if !p.add(item) {
				break
			}
		}
		return p.output(ctx, "The folder has nothing to list.")
	}}, nil
}
