package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"cadre/internal/agent"
	"cadre/internal/catalog"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/fsutil"
)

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
			return handOver(ctx, root, engine.Launch{Definition: addressee, Title: task.Text}, task)
		}), nil
	}
	return root.Run(ctx, prompt), nil
}

// handOver has a child of the root do a task that no call gave it, and waits for it.
func handOver(ctx context.Context, root *engine.Agent, launch engine.Launch, task *event.Prompt) (engine.Outcome, error) {
	child, err := root.Start(ctx, "", launch, task)
	if err != nil {
		return engine.Outcome{}, err
	}
	return child.Wait(), nil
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
