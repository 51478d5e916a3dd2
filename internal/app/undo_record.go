package app

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"cadre/internal/agent"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/fsutil"
	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/tool"
	"cadre/internal/workspace"
)

// record has undo follow all that an agent can change. The root starts the prompt's
// one recorder, and ends it after its own merge, once its children have ended.
func (o *outfitter) record(a *engine.Agent, kit *engine.Kit, stages []agent.Processor) {
	if a.Parent == nil {
		kit.Processors = slices.Insert(kit.Processors, 0, o.recordPrompt(a))
	}
	if a.Authority.ReadOnly() {
		return
	}
	for i, t := range kit.Tools {
		if t.Kind != policy.Read && t.Kind != policy.Delegate {
			kit.Tools[i] = o.recordCalls(t)
		}
	}
	if hooks := o.recordHooks(stages); hooks.End != nil {
		first := 0
		if a.Parent == nil {
			first = 1
		}
		kit.Processors = slices.Insert(kit.Processors, first, hooks)
	}
}

func (o *outfitter) recordPrompt(a *engine.Agent) engine.Processor {
	return engine.Processor{
		Prompt: func(_ context.Context, _ *engine.Agent, prompt *event.Prompt) error {
			history := o.app.history(a.Session.Place.Gate)
			if a.Earlier != nil {
				tellOfUndo(a, history.News(a.ID))
			}
			if a.Authority.ReadOnly() {
				return nil
			}
			var once sync.Once
			o.recorder = history.Record(workspace.Prompt{Conversation: a.ID, Text: plain.Clip(prompt.Text, 300), Started: time.Now()}, func(err error) {
				once.Do(func() {
					notice := fmt.Sprintf("undo may not be able to take this prompt back: %v", err)
					if o.isNews(notice) {
						a.Notify("%s", notice)
					}
				})
			})
			return nil
		},
		BeforeRequest: func(context.Context, *engine.Agent) error {
			if o.recorder != nil {
				o.recorder.Idle()
			}
			return nil
		},
		PreTool: func(_ context.Context, _ *engine.Agent, _ string, plan tool.Plan) policy.Decision {
			if o.recorder != nil && plan.Action.Kind == policy.Read {
				o.recorder.Busy()
			}
			return policy.Decision{Verdict: policy.Allow}
		},
		End: func(context.Context, *engine.Agent, *event.Ending) {
			if o.recorder != nil {
				o.recorder.Close()
			}
		},
	}
}

func tellOfUndo(a *engine.Agent, news map[string]bool) {
	var back, again []string
	for _, path := range slices.Sorted(maps.Keys(news)) {
		if news[path] {
			back = append(back, path)
		} else {
			again = append(again, path)
		}
	}
	if len(back) > 0 {
		a.Tell("The user has undone earlier changes to these files, so read them again before you rely on them: %s", plain.Line(strings.Join(back, ", "), 2000))
	}
	if len(again) > 0 {
		a.Tell("The user has brought back the undone changes to these files: %s", plain.Line(strings.Join(again, ", "), 2000))
	}
}

func (o *outfitter) recordCommand(ctx context.Context) (done func()) {
	if o.recorder == nil {
		return func() {}
	}
	return o.recorder.Command(ctx)
}

// recordWrite passes over the copies of the project, whose changes count as they are merged.
func (o *outfitter) recordWrite(path string) (done func()) {
	inCopy := false
	for dir := range o.toolsByTree.Range {
		inCopy = inCopy || fsutil.Within(dir.(string), path)
	}
	if o.recorder == nil || inCopy {
		return func() {}
	}
	return o.recorder.Write(path)
}

func (o *outfitter) recordCalls(t tool.Tool) tool.Tool {
	return t.Amended(func(_ tool.Env, _ json.RawMessage, plan *tool.Plan) {
		run, kind := plan.Run, cmp.Or(plan.Action.Kind, t.Kind) // a call may stand for one of another tool
		if kind != policy.Write && kind != policy.Execute && kind != policy.MCP {
			return
		}
		plan.Run = func(ctx context.Context, grant tool.Grant) (tool.Output, error) {
			if kind == policy.Write {
				defer o.recordWrite(plan.Action.Path)()
			} else if done := o.recordCommand(ctx); !plan.Lasts {
				defer done()
			}
			if err := ctx.Err(); err != nil {
				return tool.Output{}, err
			}
			return run(ctx, grant)
		}
	})
}

// recordHooks counts an agent that has commands among its processors as one
// command, which lasts from the first point at which one of them can run.
func (o *outfitter) recordHooks(stages []agent.Processor) (p engine.Processor) {
	var once sync.Once
	done := func() {}
	begin := func(ctx context.Context) { once.Do(func() { done = o.recordCommand(ctx) }) }
	for _, hook := range stages {
		if hook.Command == "" || hook.Untrusted {
			continue
		}
		p.End = func(context.Context, *engine.Agent, *event.Ending) { done() }
		switch hook.On {
		case agent.OnPrompt:
			p.Prompt = func(ctx context.Context, _ *engine.Agent, _ *event.Prompt) error { begin(ctx); return nil }
		case agent.OnStop:
			p.Stop = func(ctx context.Context, _ *engine.Agent, _ string) (string, error) { begin(ctx); return "", nil }
		default:
			p.PreTool = func(ctx context.Context, _ *engine.Agent, _ string, _ tool.Plan) policy.Decision {
				begin(ctx)
				return policy.Decision{Verdict: policy.Allow}
			}
		}
	}
	return p
}
