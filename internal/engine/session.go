// Package engine runs agents: the loop, the path of a call through the gate,
// budgets and children. Everything else arrives in a [Kit].
package engine

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"cadre/internal/agent"
	"cadre/internal/event"
	"cadre/internal/llm"
	"cadre/internal/policy"
	"cadre/internal/tool"
	"cadre/internal/transcript"
)

// Caps on the tree of agents under one prompt.
const (
	maxDepth   = 3
	maxRunning = 64
	maxStarted = 500
)

// A Session is what all the agents that work on one prompt share.
type Session struct {
	// Place is where the root agent works.
	Place Place
	Mode  policy.Mode
	Store *transcript.Store

	// Equip is called once for each agent, before anything is stored about it. It may change the agent's Place.
	Equip func(context.Context, *Agent) (Kit, error)
	// Approve asks a person about a call, who may say something with a no. If it is nil, such calls are refused.
	Approve func(context.Context, Approval) (yes bool, words string)
	// Approved, if set, names the calls that a person has approved already, as in a recording.
	Approved func(callID string) bool
	// Observe gets every event of every agent, one at a time, once it is stored.
	Observe func(event.Event)

	// Rescue, if set, is deferred in each goroutine that agents work in, so that a face can tidy up after a panic.
	Rescue func()

	// Conductor and NewID are optional. callID is that of the call which starts the agent.
	Conductor Conductor
	NewID     func(parent *Agent, callID string) string
	// Unqueued lifts the caps on agents that run at once, for a Conductor that has an order of its own.
	Unqueued bool

	observing sync.Mutex
	running   semaphore
	started   atomic.Int64
	throttles sync.Map // by provider's name
}

// A Place is a tree that agents work in, with the gate that guards it.
type Place struct {
	Project, Dir string
	Gate         *policy.Gate
	// Origins, if the tree is a copy, are the trees that it stands in for.
	Origins []string
}

// A Kit is what an agent works with.
type Kit struct {
	// Models holds the model and then its fallbacks. It is never empty.
	Models []*llm.Model
	// Tools holds every tool that exists. The gate decides which are offered.
	Tools      []tool.Tool
	Processors []Processor
	// Notices are passed on to the user.
	Notices []string
}

// An Approval is a call that the gate wants a person to decide.
type Approval struct {
	Agent    *Agent
	CallID   string
	Plan     tool.Plan
	Decision policy.Decision
}

// Diff returns the change that the call would make to a file, or "" if there is none that may be shown.
func (call Approval) Diff() string {
	if call.Plan.Preview == nil {
		return ""
	}
	return call.Plan.Preview(call.Agent.grant(llm.Call{}, call.Plan))
}

// A Past is a transcript that has been claimed, to be continued.
type Past struct {
	ID string
	*Memory

	log    *transcript.Log
	notice string
}

// Reopen claims the transcript of an earlier agent. Pass the result to a launch, or close it.
func Reopen(store *transcript.Store, id string) (*Past, error) {
	log, events, notice, err := store.Open(id)
	if err != nil {
		return nil, err
	}
	past := &Past{ID: events[0].Head().AgentID, Memory: Remember(events), log: log, notice: notice}
	if past.Definition == nil {
		past.Close()
		return nil, fmt.Errorf("conversation %s ended before it began; start a new one", id)
	}
	return past, nil
}

// Close gives up the claim. It does nothing on a nil Past.
func (p *Past) Close() {
	if p != nil {
		p.log.Close()
	}
}

// A Launch says which agent to start.
type Launch struct {
	Definition *agent.Definition
	// Past, if set, is continued. The launch takes it over, even if it fails.
	Past *Past
	// ID, if set, is that of a new agent.
	ID string
	// Bounds bind a resumed agent, on top of those that it had.
	Bounds policy.Bounds
	// Title says in a few words what the work is.
	Title string
	// Background says that nobody waits for the child, so that its parent gets a report when it ends.
	Background bool
}

// Root prepares the agent that answers the user, under the user's own bounds and limits.
func (s *Session) Root(ctx context.Context, launch Launch, bounds policy.Bounds, limits agent.Limits) (*Agent, error) {
	if s.Conductor == nil {
		s.Conductor = unconducted{}
	}
	if s.Rescue == nil {
		s.Rescue = func() {}
	}
	if s.NewID == nil {
		s.NewID = func(*Agent, string) string { return transcript.NewID() }
	}
	s.running = s.newSemaphore(maxRunning)
	return s.newAgent(ctx, launch, nil, "", bounds, newBudget("this run", limits, nil))
}

func (s *Session) observe(e event.Event) {
	s.observing.Lock()
	defer s.observing.Unlock()
	s.Observe(e)
}

// admit counts one more child, unless it is past a cap.
func (s *Session) admit(depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("sub-agents cannot be nested more than %d deep; do this work yourself", maxDepth)
	}
	if s.started.Add(1) > maxStarted {
		return fmt.Errorf("the cap of %d sub-agents for one prompt is reached; finish without starting more", maxStarted)
	}
	return nil
}

// A semaphore bounds how many do something at once. A nil one has no bound.
type semaphore chan struct{}

func (s *Session) newSemaphore(size int) semaphore {
	if size == 0 || s.Unqueued {
		return nil
	}
	return make(semaphore, size)
}

// acquire waits for a turn. Once ctx is done it returns without one, as there is only tidying left to do.
func (s semaphore) acquire(ctx context.Context) (release func()) {
	if s != nil {
		select {
		case s <- struct{}{}:
			return func() { <-s }
		case <-ctx.Done():
		}
	}
	return func() {}
}
