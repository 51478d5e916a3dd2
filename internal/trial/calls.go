package trial

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cadre/internal/engine"
	"cadre/internal/policy"
	"cadre/internal/tool"
	"cadre/internal/tools/delegate"
	"cadre/internal/trace"
)

// replan has change see each plan of the kit's tools.
func replan(kit *engine.Kit, change func(t tool.Tool, callID string, args json.RawMessage, plan *tool.Plan)) {
	for i, t := range kit.Tools {
		kit.Tools[i] = t.Amended(func(env tool.Env, args json.RawMessage, plan *tool.Plan) { change(t, env.CallID, args, plan) })
	}
}

// letOthersAct has them do so while a plan runs. The engine sees to that for the calls that wait for children.
func letOthersAct(c engine.Conductor, a *engine.Agent, t tool.Tool, plan *tool.Plan) {
	if run := plan.Run; !t.Concurrent && !delegate.Has(t.Spec.Name) {
		plan.Run = func(ctx context.Context, grant tool.Grant) (output tool.Output, err error) {
			c.Wait(a, engine.OnTool, func() { output, err = run(ctx, grant) })
			return output, err
		}
	}
}

// play keeps a plan for the gate to judge, and replaces all that it would do outside the tree of agents.
func (p *part) play(a *engine.Agent, t tool.Tool, call *trace.Call, plan *tool.Plan) {
	live := plan.Run
	switch {
	case t.Kind == policy.Delegate && call.Child != nil:
	case plan.Action.Skill != "" && !p.hadPostHooks: // today's text, to compare; a hook might have added to the recorded one
	case t.Kind != policy.Delegate && delegate.Has(t.Spec.Name):
		plan.Run = func(ctx context.Context, grant tool.Grant) (tool.Output, error) {
			ctx, over := context.WithCancel(ctx)
			over() // the order says when a wait ends
			output, err := live(ctx, grant)
			if call.Ran() {
				output.Text = string(call.Result) // which loop_detection goes by
			}
			return output, err
		}
	default:
		if call.LeadsTo != "" {
			plan.Action.Path = p.player.restore(call.LeadsTo)
		}
		plan.Run = func(_ context.Context, grant tool.Grant) (tool.Output, error) {
			if path := hiddenIn(call, a.Dir, grant); path != "" {
				return tool.Output{}, fmt.Errorf("its recorded result shows %s, which today's rules would keep from it", path)
			}
			if !call.Ran() {
				return tool.Output{Text: "The recording has no result for this call."}, nil
			}
			overruled := call.Objected && p.lostPostHook
			return tool.Output{Text: string(call.Result), Failed: call.Failed && !overruled, Waited: call.Waited}, nil
		}
	}
	letOthersAct(p.player, a, t, plan)
}

// hiddenIn returns a file that a recorded search found, and that it may no longer read.
func hiddenIn(call *trace.Call, dir string, grant tool.Grant) string {
	if grant.MayRead == nil || !slices.Contains([]string{"grep", "glob"}, strings.ToLower(call.Tool)) {
		return ""
	}
	for line := range strings.Lines(string(call.Result)) {
		name, _, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		path := filepath.Join(dir, name)
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && !grant.MayRead(path) {
			return name
		}
	}
	return ""
}
