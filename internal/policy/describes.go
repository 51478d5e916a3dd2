package policy

import "slices"

// Describes reports whether a rule, read as people would read it, is about a call. It
// decides nothing. A pattern for bash is held against each command of a script.
func (g *Gate) Describes(described Rule, act Action) bool {
	var subjects []subject
	switch {
	case described.blanket():
		return described.Covers(act.Tool)
	case act.Kind == Read || act.Kind == Write:
		subjects = append(subjects, g.fileAt(act.Path, act.NamedPath))
	case act.Kind == Execute && act.Tool == toolBash:
		subjects = append(subjects, line(g.textInProject(act.Command)))
		if s, err := g.readScript(act.Command, act.Dir); err == nil {
			for _, c := range s.commands {
				if len(c.words) > 0 && c.words[0] != hole { // which could be any
					subjects = append(subjects, c)
				}
			}
		}
	case act.Kind == Execute:
		subjects = append(subjects, source(g.textInProject(act.Command)))
	case act.Kind == Web || act.Kind == Search:
		subjects = append(subjects, host{name: act.Site.Host, port: act.Site.Port})
	case act.Kind == MCP:
		subjects = append(subjects, worstCase{})
	default:
		subjects = append(subjects, name(act.Agent))
	}
	r := &rule{Rule: described}
	return slices.ContainsFunc(subjects, func(s subject) bool { return r.holds(act.Tool, s, possibly) })
}
