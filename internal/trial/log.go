package trial

import (
	"context"
	"encoding/json"
	"iter"
	"slices"
	"sync"

	"cadre/internal/agent"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/llm"
	"cadre/internal/tool"
)

// handedOver is the id of the call that starts a child for a task such as "@explore Find it".
const handedOver = ""

// A log gathers the events of a tree of agents, run by run.
type log struct {
	mu      sync.Mutex
	runs    map[event.ChildRun]*logged
	current map[string]*logged // by agent's id
	root    *logged
}

// logged is what is known of one run.
type logged struct {
	agent  *engine.Agent
	models []*llm.Model
	tools  []llm.ToolSpec    // offered or not
	stages []agent.Processor // those that have an effect
	events []event.Event
	uses   sync.Map // *use, by call id
	// aliases gives the real names of tools, where they differ.
	aliases map[string]string
}

// A use is what the events do not tell of a call.
type use struct {
	args json.RawMessage
	// output is as the last processor left it, and succeeded as the tool did.
	output    *tool.Output
	succeeded bool
}

func (l *logged) use(callID string) *use {
	found, _ := l.uses.LoadOrStore(callID, &use{output: new(tool.Output)})
	return found.(*use)
}

func newLog() *log {
	return &log{runs: map[event.ChildRun]*logged{}, current: map[string]*logged{}}
}

func (l *log) outfit(a *engine.Agent, kit *engine.Kit, stages []agent.Processor) {
	run, key := &logged{agent: a, models: kit.Models, aliases: map[string]string{}}, event.ChildRun{ChildID: a.ID, Run: 1}
	for _, t := range kit.Tools {
		if run.tools = append(run.tools, t.Spec); t.Name() != t.Spec.Name {
			run.aliases[t.Spec.Name] = t.Name()
		}
	}
	run.stages = slices.DeleteFunc(slices.Clone(stages), func(p agent.Processor) bool { return p.Untrusted })
	replan(kit, func(_ tool.Tool, callID string, args json.RawMessage, _ *tool.Plan) { run.use(callID).args = args })
	kit.Processors = slices.Insert(kit.Processors, 0, engine.Processor{PostTool: func(_ context.Context, _ *engine.Agent, callID string, _ tool.Plan, output *tool.Output) {
		u := run.use(callID)
		u.output, u.succeeded = output, !output.Failed
	}})
	if a.Earlier != nil {
		key.Run += a.Earlier.Number
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.runs[key], l.current[a.ID] = run, run; a.Parent == nil {
		l.root = run
	}
}

func (l *log) observe(e event.Event) {
	if _, passing := e.(*event.Delta); passing {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	run := l.current[e.Head().AgentID]
	run.events = append(run.events, e)
}

// children yields a run's children, by call id, in the order of the calls, which does not depend on who was faster.
func (l *log) children(run *logged) iter.Seq2[string, *logged] {
	var calls []string
	started := map[string]*logged{}
	for _, e := range run.events {
		switch e := e.(type) {
		case *event.Reply:
			for _, call := range e.Message.Calls() {
				calls = append(calls, call.ID)
			}
		case *event.Spawn:
			if started[e.CallID] = l.runs[e.ChildRun]; e.CallID == handedOver {
				calls = append(calls, handedOver)
			}
		}
	}
	return func(yield func(string, *logged) bool) {
		for _, id := range calls {
			if started[id] != nil && !yield(id, started[id]) {
				return
			}
		}
	}
}

// tree returns a run and its descendants, in the order of [trace.Run.Tree].
func (l *log) tree(run *logged) []*logged {
	runs := []*logged{run}
	for _, child := range l.children(run) {
		runs = append(runs, l.tree(child)...)
	}
	return runs
}
