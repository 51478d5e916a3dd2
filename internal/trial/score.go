package trial

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"cadre/internal/app"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/tool"
	"cadre/internal/tools/delegate"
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
	run.Outfit = func(a *engine.Agent, kit *engine.Kit) {
		outfit(a, kit)
		replan(kit, func(t tool.Tool, _ tool.Env, plan *tool.Plan) { letOthersAct(s, a, t, plan) })
	}
	run.Face.Observe = func(e event.Event) {
		if _, ok := e.(*event.Reply); ok {
			s.unanswered.Delete(e.Head().AgentID)
		}
		observe(e)
	}
}

// replan has change see each plan of the kit's tools.
func replan(kit *engine.Kit, change func(tool.Tool, tool.Env, *tool.Plan)) {
	for i, t := range kit.Tools {
		kit.Tools[i].Prepare = func(env tool.Env, args json.RawMessage) (tool.Plan, error) {
			plan, err := t.Prepare(env, args)
			change(t, env, &plan)
			return plan, err
		}
	}
}

// letOthersAct has them do so while a plan runs. The engine sees to that for the calls that wait for children.
func letOthersAct(c engine.Conductor, a *engine.Agent, t tool.Tool, plan *tool.Plan) {
	if run := plan.Run; !t.Concurrent && !delegate.Has(t.Spec.Name) {
		plan.Run = func(ctx context.Context, grant tool.Grant) (output tool.Output, err error) {
			c.Wait(a, engine.OnTool, func() { output, err = run(ctx, grant) })
			return output, err
		}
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
