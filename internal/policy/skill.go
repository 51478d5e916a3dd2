package policy

import (
	"slices"
	"strings"
)

const toolSkill = "skill"

// A skillName is the subject of a call that loads a skill. A plugin's answers to its name without the plugin's too.
type skillName string

func (n skillName) matches(r *rule, how sureness) bool {
	if n == "" { // a search, which shows only what could be loaded
		return bestCase{}.matches(r, how)
	}
	_, short, _ := strings.Cut(string(n), ":")
	return name(n).matches(r, how) || short != "" && name(short).matches(r, how)
}

// Lending returns the gate with some resolved folders, those of skills, as open to reading as the
// project is, even if they lie in a private place. folders is called whenever a path is outside the project.
func (g *Gate) Lending(folders func() []string) *Gate {
	lending := *g
	lending.lent = folders
	return &lending
}

// isLent leaves a private place that lies within a lent folder closed.
func (g *Gate) isLent(at location) bool {
	return g.lent != nil && slices.ContainsFunc(g.lent(), func(folder string) bool {
		return within(locate(folder).exact, at.exact) && (g.IsPrivate(folder) || !g.isPrivate(at))
	})
}

// lentPrivately returns the lent folders that a command could not read otherwise, less those that rules hide.
func (g *Gate) lentPrivately(hidden []*rule) []string {
	if g.lent == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(g.lent()), func(folder string) bool {
		return !g.IsPrivate(folder) || anyHolds(hidden, toolRead, g.fileAt(folder, ""), possibly)
	})
}
