package app

import (
	"context"
	"errors"
	"fmt"
	"io"

	"cadre/internal/engine"
	"cadre/internal/llm"
	"cadre/internal/processor"
	"cadre/internal/tool"
	"cadre/internal/tools/shell"
)

// Compact replaces the conversation so far with a summary. An error means that no work began.
func (c *Conversation) Compact(ctx context.Context) (engine.Outcome, error) {
	agents, err := c.reload()
	if err != nil {
		return engine.Outcome{}, err
	}
	past, err := c.reopen()
	if err != nil {
		return engine.Outcome{}, err
	}
	if past == nil || len(past.Messages) < 2 {
		past.Close()
		return engine.Outcome{}, errors.New("there is nothing to compact yet")
	}
	root, err := c.root(ctx, agents, past, "")
	if err != nil {
		return engine.Outcome{}, err
	}
	return root.Tend(ctx, func(ctx context.Context) error { return processor.Compact(ctx, root) }), nil
}

// Shell runs a command that the user typed. It is theirs, so no gate or sandbox holds it, but it
// gets no provider key. Its output, less any secrets, reaches the model with the next prompt.
// Watchers get the output as it comes, and must not block.
func (c *Conversation) Shell(ctx context.Context, command string, watchers ...io.Writer) (tool.Output, error) {
	if _, err := c.reload(); err != nil {
		return tool.Output{}, err
	}
	const timeout = 600
	output, err := shell.Run(ctx, c.runner, c.app.Paths.Dir, command, timeout, tool.Grant{Echo: io.MultiWriter(watchers...)})
	if err == nil {
		text := fmt.Sprintf("The user ran a command:\n<command>%s</command>\n<output>\n%s\n</output>", command, c.processors.Redact(output.Text))
		c.shellOutput = append(c.shellOutput, llm.Block{Text: text})
	}
	return output, err
}
