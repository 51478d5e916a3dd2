package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"cadre/internal/app"
)

func newAgentCommand(o *app.Options) *cobra.Command {
	command := &cobra.Command{Use: "agent", Short: "List, inspect, write, check and test agents"}
	command.Aliases = []string{"agents"}
	addAuthorityFlags(command, o)
	addDefinitionFlags(command, o)
	command.AddCommand(
		newAgentListCommand(o), newAgentShowCommand(o), newAgentCreateCommand(o),
		newAgentEditCommand(o), newAgentDeleteCommand(o), newAgentLintCommand(o), newAgentExportCommand(o),
		newAgentTestCommand(o), newAgentRecordCommand(o), newAgentReplayCommand(o), newAgentEvalCommand(o),
	)
	return command
}

// oneAgent checks that a command was given the name of one agent.
func oneAgent(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("name one agent: %s NAME; `cadre agent list` shows them", command.CommandPath())
	}
	return nil
}
