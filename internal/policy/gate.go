package policy

import (
	"slices"
	"strings"
	"sync"
)

// The tools that the gate knows by name. It treats any other by its Kind alone.
const (
	toolRead    = "read"
	toolGrep    = "grep"
	toolOutline = "outline"
	toolWrite   = "write"
	toolEdit    = "edit"
	toolBash    = "bash"
	toolJob     = "job"
	toolTask    = "task"
	toolAgents  = "agents"
	toolMemory  = "memory"
	toolFetch   = "webfetch"
	toolRequest = "http_request"
	// toolMCP only finds MCP tools, among those that the gate offers. A call through it is judged as that tool's.
	toolMCP = "mcp"
)

// A Setting is what the gate knows about the machine and the user.
type Setting struct {
	// Project, Home and CadreHome are absolute, with links resolved.
	Project, Home, CadreHome string
	// Permissions come from the config and --allow. The rules of --deny arrive in Bounds.UserDeny.
	Permissions Permissions
	// CanConfine says that the kernel can hold commands to a Confinement.
	CanConfine bool
	// Resolve follows the links in an absolute path, whose end need not exist.
	Resolve func(absPath string) (string, error)
	// IsDir lets a walk enter the folders in which a pattern such as *.md may yet
	// match. Without it, such a walk stays out of them.
	IsDir func(absPath string) bool
	// Exists lets a new secret file be written like any other. Without it, every such write asks.
	Exists func(absPath string) bool
}

// A Gate judges calls. It is safe for concurrent use.
type Gate struct {
	setting Setting
	project location
	private func() privatePlaces
	// copies lead from the project to an isolated agent's own tree. Each is a copy of the one before.
	copies   []string
	borrowed func() []string
	// lent lists the folders of skills. It may be nil.
	lent func() []string
	// shadow says that the first copy will be thrown away, so that no call may have an effect beyond it unasked.
	shadow bool
}

// NewGate returns the gate for one project. It does no I/O.
func NewGate(setting Setting) *Gate {
	g := &Gate{setting: setting, project: locate(setting.Project)}
	g.private = sync.OnceValue(g.findPrivate)
	return g
}

// Approving returns the gate with further pre-approvals.
func (g *Gate) Approving(rules []Rule) *Gate {
	wider := *g
	wider.setting.Permissions.Allow = slices.Concat(g.setting.Permissions.Allow, rules)
	return &wider
}

// Judge decides one call, whether or not its tool was offered.
func (g *Gate) Judge(a Authority, act Action) Decision {
	found := g.examine(a, act)
	autoHelps := func() bool {
		if a.Mode == Plan || a.Mode == Auto {
			return false
		}
		a.Mode = Auto
		return len(g.examine(a, act)) == 0
	}
	return decide(found, autoHelps)
}

// Offers reports whether any call of the tool could get through, asked or not.
func (g *Gate) Offers(a Authority, tool string, kind Kind) bool {
	if main, mainKind, ok := accompanies(tool); ok {
		tool, kind = main, mainKind
	}
	return tool == toolMCP || g.judge(a, tool, kind).unavailable() == nil
}

// accompanies names the tool whose work another only follows up. An agent has both or neither.
func accompanies(tool string) (main string, kind Kind, ok bool) {
	switch tool {
	case toolJob:
		return toolBash, Execute, true
	case toolAgents:
		return toolTask, Delegate, true
	}
	return "", 0, false
}

// examine returns everything that stands in the way of a call.
func (g *Gate) examine(a Authority, act Action) []*obstacle {
	if main, kind, ok := accompanies(act.Tool); ok {
		return obstacles(g.judge(a, main, kind).unavailable())
	}
	if act.Tool == toolMCP {
		return nil
	}
	j := g.judge(a, act.Tool, act.Kind)
	if o := j.unavailable(); o != nil {
		return obstacles(o)
	}
	if act.Tool == toolSkill {
		return obstacles(j.restricted(j.use(skillName(act.Skill))))
	}
	switch act.Kind {
	case Read, Write:
		return obstacles(j.fileCall(g.fileAt(act.Path, act.NamedPath)))
	case Execute:
		return j.execute(act)
	case Delegate:
		return obstacles(j.delegate(act))
	case Web, Search:
		return j.web(act)
	case MCP:
		return obstacles(j.serverCall())
	default:
		return obstacles(j.restricted(j.use(name(""))))
	}
}

