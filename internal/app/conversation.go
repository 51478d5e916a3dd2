package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode"

	"cadre/internal/agent"
	"cadre/internal/catalog"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/fsutil"
	"cadre/internal/llm"
	"cadre/internal/policy"
	"cadre/internal/processor"
	"cadre/internal/sandbox"
	"cadre/internal/tool"
	"cadre/internal/tools/delegate"
	"cadre/internal/tools/mcp"
	"cadre/internal/tools/question"
)

const defaultAgent = "build"

// A Conversation is the user's exchange with one root agent, and the processes that it starts.
// Call its methods one at a time, except those that say otherwise.
type Conversation struct {
	app        *App
	face       Face
	runner     *sandbox.Runner
	tools      []tool.Tool
	hub        *mcp.Hub
	processors *processor.Factory
	trial      *Trial      // nil outside a shadow
	invoked    *invocation // the slash command of the prompt that is running, if it has one

	keyVariables []string          // those that runner hides
	retired      []*sandbox.Runner // that hid others
	held         []func() error    // each lets go of the model servers that cadre started
	shellOutput  []llm.Block       // of the user's commands, for the next prompt
	told         sync.Map          // the notices that have been given
	queue        queue

	mu      sync.Mutex    // guards what follows, and changes to app
	options Options       // of the next prompt
	id      string        // of the root agent, once there is one
	latest  *engine.Past  // the terms of its latest run
	working *engine.Agent // the root, while it runs
	queued  []string      // text that it has not read yet
	hosts   []policy.Rule // the web hosts that are no longer new
}

// A Face is the side of a conversation that the user sees.
type Face struct {
	// Observe gets every event, one at a time.
	Observe func(event.Event)
	// Ask is nil if there is nobody to answer an agent's questions.
	Ask question.Asker
	// Approve is nil if there is nobody to approve a call. It and Ask get one request at a
	// time between them, and must return once ctx is done, as it is when the agent is stopped.
	Approve func(context.Context, engine.Approval) Answer
	// Waiting, if set, gets the agents that wait for the user, in order, at each change. The first is the one that asks.
	Waiting func([]*engine.Agent)
	// Rescue is optional: see [engine.Session].
	Rescue func()
}

// NewConversation starts nothing yet.
func (app *App) NewConversation(face Face) *Conversation {
	c := &Conversation{app: app, face: face, options: app.options, id: app.options.Resume, queue: queue{changed: face.Waiting}}
	c.hub = app.newHub()
	c.hideKeys(app.KeyVariables())
	return c
}

// hideKeys makes the parts that must keep the providers' keys from commands and models.
func (c *Conversation) hideKeys(variables []string) {
	c.keyVariables, c.runner = variables, sandbox.NewRunner(variables)
	c.processors = processor.NewFactory(c.app.Paths.CadreHome, c.runner, os.Environ(), variables)
	c.tools = sharedTools(c.runner)
}

// Close ends every process that the conversation started, and waits for its transcripts to reach the disk.
func (c *Conversation) Close() error {
	defer c.app.Store.Wait()
	c.hub.Close()
	err := c.runner.Close()
	for _, release := range c.held {
		err = errors.Join(err, release())
	}
	for _, runner := range c.retired {
		err = errors.Join(err, runner.Close())
	}
	return err
}

// Prompt has the root agent work on a prompt. It reads the config and the agent files anew.
// An error means that no work began, and that nothing was stored.
func (c *Conversation) Prompt(ctx context.Context, prompt *event.Prompt) (engine.Outcome, error) {
	agents, err := c.reload()
	if err != nil {
		return engine.Outcome{}, err
	}
	return c.prompt(ctx, agents, prompt)
}

func (c *Conversation) prompt(ctx context.Context, agents directory, prompt *event.Prompt) (engine.Outcome, error) {
	prompt.Attachments = slices.Concat(c.shellOutput, prompt.Attachments)
	addressee, task, err := addressed(agents, c.app.Paths.Dir, prompt)
	if err != nil {
		return engine.Outcome{}, err
	}
	if err := c.expandServerPrompt(ctx, agents.Library, prompt); err != nil {
		return engine.Outcome{}, err
	}
	if addressee == nil && prompt.Typed == "" {
		if c.invoked, err = invoked(agents.Library, prompt.Text); err != nil {
			return engine.Outcome{}, err
		}
		defer func() { c.invoked = nil }()
	}
	past, err := c.reopen()
	if err != nil {
		return engine.Outcome{}, err
	}
	root, err := c.root(ctx, agents, past, prompt.Text)
	if err != nil {
		return engine.Outcome{}, err
	}
	if c.invoked != nil {
		return c.invoked.perform(ctx, root, prompt), nil
	}
	if addressee != nil {
		prompt.To = addressee.Name
		return root.Lead(ctx, prompt, func(ctx context.Context) (engine.Outcome, error) {
			child, err := root.Start(ctx, "", engine.Launch{Definition: addressee, Title: task.Text}, task)
			if err != nil {
				return engine.Outcome{}, err
			}
			return child.Wait(), nil
		}), nil
	}
	return root.Run(ctx, prompt), nil
}

// addressed returns the agent that a prompt starting with @NAME is for, and its
// task. What looks like the name of an agent and is none is an error, since the root may have more access than was meant.
func addressed(agents directory, dir string, prompt *event.Prompt) (*agent.Definition, *event.Prompt, error) {
	rest, mentioned := strings.CutPrefix(prompt.Text, "@")
	if command, ok := strings.CutPrefix(prompt.Text, "/agent "); ok {
		rest = strings.TrimSpace(command)
	} else if !mentioned {
		return nil, nil, nil
	}
	name := rest[:strings.IndexFunc(rest+" ", unicode.IsSpace)]
	task := &event.Prompt{Text: strings.TrimSpace(rest[len(name):]), Attachments: prompt.Attachments}
	word := strings.TrimRight(name, ":,?")
	if bare, ok := strings.CutPrefix(word, "agent-"); ok && agents.Lookup(word) == nil { // as Claude Code writes it
		word = bare
	}
	def, err := agents.Callable(word)
	switch {
	case errors.Is(err, catalog.ErrUnknown) && mentioned:
		// A path, an annotation such as @Override, or pasted code.
		_, missing := os.Lstat(fsutil.Abs(dir, word))
		if missing == nil || strings.ContainsAny(word, `./\"(`) || word != strings.ToLower(word) || strings.HasPrefix(rest[len(name):], "\n") {
			return nil, nil, nil
		}
		return nil, nil, fmt.Errorf("%w (if @%s is just text, start the prompt with another word)", err, name)
	case err == nil && task.Text == "":
		return nil, nil, fmt.Errorf("@%s needs a task after it", name)
	}
	return def, task, err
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
	outfitter := &outfitter{Conversation: c, roster: delegate.NewFactory(agents), toolbox: c.app.toolbox(agents, c.hub), models: models}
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
