package policy

import "slices"

// A use is one thing that a call would do, as deny rules, ask rules and the
// agent's list of tools see it.
type use struct {
	// tool is empty for a redirection that only the rules of its kin bear on.
	tool    string
	subject subject
	// kin lists other tools that could do the same. Their rules bind this use too,
	// so that no tool is a way round another.
	kin []string
	// standsFor is the one among kin whose bare name in a rule also binds it.
	standsFor string
	// free marks a use that needs no rule: only a pattern aimed at it stands in its way.
	free bool
}

// use describes the call's own tool at work on s.
func (j *judge) use(s subject) use {
	u := use{tool: j.tool, subject: s}
	switch {
	case j.kind == Read && j.tool != toolRead:
		u.kin = []string{toolRead}
		if j.tool == toolGrep || j.tool == toolOutline {
			u.standsFor = toolRead
		}
	case j.tool == toolEdit:
		u.kin = []string{toolWrite, toolRead}
	case j.kind == Write:
		u.kin = []string{toolEdit}
	case j.tool == toolFetch:
		u.kin = []string{toolRequest}
	case j.kind == Web:
		u.kin, u.standsFor = []string{toolFetch}, toolFetch
	}
	return u
}

// restricted returns the denial, or else the ask rule, that stands in the way of u.
func (j *judge) restricted(u use) *obstacle {
	if o := j.refused(u); o != nil {
		return o
	}
	if r := j.catch(j.ask, u); r != nil {
		return &obstacle{verdict: Ask, reason: "the ask rule " + r.cite() + covering(r, u), remedy: askAPerson + ", or remove that rule"}
	}
	return nil
}

// refused returns the deny rule, or the gap in the agent's tools, that stands in the way of u.
func (j *judge) refused(u use) *obstacle {
	if r := j.catch(j.deny, u); r != nil {
		return denial("the deny rule "+r.cite()+covering(r, u), "remove or narrow that rule")
	}
	if !j.Profile.Tools.Restricted || u.free {
		return nil
	}
	if u.tool != "" && !anyHolds(j.listed, u.tool, u.subject, certainly) {
		return j.unlisted(u.tool, u)
	}
	if j.borrowsShell() && !anyHolds(j.listed, toolBash, worstCase{}, certainly) {
		return j.unlisted(toolBash, u)
	}
	for _, kin := range u.kin {
		// Of the two tools that write, each has the patterns that its author gave it.
		binds := kin == toolRead || kin == toolWrite && u.tool == ""
		if binds && anyHolds(j.listed, kin, bestCase{}, certainly) && !anyHolds(j.listed, kin, u.subject, certainly) {
			return j.unlisted(kin, u)
		}
	}
	return nil
}

// catch returns the first of some deny or ask rules that applies to u.
func (j *judge) catch(rules []*rule, u use) *rule {
	for _, r := range rules {
		if u.free && r.blanket() {
			continue
		}
		if u.tool != "" && r.holds(u.tool, u.subject, possibly) || j.catchesKin(r, u) || j.catchesAsShell(r) {
			return r
		}
	}
	return nil
}

func (j *judge) catchesKin(r *rule, u use) bool {
	return slices.ContainsFunc(u.kin, func(kin string) bool {
		return (r.selective(kin) || kin == u.standsFor && r.names(kin) && !j.frees(r, u.tool)) && r.holds(kin, u.subject, possibly)
	})
}

// frees reports whether the author of a rule about another tool also spoke for this one.
func (j *judge) frees(r *rule, tool string) bool {
	return anyNames(r.Except, tool) || r.own && anyNames(j.Profile.Tools.Allow, tool)
}

// borrowsShell reports whether the tool runs code that the agent's file did not
// ask for by name. Such code could run any command.
func (j *judge) borrowsShell() bool {
	return j.kind == Execute && j.tool != toolBash && !anyNames(j.Profile.Tools.Allow, j.tool)
}

// catchesAsShell applies a rule about bash to the other tools that run code. A
// file that names one escapes it, unless it comes from above and bars every command.
func (j *judge) catchesAsShell(r *rule) bool {
	if j.kind != Execute || j.tool == toolBash || j.frees(r, j.tool) {
		return false
	}
	return r.holds(toolBash, bestCase{}, possibly) || j.borrowsShell() && r.holds(toolBash, worstCase{}, possibly)
}
