package view

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cadre/internal/app"
	"cadre/internal/plain"
	"cadre/internal/workspace"
)

// Undo says what an undo or a redo did, in text that is safe to show.
func Undo(r app.UndoResult) string {
	verb, did, version := "undo", "Undid", "earlier"
	if r.Redo {
		verb, did, version = "redo", "Redid", "later"
	}
	if r.Outcome == nil {
		return "There is nothing to " + verb + "."
	} else if r.DryRun {
		did = "Would " + verb
	}
	lines := []string{fmt.Sprintf(`%s "%s" (%s)`, did, plain.Line(r.Prompt.Text, 60), Moment(r.Prompt.Started))}
	const most = 40 // of each effect
	counts := map[workspace.Effect]int{}
	for _, f := range r.Files {
		if counts[f.Effect]++; counts[f.Effect] > most {
			continue
		}
		line := fmt.Sprintf("  %-9s %s", effectWord(f.Effect), plain.Line(f.Path, 1000))
		if f.Effect == workspace.Merged {
			line += ": the changes made since are kept"
		} else if f.Reason != "" {
			line += ": " + plain.Line(f.Reason, 1000)
		}
		if lines = append(lines, line); f.Content != "" {
			lines = append(lines, fmt.Sprintf("            its %s content is in %s", version, plain.Line(f.Content, 1000)))
		}
	}
	for _, effect := range slices.Sorted(maps.Keys(counts)) {
		if counts[effect] > most {
			lines = append(lines, fmt.Sprintf("  %-9s %d more; --json lists them", effectWord(effect), counts[effect]-most))
		}
	}
	if len(r.Files) == 0 {
		lines = append(lines, "  No file needs to change.")
	}
	if n := counts[workspace.Conflicted]; n > 0 {
		lines = append(lines, "A file with a conflict is left as it is.")
	}
	switch {
	case counts[workspace.Doubtful] == 0:
	case r.DryRun:
		lines = append(lines, "A change that may be yours is kept. With --all it is taken back too.")
	default:
		lines = append(lines, "A change that may be yours is kept. To take it back too: cadre undo --redo && cadre undo --all")
	}
	return strings.Join(lines, "\n")
}

func effectWord(effect workspace.Effect) string {
	if effect == workspace.Doubtful {
		return "kept"
	}
	return strings.ReplaceAll(string(effect), "_", " ")
}
