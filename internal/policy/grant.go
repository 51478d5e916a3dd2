package policy

import (
	"path/filepath"
	"slices"
)

// MayRead returns the test of which files and folders a Read call that was let
// through may show: those that the same call could be made on unasked, and those
// below its path that raise no question but the ones that the path itself raised.
func (g *Gate) MayRead(a Authority, approved Action) func(path string) bool {
	j := g.judge(a, approved.Tool, Read)
	root := g.fileAt(approved.Path, approved.NamedPath)
	rootIsSecret := g.isSecret(root.resolved)
	unanswered := slices.DeleteFunc(slices.Clone(j.ask), func(r *rule) bool { return j.catch([]*rule{r}, j.fileUse(root)) != nil })
	// What approves a search of a folder does not approve the secrets in it.
	j.approved = slices.DeleteFunc(j.approved, func(r *rule) bool { return g.fileAt(approved.Path, "").matches(r, certainly) })

	return func(path string) bool {
		f := g.fileAt(path, "")
		rel, ok := below(root.resolved.exact, f.resolved.exact)
		if !ok {
			return j.fileCall(f) == nil
		}
		if root.named != root.resolved {
			f.named = locate(filepath.Join(root.named.exact, rel))
		}
		u := j.fileUse(f)
		return j.refused(u) == nil && j.catch(unanswered, u) == nil &&
			(rel == "" || rootIsSecret || j.readApproval(j.tool, f, true) == nil)
	}
}

// Confine returns what the kernel must hold an Execute call to. It is nil only
// for an approved unconfined run, or where the kernel cannot confine.
func (g *Gate) Confine(a Authority, act Action) *Confinement {
	readOnly := a.ReadOnly()
	if !g.setting.CanConfine || act.Unconfined && !readOnly && !g.isolated() {
		return nil
	}
	hidden := g.hiding(a)
	own, origins := g.trees()
	c := &Confinement{
		Project:   own,
		Origins:   origins,
		ReadOnly:  readOnly,
		NoNetwork: readOnly || a.noNetwork(),
		Private:   slices.Concat(g.private().paths, g.placesOutside(hidden)),
		Hides:     g.Hides(a),
	}
	npmrc := filepath.Join(g.setting.Home, ".npmrc")
	if g.setting.Home != "" && (len(hidden) == 0 || !anyHolds(hidden, toolRead, g.fileAt(g.resolve(npmrc), npmrc), possibly)) {
		c.Npmrc = npmrc
	}
	if g.borrowed != nil && (c.Hides == nil || !c.Hides(filepath.Join(own, ".git", "objects"))) {
		c.Borrowed = g.borrowed()
	}
	c.Borrowed = slices.Concat(c.Borrowed, g.lentPrivately(hidden))
	return c
}

// hiding returns the rules that keep files from the agent's commands.
func (g *Gate) hiding(a Authority) []*rule {
	j := g.judge(a, toolRead, Read)
	hidden := j.deny
	if a.ReadOnly() {
		hidden = slices.Concat(j.deny, j.ask) // nobody is asked what it reads
	}
	return slices.DeleteFunc(hidden, func(r *rule) bool { return !r.selective(toolRead) })
}

// Hides returns the test of which files and folders the agent's commands cannot touch,
// besides the private ones. It is nil if there are none.
func (g *Gate) Hides(a Authority) func(path string) bool {
	hidden := g.hiding(a)
	if !a.ReadOnly() && len(hidden) == 0 {
		return nil
	}
	return func(path string) bool {
		f := g.fileAt(path, "")
		f.walked = true
		return a.ReadOnly() && f.secret() || anyHolds(hidden, toolRead, f, possibly)
	}
}

// placesOutside returns the whole files and folders, apart from the project, that the rules cover.
func (g *Gate) placesOutside(rules []*rule) []string {
	var places []string
	for _, r := range rules {
		for _, t := range r.paths(g).exact {
			if t.glob == "" && len(r.except) == 0 && !within(g.project.exact, t.base) && !within(t.base, g.project.exact) {
				places = append(places, filepath.FromSlash(t.base))
			}
		}
	}
	return places
}
