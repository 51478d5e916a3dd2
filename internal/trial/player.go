package trial

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"cadre/internal/agent"
	"cadre/internal/app"
	"cadre/internal/catalog"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/llm"
	"cadre/internal/tool"
	"cadre/internal/trace"
	"cadre/internal/transcript"
)

// A player stands in for the models and the tools, from a trace. The loop, the gate, the
// budgets and the processors are today's own.
type player struct {
	recording *trace.Trace
	turnstile *turnstile
	portable  func(string) string
	parts     map[*trace.Run]*part
	// calls holds the recorded calls, by the ids that they are played with.
	calls map[string]*trace.Call
	ids   map[*trace.Call]string

	cast     sync.Map // *part, by *engine.Agent
	coming   sync.Map // *part, by the id of the agent that is about to play it
	actuals  sync.Map // what each placeholder and recorded id stands for now
	approved sync.Map // whether a person approved it, by the id of each call that has been planned
}

func newPlayer(recording *trace.Trace, today app.Folders) *player {
	p := &player{recording: recording, portable: Portable(today), parts: map[*trace.Run]*part{}, calls: map[string]*trace.Call{}, ids: map[*trace.Call]string{}}
	for _, f := range append(foldersOf(today), folder{tempPrefix() + "0", trace.Temp}) {
		p.actuals.LoadOrStore(f.placeholder, f.path)
	}
	for i, run := range recording.Run.Tree() {
		part := &part{Run: run, player: p, index: i, steps: run.Steps}
		p.parts[run] = part
		p.actuals.Store(run.ID, transcript.NewID())
		for turn, call := range run.Calls() {
			id := fmt.Sprintf("call_%d", len(p.calls))
			if turn == 0 && call.Child != nil {
				id = handedOver
			} else if turn == 0 {
				part.opening = append(part.opening, call)
			}
			p.calls[id], p.ids[call] = call, id
		}
	}
	p.turnstile = newTurnstile(recording.Order, len(p.parts)+1) // the last has no beats, and is for a run that was not recorded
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

// restoreArgs is restore for a call. In a command, a folder stays one word, whatever is in its name today.
func (p *player) restoreArgs(call *trace.Call) json.RawMessage {
	command := gjson.GetBytes(call.Args, "command").Str
	return mapStrings(call.Args, func(text string) string {
		if text == command && strings.Contains(text, "{{cadre:") {
			values := map[string]string{}
			marked := trace.Placeholders().ReplaceAllStringFunc(text, func(placeholder string) string {
				values[placeholder] = p.restore(placeholder)
				return "${" + placeholder + "}"
			})
			if filled, err := catalog.FillShell(marked, values); err == nil { // or else it is in no word, but in a here-document
				return filled
			}
		}
		return p.restore(text)
	})
}

func (p *player) direct(run *app.Trial, shadow *app.Shadow) {
	p.actuals.Store(trace.Shadow, shadow.Dir())
	outfit, observe := run.Outfit, run.Face.Observe
	run.Task, run.Conductor = p.restore(run.Task), p
	run.Playback = &app.Playback{
		NewID: p.newID, Plays: p.plays, CanConfine: p.recording.Terms.Sandbox,
		Command:  string(p.recording.Agent(p.recording.Run.Agent).Told[commandKey]),
		Approved: func(id string) bool { approved, _ := p.approved.Load(id); return approved == true },
	}
	run.Outfit = func(a *engine.Agent, kit *engine.Kit, stages []agent.Processor) {
		p.outfit(a, kit, stages)
		outfit(a, kit, stages)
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
	if parent != nil && p.calls[callID] == nil { // only today is the task handed over
		return transcript.NewID()
	} else if parent != nil {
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

// plays reports whether a hook looks at the tree after the work, and is as it was. No work is
// done here, so its recorded words stand. Guards, and new hooks, do run.
func (p *player) plays(def *agent.Definition, hook agent.Processor) bool {
	was := p.recording.Agent(def.Name)
	return (hook.On == agent.OnPostTool || hook.On == agent.OnStop) && was != nil && strings.Contains(string(was.Bounds[processorsKey]), fingerprint(hook, p.portable))
}

// outfit casts an agent in its part. The stages that are played need no trust, and are marked so.
func (p *player) outfit(a *engine.Agent, kit *engine.Kit, stages []agent.Processor) {
	coming, _ := p.coming.LoadOrStore(a.ID, &part{Run: new(trace.Run), player: p, index: len(p.parts)})
	part := coming.(*part)
	p.cast.Store(a, part)
	p.actuals.Store(trace.Copy(part.ID), a.Project)
	part.started.Store(true)
	kit.Models = []*llm.Model{new(part.model(part.Model))}
	played := map[agent.Hook]int{}
	for i, hook := range stages {
		if p.plays(a.Definition, hook) {
			stages[i].Untrusted = false
			played[hook.On]++
		}
	}
	if played[agent.OnStop] > 0 {
		kit.Processors = append(kit.Processors, engine.Processor{Stop: part.objection})
	}
	if was := p.recording.Agent(part.Agent); was != nil {
		kit.Tools = app.WithStandIns(kit.Tools, was.Tools, was.Aliases)
		hooks := strings.Count("\n"+string(was.Bounds[processorsKey]), "\n"+string(agent.OnPostTool)+": ")
		part.hadPostHooks, part.lostPostHook = hooks > 0, hooks > played[agent.OnPostTool]
	}
	replan(kit, func(t tool.Tool, callID string, args json.RawMessage, plan *tool.Plan) {
		call := p.calls[callID]
		if call == nil { // the task itself makes it
			call = new(trace.Call)
			if i := slices.IndexFunc(part.opening, func(c *trace.Call) bool { return p.sameArgs(c, args) }); i >= 0 {
				call = part.opening[i]
			}
		}
		p.approved.Store(callID, call.Gate == trace.Approved)
		part.play(a, t, call, plan)
	})
}

func (p *player) sameArgs(call *trace.Call, args json.RawMessage) bool {
	today := string(mapStrings(args, strings.Clone))
	return today == string(p.restoreArgs(call)) || today == string(mapStrings(call.Args, p.restore))
}
