package policy

import (
	"flag"
	"net"
	"net/netip"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	if runtime.GOOS == "windows" {
		return // the made-up machine below has Unix paths
	}
	// The command line is parsed later, and wins.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "3000")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

const (
	home    = "/home/u"
	project = "/home/u/work"
)

// resolveLinks is the file system of a made-up machine.
func resolveLinks(at string) (string, error) {
	for _, link := range [][2]string{
		{"/alias", project},
		{project + "/out", "/etc"},
		{project + "/shortcut", project + "/secrets"},
		{project + "/vault", project + "/store"},
		{project + "/hooks", project + "/.git/hooks"},
		{project + "/deep", project + "/secrets/a/b"},
		{project + "/notes.txt", project + "/.env"},
		{project + "/.env.local", project + "/local"},
		{project + "/.claude/agents", project + "/team"},
		{home + "/.aws", home + "/dotfiles/aws"},
	} {
		if rel, ok := below(link[0], at); ok {
			at = filepath.Join(link[1], rel)
		}
	}
	return at, nil
}

// A scene is an agent on that machine. Rules are separated by ", ", and a rule's
// exceptions follow it after " but ".
type scene struct {
	trust Trust
	mode  Mode
	// tools restricts the agent, and named only names tools.
	tools, named        string
	deny, ask           string
	allow, userDeny     string
	inherited           Bounds
	spawn               Spawn
	noKernel, noNetwork bool
	shadow              bool
	project             string
}

func rules(text string) []Rule {
	var list []Rule
	for entry := range strings.SplitSeq(text, ", ") {
		if entry == "" {
			continue
		}
		var r Rule
		for i, part := range strings.Split(entry, " but ") {
			parsed, err := ParseRule(part, "agent.md:3")
			if err != nil {
				panic(err)
			}
			if i == 0 {
				r = parsed
			} else {
				r.Except = append(r.Except, parsed)
			}
		}
		list = append(list, r)
	}
	return list
}

func (s scene) setting() Setting {
	if s.project == "" {
		s.project = project
	}
	return Setting{
		Project: s.project, Home: home, CadreHome: home + "/.cadre", CanConfine: !s.noKernel,
		Permissions: Permissions{Allow: rules(s.allow)},
		Resolve:     resolveLinks,
		IsDir:       func(at string) bool { return path.Ext(at) == "" },
		Exists:      func(at string) bool { return !strings.Contains(at, "/new/") },
	}
}

func (s scene) gate() *Gate { return s.gateOf(s.setting()) }

func (s scene) gateOf(setting Setting) *Gate {
	if s.shadow {
		return NewGate(setting).InShadow("/shadow", nil)
	}
	return NewGate(setting)
}

func (s scene) authority() Authority {
	s.inherited.UserDeny = rules(s.userDeny)
	return Authority{Mode: s.mode, Inherited: s.inherited, Profile: Profile{
		Trust: s.trust, Spawn: s.spawn, NoNetwork: s.noNetwork,
		Tools: Toolset{Restricted: s.tools != "", Allow: rules(s.tools + s.named), Deny: rules(s.deny), Ask: rules(s.ask)},
	}}
}

func (s scene) judge(call string) Decision { return s.gate().Judge(s.authority(), action(call)) }

// action reads "tool subject". The tool "bash!" asks to run unconfined.
func action(call string) Action {
	tool, subject, _ := strings.Cut(call, " ")
	tool, unconfined := strings.CutSuffix(tool, "!")
	act := Action{Tool: tool, Kind: kindOf(tool), Unconfined: unconfined}
	switch act.Kind {
	case Read, Write:
		if act.NamedPath = subject; !path.IsAbs(subject) {
			act.NamedPath = path.Join(project, subject)
		}
		act.Path, _ = resolveLinks(act.NamedPath)
	case Execute:
		act.Command, act.Dir = subject, project
	case Delegate:
		act.Agent = subject
		if strings.HasPrefix(subject, "auto") {
			act.AgentProfile.Trust = Autonomous
		}
	case Web, Search: // [POST ]HOST[:PORT][ at ADDRESS| at proxy]
		subject, act.Sends = strings.CutPrefix(subject, "POST ")
		subject, at, _ := strings.Cut(subject, " at ")
		act.Site = Site{Host: subject, Port: 443, Hidden: at == "proxy"}
		if name, port, err := net.SplitHostPort(subject); err == nil {
			number, _ := strconv.Atoi(port)
			act.Site.Host, act.Site.Port = name, uint16(number)
		}
		act.Site.Addr, _ = netip.ParseAddr(at)
	}
	return act
}

func kindOf(tool string) Kind {
	switch tool {
	case "read", "glob", "grep", "list", "outline":
		return Read
	case "write", "edit":
		return Write
	case "bash", "python", "applescript":
		return Execute
	case "task":
		return Delegate
	case "webfetch", "http_request":
		return Web
	case "web_search":
		return Search
	}
	if strings.HasPrefix(tool, "mcp__") {
		return MCP
	}
	return Internal
}

// verdicts lists calls by the answer that they must get.
type verdicts map[Verdict][]string

func verdictName(v Verdict) string { return [...]string{"deny", "ask", "allow"}[v] }

func (s scene) expect(t *testing.T, want verdicts) {
	t.Helper()
	for verdict, calls := range want {
		for _, call := range calls {
			got := s.judge(call)
			if got.Verdict != verdict {
				t.Errorf("%q: got %s (%s), want %s", call, verdictName(got.Verdict), got.Reason, verdictName(verdict))
			}
			if got.Verdict != Allow && (got.Reason == "" || got.Remedy == "") {
				t.Errorf("%q: no reason or no remedy in %+v", call, got)
			}
		}
	}
}

// bash turns commands into calls.
func bash(commands ...string) []string {
	for i := range commands {
		commands[i] = "bash " + commands[i]
	}
	return commands
}
