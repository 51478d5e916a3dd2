package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"cadre/internal/app"
	"cadre/internal/catalog"
	"cadre/internal/plain"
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

// withRoster makes the body of a command that works on the agents.
func withRoster(o *app.Options, run func(*app.App, *app.Roster, []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		setup, err := app.Open(*o)
		if err != nil {
			return err
		}
		roster, err := setup.Roster(personIsHere())
		if err != nil {
			return err
		}
		return run(setup, roster, args)
	}
}

// oneAgent checks that a command was given the name of one agent.
func oneAgent(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("name one agent: %s NAME; `cadre agent list` shows them", command.CommandPath())
	}
	return nil
}

// completeAgents completes a flag's value with the agents that are neither hidden nor disabled.
func completeAgents(o *app.Options) cobra.CompletionFunc { return completeEntries(o, app.CanPick) }

// completeOneAgent completes a command's only argument with the agents that pass a test.
func completeOneAgent(o *app.Options, wanted func(catalog.Entry) bool) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return completeEntries(o, wanted)(command, args, typed)
	}
}

func hasFile(e catalog.Entry) bool { return e.Path != "" && e.ShadowedBy == "" }

func completeEntries(o *app.Options, wanted func(catalog.Entry) bool) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		// With a bad config there is nothing to offer, and no place to say why.
		_ = withRoster(o, func(_ *app.App, roster *app.Roster, _ []string) error {
			for _, e := range roster.Entries() {
				if wanted(e) && strings.HasPrefix(strings.ToLower(e.Name), strings.ToLower(typed)) {
					about := "refused"
					if e.Err == nil {
						about = plain.Line(e.Definition.Description, 80)
					}
					names = append(names, cobra.CompletionWithDesc(plain.Visible(e.Name), about))
				}
			}
			return nil
		})(command, args)
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

func addJSONFlag(command *cobra.Command, asJSON *bool) {
	command.Flags().BoolVar(asJSON, "json", false, "print JSON")
}

// printPath gives the result of a command that acts on one file.
func printPath(path string, asJSON bool) error {
	if asJSON {
		return printJSON(os.Stdout, struct {
			Path string `json:"path"`
		}{path})
	}
	_, err := fmt.Println(plain.Visible(path))
	return err
}
