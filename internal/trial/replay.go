package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cadre/internal/agent"
	"cadre/internal/app"
	"cadre/internal/catalog"
	"cadre/internal/config"
	"cadre/internal/event"
	"cadre/internal/policy"
	"cadre/internal/provider"
	"cadre/internal/trace"
)

// A Replay holds a recording up to today's agents.
type Replay struct {
	Recording *trace.Trace
	// File holds the recording, and is kept from a live run.
	File string
	// Options are the user's. What they leave open is as it was recorded.
	Options app.Options
	// Offline keeps a changed agent from being run live.
	Offline bool
	// Face sees only a live run.
	Face app.Face
	// Notify tells the user something, and GoingLive that these changes call for a live run.
	Notify    func(string)
	GoingLive func([]trace.Change)
}

// Run plays the recording back. If the model would now be asked something else, it runs the task live.
func (r Replay) Run(ctx context.Context) (*trace.Report, error) {
	setup, err := r.open()
	if err != nil {
		return nil, err
	}
	player := newPlayer(r.Recording, setup.Folders())
	today, err := r.subject(setup, player, true)
	if err != nil {
		return nil, err
	}
	notices := app.Face{Observe: func(e event.Event) {
		if notice, ok := e.(*event.Notice); ok {
			r.Notify(notice.Text)
		}
	}}
	task := string(r.Recording.Task)
	played, err := Trial{Subject: today, Task: task, Face: notices, player: player}.Run(ctx)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	scrubAgain(r.Recording, played.Scrub)
	scrubAgain(played.Trace, played.Scrub) // its arguments are the recorded ones
	played.Trace.Files = r.Recording.Files // the calls tell of any difference
	changes := slices.Concat(r.modelChange(today), trace.Changes(r.Recording, played.Trace))
	report := trace.NewReport(r.Recording, played.Trace, changes, false)
	if r.Offline || trace.Told(changes) == "" {
		return report, nil
	}

	if today, err = r.subject(setup, player, false); err == nil {
		_, err = today.Model()
	}
	if err != nil {
		r.Notify("the change calls for a live run, which cannot be had: " + err.Error())
		return report, nil
	}
	r.GoingLive(changes)
	live, err := Trial{Subject: today, Task: player.restore(task), Face: r.Face, Hide: r.File}.Run(ctx)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	return trace.NewReport(r.Recording, live.Trace, changes, true), nil
}

// open works in the folder that the recording was made in, unless the user has chosen one below the top.
func (r Replay) open() (*app.App, error) {
	o := r.Options
	if here, err := config.Locate(o.Dir, os.Getenv); err == nil && here.Dir == here.Project {
		if there, err := config.Locate(filepath.Join(here.Project, r.Recording.Terms.Dir), os.Getenv); err == nil && there.Project == here.Project {
			o.Dir = there.Dir
		}
	}
	return app.Open(o)
}

// subject returns today's agent under the recorded terms. Those that widen access or start
// a program count only in a playback, since a trace may come from anyone.
func (r Replay) subject(setup *app.App, p *player, playback bool) (*app.Subject, error) {
	o, terms := r.Options, r.Recording.Terms
	o.Agent, o.Mode = r.Recording.Run.Agent, cmp.Or(o.Mode, terms.Mode)
	l, was := &o.Limits, terms.Limits
	l.MaxTurns, l.MaxTokens = cmp.Or(l.MaxTurns, was.MaxTurns), cmp.Or(l.MaxTokens, was.MaxTokens)
	l.MaxTime, l.MaxCostUSD = cmp.Or(l.MaxTime, was.MaxTime), cmp.Or(l.MaxCostUSD, was.MaxCostUSD)
	recorded := func(rules []policy.Rule, texts []string, flag string) []policy.Rule {
		for _, text := range texts {
			if rule, err := policy.ParseRule(p.restore(text), "the recording's "+flag); err == nil {
				rules = append(slices.Clip(rules), rule)
			}
		}
		return rules
	}
	o.Deny = recorded(o.Deny, terms.Deny, "--deny")
	switch {
	case playback:
		o.Allow = recorded(o.Allow, terms.Allow, "--allow")
	case len(o.Models) > 0 || terms.ModelFrom != trace.ByFlag:
	case slices.ContainsFunc(strings.Split(terms.Model, ","), provider.StartsServer):
		return nil, errors.New("a trace cannot start a local model; name it with --model")
	default:
		o.Models = strings.Split(terms.Model, ",")
	}
	if !playback && len(terms.Allow) > 0 && len(o.Allow) == 0 {
		r.Notify("a trace approves nothing in a live run; it was recorded with --allow " + strings.Join(terms.Allow, ", "))
	}
	subject, err := setup.Subject(o, "")
	if source := r.Recording.Agent(o.Agent).Source; errors.Is(err, catalog.ErrUnknown) && source == agent.CLI {
		err = fmt.Errorf("%w (it was recorded with --agents: give that again)", err)
	}
	return subject, err
}

// modelChange tells of a root that would now run on another model. Where nothing names one today, as on a machine with no key, none has changed.
func (r Replay) modelChange(today *app.Subject) []trace.Change {
	was, root := r.Recording.Terms, r.Recording.Run
	names, from := modelChoice(today)
	portable := Portable(today.Paths)
	if names = portable(names); names == was.Model || names == root.Model || was.ModelFrom == trace.ByFlag && from != trace.ByFlag || from == "" && was.ModelFrom != trace.ByAgent {
		return nil
	}
	if model, err := today.Model(); err == nil && portable(model.Name()) == root.Model {
		return nil
	}
	return []trace.Change{{Agent: root.Agent, What: "model", Told: true, Before: trace.Text(root.Model), After: trace.Text(cmp.Or(names, "the default"))}}
}
