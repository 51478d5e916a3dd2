package policy

import (
	"fmt"
	"slices"
	"strings"
)

// execute judges a call that runs a command or a program's source.
func (j *judge) execute(act Action) []*obstacle {
	if act.Unconfined && j.ReadOnly() {
		return obstacles(j.changesNothing("running outside the sandbox"))
	}
	if act.Unconfined && j.shadow {
		return obstacles(denial("a test run cannot leave the sandbox, where it could change the real tree", withoutShadow))
	}
	if act.Unconfined && j.isolated() {
		return obstacles(denial("an isolated agent cannot run outside the sandbox, where it could change the original tree", withoutIsolation))
	}
	if len(act.Command) > maxCommandBytes {
		return obstacles(denial(fmt.Sprintf("the command is over the limit of %d bytes", maxCommandBytes), "put it in a file, and run that"))
	}
	var found []*obstacle
	if act.Unconfined {
		found = append(found, &obstacle{verdict: Ask, reason: "running outside the sandbox asks in every mode", remedy: askAPerson})
	}
	if j.tool != toolBash {
		code := source(j.textInProject(act.Command))
		return obstacles(append(found, j.run(code, Rule{}))...)
	}
	if !j.mustParse(act.Command) {
		return found
	}
	s, err := j.readScript(act.Command, act.Dir)
	if err != nil {
		return obstacles(denial(err.Error(), "split it up, or put it in a file and run that"))
	}
	found = append(found, j.restricted(j.use(bestCase{})), j.restricted(use{tool: toolBash, subject: line(j.textInProject(act.Command)), free: true}))
	for _, c := range s.commands {
		if c.free {
			found = append(found, j.restricted(use{tool: toolBash, subject: c, free: true}))
		} else {
			found = append(found, j.run(c, c.grant(act.Command)))
		}
	}
	for _, r := range s.redirections {
		found = append(found, j.redirect(r))
	}
	for _, f := range s.shown {
		found = append(found, j.show(f))
	}
	return obstacles(found...)
}

// mustParse reports whether anything in a command could change the verdict.
func (j *judge) mustParse(text string) bool {
	coversBash := func(r *rule) bool { return r.Covers(toolBash) }
	return strings.ContainsAny(text, "<>") || namesSecret(text) || !j.runsAnything() || j.shellIsNarrowed() ||
		slices.ContainsFunc(j.deny, coversBash) || slices.ContainsFunc(j.ask, coversBash)
}

// runsAnything reports whether every command that no rule restricts runs unasked.
func (j *judge) runsAnything() bool {
	return j.setting.CanConfine && (j.unwatched() || j.ReadOnly()) ||
		!j.unkeptPromise() && anyHolds(j.approved, j.tool, worstCase{}, certainly)
}

// unkeptPromise reports whether the agent has a restriction that only the kernel could enforce, and it cannot.
func (j *judge) unkeptPromise() bool {
	return !j.setting.CanConfine && (j.ReadOnly() || j.noNetwork() || j.isolated())
}

// shellIsNarrowed reports whether the agent may run only the commands that are listed for it.
func (j *judge) shellIsNarrowed() bool {
	return j.Profile.Tools.Restricted && !anyHolds(j.listed, toolBash, worstCase{}, certainly) ||
		slices.ContainsFunc(j.deny, func(r *rule) bool { return r.blanket() && r.holds(toolBash, worstCase{}, possibly) })
}

// run judges one command, or one program's source. The grant, if any, would pre-approve it.
func (j *judge) run(s subject, grant Rule) *obstacle {
	u := j.use(s)
	if o := j.restricted(u); o != nil || j.runsAnything() {
		return o
	}
	if slices.ContainsFunc(j.approved, func(r *rule) bool { return !r.blanket() && r.holds(j.tool, s, certainly) }) {
		return nil
	}
	return j.askToRun(describe(u), grant)
}

func (j *judge) askToRun(what string, grant Rule) *obstacle {
	why := "in Normal mode a supervised agent asks before it runs a command"
	switch {
	case j.ReadOnly():
		why = "this system cannot keep a command from changing things"
	case j.unkeptPromise() && j.isolated():
		why = "this system cannot keep a command in an isolated agent's copy"
	case j.unkeptPromise():
		why = "this system cannot keep a command off the network"
	case j.unwatched():
		why = "this system cannot confine commands"
	}
	return &obstacle{verdict: Ask, part: what, reason: why, grant: grant}
}

// redirect judges a redirection as a read or a write of its file.
func (j *judge) redirect(r redirection) *obstacle {
	f, known := r.target.(*file)
	tool, u := toolRead, use{subject: r.target, kin: []string{toolRead}}
	if r.writes {
		tool, u.kin = toolWrite, []string{toolWrite, toolEdit}
		if j.ReadOnly() && (known && f.inProject() || !j.setting.CanConfine) {
			return j.changesNothing("writing to " + describe(u))
		}
		if known {
			if o := j.changesOrigin(f); o != nil {
				return o
			}
		}
		if !known || f.inProject() {
			u.standsFor = toolWrite
		}
	} else if known && j.ReadOnly() && f.secret() {
		return secretInReadonlyShell(f)
	}
	if j.shellIsNarrowed() {
		u.tool = tool // a listed command brings no right to files with it
	}
	if o := j.restricted(u); o != nil {
		return o
	}
	switch {
	case known && r.writes:
		return j.writeApproval(tool, f, j.runsAnything())
	case known:
		return j.readApproval(tool, f, j.runsAnything())
	case j.runsAnything():
		return nil
	}
	return j.askToRun("the redirection to "+describe(u), Rule{})
}
