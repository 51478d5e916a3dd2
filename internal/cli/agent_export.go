package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"cadre/internal/agent"
	"cadre/internal/app"
	"cadre/internal/config"
	"cadre/internal/diag"
	"cadre/internal/export"
	"cadre/internal/fsutil"
	"cadre/internal/plain"
	"cadre/internal/view"
)

func newAgentExportCommand(o *app.Options) *cobra.Command {
	var to, output string
	var asJSON bool
	targets := []string{string(export.Claude), string(export.OpenCode)}
	command := &cobra.Command{
		Use:   "export NAME --to claude|opencode [-o FILE]",
		Short: "Write an agent in another tool's format",
		Long: `Write an agent, with its remixes resolved, in another tool's format. What that tool
cannot express is named on stderr. If the copy would have more access, nothing is written.`,
		Example:           "  cadre agent export reviewer --to claude -o .claude/agents/reviewer.md",
		Args:              oneAgent,
		ValidArgsFunction: completeOneAgent(o, app.CanPick),
		// The shell has emptied the file that stdout goes to, and that must not shadow the agent.
		PreRun: func(*cobra.Command, []string) { o.Output, _ = os.Stdout.Stat() },
		RunE: withRoster(o, func(setup *app.App, roster *app.Roster, args []string) error {
			target := export.Target(strings.ToLower(to))
			if to == "" {
				return errors.New("say which tool to export to: --to claude or --to opencode")
			} else if target != export.Claude && target != export.OpenCode {
				return fmt.Errorf("cannot export to %q; %s", to, diag.Choose(to, targets))
			}
			d, err := roster.Find(args[0])
			if err != nil {
				return err
			}
			result, err := export.Agent(d, target)
			if err != nil {
				return err
			}
			if output != "" && len(result.Refusals) == 0 {
				if err := app.CreateFile(filepath.Clean(fsutil.Abs(setup.Paths.Dir, output)), result.Text); err != nil {
					return err
				}
			}
			if asJSON {
				err = printJSON(os.Stdout, result)
			} else if explainExport(setup.Paths, d, result); output == "" {
				err = printText(result.Text)
			}
			if err == nil && len(result.Refusals) > 0 {
				return exitUsage
			}
			return err
		}),
	}
	command.Flags().StringVar(&to, "to", "", "the `TOOL` to export to: claude or opencode")
	_ = command.RegisterFlagCompletionFunc("to", cobra.FixedCompletions(targets, cobra.ShellCompDirectiveNoFileComp))
	command.Flags().StringVarP(&output, "output", "o", "", "write a new `FILE`, if the export succeeds, in place of printing")
	addJSONFlag(command, &asJSON)
	return command
}

// explainExport says on stderr which definition was taken, and what became of it.
func explainExport(paths config.Paths, d *agent.Definition, result export.Result) {
	const width = 1000
	for _, refusal := range result.Refusals {
		printError(fmt.Errorf("cannot export %s: %s\n  fix: %s", d.Name, plain.Line(refusal.Reason, width), plain.Line(refusal.Fix, width)))
	}
	for _, note := range result.Notes {
		printNotice(os.Stderr, plain.Line(note, width))
	}
	if len(result.Refusals) == 0 {
		from := ""
		if d.Path != "" {
			from = " from " + view.ShortPath(paths, d.Path)
		}
		fmt.Fprintln(os.Stderr, plain.Line(fmt.Sprintf("Exported the %s agent %s%s.", d.Source, d.Name, from), width))
	}
}
