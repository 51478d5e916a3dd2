package app

import (
	"cmp"
	"context"

	"cadre/internal/agent"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/llm"
	"cadre/internal/policy"
)

// A Choice changes the terms of the prompts to come. Its zero values change nothing.
type Choice struct {
	Agent  string
	Mode   policy.Mode
	Models []string
}

// Choose may be called at any time. Work that has begun keeps its terms, which its Run event states.
func (c *Conversation) Choose(choice Choice) {
	c.mu.Lock()
	defer c.mu.Unlock()
	o := &c.options
	if o.Agent, o.Mode = cmp.Or(choice.Agent, o.Agent), cmp.Or(choice.Mode, o.Mode); len(choice.Models) > 0 {
		o.Models = choice.Models
	}
}

// App returns cadre as the next prompt would find it. It may be called at any time.
func (c *Conversation) App() (*App, error) {
	c.mu.Lock()
	app := *c.app
	app.options = c.options
	c.mu.Unlock()
	return &app, app.load()
}

// Terms are what a prompt runs under.
type Terms struct {
	Agent *agent.Definition
	Mode  policy.Mode
	Model *llm.Model
}

// Terms returns those of the next prompt, as far as they can be had, and why it could not start.
// It reads the config and the agent files, and may be called at any time.
func (c *Conversation) Terms() (Terms, error) {
	app, err := c.App()
	var agents directory
	if err == nil {
		agents, err = app.directory()
	}
	return c.terms(app, agents, err)
}

// TermsBy is Terms for a caller that has just read the files.
func (c *Conversation) TermsBy(r *Roster) (Terms, error) { return c.terms(r.app, r.directory, nil) }

// terms gives just the mode if there was an error in reading the files.
func (c *Conversation) terms(app *App, agents directory, err error) (Terms, error) {
	c.mu.Lock()
	past := c.latest
	c.mu.Unlock()
	terms := Terms{Mode: app.mode(past)}
	if err != nil {
		return terms, err
	}
	launch, err := app.rootLaunch(agents, past)
	if err != nil {
		return terms, err
	}
	terms.Agent = launch.Definition
	models, err := app.chooseModels(context.Background(), launch.Definition, past)
	if err == nil {
		terms.Model = models.models[0]
	}
	return terms, err
}

func (app *App) mode(past *engine.Past) policy.Mode {
	if past == nil {
		return cmp.Or(app.options.Mode, policy.Normal)
	}
	return cmp.Or(app.options.Mode, past.LastRun.Mode, policy.Normal)
}

// Resume makes a past conversation the one that the next prompt continues, with the agent, mode and
// model that it last had, and returns its root's events. An empty id means the latest.
func (c *Conversation) Resume(id string) (events []event.Event, err error) {
	if id == "" {
		if id, err = c.app.latestID(); err != nil {
			return nil, err
		}
	}
	// The claim shows now, and not at the next prompt, that another process has it or that it cannot go on.
	past, err := engine.Reopen(c.app.Store, id)
	if err != nil {
		return nil, err
	}
	defer past.Close()
	if events, err = c.app.Store.Read(past.ID); err != nil {
		return nil, err
	}
	c.Reset()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.id, c.options.Agent, c.options.Mode, c.options.Models = past.ID, "", "", nil
	c.latest = termsOf(past.LastRun, past.Definition, past.WasChild)
	return events, nil
}

// Reset has the next prompt start a new conversation, with the same agent and mode.
func (c *Conversation) Reset() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.latest != nil {
		c.options.Agent, c.options.Mode = cmp.Or(c.options.Agent, c.latest.LastRun.Agent), cmp.Or(c.options.Mode, c.latest.LastRun.Mode)
	}
	c.id, c.latest, c.shellOutput = "", nil, nil
	c.options.Resume, c.options.Continue = "", false
}

// ID returns the root agent's id, or "" before the first prompt of a new conversation.
func (c *Conversation) ID() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.id
}

// termsOf returns as much of a past as decides the terms of the next run.
func termsOf(run *event.Run, def *agent.Definition, wasChild bool) *engine.Past {
	return &engine.Past{Memory: &engine.Memory{LastRun: run, Definition: def, WasChild: wasChild}}
}
