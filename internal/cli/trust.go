package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"cadre/internal/app"
	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/trust"
	"cadre/internal/view"
)

func newTrustCommand(o *app.Options) *cobra.Command {
	var show, revoke, yes, asJSON bool
	command := &cobra.Command{
		Use:   "trust",
		Short: "Show what this project's files ask for, and trust that",
		Long: `Show what this project's files ask for, and trust that.

Until then its hooks, command processors, MCP servers, provider settings, pre-approvals,
shell snippets and autonomous agents have no effect. Trust covers the text that was shown and the
scripts that it runs, and lapses for a file when those change. On a terminal, it asks first.`,
		Example: "  cadre trust --show\n  cadre trust\n  cadre trust --revoke",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if revoke {
				if show {
					return errors.New("--show changes nothing, and --revoke does; give only one")
				}
				return revokeTrust(*o)
			}
			setup, requests, err := app.Requests(*o)
			if err != nil {
				return err
			}
			if !asJSON {
				fmt.Print(plain.Visible(view.DescribeTrust(setup, requests)))
			}
			if !show && (yes || !asJSON) && !setup.Trust.Covers(requests) {
				if !yes && len(requests) > 0 && personIsHere() &&
					!isYes(newTerminal(os.Stdin, os.Stderr).ask(context.Background(), "\nTrust all this? [y/N]: ")) {
					fmt.Fprintln(os.Stderr, "Nothing has changed.")
					return exitFailed
				}
				if err := setup.Trust.Trust(requests); err != nil {
					return err
				}
				for i := range requests {
					requests[i].Trusted = true
				}
				fmt.Fprintln(os.Stderr, "Trusted. `cadre trust --revoke` takes that back.")
			}
			if asJSON {
				return printJSON(os.Stdout, struct {
					Project  string          `json:"project"`
					Requests []trust.Request `json:"requests"`
					Always   []string        `json:"always"`
				}{setup.Paths.Project, requests, policy.Spell(setup.Trust.Always())})
			}
			return nil
		},
	}
	command.Flags().BoolVar(&show, "show", false, "only show it")
	command.Flags().BoolVar(&revoke, "revoke", false, `forget this project's trust and its "always" answers`)
	command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	command.Flags().BoolVar(&asJSON, "json", false, "only show it, as JSON; with --yes, trust it too")
	return command
}

func revokeTrust(o app.Options) error {
	if err := app.Revoke(o); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, `This project is not trusted, and has no "always" answers.`)
	return nil
}
