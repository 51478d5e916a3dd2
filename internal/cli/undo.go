package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"cadre/internal/app"
	"cadre/internal/plain"
	"cadre/internal/view"
	"cadre/internal/workspace"
)

func newUndoCommand(o *app.Options) *cobra.Command {
	var undo app.UndoOptions
	var list, asJSON bool
	command := &cobra.Command{
		Use:   "undo",
		Short: "Take back the last prompt's file changes, and keep yours",
		Example: `  cadre undo --dry-run
  cadre undo
  cadre undo --redo`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: withApp(o, func(setup *app.App, _ []string) error {
			ctx, stop := untilSignal()
			defer stop()
			if list {
				return listSteps(ctx, setup, asJSON)
			}
			result, err := setup.Undo(ctx, undo)
			switch {
			case err != nil && ctx.Err() != nil:
				fmt.Fprintln(os.Stderr, "Interrupted. Run it again to finish.")
				return exitInterrupted
			case err != nil:
				return failed(err)
			case asJSON:
				err = printJSON(os.Stdout, result)
			default:
				_, err = fmt.Println(view.Undo(result))
			}
			if err == nil && !result.Complete() {
				return exitFailed
			}
			return err
		}),
	}
	flags := command.Flags()
	flags.BoolVar(&undo.Redo, "redo", false, "take back the last undo")
	flags.BoolVar(&undo.DryRun, "dry-run", false, "say what would change, and change nothing")
	flags.BoolVar(&undo.All, "all", false, "also take back what changed during the prompt, but while none of its calls ran")
	flags.BoolVar(&list, "list", false, "list the prompts that can be undone or redone")
	addJSONFlag(command, &asJSON)
	command.MarkFlagsMutuallyExclusive("list", "redo", "all")
	return command
}

func listSteps(ctx context.Context, setup *app.App, asJSON bool) error {
	steps, err := setup.UndoSteps(ctx)
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(os.Stdout, append([]workspace.Step{}, steps...))
	case len(steps) == 0:
		fmt.Fprintln(os.Stderr, "No prompt has changed a file in this project yet.")
		return nil
	}
	table := view.NewTable(os.Stdout, "STARTED", "CONVERSATION", "STATE", "PROMPT", "FILES")
	for _, step := range steps {
		state := "done"
		if step.Undone {
			state = "undone"
		} else if step.Prompt.Killed {
			state = "killed"
		}
		table.Row(view.Moment(step.Prompt.Started), plain.Line(step.Prompt.Conversation, 40), state,
			plain.Line(step.Prompt.Text, 40), plain.Line(strings.Join(step.Paths, ", "), 40))
	}
	return table.Flush()
}
