package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"cadre/internal/diag"
)

// finishHelp gives examples to cobra's own commands. A command that holds others gets the first example of each, and runGroup.
func finishHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for path, example := range map[string]string{
		"help":                  "cadre help agent test",
		"completion bash":       "source <(cadre completion bash)",
		"completion zsh":        "source <(cadre completion zsh)",
		"completion fish":       "cadre completion fish | source",
		"completion powershell": "cadre completion powershell | Out-String | Invoke-Expression",
	} {
		command, _, _ := root.Find(strings.Fields(path))
		command.Example = "  " + example
	}
	for _, group := range root.Commands() {
		if !group.HasSubCommands() {
			continue
		}
		var examples []string
		for _, command := range group.Commands() {
			first, _, _ := strings.Cut(command.Example, "\n")
			examples = append(examples, first)
		}
		group.Example, group.Args, group.RunE = strings.Join(examples, "\n"), nil, runGroup
	}
}

// runGroup runs a command that only holds others. Unlike cobra's default, a mistyped one is an error.
func runGroup(group *cobra.Command, args []string) error {
	if len(args) == 0 {
		return group.Help()
	}
	var names []string
	for _, command := range group.Commands() {
		names = append(names, command.Name())
	}
	return fmt.Errorf("%s has no command %q; %s", group.CommandPath(), args[0], diag.Choose(args[0], names))
}
