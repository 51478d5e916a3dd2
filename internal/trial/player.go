package trial

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"cadre/internal/agent"
	"cadre/internal/app"
	"cadre/internal/config"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/llm"
	"cadre/internal/policy"
	"cadre/internal/tool"
	"cadre/internal/tools/delegate"
	"cadre/internal/trace"
	"cadre/internal/transcript"
)

// A player stands in for the models and the tools, from a trace. The loop, the gate, the
// budgets and the processors are today's own.
type player struct {
	recording *trace.Trace
	turnstile *turnstile
	parts     map[*trace.Run]*part
	// calls holds the recorded calls, by the ids that they are played with.
	calls map[string]*trace.Call
	ids   map[*trace.Call]string

	cast    sync.Map // *part, by *engine.Agent
	coming  sync.Map // *part, by the id of the agent that is about to play it
	actuals sync.Map // what each placeholder and recorded id stands for now
}

func newPlayer(recording *trace.Trace, paths config.Paths) *player {
	runs := recording.Run.Tree()
	p := &player{recording: recording, parts: map[*trace.Run]*part{}, calls: map[string]*trace.Call{}, ids: map[*trace.Call]string{}}
	for _, f := range foldersOf(paths) {
		p.actuals.LoadOrStore(f.placeholder, f.path)
	}
	for i, run := range runs {
		p.parts[run] = &part{Run: run, player: p, index: i, steps: run.Steps}
		p.actuals.Store(run.ID, transcript.NewID())
		for _, call := range run.Calls() {
			id := fmt.Sprintf("call_%d", len(p.calls))
			p.calls[id], p.ids[call] = call, id
		}
	}
	return p
}

// recordedIDs returns the id in the recording of each agent, by the id that it has today.
func (p *player) recordedIDs() map[string]string {
	ids := map[string]string{}
	for run := range p.parts {
		ids[p.restore(run.ID)] = run.ID
	}
	return ids
}

// restore puts today's folders and ids into recorded text.
func (p *player) restore(text string) string {
	if !strings.Contains(text, "{{cadre:") && !strings.Contains(text, "agent") {
		return text
	}
	return trace.Placeholders().ReplaceAllStringFunc(text, func(placeholder string) string {
		if actual, ok := p.actuals.Load(placeholder); ok {
			return actual.(string)
		}
		return placeholder
	})
}

func (p *player) direct(run *app.Trial, shadow *app.Shadow) {
	p.actuals.Store(trace.Shadow, shadow.Dir())
	p.turnstile = newTurnstile(p.recording.Order, len(p.parts))
	outfit, observe := run.Outfit, run.Face.Observe
	run.Task, run.Conductor = p.restore(run.Task), p
	run.Playback = &app.Playback{
		NewID: p.newID, Revise: p.withoutPlayedHooks, CanConfine: p.recording.Terms.Sandbox,
		Approved: func(id string) bool { return p.calls[id] != nil && p.calls[id].Gate == trace.Approved },
	}
	run.Outfit = func(a *engine.Agent, kit *engine.Kit) {
		p.outfit(a, kit)
		outfit(a, kit)
	}
	run.Face.Observe = func(e event.Event) {
		if result, ok := e.(*event.Result); ok && p.calls[result.CallID] != nil {
			p.dropUnstarted(p.calls[result.CallID].Child)
		}
		observe(e)
	}
}

func (p *player) newID(parent *engine.Agent, callID string) string {
	run := p.recording.Run
	if parent != nil {
		run = p.calls[callID].Child // play lets no other child start
	}
	id := p.restore(run.ID)
	p.coming.Store(id, p.parts[run])
	return id
}

// dropUnstarted keeps the others from waiting for a recorded child that will not run today.
func (p *player) dropUnstarted(child *trace.Run) {
	if child != nil && !p.parts[child].started.Load() {
		for _, run := range child.Tree() {
			p.turnstile.drop(p.parts[run].index)
		}
	}
}

// withoutPlayedHooks removes the hooks that look at the tree after the work, if they are as they
// were. No work is done here, so their recorded words stand. Guards, and new hooks, do run.
func (p *player) withoutPlayedHooks(def *agent.Definition) *agent.Definition {
	revised := *def
	revised.Processors = slices.DeleteFunc(slices.Clone(def.Processors), func(hook agent.Processor) bool { return p.plays(def, hook) })
	return &revised
}

func (p *player) plays(def *agent.Definition, hook agent.Processor) bool {
	was := p.recording.Agent(def.Name)
	return (hook.On == agent.OnPostTool || hook.On == agent.OnStop) && was != nil && strings.Contains(string(was.Bounds[processorsKey]), fingerprint(hook))
}

func (p *player) outfit(a *engine.Agent, kit *engine.Kit) {
	// Only in an edited trace can a call resume another agent than its child.
	coming, _ := p.coming.LoadOrStore(a.ID, &part{Run: new(trace.Run), player: p})
	part := coming.(*part)
	p.cast.Store(a, part)
	p.actuals.Store(trace.Copy(part.ID), a.Project)
	part.started.Store(true)
	kit.Models = []*llm.Model{new(part.model(part.Model))}
	if slices.ContainsFunc(a.Definition.Processors, func(hook agent.Processor) bool { return hook.On == agent.OnStop && p.plays(a.Definition, hook) }) {
		kit.Processors = append(kit.Processors, engine.Processor{Stop: part.objection})
	}
	if was := p.recording.Agent(part.Agent); was != nil {
		kit.Tools = app.WithStandIns(kit.Tools, was.Tools, was.Aliases)
	}
	replan(kit, func(t tool.Tool, env tool.Env, plan *tool.Plan) { p.play(a, t, p.calls[env.CallID], plan) })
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

// play keeps a plan for the gate to judge, and replaces what it would do.
func (p *player) play(a *engine.Agent, t tool.Tool, call *trace.Call, plan *tool.Plan) {
	live := plan.Run
	switch {
	case call == nil: // a file that the task attaches, which is only read
	case t.Kind == policy.Delegate && call.Child != nil:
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
			plan.Action.Path = p.restore(call.LeadsTo)
		}
		plan.Run = func(_ context.Context, grant tool.Grant) (tool.Output, error) {
			if path := hiddenIn(call, a.Dir, grant); path != "" {
				return tool.Output{}, fmt.Errorf("its recorded result shows %s, which today's rules would keep from it", path)
			}
			if !call.Ran() {
				return tool.Output{Text: "The recording has no result for this call."}, nil
			}
			return tool.Output{Text: string(call.Result), Failed: call.Failed, Waited: call.Waited}, nil
		}
	}
	letOthersAct(p, a, t, plan)
}
