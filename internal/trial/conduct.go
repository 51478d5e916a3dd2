package trial

import (
	"slices"
	"time"

	"cadre/internal/engine"
)

func (p *player) partOf(a *engine.Agent) *part {
	found, _ := p.cast.Load(a)
	return found.(*part)
}

// Begin implements engine.Conductor.
func (p *player) Begin(a *engine.Agent) {
	part := p.partOf(a)
	beat := p.turnstile.take(part.index, engine.OnStart)
	if p.turnstile.enter(beat); beat != nil {
		part.began = beat.At
	}
	if timeUp := p.turnstile.takeTimeUp(part.index); timeUp != nil {
		go func() {
			p.turnstile.enter(timeUp)
			a.HasLasted(max(timeUp.At-part.began, part.MaxTime))
			p.turnstile.leave()
		}()
	}
}

// TimeUp implements engine.Conductor. Only the recording's time counts.
func (p *player) TimeUp(*engine.Agent, func()) {}

// Wait implements engine.Conductor.
func (p *player) Wait(a *engine.Agent, on engine.Cue, wait func()) {
	part := p.partOf(a)
	beat := p.turnstile.take(part.index, on)
	if beat == nil && on == engine.OnMail { // the recorded agent was stopped here, and its children before its end
		beat = p.turnstile.take(part.index, engine.OnClosing)
	}
	// By a wait for calls, all of them that are going to start a child have done so. By the end, all have.
	if on == engine.OnClosing || beat != nil && beat.Cue == byte(engine.OnClosing) {
		for _, call := range part.Calls() {
			p.dropUnstarted(call.Child)
		}
	} else if on == engine.OnCalls {
		for _, call := range part.calls {
			p.dropUnstarted(call.Child)
		}
	}
	switch {
	case beat != nil && (on == engine.OnMail || on == engine.OnChildren): // it lasts until the beat, whatever has happened by then
		p.turnstile.leave()
	case on == engine.OnLed:
		p.turnstile.leave()
		if wait(); p.calls[handedOver] != nil {
			p.dropUnstarted(p.calls[handedOver].Child)
		}
	case needsOthers(a, on):
		p.turnstile.leave()
		wait()
	default: // it takes no time, so it is done before anybody can stop the agent
		part.cue, part.onBeat = on, beat != nil
		if wait(); beat == nil {
			return
		}
		p.turnstile.leave()
	}
	if p.turnstile.enter(beat); beat != nil && on != engine.OnClosing {
		p.keepTime(a, beat.At)
	}
}

// keepTime holds an agent and those above it to any max_time that is new. One that is as it was has a beat of its own.
func (p *player) keepTime(a *engine.Agent, now time.Duration) {
	for ; a != nil; a = a.Parent {
		if was := p.partOf(a); a.TimeLimit() != was.MaxTime {
			a.HasLasted(now - was.began)
		}
	}
}

// needsOthers reports whether a wait can end only once other agents have acted.
func needsOthers(a *engine.Agent, on engine.Cue) bool {
	return (on == engine.OnCalls || on == engine.OnMail || on == engine.OnClosing) && slices.ContainsFunc(a.Children(), func(child *engine.Child) bool {
		_, ended := child.Ended()
		return !ended && (on != engine.OnCalls || !child.Spawn.Background)
	})
}

// End implements engine.Conductor.
func (p *player) End(a *engine.Agent) {
	p.turnstile.drop(p.partOf(a).index)
	p.turnstile.leave()
}
