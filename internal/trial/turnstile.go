package trial

import (
	"slices"
	"sync"
	"time"

	"cadre/internal/engine"
	"cadre/internal/trace"
)

// patience is how long nobody may be able to act before the order is given up. Only an edited one gets there.
const patience = 2 * time.Second

// A turnstile lets one agent act at a time, in a recorded order. An agent that today's rules
// send another way skips the beats that it no longer needs, and goes first where it has none.
type turnstile struct {
	baton sync.Mutex // held by the agent that acts

	mu    sync.Mutex
	beats []*slot   // those still to come
	byRun [][]*slot // the same, for each run
	stall *time.Timer
}

type slot struct {
	trace.Beat
	// due is closed when all the beats before this one are over.
	due  chan struct{}
	over bool
}

func newTurnstile(order trace.Order, runs int) *turnstile {
	t := &turnstile{byRun: make([][]*slot, runs)}
	for _, b := range order {
		s := &slot{Beat: b, due: make(chan struct{})}
		t.beats, t.byRun[b.Run] = append(t.beats, s), append(t.byRun[b.Run], s)
	}
	if len(t.beats) > 0 {
		close(t.beats[0].due)
	}
	t.stall = time.AfterFunc(patience, t.giveUp)
	return t
}

// take returns a run's next beat for a cue, or nil. Only a request or the end may skip a turn's first beat.
func (t *turnstile) take(run int, cue engine.Cue) *slot {
	t.mu.Lock()
	defer t.mu.Unlock()
	own := t.byRun[run]
	for i, s := range own {
		if s.Cue == byte(cue) {
			t.byRun[run] = own[i+1:]
			t.finish(own[:i]...)
			return s
		}
		if s.Cue == byte(engine.OnReply) && cue != engine.OnClosing {
			break
		}
	}
	return nil
}

// takeTimeUp returns the beat at which a run's time was up, or nil. It skips no other.
func (t *turnstile) takeTimeUp(run int) *slot {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.IndexFunc(t.byRun[run], func(s *slot) bool { return s.Cue == byte(engine.OnTimeUp) })
	if i < 0 {
		return nil
	}
	s := t.byRun[run][i]
	t.byRun[run] = slices.Delete(t.byRun[run], i, i+1)
	return s
}

// enter returns when the beat, which may be nil, is due and nobody else acts.
func (t *turnstile) enter(s *slot) {
	if s == nil {
		t.baton.Lock()
		return
	}
	<-s.due
	t.baton.Lock()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.finish(s) // the next agent now waits for the baton
}

func (t *turnstile) leave() {
	t.stall.Reset(patience)
	t.baton.Unlock()
}

// drop gives up the beats that a run has not taken.
func (t *turnstile) drop(run int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.finish(t.byRun[run]...)
	t.byRun[run] = nil
}

func (t *turnstile) finish(slots ...*slot) {
	for _, s := range slots {
		s.over = true
	}
	for len(t.beats) > 0 && t.beats[0].over {
		if t.beats = t.beats[1:]; len(t.beats) > 0 {
			close(t.beats[0].due)
		}
	}
}

func (t *turnstile) giveUp() {
	if !t.baton.TryLock() {
		return // a slow hook, whose agent will start the timer again
	}
	defer t.baton.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.finish(t.beats...)
}
