package app

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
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

// UndoOptions say which step to take, and how.
type UndoOptions = workspace.UndoOptions

// An UndoResult says what an undo or redo did.
type UndoResult struct {
	// Outcome is nil if there was nothing to take back.
	*workspace.Outcome
	Redo   bool `json:"redo"`
	DryRun bool `json:"dry_run"`
}

// Undo takes back the file changes of the latest prompt that made any, and is not undone yet.
func (app *App) Undo(ctx context.Context, o UndoOptions) (UndoResult, error) {
	outcome, err := app.history(app.gate()).Undo(ctx, o)
	return UndoResult{Outcome: outcome, Redo: o.Redo, DryRun: o.DryRun}, err
}

// UndoSteps returns the prompts that changed files, the latest first.
func (app *App) UndoSteps(ctx context.Context) ([]workspace.Step, error) {
	return app.history(app.gate()).Steps(ctx)
}

func (app *App) history(gate *policy.Gate) *workspace.History {
	return workspace.NewHistory(filepath.Join(app.Paths.Records(), "undo"), app.Paths.Project, gate.IsPrivate)
}

// Complete reports whether there was a prompt to take back, and none of its changes had to stay.
func (r UndoResult) Complete() bool {
	return r.Outcome != nil && !slices.ContainsFunc(r.Files, func(f workspace.FileOutcome) bool {
		return f.Effect == workspace.Conflicted || f.Effect == workspace.LeftOut || f.Effect == workspace.Doubtful && r.Prompt.Killed
	})
}

// Text is safe to show on a terminal.
func (r UndoResult) Text() string {
	verb, did, version := "undo", "Undid", "earlier"
	if r.Redo {
		verb, did, version = "redo", "Redid", "later"
	}
	if r.Outcome == nil {
		return "There is nothing to " + verb + "."
	} else if r.DryRun {
		did = "Would " + verb
	}
	lines := []string{fmt.Sprintf(`%s "%s" (%s)`, did, plain.Line(r.Prompt.Text, 60), r.Prompt.Started.Local().Format("2006-01-02 15:04"))}
	const most = 40 // of each effect
	counts := map[workspace.Effect]int{}
	for _, f := range r.Files {
		if counts[f.Effect]++; counts[f.Effect] > most {
			continue
		}
		line := fmt.Sprintf("  %-9s %s", effectWord(f.Effect), plain.Line(f.Path, 1000))
		if f.Effect == workspace.Merged {
			line += ": the changes made since are kept"
		} else if f.Reason != "" {
			line += ": " + plain.Line(f.Reason, 1000)
		}
		if lines = append(lines, line); f.Content != "" {
			lines = append(lines, fmt.Sprintf("            its %s content is in %s", version, plain.Line(f.Content, 1000)))
		}
	}
	for _, effect := range slices.Sorted(maps.Keys(counts)) {
		if counts[effect] > most {
			lines = append(lines, fmt.Sprintf("  %-9s %d more; --json lists them", effectWord(effect), counts[effect]-most))
		}
	}
	if len(r.Files) == 0 {
		lines = append(lines, "  No file needs to change.")
	}
	if n := counts[workspace.Conflicted]; n > 0 {
		lines = append(lines, "A file with a conflict is left as it is.")
	}
	switch {
	case counts[workspace.Doubtful] == 0:
	case r.DryRun:
		lines = append(lines, "A change that may be yours is kept. With --all it is taken back too.")
	default:
		lines = append(lines, "A change that may be yours is kept. To take it back too: cadre undo --redo && cadre undo --all")
	}
	return strings.Join(lines, "\n")
}

func effectWord(effect workspace.Effect) string {
	if effect == workspace.Doubtful {
		return "kept"
	}
	return strings.ReplaceAll(string(effect), "_", " ")
}

