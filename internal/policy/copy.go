package policy

import (
	"path/filepath"
	"slices"
	"strings"
)

// InCopy returns the gate for an agent that works in a copy of this gate's tree, at a
// resolved path. It judges each path in the copy as the same path in the project, so
// that every rule keeps its meaning. It refuses to change the trees that the copy came from.
// borrowed, if set, lists the folders in which the copy's git finds its objects.
func (g *Gate) InCopy(path string, borrowed func() []string) *Gate {
	inCopy := *g
	inCopy.copies, inCopy.borrowed = append(slices.Clip(g.copies), path), borrowed
	return &inCopy
}

// InShadow is InCopy for a copy that will be thrown away.
func (g *Gate) InShadow(path string, borrowed func() []string) *Gate {
	inShadow := g.InCopy(path, borrowed)
	inShadow.shadow = true
	return inShadow
}

// AsIfConfined returns the gate of a machine whose kernel can, or cannot, confine commands. It is for calls that will not run.
func (g *Gate) AsIfConfined(can bool) *Gate {
	other := *g
	other.setting.CanConfine = can
	return &other
}

func (g *Gate) isolated() bool { return len(g.copies) > 0 }

// trees returns the folder that the agent works in, and those that it is a copy of.
func (g *Gate) trees() (own string, origins []string) {
	all := append([]string{g.setting.Project}, g.copies...)
	return all[len(g.copies)], all[:len(g.copies)]
}

// toProject returns the project's path for one in a copy, and any other as it is.
func (g *Gate) toProject(path string) string {
	for _, dir := range g.copies {
		if rel, ok := below(filepath.ToSlash(dir), filepath.ToSlash(path)); ok {
			return filepath.Join(g.setting.Project, rel)
		}
	}
	return path
}

// toCopy returns where the agent has a path of the project.
func (g *Gate) toCopy(path string) string {
	if rel, ok := below(g.project.exact, filepath.ToSlash(path)); ok && g.isolated() {
		return filepath.Join(g.copies[len(g.copies)-1], rel)
	}
	return path
}

// resolveAsSeen is resolve with the links that the agent has, which in a copy may not be the project's.
func (g *Gate) resolveAsSeen(path string) string { return g.toProject(g.resolve(g.toCopy(path))) }

// textInProject is toProject for the paths in a command.
func (g *Gate) textInProject(text string) string {
	for _, dir := range g.copies {
		text = strings.ReplaceAll(text, dir, g.setting.Project)
	}
	return text
}

// changesOrigin refuses a write that would reach the user's tree without a merge.
func (g *Gate) changesOrigin(f *file) *obstacle {
	if !g.isolated() {
		return nil
	}
	own, origins := g.trees()
	at := locate(f.opened)
	inOrigin := slices.ContainsFunc(origins, func(dir string) bool { return within(locate(dir).folded, at.folded) })
	// A linked worktree or a submodule has its repository outside it.
	if within(locate(own).exact, at.exact) || !inOrigin && !strings.Contains(at.folded, "/.git/") {
		return nil
	}
	if g.shadow {
		return denial(show(at.exact)+" is outside the shadow, and a test run changes nothing else", withoutShadow)
	}
	return denial(show(at.exact)+" is not part of this isolated agent's copy, "+show(own)+", and only what is in the copy is merged", withoutIsolation)
}

const (
	withoutIsolation = "run the agent without isolation"
	withoutShadow    = "use `cadre run`, which works on the real tree"
)
