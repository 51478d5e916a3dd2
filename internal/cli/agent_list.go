package cli

import (
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cadre/internal/app"
	"cadre/internal/config"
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
			return listAgents(os.Stdout, setup.Paths, roster, all)
		}),
	}
	command.Flags().BoolVar(&all, "all", false, "add hidden, disabled, shadowed and refused definitions")
	addJSONFlag(command, &asJSON)
	return command
}

func listAgents(w io.Writer, paths config.Paths, roster *app.Roster, all bool) error {
	list, everyTool := view.NewTable(w, "NAME", "MODE", "SOURCE", "TRUST", "TOOLS"), roster.ToolNames()
	for _, card := range roster.Cards(all) {
		if card.Error != "" {
			list.Row(card.Name, "-", string(card.Source), "-", "(refused: see cadre agent lint "+shortPath(paths, card.Path)+")")
		} else {
			list.Row(card.Name, string(card.Mode), string(card.Source), string(card.Trust), toolSummary(card.Tools, everyTool)+standing(paths, card))
		}
	}
	return list.Flush()
}

// toolSummary names the tools that an agent has or, if that is shorter, those that it lacks.
func toolSummary(has, every []string) string {
	lacks := slices.DeleteFunc(slices.Clone(every), func(name string) bool { return slices.Contains(has, name) })
	switch {
	case len(has) == 0:
		return "none"
	case len(lacks) == 0:
		return "all"
	case len(lacks) <= 3:
		return "all but " + strings.Join(lacks, ", ")
	}
	return strings.Join(has, ", ")
}

// standing says why a definition is not in the ordinary list.
func standing(paths config.Paths, card app.Card) string {
	switch {
	case card.ShadowedBy != "":
		return " (shadowed by " + shortPath(paths, card.ShadowedBy) + ")"
	case card.Disabled:
		return " (disabled)"
	case card.Hidden:
		return " (hidden)"
	}
	return ""
}
