package cli

import (
	"context"

	"github.com/spf13/cobra"

	"cadre/internal/app"
	"cadre/internal/plugin"
)

func newPluginCommand(o *app.Options) *cobra.Command {
	var in installer
	var ref string
	var all, asJSON bool
	with := func(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
		return withApp(o, func(setup *app.App, args []string) error {
			in.App = setup
			ctx, stop := untilSignal()
			defer stop()
			err := run(ctx, args)
			if ctx.Err() != nil {
				return exitInterrupted
			}
			return err
		})
	}
	install := &cobra.Command{
		Use:   "install GIT-URL|PATH [NAME...]",
		Short: "Install a folder of agents, a Claude Code plugin, or plugins of a marketplace",
		Long: `Install a folder of agents, a Claude Code plugin, or the named plugins of a marketplace.

It is pinned to a commit, and nothing of it runs. Its hooks, MCP servers, autonomous agents,
shell snippets and pre-approvals are shown, and have effect only if you agree to them.`,
		Example: "  cadre plugin install ./my-agents\n  cadre plugin install https://HOST/OWNER/marketplace.git review-tools --ref v2",
		Args:    cobra.MinimumNArgs(1),
		RunE: with(func(ctx context.Context, args []string) error {
			source, err := plugin.ParseSource(args[0], ref, in.Paths.Dir)
			if err != nil {
				return err
			}
			return in.install(ctx, source, args[1:], all)
		}),
	}
	install.Flags().StringVar(&ref, "ref", "", "take the branch, tag or commit `REF`")
	install.Flags().BoolVar(&all, "all", false, "take every plugin of a marketplace")
	update := &cobra.Command{
		Use:     "update [NAME...]",
		Short:   "Fetch plugins anew, and ask again if what they would run has changed",
		Example: "  cadre plugin update\n  cadre plugin update review-tools --yes",
		RunE:    with(in.update),
	}
	for _, command := range []*cobra.Command{install, update} {
		command.Flags().BoolVarP(&in.yes, "yes", "y", false, "agree to what is shown, without being asked")
	}
	list := &cobra.Command{
		Use: "list", Short: "List the installed plugins", Args: cobra.NoArgs,
		Example: "  cadre plugin list\n  cadre plugin list --json",
		RunE:    with(func(context.Context, []string) error { return listPlugins(in.App, asJSON) }),
	}
	addJSONFlag(list, &asJSON)
	remove := &cobra.Command{
		Use: "remove NAME...", Aliases: []string{"uninstall"}, Short: "Remove plugins, with their data", Args: cobra.MinimumNArgs(1),
		Example: "  cadre plugin remove review-tools",
		RunE:    with(in.remove),
	}
	group := &cobra.Command{Use: "plugin", Short: "Install, list, update and remove plugins"}
	group.AddCommand(install, list, update, remove)
	return group
}
