package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"cadre/internal/app"
	"cadre/internal/plain"
	"cadre/internal/provider"
	"cadre/internal/view"
)

func newModelsCommand(o *app.Options) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "models",
		Short:   "List the models of the providers that are set up, and of local servers",
		Example: "  cadre models",
		Args:    cobra.NoArgs,
		RunE: withApp(o, func(setup *app.App, _ []string) error {
			printNotices(setup.Notices())
			setup.FindModels()
			var usual string
			if model, err := setup.DefaultModel(); err == nil {
				usual = model.Name()
			} else {
				printNotices([]string{err.Error()})
			}
			if asJSON {
				return printJSON(os.Stdout, struct {
					Default   string          `json:"default,omitempty"`
					Providers []provider.Info `json:"providers"`
				}{usual, setup.Providers.List()})
			}
			return listModels(os.Stdout, setup.Providers.List(), usual)
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON, with the providers that are not set up")
	return command
}

func listModels(w io.Writer, providers []provider.Info, usual string) error {
	var rows [][]string
	var missing []string
	for _, p := range providers {
		if !p.Ready {
			missing = append(missing, "  "+cmp.Or(p.Trouble, p.Name+": "+p.Fix))
			continue
		}
		for _, m := range p.Models {
			rows = append(rows, modelRow(p.Name+"/"+m.ID, m))
		}
		if len(p.Models) == 0 && p.Local {
			missing = append(missing, "  "+cmp.Or(p.Trouble, p.Name+" lists no models"))
		} else if len(p.Models) == 0 {
			rows = append(rows, []string{p.Name + "/ID", "", "", "", "any model that " + p.BaseURL + " serves"})
		}
	}
	if len(rows) == 0 {
		return nil
	}
	list := view.NewTable(w, "MODEL", "WINDOW", "$/M IN", "$/M OUT", "NOTES")
	for _, row := range rows {
		list.Row(row...)
	}
	if err := list.Flush(); err != nil {
		return err
	}
	if usual != "" {
		fmt.Fprintf(w, "\nDefault: %s. Change it with --model, CADRE_MODEL, or `model` in config.yaml.\n", plain.Visible(usual))
	}
	if len(missing) > 0 {
		fmt.Fprintf(w, "\nNot set up:\n%s\n", plain.Visible(strings.Join(missing, "\n")))
	}
	return nil
}

func modelRow(name string, m provider.ModelInfo) []string {
	window, input, output := "?", "?", "?"
	if m.Window > 0 {
		window = view.Tokens(m.Window)
	}
	if m.Price != nil {
		input, output = strconv.FormatFloat(m.Price.Input, 'g', 4, 64), strconv.FormatFloat(m.Price.Output, 'g', 4, 64)
	}
	return []string{name, window, input, output, cmp.Or(m.Tier, m.Note)}
}
