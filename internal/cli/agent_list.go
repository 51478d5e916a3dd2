package cli

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"cadre/internal/app"
	"cadre/internal/view"
)

func newAgentListCommand(o *app.Options) *cobra.Command {
	var all, asJSON bool
	command := &cobra.Command{
		Use: "list", Aliases: []string{"ls"},
		Short:   "List the agents, with the tools that each is offered",
		Example: "  cadre agent list\n  cadre agent list --all --json",
		Args:    cobra.NoArgs,
		RunE: withRoster(o, func(setup *app.App, roster *app.Roster, _ []string) error {
			defer printNotices(slices.Concat(setup.Notices(), roster.Notices()))
			if asJSON {
				return printJSON(os.Stdout, roster.Cards(all))
			}
			return view.ListAgents(os.Stdout, setup.Paths, roster, all)
		}),
	}
	command.Flags().BoolVar(&all, "all", false, "add hidden, disabled, shadowed and refused definitions")
	addJSONFlag(command, &asJSON)
	return command
}