// record has undo follow all that an agent can change. The root starts the prompt's
// one recorder, and ends it after its own merge, once its children have ended.
func (c *outfitter) record(a *engine.Agent, kit *engine.Kit) {
	if c.trial != nil {
		return
	}
	if a.Parent == nil {
		kit.Processors = slices.Insert(kit.Processors, 0, c.recordPrompt(a))
	}
	if a.Authority.ReadOnly() {
		return
	}
	for i, t := range kit.Tools {
		if t.Kind != policy.Read && t.Kind != policy.Delegate {
			kit.Tools[i] = c.recordCalls(t)
		}
	}
	if hooks := c.recordHooks(a); hooks.End != nil {
		first := 0
		if a.Parent == nil {
			first = 1
		}
		kit.Processors = slices.Insert(kit.Processors, first, hooks)
	}
}

func (c *outfitter) recordPrompt(a *engine.Agent) engine.Processor {
	return engine.Processor{
		Prompt: func(_ context.Context, _ *engine.Agent, prompt *event.Prompt) error {
			history := c.app.history(a.Session.Place.Gate)
			if a.Earlier != nil {
				tellOfUndo(a, history.News(a.ID))
			}
			if a.Authority.ReadOnly() {
				return nil
			}
			var once sync.Once
			c.recorder = history.Record(workspace.Prompt{Conversation: a.ID, Text: plain.Clip(prompt.Text, 300), Started: time.Now()}, func(err error) {
				once.Do(func() {
					notice := fmt.Sprintf("undo may not be able to take this prompt back: %v", err)
					if _, repeated := c.told.LoadOrStore(notice, true); !repeated {
						a.Notify("%s", notice)
					}
				})
			})
			return nil
		},
		BeforeRequest: func(context.Context, *engine.Agent) error {
			if c.recorder != nil {
				c.recorder.Idle()
			}
			return nil
		},
		PreTool: func(_ context.Context, _ *engine.Agent, _ string, plan tool.Plan) policy.Decision {
			if c.recorder != nil && plan.Action.Kind == policy.Read {
				c.recorder.Busy()
			}
			return policy.Decision{Verdict: policy.Allow}
		},
		End: func(context.Context, *engine.Agent, *event.Ending) {
			if c.recorder != nil {
				c.recorder.Close()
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

func (c *outfitter) recordCommand(ctx context.Context) (done func()) {
	if c.recorder == nil {
		return func() {}
	}
	return c.recorder.Command(ctx)
}

// recordWrite passes over the copies of the project, whose changes count as they are merged.
func (c *outfitter) recordWrite(path string) (done func()) {
	inCopy := false
	for dir := range c.toolsByTree.Range {
		inCopy = inCopy || fsutil.Within(dir.(string), path)
	}
	if c.recorder == nil || inCopy {
		return func() {}
	}
	return c.recorder.Write(path)
}

func (c *outfitter) recordCalls(t tool.Tool) tool.Tool {
	prepare := t.Prepare
	t.Prepare = func(env tool.Env, args json.RawMessage) (tool.Plan, error) {
		plan, err := prepare(env, args)
		run, kind := plan.Run, cmp.Or(plan.Action.Kind, t.Kind) // a call may stand for one of another tool
		if kind != policy.Write && kind != policy.Execute && kind != policy.MCP {
			return plan, err
		}
		plan.Run = func(ctx context.Context, grant tool.Grant) (tool.Output, error) {
			if kind == policy.Write {
				defer c.recordWrite(plan.Action.Path)()
			} else if done := c.recordCommand(ctx); !plan.Lasts {
				defer done()
			}
			if err := ctx.Err(); err != nil {
				return tool.Output{}, err
			}
			return run(ctx, grant)
		}
		return plan, err
	}
	return t
}

// recordHooks counts an agent that has commands among its processors as one
// command, which lasts from the first point at which one of them can run.
func (c *outfitter) recordHooks(a *engine.Agent) (p engine.Processor) {
	var once sync.Once
	done := func() {}
	begin := func(ctx context.Context) { once.Do(func() { done = c.recordCommand(ctx) }) }
	for _, hook := range slices.Concat(c.agents.Hooks(a.Parent == nil), inheritedGuards(a), a.Definition.Processors) {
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
