package trial

import (
	"encoding/json"
	"sync"
	"time"

	"cadre/internal/agent"
	"cadre/internal/app"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/tool"
	"cadre/internal/trace"
)

// A score is the conductor of a recording. It lets whichever agent is ready go on, and notes the order.
type score struct {
	baton sync.Mutex
	began time.Time
	beats []*beat

	// unanswered holds, by agent's id, the *beat of a request that has brought no reply yet.
	unanswered sync.Map
}

type beat struct {
	agent *engine.Agent
	cue   engine.Cue
	at    time.Duration
	// void marks a request that failed and was made again, which a playback does not repeat.
	void bool
}

func newScore() *score { return &score{began: time.Now()} }

func (s *score) direct(run *app.Trial) {
	outfit, observe := run.Outfit, run.Face.Observe
	run.Conductor = s
	run.Outfit = func(a *engine.Agent, kit *engine.Kit, stages []agent.Processor) {
		outfit(a, kit, stages)
		replan(kit, func(t tool.Tool, _ string, _ json.RawMessage, plan *tool.Plan) { letOthersAct(s, a, t, plan) })
	}
	run.Face.Observe = func(e event.Event) {
		if _, ok := e.(*event.Reply); ok {
			s.unanswered.Delete(e.Head().AgentID)
		}
		observe(e)
	}
}

func (s *score) Begin(a *engine.Agent) { s.resume(a, engine.OnStart) }
func (s *score) End(*engine.Agent)     { s.baton.Unlock() }

func (s *score) Wait(a *engine.Agent, on engine.Cue, wait func()) {
	s.baton.Unlock()
	wait()
	s.resume(a, on)
}

func (s *score) TimeUp(a *engine.Agent, stop func()) {
	s.resume(a, engine.OnTimeUp)
	stop()
	s.baton.Unlock()
}

func (s *score) resume(a *engine.Agent, cue engine.Cue) {
	s.baton.Lock()
	b := &beat{agent: a, cue: cue, at: time.Since(s.began)}
	if s.beats = append(s.beats, b); cue != engine.OnReply {
		return
	}
	if failed, ok := s.unanswered.Swap(a.ID, b); ok && failed.(*beat).agent == a {
		failed.(*beat).void = true
	}
}

func (s *score) order(tree []*logged) (order trace.Order) {
	s.baton.Lock() // an alarm may ring late
	defer s.baton.Unlock()
	index := map[*engine.Agent]int{}
	for i, run := range tree {
		index[run.agent] = i
	}
	for _, b := range s.beats {
		if !b.void {
			order = append(order, trace.Beat{Run: index[b.agent], Cue: byte(b.cue), At: b.at})
		}
	}
	return order
}
