package app

import (
	"context"
	"slices"
	"sync"

	"cadre/internal/engine"
)

// A queue lines up the approvals and questions of all agents, so that a person gets one at a time.
type queue struct {
	changed func([]*engine.Agent) // may be nil

	mu      sync.Mutex
	waiting []*waiter
}

type waiter struct {
	agent *engine.Agent
	// settled reports whether the request no longer needs a person.
	settled func() bool
	// called is closed when the request comes first, or is settled.
	called chan struct{}
}

// inTurn calls ask once the requests before this one have been answered. It does not if ctx ends, or the request is settled, by then.
func (q *queue) inTurn(ctx context.Context, a *engine.Agent, settled func() bool, ask func()) {
	w := &waiter{agent: a, settled: settled, called: make(chan struct{})}
	q.change(func() { q.waiting = append(q.waiting, w) })
	defer q.change(func() { q.waiting = slices.DeleteFunc(q.waiting, func(other *waiter) bool { return other == w }) })
	select {
	case <-w.called:
		if ctx.Err() == nil && !settled() {
			ask()
		}
	case <-ctx.Done():
	}
}

// settle lets go of the requests that an "always" has answered.
func (q *queue) settle() {
	q.change(func() {
		behind := slices.DeleteFunc(q.waiting[1:], func(w *waiter) bool {
			settled := w.settled()
			if settled {
				close(w.called)
			}
			return settled
		})
		q.waiting = q.waiting[:1+len(behind)]
	})
}

func (q *queue) change(edit func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	edit()
	agents := make([]*engine.Agent, len(q.waiting))
	for i, w := range q.waiting {
		agents[i] = w.agent
	}
	if q.changed != nil {
		q.changed(agents)
	}
	if len(q.waiting) > 0 {
		select {
		case <-q.waiting[0].called:
		default:
			close(q.waiting[0].called)
		}
	}
}
