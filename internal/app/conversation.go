package app

import (
	"context"
	"errors"
	"os"
	"sync"

	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/llm"
	"cadre/internal/policy"
	"cadre/internal/processor"
	"cadre/internal/sandbox"
	"cadre/internal/tool"
	"cadre/internal/tools/mcp"
	"cadre/internal/tools/question"
)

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

// isNews reports whether a notice has not been given yet, and counts it as given.
func (c *Conversation) isNews(notice string) bool {
	_, told := c.told.LoadOrStore(notice, true)
	return !told
}
