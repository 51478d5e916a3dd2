package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"cadre/internal/app"
	"cadre/internal/catalog"
	"cadre/internal/diag"
	"cadre/internal/plain"
	"cadre/internal/plugin"
	"cadre/internal/view"
)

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

func pin(in plugin.Installed) string {
	if in.Commit == "" {
		return fmt.Sprintf("content %.12s", in.Content)
	}
	return fmt.Sprintf("commit %.12s", in.Commit)
}
