package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"cadre/internal/engine"
	"cadre/internal/policy"
	"cadre/internal/tools/delegate"
)

const defaultAgent = "build"

// reload reads the config and the agent files for work that is about to begin.
func (c *Conversation) reload() (directory, error) {
	app, err := c.App()
	if err != nil {
		return directory{}, err
	}
	if keys := app.KeyVariables(); !slices.Equal(keys, c.keyVariables) {
		c.retired = append(c.retired, c.runner) // its background jobs go on
		c.hideKeys(keys)
	}
	c.mu.Lock()
	c.app = app
	c.mu.Unlock()
	return app.directory()
}

// reopen returns nil for a new conversation.
func (c *Conversation) reopen() (*engine.Past, error) {
	if c.id != "" {
		return engine.Reopen(c.app.Store, c.id)
	}
	if !c.app.options.Continue {
		return nil, nil
	}
	id, err := c.app.latestID()
	if err != nil {
		return nil, err
	}
	return engine.Reopen(c.app.Store, id)
}

func (app *App) latestID() (string, error) {
	for latest, err := range app.Store.Conversations() {
		if err != nil {
			return "", fmt.Errorf("%w; choose another conversation with --resume", err)
		}
		return latest.AgentID, nil
	}
	return "", errors.New("this project has no conversation to continue; leave out --continue to start one")
}

// root prepares the agent that answers the user. It takes over past, which may be nil.
func (c *Conversation) root(ctx context.Context, agents directory, past *engine.Past, title string) (*engine.Agent, error) {
	o := c.app.options
	launch, err := c.app.rootLaunch(agents, past)
	launch.Past, launch.Title, launch.ID = past, title, o.NewID
	var models lineup
	if err == nil {
		models, err = c.app.chooseModels(ctx, launch.Definition, past)
	}
	if err != nil {
		past.Close()
		return nil, err
	}
	models.notices = slices.Concat(c.app.Notices(), agents.Notices(), models.notices)

	c.held = append(c.held, c.app.Providers.Hold())
	outfitter := &outfitter{Conversation: c, agents: agents, box: c.app.toolbox(agents, c.hub), delegation: delegate.NewFactory(agents), models: models}
	session := &engine.Session{
		Place: engine.Place{Project: c.app.Paths.Project, Dir: c.app.Paths.Dir, Gate: c.app.gateFor(agents)},
		Mode:  c.app.mode(past), Store: c.app.Store,
		Equip: outfitter.equip, Observe: c.observe, Approve: c.approver(), Rescue: c.face.Rescue,
	}
	if c.trial != nil {
		c.trial.stage(session)
	}
	root, err := session.Root(ctx, launch, policy.Bounds{UserDeny: o.Deny}, o.Limits)
	if err == nil {
		c.takeOn(root)
	}
	return root, err
}

func (app *App) rootLaunch(agents directory, past *engine.Past) (launch engine.Launch, err error) {
	switch name := app.options.Agent; {
	case name != "" || past == nil:
		launch.Definition, err = agents.Find(cmp.Or(name, defaultAgent))
	case past.WasChild:
		return agents.Resume(past.Definition)
	default:
		launch.Definition, err = agents.Current(past.Definition)
	}
	return launch, err
}
