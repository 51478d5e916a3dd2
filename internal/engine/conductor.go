package engine

import "time"

// A Conductor lets agents act one at a time, between their waits. All that passes
// between agents (budgets, mail, stops) then has one order, which can be recorded and played again.
// An agent calls it from one goroutine.
type Conductor interface {
	// Begin returns when the agent may take its first step.
	Begin(*Agent)
	// Wait calls wait, which touches nothing that other agents see, and returns when the agent may go on.
	Wait(a *Agent, on Cue, wait func())
	// End is called after the agent's last step.
	End(*Agent)
}

// A Cue is what an agent waits for.
type Cue byte

// The cues. Their values are part of the format of traces.
const (
	OnStart    Cue = 's'
	OnReply    Cue = 'r'
	OnAside    Cue = 'a' // a request outside the conversation
	OnTool     Cue = 't'
	OnChildren Cue = 'c'
	OnClosing  Cue = 'e' // the children that it has stopped, as it ends
)

// unconducted lets all agents act at once.
type unconducted struct{}

func (unconducted) Begin(*Agent)                      {}
func (unconducted) Wait(_ *Agent, _ Cue, wait func()) { wait() }
func (unconducted) End(*Agent)                        {}

// HasLasted holds a running agent to its max_time by another clock than the wall's, such as a recording's.
func (a *Agent) HasLasted(d time.Duration) {
	for link := a.budget; link != nil && (link == a.budget || a.Parent == nil); link = link.above {
		if limit := link.limits.MaxTime; limit > 0 && d >= limit {
			a.abort(link.reached("max_time", limit))
		}
	}
}
