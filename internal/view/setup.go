package view

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"cadre/internal/app"
	"cadre/internal/config"
	"cadre/internal/diag"
	"cadre/internal/fsutil"
	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/provider"
	"cadre/internal/sandbox"
	"cadre/internal/trust"
)

// ShortPath returns a path as a person in the working directory would type it.
func ShortPath(p config.Paths, path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	if _, inProject := fsutil.Rel(p.Project, path); inProject {
		rel, _ := filepath.Rel(p.Dir, path)
		return cmp.Or(rel, path)
	}
	if rel, inHome := fsutil.Rel(p.Home, path); inHome && p.Home != "" {
		return filepath.Join("~", rel)
	}
	return path
}

// ListAgents prints a table of the agents.
func ListAgents(w io.Writer, paths config.Paths, roster *app.Roster, all bool) error {
	list, everyTool := NewTable(w, "NAME", "MODE", "SOURCE", "TRUST", "TOOLS"), roster.ToolNames()
	for _, card := range roster.Cards(all) {
		if card.Error != "" {
			list.Row(card.Name, "-", string(card.Source), "-", "(refused: see cadre agent lint "+ShortPath(paths, card.Path)+")")
		} else {
			list.Row(card.Name, string(card.Mode), string(card.Source), string(card.Trust), toolSummary(card.Tools, everyTool)+Standing(paths, card))
		}
	}
	return list.Flush()
}

// toolSummary names the tools that an agent has or, if that is shorter, those that it lacks.
func toolSummary(has, every []string) string {
	lacks := slices.DeleteFunc(slices.Clone(every), func(name string) bool { return slices.Contains(has, name) })
	switch {
	case len(has) == 0:
		return "none"
	case len(lacks) == 0:
		return "all"
	case len(lacks) <= 3:
		return "all but " + strings.Join(lacks, ", ")
	}
	return strings.Join(has, ", ")
}

// Standing says why a definition is not in the ordinary list.
func Standing(paths config.Paths, card app.Card) string {
	switch {
	case card.ShadowedBy != "":
		return " (shadowed by " + ShortPath(paths, card.ShadowedBy) + ")"
	case card.Disabled:
		return " (disabled)"
	case card.Hidden:
		return " (hidden)"
	}
	return ""
}

// PrintDiagnostics prints each with an empty line after it.
func PrintDiagnostics(w io.Writer, paths config.Paths, found []diag.Diagnostic) {
	out := bufio.NewWriter(w)
	defer out.Flush()
	for _, d := range found {
		d.Path = ShortPath(paths, d.Path)
		fmt.Fprintf(out, "%s\n\n", plain.Visible(d.Error()))
	}
}

// CountDiagnostics sums them up in a sentence.
func CountDiagnostics(found []diag.Diagnostic) string {
	if len(found) == 0 {
		return "No faults found."
	}
	count := map[diag.Severity]int{}
	for _, d := range found {
		count[d.Severity]++
	}
	return fmt.Sprintf("%s, %s, %s.", plain.Count(count[diag.Error], "error"), plain.Count(count[diag.Warning], "warning"), plain.Count(count[diag.Note], "note"))
}

// DescribeTrust shows each request in full, since that text is what the user agrees to.
func DescribeTrust(setup *app.App, requests []trust.Request) string {
	var text strings.Builder
	if len(requests) == 0 {
		fmt.Fprintf(&text, "%s asks for nothing that needs trust.\n", setup.Paths.Project)
	} else {
		fmt.Fprintf(&text, "%s asks for this:\n", setup.Paths.Project)
	}
	for i, r := range requests {
		if i == 0 || requests[i-1].File != r.File {
			fmt.Fprintf(&text, "\n%s\n", plain.Line(r.File, 4*lineWidth))
		}
		standing := "new    "
		if r.Trusted {
			standing = "trusted"
		}
		fmt.Fprintf(&text, "  %s  %s\n", standing, strings.ReplaceAll(r.What, "\n", "\n         │ "))
	}
	if always := policy.Spell(setup.Trust.Always()); len(always) > 0 {
		fmt.Fprintf(&text, "\nYou always allow:\n  %s\n", strings.Join(always, "\n  "))
	}
	return text.String()
}

// Editor returns the command that opens a file in the user's editor, on the terminal, or nil if they have set none.
func Editor(path string) *exec.Cmd {
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
	if editor == "" {
		return nil
	}
	// The variable may hold arguments, as it does for git. The path stays out of the shell's text.
	session := exec.Command(sandbox.Shell(), "-c", editor+` "$1"`, "editor", path)
	session.Stdin, session.Stdout, session.Stderr = os.Stdin, os.Stdout, os.Stderr
	return session
}

// ModelFacts gives a model's window and prices in a few words, as far as they are known.
func ModelFacts(m provider.ModelInfo) string {
	var facts []string
	if m.Window > 0 {
		facts = append(facts, Tokens(m.Window))
	}
	if m.Price != nil {
		facts = append(facts, fmt.Sprintf("$%.4g in, $%.4g out", m.Price.Input, m.Price.Output))
	}
	return strings.Join(facts, " · ")
}
