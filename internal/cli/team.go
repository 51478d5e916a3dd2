package cli

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"cadre/internal/agent"
	"cadre/internal/app"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/plain"
	"cadre/internal/team"
	"cadre/internal/view"
)

func newTeamCommand(o *app.Options) *cobra.Command {
	command := &cobra.Command{Use: "team", Short: "List and run teams: several agents on one task"}
	command.Aliases = []string{"teams"}
	addAuthorityFlags(command, o)
	addDefinitionFlags(command, o)
	command.AddCommand(newTeamListCommand(o), newTeamRunCommand(o))
	return command
}

func newTeamRunCommand(o *app.Options) *cobra.Command {
	flags := runFlags{format: formatText}
	command := &cobra.Command{
		Use:   "run [flags] NAME TASK...",
		Short: "Give a task to a team, and print its answer",
		Long: `Give a task to a team. Input, output and exit codes are those of cadre run, and the
limits cover all the steps together. With --resume or --continue, NAME and TASK may be
left out, and only the steps that did not complete run again.`,
		Example: `  cadre team run review "Review the uncommitted changes"
  cadre team run --mode auto --max-cost 5 feature "Add a --quiet flag"
  cadre team run --resume 3f9a1c07b2e4`,
		ValidArgsFunction: completeTeams(o),
		RunE: func(command *cobra.Command, args []string) error {
			resumes := o.Resume != "" || o.Continue
			if len(args) == 0 && !resumes {
				return errors.New(`name a team and its task, as in: cadre team run review "Review my changes"`)
			}
			words := args[min(1, len(args)):]
			return flags.run(command, *o, func(notify func(string)) (*event.Prompt, error) {
				if resumes && len(words) == 0 {
					return nil, nil
				}
				return readPrompt(words, os.Stdin, notify)
			}, func(ctx context.Context, c *app.Conversation, task *event.Prompt) (engine.Outcome, error) {
				return c.RunTeam(ctx, item(args, 0), task)
			})
		},
	}
	flags.add(command, o)
	return command
}

type teamRow struct {
	Name        string       `json:"name"`
	Description string       `json:"description"`
	Source      agent.Source `json:"source"`
	Path        string       `json:"path"`
	Steps       []stepRow    `json:"steps"`
	Error       string       `json:"error,omitempty"`
}

type stepRow struct {
	ID    string   `json:"id"`
	Agent string   `json:"agent"`
	Needs []string `json:"needs"`
}

func newTeamListCommand(o *app.Options) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use: "list", Aliases: []string{"ls"},
		Short:   "List the teams, and the faults of those that cannot run",
		Example: "  cadre team list\n  cadre team list --json",
		Args:    cobra.NoArgs,
		RunE: withRoster(o, func(_ *app.App, roster *app.Roster, _ []string) error {
			library, err := roster.Teams()
			if err != nil {
				return err
			}
			rows := make([]teamRow, len(library))
			list := view.NewTable(os.Stdout, "NAME", "SOURCE", "STEPS", "DESCRIPTION")
			for i, t := range library {
				if rows[i] = newTeamRow(t); t.Err == nil {
					list.Row(t.Name, string(t.Source), stepIDs(t.Steps), t.Description)
				} else if list.Row(t.Name, string(t.Source), "-", "(refused)"); !asJSON {
					defer printError(t.Err)
				}
			}
			if asJSON {
				return printJSON(os.Stdout, rows)
			}
			return list.Flush()
		}),
	}
	addJSONFlag(command, &asJSON)
	return command
}

func newTeamRow(t *team.Team) teamRow {
	row := teamRow{Name: t.Name, Description: t.Description, Source: t.Source, Path: t.Path, Steps: []stepRow{}}
	if t.Err != nil {
		row.Error = t.Err.Error()
		return row
	}
	for _, step := range t.Steps {
		needs := []string{}
		for _, need := range step.Needs {
			needs = append(needs, need.ID)
		}
		row.Steps = append(row.Steps, stepRow{step.ID, step.Agent.Name, needs})
	}
	return row
}

func stepIDs(steps []*team.Step) string {
	ids := make([]string, len(steps))
	for i, step := range steps {
		ids[i] = step.ID
	}
	return plain.Line(strings.Join(ids, ", "), 50)
}
