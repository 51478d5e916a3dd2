package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/fsutil"
	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/sandbox"
	"cadre/internal/tool"
	"cadre/internal/workspace"
)

const isolatedText = "You work in your own copy of the project, which is merged back when you finish. " +
	"Leave your changes in its files: commits, branches and stashes are dropped, and so are ignored build output and packages. " +
	"%s is the original, which you cannot change: use the same paths in the copy."

// An isolation is one agent's stay in its own copy of the tree.
type isolation struct {
	store  *workspace.Store
	origin string
	// runner has the processes that work in the copy, which must end before it is merged.
	runner *sandbox.Runner
	copy   *workspace.Copy
}

// isolate moves an agent to a copy of the tree that it is in. The processor makes the
// copy once the agent's turn has come, and merges it back.
func (o *outfitter) isolate(a *engine.Agent) engine.Processor {
	i := &isolation{store: o.app.copies(a.Gate), origin: a.Project, runner: sandbox.NewRunner(o.app.KeyVariables())}
	i.store.Watch = o.recordWrite
	project := i.store.Dir(a.ID)
	a.Place = placeIn(a.Place, project, a.Gate.InCopy(project, i.store.Mirrors))
	o.toolsByTree.Store(project, claiming(sharedTools(i.runner), func(path string) error { return i.copy.Claim(path) }))
	return engine.Processor{Prompt: i.open, End: i.close}
}

// copies returns the store of the project's copies, which get nothing that is private to the gate.
func (app *App) copies(gate *policy.Gate) *workspace.Store {
	work := filepath.Join(app.Paths.CadreHome, "work")
	if resolved, err := fsutil.Resolve(work); err == nil { // its first use reports a fault
		work = resolved
	}
	store := workspace.NewStore(app.Paths.Records(), work)
	store.LeaveOut = func(path string) bool {
		return !strings.HasPrefix(path, work+string(filepath.Separator)) && gate.IsPrivate(path)
	}
	return store
}

// placeIn returns the place in a copy that stands for origin.
func placeIn(origin engine.Place, project string, gate *policy.Gate) engine.Place {
	rel, _ := fsutil.Rel(origin.Project, origin.Dir)
	return engine.Place{Project: project, Dir: filepath.Join(project, rel), Gate: gate, Origins: append(slices.Clip(origin.Origins), origin.Project)}
}

// makeDir makes the working directory in a copy, which lacks it if it is ignored.
func makeDir(p engine.Place) error {
	root, err := os.OpenRoot(p.Project) // a kept copy may have a link on the way
	if err != nil {
		return err
	}
	defer root.Close()
	rel, _ := fsutil.Rel(p.Project, p.Dir)
	return root.MkdirAll(rel, 0o755)
}

// claiming has the tools claim what they write, so that it counts as work even where git ignores it.
func claiming(tools []tool.Tool, claim func(path string) error) []tool.Tool {
	for n, t := range tools {
		if t.Kind != policy.Write {
			continue
		}
		tools[n] = t.Amended(func(_ tool.Env, _ json.RawMessage, plan *tool.Plan) {
			run := plan.Run
			plan.Run = func(ctx context.Context, grant tool.Grant) (tool.Output, error) {
				if err := claim(plan.Action.Path); err != nil {
					return tool.Output{}, err
				}
				return run(ctx, grant)
			}
		})
	}
	return tools
}

func (i *isolation) open(ctx context.Context, a *engine.Agent, _ *event.Prompt) (err error) {
	if i.copy, err = i.store.Open(ctx, i.origin, a.ID); err != nil {
		return fmt.Errorf("cannot make its copy of the tree: %w", err)
	}
	a.SetSection("isolation", fmt.Sprintf(isolatedText, i.origin))
	return makeDir(a.Place)
}

// spareHidden keeps the merge from the origin's files that the agent's commands cannot touch,
// but that the sandbox could not guard in the copy, because they were not there.
func (i *isolation) spareHidden(a *engine.Agent) {
	hides, isPrivate := a.Gate.Hides(a.Authority), i.store.LeaveOut
	if hides == nil {
		return
	}
	i.store.LeaveOut = func(path string) bool {
		rel, _ := fsutil.Rel(i.origin, path)
		if i.copy.StartedWith(rel) || !hides(path) {
			return isPrivate(path)
		}
		_, err := os.Lstat(path)
		return err == nil || isPrivate(path)
	}
}

// close merges only work that completed. Any other is kept, for the agent to be resumed in.
func (i *isolation) close(ctx context.Context, a *engine.Agent, ending *event.Ending) {
	remark := func(format string, args ...any) {
		ending.Remarks = append(ending.Remarks, fmt.Sprintf(format, args...))
		a.Notify(format, args...)
	}
	err := i.runner.Close()
	if i.copy == nil {
		return
	}
	if i.spareHidden(a); ending.Status == event.Completed {
		report, mergeErr := i.copy.Merge(ctx)
		if len(report.Changed) > 0 {
			remark("Its changes are merged, in %s: %s", plain.Count(len(report.Changed), "file"), plain.Line(strings.Join(report.Changed, ", "), 1000))
		}
		if len(report.Conflicts) > 0 {
			remark("%s", describeConflicts(report.Conflicts))
			ending.Conflicts = len(report.Conflicts)
		}
		if mergeErr != nil {
			ending.Status, ending.Reason = event.Failed, "its changes could not all be merged: "+mergeErr.Error()
		}
	}
	kept, closeErr := i.copy.Close()
	if kept {
		remark("Its unmerged work is kept in %s, and is merged when it is resumed and completes.", a.Project)
	}
	dropped := i.copy.Dropped()
	files := slices.DeleteFunc(slices.Clone(dropped), func(path string) bool { return filepath.Base(path) == ".git" })
	if !kept && len(files) < len(dropped) {
		remark("What it did in git, such as commits and branches, is dropped. Only files are merged, uncommitted.")
	}
	if !kept && len(files) > 0 {
		remark("Its changes to these ignored or private paths are dropped: %s", plain.Line(strings.Join(files, ", "), 500))
	}
	if err = errors.Join(err, closeErr); err != nil {
		a.Notify("%v", err)
	}
}

func describeConflicts(conflicts []workspace.Conflict) string {
	const most = 50
	text := "The merge has " + plain.Count(len(conflicts), "conflict") + " to resolve:"
	for _, c := range conflicts[:min(len(conflicts), most)] {
		text += "\n- " + plain.Line(c.Path+": "+c.Detail, 1000)
	}
	if len(conflicts) > most {
		text += fmt.Sprintf("\n- and %d more", len(conflicts)-most)
	}
	return text
}
