// Package trial runs an agent in a shadow and makes a trace of it, with a live model or from a recording.
package trial

import (
	"context"
	"errors"

	"cadre/internal/app"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/trace"
)

// A Trial is one task for an agent.
type Trial struct {
	Subject *app.Subject
	Task    string
	// Face is optional, and so is each of its parts.
	Face app.Face
	// Record has the agents act one at a time, and notes their order, so that the trace can be played back.
	Record bool
	// Project, if not nil, holds the files of a repository that stands in for the user's. Files are planted on top.
	Project, Files map[string]string
	// Hide, if set, is a file of the project that the agent is not to come across.
	Hide string
	// Inspect, if set, sees the shadow once the trace is made.
	Inspect func(*app.Shadow, *Result)

	player *player
}

// A Result is how a trial came out.
type Result struct {
	Trace *trace.Trace
	// Outcome is as the run left it, with nothing taken out.
	Outcome engine.Outcome
	// Scrub takes from text what was taken from the trace.
	Scrub func(string) string
}

// Run leaves the real tree as it was, however it ends. With an error there is no result.
func (t Trial) Run(ctx context.Context) (_ *Result, err error) {
	shadow, err := t.Subject.Shadow(ctx, t.Project != nil)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, shadow.Discard()) }()
	if err := t.plant(ctx, shadow); err != nil {
		return nil, err
	}

	log := newLog()
	run := app.Trial{Task: t.Task, Face: t.Face, Outfit: log.outfit}
	run.Face.Observe = func(e event.Event) {
		if log.observe(e); t.Face.Observe != nil {
			t.Face.Observe(e)
		}
	}
	var score *score
	if t.player != nil {
		t.player.direct(&run, shadow)
	} else if t.Record {
		score = newScore()
		score.direct(&run)
	}
	result := new(Result)
	if result.Outcome, err = shadow.Run(ctx, run); err != nil {
		return nil, err
	} else if result.Outcome.AgentID == "" {
		return nil, errors.New(result.Outcome.Reason)
	}

	w := newWriter(log, t.Subject, shadow, t.player)
	result.Trace, result.Scrub = w.trace(t.Task, score), w.scrub.string
	if t.player == nil {
		changes, err := shadow.Changes(context.WithoutCancel(ctx))
		if err != nil {
			return nil, err
		}
		result.Trace.Files = w.files(changes)
	}
	if t.Inspect != nil {
		t.Inspect(shadow, result)
	}
	return result, nil
}
