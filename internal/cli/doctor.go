package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cadre/internal/app"
	"cadre/internal/plain"
)

func newDoctorCommand(o *app.Options) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "doctor",
		Short:   "Check the config, providers, tools, sandbox, trust and agents; exit 1 if one is broken",
		Example: "  cadre doctor\n  cadre doctor --plugin-dir ./my-plugin --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) (err error) {
			findings := app.Examine(*o)
			if asJSON {
				err = printJSON(os.Stdout, findings)
			} else {
				_, err = fmt.Print(plain.Visible(describeFindings(findings)))
			}
			if err == nil && slices.ContainsFunc(findings, func(f app.Finding) bool { return f.Health == app.Broken }) {
				return exitFailed
			}
			return err
		},
	}
	addDefinitionFlags(command, o)
	addJSONFlag(command, &asJSON)
	return command
}

func describeFindings(findings []app.Finding) string {
	marks := map[app.Health]string{app.Sound: "✓", app.Weak: "!", app.Broken: "✗"}
	indent := strings.NewReplacer("\n", "\n    ")
	var text strings.Builder
	for i, f := range findings {
		if i == 0 || findings[i-1].Area != f.Area {
			fmt.Fprintf(&text, "\n%s\n", f.Area)
		}
		fmt.Fprintf(&text, "  %s %s\n", marks[f.Health], indent.Replace(f.Detail))
		if f.Fix != "" {
			fmt.Fprintf(&text, "    fix: %s\n", indent.Replace(f.Fix))
		}
	}
	return strings.TrimPrefix(text.String(), "\n")
}
