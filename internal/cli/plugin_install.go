package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"cadre/internal/app"
	"cadre/internal/diag"
	"cadre/internal/plain"
	"cadre/internal/plugin"
)

// An installer changes the installed plugins, and asks the user where that needs their word.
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

// ask returns "" if nobody is there.
func (in *installer) ask(ctx context.Context, question string) string {
	if !personIsHere() {
		return ""
	} else if in.terminal == nil {
		in.terminal = newTerminal(os.Stdin, os.Stderr)
	}
	return in.terminal.ask(ctx, question)
}

// explained prints an error, so that one plugin's fault does not stop the others.
func explained(err error) error {
	if _, said := errors.AsType[exitCode](err); err == nil || said || errors.Is(err, context.Canceled) {
		return err
	}
	return failed(err)
}
