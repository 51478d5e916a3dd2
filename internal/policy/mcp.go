package policy

import (
	"slices"
	"strings"
)

const mcpPrefix = "mcp__"

// MCPName returns the name by which rules know a server's tool.
func MCPName(server, tool string) string { return mcpPrefix + server + "__" + tool }

// LegalName replaces with _ each character that models' APIs refuse in the name of a tool.
func LegalName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
}

// serverCall judges a call of an MCP tool. Nothing is known of what it does, whatever its server claims.
func (j *judge) serverCall() *obstacle {
	if o := j.restricted(j.use(worstCase{})); o != nil {
		return o
	}
	why := "and in Normal mode a supervised agent asks before it calls one"
	switch {
	case anyHolds(j.approved, j.tool, worstCase{}, certainly):
		return nil
	case j.shadow:
		why = "whose effects a shadow cannot hold"
	case j.unwatched():
		return nil
	}
	return approval(show(j.tool)+" is an MCP tool, "+why, j.serverGrant())
}

// serverGrant names the tool. A server chooses that name, and so may have put a wildcard in it.
func (j *judge) serverGrant() Rule {
	if LegalName(j.tool) == strings.ReplaceAll(j.tool, ".", "_") {
		return Rule{Tool: j.tool}
	}
	return Rule{Tool: LegalName(j.tool)}
}

// vouches reports whether a pre-approval admits MCP tools to a readonly agent. It must be about
// MCP, and be written by the user: an "always", which has no origin, was said of an agent that could write.
func vouches(r Rule) bool {
	return r.Origin != "" && r.blanket() && strings.HasPrefix(strings.ToLower(r.Tool), mcpPrefix)
}

// unvouched keeps an MCP tool from a readonly agent.
func (j *judge) unvouched() *obstacle {
	if slices.ContainsFunc(j.approved, func(r *rule) bool { return vouches(r.Rule) }) {
		return nil
	}
	o := j.changesNothing(show(j.tool))
	o.remedy = "admit it with --allow " + j.serverGrant().Tool + ", if it changes nothing"
	return o
}

// OffersServer reports whether some tool of an MCP server might be offered, whatever tools it turns out to have.
// The name may be a star, for any server.
func (g *Gate) OffersServer(a Authority, server string) bool {
	wild := func(name string) string { return strings.ReplaceAll(strings.ToLower(name), "*", hole) }
	tools := MCPName(server, "*")
	mayCover := func(r Rule) bool {
		return overlap(wild(r.Tool), wild(tools)) || overlap(wild(r.Tool), wild(MCPName(LegalName(server), "*")))
	}
	own, user := a.Profile.Tools, g.setting.Permissions
	return !a.noNetwork() && (!own.Restricted || slices.ContainsFunc(own.Allow, mayCover)) &&
		(!a.ReadOnly() || slices.ContainsFunc(user.Allow, func(r Rule) bool { return vouches(r) && mayCover(r) })) &&
		!slices.ContainsFunc(slices.Concat(a.Inherited.UserDeny, user.Deny, a.Inherited.Deny, own.Deny), func(r Rule) bool {
			return matchWild(wild(r.Tool), wild(tools), hole) && !slices.ContainsFunc(r.Except, mayCover)
		})
}
