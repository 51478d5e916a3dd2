package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"cadre/internal/app"
	"cadre/internal/catalog"
	"cadre/internal/diag"
	"cadre/internal/eval"
	"cadre/internal/fsutil"
	"cadre/internal/team"
	"cadre/internal/view"
)

func newAgentLintCommand(o *app.Options) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "lint [PATH...]",
		Short:   "Find faults in agent files; exit 1 if one cannot be used",
		Example: "  cadre agent lint\n  cadre agent lint .claude/agents --json",
		RunE: withApp(o, func(setup *app.App, paths []string) error {
			found, err := lint(setup, paths)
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
		}),
	}
	addJSONFlag(command, &asJSON)
	return command
}

// lint checks agents, and the eval files that are named or that lie beside them. With no paths, it checks teams too.
func lint(setup *app.App, paths []string) (found []diag.Diagnostic, err error) {
	if others := slices.DeleteFunc(slices.Clone(paths), eval.IsFile); len(others) > 0 || len(paths) == 0 {
		if found, err = catalog.Lint(setup.CatalogOptions(), others); err != nil {
			return nil, err
		}
	}
	var places []string
	for _, path := range paths {
		places = append(places, fsutil.Abs(setup.Paths.Dir, path))
	}
	if len(paths) == 0 {
		agents, err := catalog.Load(setup.CatalogOptions())
		if err != nil {
			return nil, err
		}
		teams, err := team.Load(setup.Paths, agents.Find)
		if err != nil {
			return nil, err
		}
		for _, t := range teams {
			if fault, ok := errors.AsType[diag.Diagnostic](t.Err); ok && t.Path != "" {
				found = append(found, fault)
			}
		}
		places = []string{filepath.Join(setup.Paths.Project, ".cadre", "agents")}
		for _, e := range agents.Entries() {
			if filepath.IsAbs(e.Path) {
				places = append(places, filepath.Dir(e.Path))
			}
		}
	}
	return append(found, eval.Lint(places)...), nil
}
