package policy

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"
	"pgregory.net/rapid"
)

func pick[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "choice") }

func drawPath(t *rapid.T) string {
	return pick(t, "", "", "src/", "secrets/", "shortcut/", ".git/", "out/", "/tmp/", "/home/u/.ssh/") +
		pick(t, "a.go", "b.md", ".env", "sub", "[id]", "a*b", "{a,b}", "it's", "x ", `a\b`, "~", "é)")
}

func drawSimpleCommand(t *rapid.T) string {
	command := pick(t, "", "", "", "X=1 ", "env ", "timeout 5 ", "xargs ") + pick(t, "ls", "rm", "git diff", "git push", "/bin/rm", "$x") +
		pick(t, "", "", " f", " *.go", " $x", ` "it's"`, ` 'a\*'`, " 'a\nb'", " $(ls)")
	if redirect := pick(t, "", "", "", ">", "<"); redirect != "" {
		command += " " + redirect + pick(t, "$f", "/dev/null", `"`+drawPath(t)+`"`)
	}
	return command
}

// drawScript returns a command, and the simple commands in it.
func drawScript(t *rapid.T, depth int) (text string, parts []string) {
	if depth == 0 || rapid.Bool().Draw(t, "simple") {
		text = drawSimpleCommand(t)
		return text, []string{text}
	}
	a, partsA := drawScript(t, depth-1)
	b, partsB := drawScript(t, depth-1)
	shape := pick(t, "%s; %s", "%s && %s", "%s || %s", "%s | %s", "%s\n%s", "( %s ) && { %s; }", "ls $( %s ) <( %s )",
		"if %s; then %s; fi", "while %s; do %s; done", "ls() { %s; }; %s", "case $( %s ) in *) %s;; esac", "{ ls <<<\"$( %s )\"; } && %s")
	return fmt.Sprintf(shape, a, b), slices.Concat(partsA, partsB)
}

func drawCall(t *rapid.T) string {
	switch tool := pick(t, "bash", "bash", "bash", "bash!", "read", "grep", "list", "write", "edit", "python", "task", "todo", "webfetch", "mcp__"); kindOf(tool) {
	case Web, MCP:
		return drawRemoteCall(t)
	case Read, Write:
		return tool + " " + drawPath(t)
	case Delegate:
		return tool + " " + pick(t, "helper", "auto")
	default:
		text, _ := drawScript(t, 2)
		return tool + " " + text
	}
}

func drawRule(t *rapid.T) string {
	return pick(t, "*", "bash", "read", "grep", "write", "edit", "task", "mcp__*", "bash(*)", "bash(ls *)", "bash(rm *)", "bash(git *)",
		"bash(git diff *)", "bash(env *)", "read(secrets/**)", "read(*.md)", "read(.env)", "write(src/**)", "edit(*.go)", "write(/tmp/**)", "task(auto)",
		"mcp__a__*", "mcp__a__x_y", "webfetch", "http_request", "webfetch(*.dev)", "webfetch(10.*)", "http_request(go.dev)", "webfetch(localhost:80)")
}

func drawRules(t *rapid.T, most int, exceptions bool) string {
	var list []string
	for range rapid.IntRange(0, most).Draw(t, "rules") {
		rule := drawRule(t)
		if exceptions && rapid.Bool().Draw(t, "except") {
			rule += " but " + drawRule(t)
		}
		list = append(list, rule)
	}
	return strings.Join(list, ", ")
}

func drawScene(t *rapid.T) scene {
	s := scene{
		mode: pick(t, Normal, Normal, Auto, Plan), trust: pick(t, Supervised, Supervised, Autonomous, Readonly),
		noKernel: pick(t, false, false, true), noNetwork: pick(t, false, false, true),
		allow: drawRules(t, 5, false), deny: drawRules(t, 1, true), ask: drawRules(t, 1, true),
	}
	if pick(t, false, false, true) {
		s.tools = drawRules(t, 6, false)
	}
	return s
}

func TestDenyAlwaysWins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, call, rule := drawScene(t), drawCall(t), drawRule(t)
		if (scene{mode: Auto, userDeny: rule}).judge(call).Verdict != Deny {
			return
		}
		s.userDeny = rule
		if got := s.judge(call); got.Verdict != Deny {
			t.Fatalf("%+v: %q got %+v", s, call, got)
		}
	})
}

func TestNarrowingNeverWidens(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wide, call := drawScene(t), drawCall(t)
		narrow := wide
		switch pick(t, "deny", "ask", "approvals", "list", "pattern", "kernel", "network", "mode") {
		case "deny":
			narrow.deny += ", " + drawRules(t, 2, true)
		case "ask":
			narrow.ask += ", " + drawRules(t, 2, true)
		case "approvals":
			wide.allow += ", " + drawRule(t)
		case "list": // the wider agent names the same tools, since naming one can grant it
			narrow.tools = drawRule(t) + ", " + drawRules(t, 4, false)
			wide.tools, wide.named = "", narrow.tools
		case "pattern":
			rule := drawRule(t)
			tool, _, _ := strings.Cut(rule, "(")
			narrow.tools, wide.tools = wide.tools+", "+rule, wide.tools+", "+tool
		case "kernel":
			narrow.noKernel = true
		case "network":
			narrow.noNetwork = true
		case "mode":
			narrow.mode, wide.mode = Normal, Auto
		}
		if n, w := narrow.judge(call), wide.judge(call); n.Verdict > w.Verdict {
			t.Fatalf("%q\n%+v: %+v\n%+v: %+v", call, narrow, n, wide, w)
		}
	})
}

