package policy

import (
	"path/filepath"
	"slices"
	"strings"
)

// A file is the subject of a read or a write.
type file struct {
	gate *Gate
	// opened is the real path. For a file in a copy, resolved and named are the project's.
	opened          string
	resolved, named location
	// walked makes a folder match a permitting pattern that may match inside it.
	walked bool
}

func (g *Gate) fileAt(resolved, named string) *file {
	f := &file{gate: g, opened: resolved, resolved: locate(g.toProject(resolved))}
	f.named = f.resolved
	if named != "" && named != resolved {
		f.named = locate(g.toProject(filepath.Clean(named)))
	}
	return f
}

func (f *file) String() string {
	if rel, _ := below(f.gate.project.exact, f.resolved.exact); rel != "" {
		return rel
	}
	return f.resolved.exact
}

func (f *file) inProject() bool {
	return within(f.gate.project.exact, f.resolved.exact)
}

func (f *file) secret() bool {
	if f.gate.isSecret(f.resolved) {
		return true
	}
	return f.named != f.resolved && f.gate.isSecret(f.named)
}

func (f *file) matches(r *rule, how sureness) bool {
	if r.Pattern == "" || r.Pattern == "*" {
		return true
	}
	p := r.paths(f.gate)
	if how == certainly {
		return anyTreeHolds(p.exact, f.resolved.exact) || f.walked && slices.ContainsFunc(p.exact, f.leadsTo)
	}
	restricts := func(at string) bool {
		return anyTreeHolds(p.folded, at) || !within(f.gate.project.folded, at) && anyTreeHolds(p.anywhere, "/"+strings.TrimPrefix(at, "/"))
	}
	return restricts(f.resolved.folded) || f.named != f.resolved && restricts(f.named.folded)
}

// leadsTo reports whether the file is a folder that a walk passes on its way to the tree.
func (f *file) leadsTo(t tree) bool {
	at, isDir := f.resolved.exact, f.gate.setting.IsDir
	return within(at, t.base) || t.glob != "" && within(t.base, at) && isDir != nil && isDir(f.opened)
}

// fileCall judges a call of a file tool.
func (j *judge) fileCall(f *file) *obstacle {
	if j.kind == Write {
		if o := j.changesOrigin(f); o != nil {
			return o
		}
	}
	if o := j.restricted(j.fileUse(f)); o != nil {
		return o
	}
	if j.kind == Write {
		return j.writeApproval(j.tool, f, false)
	}
	return j.readApproval(j.tool, f, false)
}

func (j *judge) fileUse(f *file) use {
	f.walked = j.kind == Read && j.tool != toolRead
	return j.use(f)
}

// readApproval returns the question that a read raises when no rule restricts it.
// With ordinaryApproved, only a secret raises one.
func (j *judge) readApproval(tool string, f *file, ordinaryApproved bool) *obstacle {
	switch {
	case f.secret():
		return j.unlessApproved(tool, f, true, "may hold secrets, and reading it asks in every mode")
	case ordinaryApproved || j.unwatched() || f.inProject() || j.isLent(f.resolved):
		return nil
	}
	return j.unlessApproved(tool, f, false, "is outside the project, and only Auto mode or autonomous trust reads there unasked")
}

// writeApproval is readApproval for a write.
func (j *judge) writeApproval(tool string, f *file, ordinaryApproved bool) *obstacle {
	switch {
	case j.isProtected(f):
		return j.unlessApproved(tool, f, true, "belongs to git, or to a tool's configuration, and changing it asks in every mode")
	case f.secret() && (tool == toolEdit || j.setting.Exists == nil || j.setting.Exists(f.opened)):
		return j.unlessApproved(tool, f, true, "may hold secrets, and changing it asks in every mode")
	case ordinaryApproved:
		return nil
	case !f.inProject():
		return j.unlessApproved(tool, f, true, "is outside the project, and writing there asks in every mode")
	case j.unwatched():
		return nil
	}
	return j.unlessApproved(tool, f, false, "would be changed, and in Normal mode a supervised agent asks first")
}

// aimed reports whether a pattern picks out a guarded file. It does not if it is
// only wildcards, or takes in the whole of the project or home that the file lies in.
func (g *Gate) aimed(r *rule, f *file) bool {
	wildOnly := strings.Trim(r.Pattern, "*?/. ") == "" && strings.ContainsAny(r.Pattern, "*?")
	takesIn := func(folder string) bool { return g.fileAt(folder, "").matches(r, certainly) }
	sweeping := f.inProject() && takesIn(g.setting.Project) || g.isPrivate(f.resolved) && takesIn(g.setting.Home)
	return r.Pattern != "" && !wildOnly && !sweeping
}

// unlessApproved asks about a file that no pre-approval covers. A guarded one
// needs a pattern that is aimed at it.
func (j *judge) unlessApproved(tool string, f *file, guarded bool, why string) *obstacle {
	kin := toolRead
	switch tool {
	case toolWrite:
		kin = toolEdit
	case toolEdit:
		kin = toolWrite
	}
	// Being on the way to an approved tree is no approval.
	itself := &file{gate: f.gate, opened: f.opened, resolved: f.resolved, named: f.named}
	for _, r := range j.approved {
		if (!guarded || j.aimed(r, f)) && (r.holds(tool, itself, certainly) || r.Pattern != "" && r.holds(kin, itself, certainly)) {
			return nil
		}
	}
	return approval(show(f.String())+" "+why, Rule{Tool: tool, Pattern: j.exactPathPattern(f.resolved.exact)})
}
