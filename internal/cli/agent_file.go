package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"cadre/internal/app"
	"cadre/internal/catalog"
	"cadre/internal/diag"
	"cadre/internal/view"
)

func newAgentCreateCommand(o *app.Options) *cobra.Command {
	var name, parent string
	var forUser, asJSON bool
	command := &cobra.Command{
		Use:   "create --name NAME",
		Short: "Write the file of a new agent, and print its path",
		Example: `  cadre agent create --name auditor
  cadre agent create --name api-reviewer --remix reviewer --user`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: withRoster(o, func(_ *app.App, roster *app.Roster, args []string) error {
			if (name == "") == (len(args) == 0) {
				return errors.New("give the new agent one name, with --name NAME")
			}
			path, notice, err := roster.Create(cmp.Or(name, item(args, 0)), parent, forUser)
			if err != nil {
				return err
			}
			if notice != "" {
				defer printNotices([]string{notice})
			}
			return printPath(path, asJSON)
		}),
	}
	command.Flags().StringVar(&name, "name", "", "the agent's `NAME`")
	command.Flags().StringVar(&parent, "remix", "", "start from the agent `PARENT`, and follow its changes")
	command.Flags().BoolVar(&forUser, "user", false, "make it yours in every project, not this project's")
	_ = command.RegisterFlagCompletionFunc("remix", completeAgents(o))
	addJSONFlag(command, &asJSON)
	return command
}

func newAgentEditCommand(o *app.Options) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "edit NAME",
		Short:   "Open an agent's file in $EDITOR and then check it, or print its path",
		Example: "  cadre agent edit auditor",
		Args:    oneAgent, ValidArgsFunction: completeOneAgent(o, hasFile),
		RunE: withRoster(o, func(setup *app.App, roster *app.Roster, args []string) error {
			path, err := roster.File(args[0])
			if err != nil {
				return err
			}
			session := view.Editor(path)
			if session == nil || asJSON {
				return printPath(path, asJSON)
			}
			if err := session.Run(); err != nil {
				return failed(fmt.Errorf("the editor failed on %s: %w", path, err))
			}
			found, err := catalog.Lint(setup.CatalogOptions(), []string{path})
			if err != nil {
				return err
			}
			found = slices.DeleteFunc(found, func(d diag.Diagnostic) bool { return d.Severity == diag.Note })
			view.PrintDiagnostics(os.Stderr, setup.Paths, found)
			return exitForLint(found)
		}),
	}
	addJSONFlag(command, &asJSON)
	return command
}

func newAgentDeleteCommand(o *app.Options) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use: "delete NAME", Aliases: []string{"rm"},
		Short:   "Delete an agent's file, and print its path",
		Example: "  cadre agent delete auditor",
		Args:    oneAgent, ValidArgsFunction: completeOneAgent(o, hasFile),
		RunE: withRoster(o, func(setup *app.App, roster *app.Roster, args []string) error {
			path, err := roster.Delete(args[0])
			if err != nil {
				return err
			}
			if after, err := setup.Roster(false); err == nil {
				if e, err := after.Entry(args[0]); err == nil {
					defer printNotices([]string{fmt.Sprintf("%s now means the %s agent that it shadowed", args[0], e.Source)})
				}
			}
			return printPath(path, asJSON)
		}),
	}
	addJSONFlag(command, &asJSON)
	return command
}
