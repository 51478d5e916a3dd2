package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"cadre/internal/app"
	"cadre/internal/catalog"
	"cadre/internal/diag"
	"cadre/internal/plain"
	"cadre/internal/plugin"
	"cadre/internal/view"
)

func newPluginCommand(o *app.Options) *cobra.Command {
	var in installer
	var ref string
	var all, asJSON bool
	with := func(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
		return func(_ *cobra.Command, args []string) (err error) {
			if in.App, err = app.Open(*o); err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			if err = run(ctx, args); ctx.Err() != nil {
				return exitInterrupted
			}
			return err
		}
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

type installer struct {
	*app.App
	yes      bool
	terminal *terminal
}

func (in *installer) install(ctx context.Context, source plugin.Source, names []string, all bool) error {
	download, err := in.Plugins().Fetch(ctx, source)
	if err != nil {
		return explained(err)
	}
	defer download.Close()
	switch offers := download.Offers; {
	case offers == nil && len(names) > 0:
		return fmt.Errorf("%s is one plugin, and no marketplace; leave out %s", source, names[0])
	case offers == nil:
		names = []string{""}
	case len(names) > 0:
	case all || len(offers) == 1:
		for _, offer := range offers {
			names = append(names, offer.Name)
		}
	default:
		for _, offer := range offers {
			fmt.Println(plain.Line(offer.Name+": "+offer.Description, lineWidth))
		}
		if names = strings.Fields(strings.ReplaceAll(in.ask(ctx, "\nWhich of these? Type their names: "), ",", " ")); len(names) == 0 {
			return fmt.Errorf("this is a marketplace of %s; add the names of those that you want, or --all", plain.Count(len(offers), "plugin"))
		}
	}
	var worst error
	for _, name := range names {
		worst = cmp.Or(worst, explained(in.take(ctx, download, name, false)))
	}
	return worst
}

// explained prints an error, so that one plugin's fault does not stop the others.
func explained(err error) error {
	if _, said := errors.AsType[exitCode](err); err == nil || said || errors.Is(err, context.Canceled) {
		return err
	}
	printError(err)
	return exitFailed
}

// named returns the installed plugins of some names, or given none, all of them.
func (in *installer) named(names []string) (chosen []plugin.Installed, err error) {
	if len(names) == 0 {
		return in.Plugins().List()
	}
	chosen = make([]plugin.Installed, len(names))
	for i, name := range names {
		if chosen[i], err = in.Plugins().Find(name); err != nil {
			return nil, err
		}
	}
	return chosen, nil
}

func (in *installer) remove(ctx context.Context, names []string) error {
	chosen, err := in.named(names)
	for _, old := range chosen {
		if err := in.Plugins().Remove(ctx, old); err != nil {
			return err
		}
		fmt.Printf("Removed %s.\n", old.Name)
	}
	return err
}

func (in *installer) update(ctx context.Context, names []string) error {
	chosen, err := in.named(names)
	if err != nil {
		return err
	} else if len(chosen) == 0 {
		fmt.Fprintln(os.Stderr, noPlugins)
	}
	var worst error
	downloads := map[plugin.Source]*plugin.Download{}
	for _, old := range chosen {
		if err = nil; downloads[old.Source] == nil {
			if downloads[old.Source], err = in.Plugins().Fetch(ctx, old.Source); err == nil {
				defer downloads[old.Source].Close()
			}
		}
		if err == nil {
			err = in.take(ctx, downloads[old.Source], old.Name, true)
		}
		worst = cmp.Or(worst, explained(err))
	}
	return worst
}

// take shows one plugin of a download, asks if need be, and installs it.
func (in *installer) take(ctx context.Context, download *plugin.Download, name string, isUpdate bool) error {
	c, err := download.Prepare(ctx, name)
	if err != nil {
		return err
	} else if isUpdate && !strings.EqualFold(c.Name, name) {
		return fmt.Errorf("%s now calls itself %s; remove it, and install it again", name, c.Name)
	}
	review, err := in.Review(c)
	if d, placed := errors.AsType[diag.Diagnostic](err); placed {
		d.Path = c.Name + strings.TrimPrefix(d.Path, c.Plugin.Dir)
		return d
	} else if err != nil {
		return err
	} else if len(review.Agents)+len(review.Skills)+len(review.Commands)+len(review.Asks) == 0 {
		fmt.Print(plain.Visible(describePlugin(c, review)))
		return fmt.Errorf("%s has no agent, skill, command, hook or MCP server that cadre can use", c.Name)
	}
	if c.Commit != "" && c.Ref == "" && filepath.IsAbs(c.URL) && !strings.HasSuffix(c.URL, ".git") {
		fmt.Fprintln(os.Stderr, "Only what is committed is taken; --plugin-dir uses a folder as it stands.")
	}
	if c.Old != nil && c.Old.Content == c.Content && c.Agreed {
		fmt.Printf("%s is up to date, at %s.\n", c.Name, pin(c.Installed))
		return in.Plugins().Commit(ctx, c)
	}
	fmt.Print(plain.Visible(describePlugin(c, review)))
	c.Agreed = c.Agreed || in.yes || isYes(in.ask(ctx, "Allow all this? [y/N]: "))
	if !c.Agreed && c.Old != nil && c.Old.Agreed {
		fmt.Fprintf(os.Stderr, "%s stays at %s. To agree and go on, answer at a terminal, or pass --yes.\n", c.Name, pin(*c.Old))
		return exitUnapproved
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := in.Plugins().Commit(ctx, c); err != nil {
		return err
	}
	if fmt.Printf("Installed %s, at %s.\n", c.Name, pin(c.Installed)); !c.Agreed {
		fmt.Fprintf(os.Stderr, "What it asks for has no effect until you agree: run `cadre plugin update %s` at a terminal, or with --yes.\n", c.Name)
	}
	return nil
}

// ask returns "" if nobody is there.
func (in *installer) ask(ctx context.Context, question string) string {
	if !personIsHere() {
		return ""
	} else if in.terminal == nil {
		in.terminal = newTerminal(os.Stdin, os.Stderr)
	}
	return in.terminal.ask(ctx, question)
}

func pin(in plugin.Installed) string {
	if in.Commit == "" {
		return fmt.Sprintf("content %.12s", in.Content)
	}
	return fmt.Sprintf("commit %.12s", in.Commit)
}

// describePlugin shows each ask in full, since that text is what the user agrees to.
func describePlugin(c *plugin.Candidate, review catalog.Review) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s, from %s\n", plain.Line(c.Name+" "+c.Plugin.Version, lineWidth), c.Source)
	var faults []string
	for _, d := range review.Diagnostics {
		if d.Path = strings.TrimPrefix(d.Path, c.Plugin.Dir+string(os.PathSeparator)); d.Severity != diag.Note {
			faults = append(faults, fmt.Sprintf("%s: %s: %s", d.Where(), d.Severity, d.Message))
		}
	}
	for _, row := range []struct {
		label string
		names []string
	}{
		{"agents", review.Agents}, {"skills", review.Skills}, {"commands", review.Commands},
		{"in place of the built-in", review.Replaces}, {"left out, as not files of the plugin", c.LeftOut},
	} {
		if len(row.names) > 0 {
			fmt.Fprintf(&text, "  %s (%d): %s\n", row.label, len(row.names), plain.Line(strings.Join(row.names, ", "), 4*lineWidth))
		}
	}
	const mostFaults = 5
	for _, fault := range faults[:min(len(faults), mostFaults)] {
		fmt.Fprintf(&text, "  %s\n", plain.Line(fault, 4*lineWidth))
	}
	if len(faults) > mostFaults {
		fmt.Fprintf(&text, "  and %d more, which `cadre agent lint` shows\n", len(faults)-mostFaults)
	}
	if len(review.Asks) == 0 {
		return text.String() + "It runs nothing, and asks for nothing.\n"
	}
	text.WriteString("It asks for this:\n")
	for _, ask := range review.Asks {
		standing := "new   "
		if c.Old != nil && c.Old.Agreed && slices.Contains(c.Old.Asks, ask) {
			standing = "agreed"
		}
		fmt.Fprintf(&text, "  %s  %s\n", standing, strings.ReplaceAll(ask, "\n", "\n        │ "))
	}
	if c.Old != nil && c.Old.Agreed && c.Old.Programs != c.Programs {
		text.WriteString("  new     files that those may run have changed\n")
	}
	return text.String()
}

const noPlugins = "No plugins are installed; `cadre plugin install GIT-URL|PATH` adds one."

func listPlugins(setup *app.App, asJSON bool) error {
	installed, err := setup.Plugins().List()
	if err != nil {
		return err
	}
	type card struct {
		Name        string `json:"name"`
		Version     string `json:"version"`
		Description string `json:"description"`
		Source      string `json:"source"`
		Ref         string `json:"ref"`
		Commit      string `json:"commit"`
		Path        string `json:"path"`
		Agreed      bool   `json:"agreed"`
		catalog.Review
		Error string `json:"error,omitempty"`
	}
	cards := []card{}
	for _, in := range installed {
		c := card{Name: in.Name, Source: in.String(), Ref: in.Ref, Commit: in.Commit, Path: setup.Plugins().Dir(in)}
		if p, review, err := setup.ReviewInstalled(in); err != nil {
			c.Error = err.Error()
		} else {
			c.Version, c.Description, c.Review, c.Agreed = p.Version, p.Description, review, p.Grants(review.Asks...)
		}
		cards = append(cards, c)
	}
	if asJSON {
		return printJSON(os.Stdout, cards)
	} else if len(cards) == 0 {
		fmt.Fprintln(os.Stderr, noPlugins)
		return nil
	}
	table := view.NewTable(os.Stdout, "NAME", "VERSION", "PINNED TO", "AGENTS", "SKILLS", "COMMANDS", "ASKS", "SOURCE")
	for i, c := range cards {
		asks := "nothing"
		switch {
		case c.Error != "":
			asks = "broken"
		case !c.Agreed:
			asks = "not agreed"
		case len(c.Asks) > 0:
			asks = "agreed"
		}
		table.Row(c.Name, cmp.Or(c.Version, "-"), pin(installed[i]), fmt.Sprint(len(c.Agents)), fmt.Sprint(len(c.Skills)), fmt.Sprint(len(c.Commands)), asks, c.Source)
	}
	return table.Flush()
}
