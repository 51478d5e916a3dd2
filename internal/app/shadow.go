package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"cadre/internal/agent"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/llm"
	"cadre/internal/policy"
	"cadre/internal/sandbox"
	"cadre/internal/tool"
	"cadre/internal/tools/shell"
	"cadre/internal/transcript"
	"cadre/internal/workspace"
)

// A Shadow is a throw-away copy of the project, for one run of a subject.
type Shadow struct {
	*workspace.Shadow
	subject *Subject
	place   engine.Place
	// Redact replaces the secrets in text. It is set once Run has been called.
	Redact func(string) string
}

// Shadow copies the project as it stands or, if empty is set, makes a project with no files. The caller must discard it.
func (s *Subject) Shadow(ctx context.Context, empty bool) (*Shadow, error) {
	place := engine.Place{Project: s.app.Paths.Project, Dir: s.app.Paths.Dir, Gate: s.gate}
	store, origin := s.app.copies(s.gate), place.Project
	if empty {
		origin, place.Dir = "", place.Project
	}
	shadow, err := store.Shadow(ctx, origin)
	if err != nil {
		return nil, fmt.Errorf("cannot make a shadow of the project: %w", err)
	}
	place = placeIn(place, shadow.Dir(), s.gate.InShadow(shadow.Dir(), store.Mirrors))
	if err := makeDir(place); err != nil {
		return nil, errors.Join(err, shadow.Discard())
	}
	return &Shadow{Shadow: shadow, subject: s, place: place}, nil
}

// A Trial is one task for a subject, and the means to watch it.
type Trial struct {
	Task string
	Face Face
	// Conductor and Playback may be nil.
	Conductor engine.Conductor
	Playback  *Playback
	// Outfit sees each agent's kit before it is used, and may change it. The stages are the agent's processors, inherited ones too.
	Outfit func(a *engine.Agent, kit *engine.Kit, stages []agent.Processor)

	shadow *Shadow
}

// Run has the subject do a task. Its processes have ended when Run returns, and its
// transcripts and notes go with the shadow. An error means that no work began.
func (s *Shadow) Run(ctx context.Context, trial Trial) (engine.Outcome, error) {
	app := *s.subject.app
	app.Store, app.notes = transcript.NewStore(s.Private()), filepath.Join(s.Private(), "memory")
	if err := os.CopyFS(app.notes, os.DirFS(s.subject.app.notes)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return engine.Outcome{}, fmt.Errorf("cannot copy the agents' notes: %w", err)
	}
	if trial.shadow = s; trial.Playback != nil {
		app.standIn = &llm.Model{}
	}
	c := app.NewConversation(trial.Face)
	c.trial, c.tools, s.Redact = &trial, claiming(c.tools, s.Claim), c.processors.Redact
	defer c.Close()
	return c.prompt(ctx, s.subject.agents, &event.Prompt{Text: trial.Task})
}

// stage moves a session to the shadow.
func (t *Trial) stage(session *engine.Session) {
	session.Place, session.Conductor = t.shadow.place, t.Conductor
	if p := t.Playback; p != nil {
		session.NewID, session.Approved, session.Unqueued = p.NewID, p.Approved, true
		session.Place.Gate = session.Place.Gate.AsIfConfined(p.CanConfine)
	}
}

// Gate returns the gate that judged the run's calls.
func (s *Shadow) Gate() *policy.Gate { return s.place.Gate }

// Check runs an eval's command in the shadow, confined as an agent's would be.
func (s *Shadow) Check(ctx context.Context, command string, seconds float64) (tool.Output, error) {
	confinement := s.place.Gate.Confine(s.subject.app.rootAuthority(policy.Profile{}, policy.Auto), policy.Action{})
	if confinement == nil && !s.subject.Options.Trust {
		return tool.Output{}, errors.New("this system cannot confine commands; pass --trust to run those of an eval file")
	}
	runner := sandbox.NewRunner(s.subject.app.KeyVariables())
	defer runner.Close()
	return shell.Run(ctx, runner, s.place.Dir, command, seconds, tool.Grant{Confinement: confinement})
}
