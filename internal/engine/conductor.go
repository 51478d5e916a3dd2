package engine

import (
	"sync"
	"time"
)

// A Conductor lets agents act one at a time, between their waits. All that passes
// between agents (budgets, mail, stops) then has one order, which can be recorded and played again.
type Conductor interface {
	// Begin returns when the agent may take its first step.
	Begin(*Agent)
	// Wait calls wait, which touches nothing that other agents see, and returns when the agent may go on.
	Wait(a *Agent, on Cue, wait func())
	// End is called after the agent's last step.
	End(*Agent)
	// TimeUp calls stop, between steps, for an agent that has reached its max_time.
	TimeUp(a *Agent, stop func())
}

// A Cue is what an agent waits for.
type Cue byte

// The cues. Their values are part of the format of traces.
const (
	OnStart    Cue = 's'
	OnReply    Cue = 'r'
	OnAside    Cue = 'a' // a request outside the conversation
	OnTool     Cue = 't'
	OnCalls    Cue = 'c' // the concurrent calls of a reply
	OnChildren Cue = 'w' // those that it chose to wait for, for as long as it chose
	OnLed      Cue = 'l' // those to which the user's prompt went instead
	OnMail     Cue = 'm'
	OnClosing  Cue = 'e' // the children that it has stopped, as it ends
	OnTimeUp   Cue = 'x'
)

// unconducted lets all agents act at once.
type unconducted struct{}

func (unconducted) Begin(*Agent)                      {}
func (unconducted) Wait(_ *Agent, _ Cue, wait func()) { wait() }
func (unconducted) End(*Agent)                        {}
func (unconducted) TimeUp(_ *Agent, stop func())      { stop() }

// launch starts a concurrent call. Under a conductor, it returns only once the call has started a
// child, or has ended, so that the rest of the agent's step comes after that.
func (a *Agent) launch(calls *sync.WaitGroup, call func()) {
	if a.Session.Conductor == (unconducted{}) {
		calls.Go(call)
		return
	}
	underWay := make(chan struct{})
	launched := sync.OnceFunc(func() { close(underWay) })
	a.launched = launched
	calls.Go(func() { defer launched(); call() })
	<-underWay
}

// TimeLimit returns the agent's own max_time or, for the root, the user's if that is less. Zero is none.
func (a *Agent) TimeLimit() time.Duration { return a.timedBy().limits.MaxTime }

func (a *Agent) timedBy() *budget {
	own, users := a.budget.limits.MaxTime, a.budget.above.limits.MaxTime
	if a.Parent == nil && users > 0 && (own == 0 || users < own) {
		return a.budget.above
	}
	return a.budget
}

// HasLasted holds a running agent to its max_time by a recording's clock.
func (a *Agent) HasLasted(d time.Duration) {
	if limit := a.TimeLimit(); limit > 0 && d >= limit {
		a.abort(a.timedBy().reached("max_time", limit))
	}
}
