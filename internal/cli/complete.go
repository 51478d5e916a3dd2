package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cadre/internal/app"
	"cadre/internal/catalog"
	"cadre/internal/plain"
	"cadre/internal/team"
)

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

func completeTeams(o *app.Options) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		_ = withRoster(o, func(_ *app.App, roster *app.Roster, _ []string) error {
			library, err := roster.Teams()
			for _, t := range slices.DeleteFunc(library, func(t *team.Team) bool { return len(args) > 0 || !strings.HasPrefix(t.Name, typed) }) {
				names = append(names, cobra.CompletionWithDesc(plain.Visible(t.Name), plain.Line(t.Description, 80)))
			}
			return err
		})(command, args)
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeModels offers the tiers, the user's aliases and the models of the providers that are set up.
func completeModels(o *app.Options) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		names := []string{"haiku", "sonnet", "opus"}
		if setup, err := app.Open(*o); err == nil {
			names = append(names, slices.Sorted(maps.Keys(setup.Config.ModelAliases))...)
			for name := range setup.ReadyModels() {
				names = append(names, name)
			}
		}
		return slices.DeleteFunc(names, func(name string) bool {
			return !strings.HasPrefix(name, typed) || plain.Line(name, len(name)+1) != name
		}), cobra.ShellCompDirectiveNoFileComp
	}
}
