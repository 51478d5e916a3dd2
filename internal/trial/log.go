package trial

import (
	"iter"
	"sync"

	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/llm"
)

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
	tools  []llm.ToolSpec // offered or not
	events []event.Event
	// aliases gives the real names of tools, where they differ.
	aliases map[string]string
}

func newLog() *log {
	return &log{runs: map[event.ChildRun]*logged{}, current: map[string]*logged{}}
}

func (l *log) outfit(a *engine.Agent, kit *engine.Kit) {
	run, key := &logged{agent: a, models: kit.Models, aliases: map[string]string{}}, event.ChildRun{ChildID: a.ID, Run: 1}
	for _, t := range kit.Tools {
		if run.tools = append(run.tools, t.Spec); t.Name() != t.Spec.Name {
			run.aliases[t.Spec.Name] = t.Name()
		}
	}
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
			started[e.CallID] = l.runs[e.ChildRun]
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
