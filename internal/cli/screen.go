package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"cadre/internal/app"
	"cadre/internal/tui"
)

// addScreen makes the root command open the screen. Its flags are those of run, and are not passed on to the other commands.
func addScreen(root *cobra.Command, o *app.Options) {
	own := &cobra.Command{}
	addAgentFlag(own, o)
	addResumeFlags(own, o)
	addLimitFlags(own, o)
	addAuthorityFlags(own, o)
	addDefinitionFlags(own, o)
	root.Flags().AddFlagSet(own.LocalFlags())
	root.RunE = func(command *cobra.Command, _ []string) error {
		if err := checkRunFlags(command, *o); err != nil {
			return err
		}
		if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) || os.Getenv("TERM") == "dumb" {
			return errors.New(`the screen needs a terminal; without one, write: cadre run "TASK" (cadre --help lists the commands)`)
		}
		setup, err := app.Open(*o)
		if err != nil {
			return err
		}
		id, err := tui.Run(setup, *o)
		if id != "" {
			fmt.Println("\nTo go on: cadre --resume " + id)
		}
		return err
	}
}
