package cli

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"cadre/internal/app"
	"cadre/internal/engine"
	"cadre/internal/event"
)

func newRunCommand(o *app.Options) *cobra.Command {
	flags := runFlags{format: formatText}
	command := &cobra.Command{
		Use:   "run [flags] PROMPT...",
		Short: "Do one task, and print the answer (also: cadre -p)",
		Long: `Do one task. The answer goes to stdout, and progress to stderr.

Piped input is added to the prompt. A pipe that stays silent for 3 s is skipped;
a - argument waits for it. @path attaches a file, and a prompt that starts with
@NAME goes straight to that agent. One that starts with /NAME is that command or skill.

Exit codes: 0 completed; 1 failed; 2 bad usage, config or agent file; 3 a limit was
reached; 4 a call needed an approval that nobody could give; 130 interrupted.`,
		Example: `  cadre run "Explain how requests are retried"
  cadre run --mode auto --max-cost 1 "Make the tests pass"
  go test ./... 2>&1 | cadre run - "Why does this fail?"
  cadre run --continue --allow edit "Fix it"`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			return flags.run(command, *o, func(notify func(string)) (*event.Prompt, error) {
				return readPrompt(args, os.Stdin, notify)
			}, func(ctx context.Context, c *app.Conversation, prompt *event.Prompt) (engine.Outcome, error) {
				return c.Prompt(ctx, prompt)
			})
		},
	}
	addAgentFlag(command, o)
	command.Flags().BoolP("print", "p", false, "")
	_ = command.Flags().MarkHidden("print")
	flags.add(command, o)
	addAuthorityFlags(command, o)
	addDefinitionFlags(command, o)
	return command
}

// runFlags are those of every command that sets agents to work with no screen.
type runFlags struct {
	format outputFormat
	ask    bool
}

func (f *runFlags) add(command *cobra.Command, o *app.Options) {
	flags := command.Flags()
	flags.SortFlags, command.PersistentFlags().SortFlags = false, false
	addResumeFlags(command, o)
	addLimitFlags(command, o)
	addAskFlag(command, &f.ask)
	addChoice(command, &f.format, "output-format", "the answer, one result object, or each event and then that object", formatText, formatJSON, formatStream)
}

// run reads a prompt, has work done on it, and shows that work and its outcome.
func (f *runFlags) run(command *cobra.Command, o app.Options, read func(notify func(string)) (*event.Prompt, error),
	work func(context.Context, *app.Conversation, *event.Prompt) (engine.Outcome, error)) error {
	started := time.Now()
	if err := checkRunFlags(command, o); err != nil {
		return err
	}
	setup, err := app.Open(o)
	if err != nil {
		return err
	}
	face, stderr, err := newFace(f.format, f.ask)
	if err != nil {
		return err
	}
	var tally event.Tally
	progress, output := newProgress(stderr, &tally), newOutput(os.Stdout, f.format)
	prompt, err := read(progress.notice)
	if err != nil {
		return err
	}

	ctx, stop := interruptible()
	defer stop()

	face.Observe = func(e event.Event) {
		tally.Add(e)
		progress.show(e)
		output.event(e)
	}
	conversation := setup.NewConversation(face)
	defer func() {
		if err := conversation.Close(); err != nil {
			progress.notice(err.Error())
		}
	}()
	outcome, err := work(ctx, conversation, prompt)
	if err != nil && ctx.Err() != nil {
		return exitInterrupted
	} else if err != nil {
		return err
	}

	took := time.Since(started)
	err = output.finish(outcome, &tally, took)
	progress.finish(outcome, took, unkeptFlags(command))
	if err != nil {
		return failed(err)
	}
	return exitFor(outcome, progress.Team != "")
}

func unkeptFlags(command *cobra.Command) (names []string) {
	for _, name := range []string{"allow", "ask", "trust", "max-turns", "max-tokens", "max-time", "max-cost"} {
		if command.Flag(name).Changed {
			names = append(names, "--"+name)
		}
	}
	return names
}

// newFace connects a run to the person at the terminal, if there is one, and says where progress goes.
// Approvals are only on request, so that a script which is run by hand does not hang on one.
func newFace(format outputFormat, ask bool) (face app.Face, stderr io.Writer, err error) {
	switch {
	case ask:
		t, err := openTerminal()
		return app.Face{Ask: t.question, Approve: t.approve}, t, err
	case format == formatText && personIsHere():
		t := newTerminal(os.Stdin, os.Stderr)
		return app.Face{Ask: t.question}, t, nil
	}
	return app.Face{}, os.Stderr, nil
}