// A judge holds the rules that can bear on one agent's call of one tool.
type judge struct {
	*Gate
	Authority
	tool string
	kind Kind

	deny, ask, listed, approved []*rule
}

func (g *Gate) judge(a Authority, tool string, kind Kind) *judge {
	tools := []string{tool}
	switch kind {
	case Read:
		tools = append(tools, toolRead)
	case Write:
		tools = append(tools, toolRead, toolWrite, toolEdit)
	case Execute:
		tools = append(tools, toolRead, toolWrite, toolEdit, toolBash)
	case Web:
		tools = append(tools, toolFetch, toolRequest)
	}
	if tool == toolMemory { // it exists only for an agent whose file asks for it
		a.Profile.Tools.Restricted = false
	}
	own, user := a.Profile.Tools, g.setting.Permissions
	return &judge{
		Gate: g, Authority: a, tool: tool, kind: kind,
		deny: slices.Concat(prepare(a.Inherited.UserDeny, tools, false), prepare(user.Deny, tools, false),
			prepare(a.Inherited.Deny, tools, false), prepare(own.Deny, tools, true)),
		ask:      slices.Concat(prepare(user.Ask, tools, false), prepare(own.Ask, tools, true)),
		listed:   prepare(own.Allow, tools, true),
		approved: prepare(user.Allow, tools, false),
	}
}

// unavailable says why no call of the tool can get through, or returns nil.
func (j *judge) unavailable() *obstacle {
	var best subject = bestCase{}
	if j.kind == MCP { // its calls cannot be told apart
		best = worstCase{}
	}
	if o := j.refused(j.use(best)); o != nil {
		return o
	}
	switch spawn := j.Profile.Spawn; {
	case (j.kind == Web || j.kind == Search || j.kind == MCP) && j.noNetwork():
		return denial(show(j.tool)+" is refused: the agent, or one that started it, has network: false", "use another agent, or change network in that file")
	case j.kind == MCP && j.ReadOnly():
		return j.unvouched()
	case j.kind == Write && j.ReadOnly():
		return j.changesNothing(j.tool)
	case j.kind == Execute && j.Profile.Trust == Readonly && !anyNames(j.Profile.Tools.Allow, j.tool):
		return denial("a readonly agent has "+j.tool+" only if its file names it", "add "+j.tool+" to the agent's tools")
	case j.kind == Delegate && spawn.Restricted && len(spawn.Names) == 0:
		return denial("this agent may start no other", "change spawn in the agent's file")
	}
	return nil
}

func (j *judge) delegate(act Action) *obstacle {
	child := name(act.Agent)
	if spawn := j.Profile.Spawn; spawn.Restricted && !slices.ContainsFunc(spawn.Names, func(n string) bool { return matchName(n, act.Agent) }) {
		return denial(show(act.Agent)+" is not among the agents that this one may start: "+printable(strings.Join(spawn.Names, ", ")),
			"add it to spawn in the agent's file")
	}
	if o := j.restricted(j.use(child)); o != nil {
		return o
	}
	authority := Authority{Profile: act.AgentProfile, Inherited: j.BoundsFor(act.Agent), Mode: j.Mode}
	if j.unwatched() || !j.writesUnasked(authority) || anyHolds(j.approved, j.tool, child, certainly) {
		return nil
	}
	return approval(show(act.Agent)+" is autonomous and can write, and in Normal mode a supervised agent asks before it starts such a child",
		Rule{Tool: j.tool, Pattern: act.Agent})
}

// writesUnasked reports whether an agent could change things, itself or through
// children, with nobody asked.
func (g *Gate) writesUnasked(a Authority) bool {
	return a.Profile.Trust == Autonomous && !a.ReadOnly() &&
		(g.Offers(a, toolWrite, Write) || g.Offers(a, toolEdit, Write) || g.Offers(a, toolTask, Delegate) ||
			g.Offers(a, toolBash, Execute) || g.Offers(a, "python", Execute) || g.Offers(a, "applescript", Execute) ||
			g.Offers(a, toolRequest, Web) || g.OffersServer(a, "*"))
}
