package view

import (
	"io"
	"slices"
	"strings"

	"cadre/internal/app"
	"cadre/internal/config"
)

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
