package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"cadre/internal/app"
	"cadre/internal/catalog"
	"cadre/internal/diag"
	"cadre/internal/view"
)

func newAgentLintCommand(o *app.Options) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "lint [PATH...]",
		Short:   "Find faults in agent files; exit 1 if one cannot be used",
		Example: "  cadre agent lint\n  cadre agent lint .claude/agents --json",
		RunE: func(_ *cobra.Command, paths []string) error {
			setup, err := app.Open(*o)
			if err != nil {
				return err
			}
			found, err := catalog.Lint(setup.CatalogOptions(), paths)
			if err != nil {
				return err
			}
			if asJSON {
				if err := printJSON(os.Stdout, append([]diag.Diagnostic{}, found...)); err != nil {
					return err
				}
			} else {
				view.PrintDiagnostics(os.Stdout, setup.Paths, found)
				fmt.Fprintln(os.Stderr, view.CountDiagnostics(found))
			}
			return exitForLint(found)
		},
	}
	addJSONFlag(command, &asJSON)
	return command
}

func exitForLint(found []diag.Diagnostic) error {
	for _, d := range found {
		if d.Severity == diag.Error {
			return exitFailed
		}
	}
	return nil
}