func TestChildrenKeepTheirParentsDenials(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parent, child, act := scene{mode: Auto, deny: drawRules(t, 2, true), userDeny: drawRules(t, 1, false)}, drawScene(t), action(drawCall(t))
		descendant := child.authority()
		descendant.Inherited = Authority{Inherited: parent.authority().BoundsFor("a"), Profile: Profile{Spawn: Spawn{Names: []string{"b"}}}}.BoundsFor("b")
		if parent.gate().Judge(parent.authority(), act).Verdict == Deny && child.gate().Judge(descendant, act).Verdict != Deny {
			t.Fatalf("%+v escapes %+v with %+v", child, parent, act)
		}
	})
}

func TestNoPartIsWorseThanTheWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawScene(t)
		text, parts := drawScript(t, 3)
		whole := s.judge("bash " + text)
		for _, part := range parts {
			if alone := s.judge("bash " + part); alone.Verdict < whole.Verdict {
				t.Fatalf("%+v: %q got %+v, but %q got %+v", s, text, whole, part, alone)
			}
		}
	})
}

func TestWhatGetsThroughWasOffered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, act := drawScene(t), action(drawCall(t))
		g, a := s.gate(), s.authority()
		if g.Judge(a, act).Verdict == Deny {
			return
		}
		if !g.Offers(a, act.Tool, act.Kind) || act.Kind == Read && !g.MayRead(a, act)(act.Path) {
			t.Fatalf("%+v: %+v", s, act)
		}
	})
}

// checkRemedy pastes each of a remedy's alternatives into a shell, and tries the call again.
func checkRemedy(t interface{ Fatalf(string, ...any) }, s scene, act Action) {
	first := s.gate().Judge(s.authority(), act)
	flags, pasteable := strings.CutPrefix(first.Remedy, "pass ")
	if pasteable != (len(first.Grants) > 0) {
		t.Fatalf("%+v: the grants and the flags disagree: %+v", s, first)
	}
	if !pasteable {
		if first.Verdict == Ask && s.ask == "" && !act.Unconfined && !s.noKernel && act.Kind != Execute {
			t.Fatalf("%+v: no flag for %+v: %+v", s, act, first)
		}
		if s.mode = Auto; strings.HasSuffix(first.Remedy, "--mode auto") && s.gate().Judge(s.authority(), act).Verdict != Allow {
			t.Fatalf("%+v: Auto mode does not allow %+v", s, act)
		}
		return
	}
	flags, orAuto := strings.CutSuffix(flags, " or --mode auto")
	words, err := shell.Fields(flags, func(string) string { return "expanded" })
	if err != nil {
		t.Fatalf("%q: %v", flags, err)
	}
	setting := s.setting()
	for pair := range slices.Chunk(words, 2) {
		rule, err := ParseRule(pair[len(pair)-1], "--allow")
		if pair[0] != "--allow" || err != nil {
			t.Fatalf("%q: %v", flags, err)
		}
		if rule.blanket() && act.Kind == Execute {
			t.Fatalf("%q approves every command", flags)
		}
		setting.Permissions.Allow = append(setting.Permissions.Allow, rule)
	}
	if got := s.gateOf(setting).Judge(s.authority(), act); got.Verdict != Allow {
		t.Fatalf("%+v: %+v with %s got %+v", s, act, flags, got)
	}
	if setting.Permissions.Allow = slices.Concat(s.setting().Permissions.Allow, first.Grants); s.gateOf(setting).Judge(s.authority(), act).Verdict != Allow {
		t.Fatalf("%+v: the grants %v do not allow %+v", s, first.Grants, act)
	}
	if s.mode = Auto; orAuto && s.gate().Judge(s.authority(), act).Verdict != Allow {
		t.Fatalf("%+v: Auto mode does not allow %+v", s, act)
	}
}

func TestTheRemedyWorks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		act := action(drawCall(t))
		checkRemedy(t, drawScene(t), act)
		checkRemedy(t, scene{}, act)
	})
}

func FuzzRule(f *testing.F) {
	for _, seed := range []string{"bash(git diff *)", `bash("a\`, "read(~/{a,b}/**/[x)", "mcp__*", "*(../..)", "write(/)"} {
		f.Add(seed, "src/a.go")
	}
	f.Fuzz(func(t *testing.T, text, subject string) {
		r, err := ParseRule(text, "")
		if err != nil {
			return
		}
		if again, err := ParseRule(r.String(), ""); err != nil || !again.sameAs(r) {
			t.Fatalf("%q reads back as %+v, %v", r, again, err)
		}
		// Whatever a rule certainly matches, it possibly matches.
		listed := Authority{Mode: Auto, Profile: Profile{Tools: Toolset{Restricted: true, Allow: []Rule{r}}}}
		denied := Authority{Mode: Auto, Profile: Profile{Tools: Toolset{Deny: []Rule{r}}}}
		g := scene{}.gate()
		for _, tool := range []string{"read ", "write ", "task ", "bash ls "} {
			if act := action(tool + subject); g.Judge(listed, act).Verdict != Deny && g.Judge(denied, act).Verdict != Deny {
				t.Fatalf("%q lists %+v, but does not deny it", r, act)
			}
		}
	})
}

func FuzzCommand(f *testing.F) {
	for _, seed := range []string{"cd a && ls 2>&1 | wc", "cat <<E >f\n$(ls)\nE", "sudo -u x sh -c 'ls `a`'", "for ((;;)); do x[1]=${y:-2}; done", "find -exec", ">/", "\r", "grep -i x ../.env"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !strings.Contains(text, "\x00") { // no flag can hold one
			checkRemedy(t, scene{}, action("bash "+text))
		}
		if got := (scene{mode: Auto, deny: "bash(rm *)"}).judge("bash rm f\n" + text); got.Verdict != Deny {
			t.Fatalf("got %+v", got)
		}
	})
}
