package policy

import (
	"reflect"
	"strings"
	"testing"
)

func TestModesAndTrust(t *testing.T) {
	changes, outside := []string{"write a.go", "edit a.go", "bash make", "python print(1)"}, "read /etc/hosts"
	for _, mode := range []Mode{Normal, Auto, Plan} {
		for _, trust := range []Trust{Readonly, Supervised, Autonomous} {
			t.Run(string(mode)+"/"+string(trust), func(t *testing.T) {
				s := scene{mode: mode, trust: trust}
				s.expect(t, verdicts{
					Allow: {"read a.go", "grep .", "todo", "task helper"},
					Ask:   {"read .env", "read /home/u/.ssh/config"},
				})
				switch {
				case trust == Readonly:
					s.expect(t, verdicts{Deny: changes})
				case mode == Plan:
					s.expect(t, verdicts{Deny: changes[:2], Allow: changes[2:]})
				case mode == Auto || trust == Autonomous:
					s.expect(t, verdicts{Allow: changes})
				default:
					s.expect(t, verdicts{Ask: changes})
				}
				if mode == Auto || mode == Normal && trust == Autonomous {
					s.expect(t, verdicts{Allow: {outside}})
				} else {
					s.expect(t, verdicts{Ask: {outside}})
				}
			})
		}
	}
}

func TestRulePrecedence(t *testing.T) {
	scene{mode: Auto, allow: "*, write(**)", ask: "write(b*), write(c*), todo", deny: "write(c*), mcp__*, webfetch(x.org)"}.expect(t, verdicts{
		Allow: {"write a", "bash ls"}, Ask: {"write b", "todo"}, Deny: {"write c", "mcp__a__b"},
	})
	scene{tools: "read, bash(git diff *), write(docs/**)"}.expect(t, verdicts{
		Allow: {"read a", "job"},
		Ask:   {"bash git diff", "write docs/a"},
		Deny:  {"grep .", "bash git push", "write a", "edit docs/a", "todo", "task x", "python 1"},
	})
	scene{trust: Readonly, allow: "*, write(a)"}.expect(t, verdicts{Deny: {"write a", "bash ls", "job"}})
	scene{mode: Auto, userDeny: "BASH"}.expect(t, verdicts{Deny: {"bash ls", "bash cd src", "bash ", "job"}})
	scene{mode: Auto, ask: "bash"}.expect(t, verdicts{Ask: {"bash ls", "bash cd src", "python 1"}, Allow: {"job"}})
}

func TestExceptions(t *testing.T) {
	scene{mode: Auto, deny: "* but read(src/**) but grep but bash(git *), mcp__* but mcp__a__*"}.expect(t, verdicts{
		Allow: {"read src/a", "grep .", "grep src/a.go", "bash cd src && git log"},
		Deny:  {"read a.go", "grep a.go", "glob .", "write src/a", "bash git log; ls", "bash git $x", "bash git log >f", "python 1", "todo"},
	})
	scene{mode: Auto, deny: "mcp__* but mcp__a__*"}.expect(t, verdicts{Allow: {"mcp__a__x"}, Deny: {"mcp__b__x"}})
	scene{mode: Auto, deny: "bash(git *) but bash(git status)"}.expect(t, verdicts{
		Allow: bash("git status && ls"), Deny: bash("git push", "git status $x"),
	})

	nested := scene{mode: Auto}.authority()
	nested.Profile.Tools.Deny = []Rule{{Tool: "bash", Except: rules("bash(git *) but bash(git push *)")}}
	for call, want := range map[string]Verdict{"bash git log": Allow, "bash git push": Deny, "bash git $(git log)": Deny} {
		if got := (scene{}).gate().Judge(nested, action(call)); got.Verdict != want {
			t.Errorf("%q: got %+v", call, got)
		}
	}
}

func TestSiblingTools(t *testing.T) {
	scene{mode: Auto, deny: "write"}.expect(t, verdicts{Allow: {"edit a", "bash ls >/tmp/log"}, Deny: {"write a", "bash ls >a"}})
	scene{mode: Auto, deny: "edit"}.expect(t, verdicts{Allow: {"write a", "bash ls >a"}, Deny: {"edit a"}})
	scene{mode: Auto, deny: "read"}.expect(t, verdicts{Allow: {"glob .", "list .", "edit a"}, Deny: {"read a", "grep .", "outline a"}})
	scene{deny: "read", named: "grep"}.expect(t, verdicts{Allow: {"grep ."}})
	scene{userDeny: "read", named: "grep"}.expect(t, verdicts{Deny: {"grep ."}})
	scene{mode: Auto, deny: "edit(gen)"}.expect(t, verdicts{Deny: {"write gen/a", "edit gen/a", "bash ls >gen/a"}, Allow: {"read gen/a"}})
	scene{allow: "edit(src/**), write"}.expect(t, verdicts{Allow: {"write a", "edit src/a"}, Ask: {"edit a"}})
}

func TestOneRunnerOnePolicy(t *testing.T) {
	for _, s := range []scene{{deny: "bash"}, {deny: "bash(rm *)"}, {userDeny: "bash(rm *)"}, {tools: "bash(ls), p*"}} {
		s.mode = Auto
		s.expect(t, verdicts{Deny: {"python 1", "applescript 1"}})
		if s.tools != "" {
			s.tools += ", "
		}
		s.named = "python"
		s.expect(t, verdicts{Allow: {"python 1"}, Deny: {"applescript 1"}})
	}
	scene{mode: Auto, userDeny: "bash", named: "python"}.expect(t, verdicts{Deny: {"python 1"}})
	scene{allow: "bash"}.expect(t, verdicts{Ask: {"python 1"}})
}

func TestShellAndKernel(t *testing.T) {
	scene{trust: Readonly, tools: "*"}.expect(t, verdicts{Deny: {"bash ls"}})
	scene{trust: Readonly, named: "bash"}.expect(t, verdicts{
		Allow: bash("ls", "chmod 0 f", "ls >$TMPDIR/x", "ls >/tmp/x"),
		Deny:  {"bash! ls", "bash ls >f", "bash cat <.env", "python 1"},
	})
	scene{inherited: Bounds{ReadOnly: true}}.expect(t, verdicts{Allow: {"bash ls"}, Deny: {"bash! ls", "write a"}})
	scene{trust: Readonly, named: "bash", noKernel: true, allow: "bash, bash(*), bash(ls *)"}.expect(t, verdicts{
		Allow: bash("ls -l"), Ask: bash("make"), Deny: bash("ls >/tmp/x"),
	})
	scene{mode: Auto, allow: "bash, bash(ls)"}.expect(t, verdicts{Ask: {"bash! ls"}})
	scene{mode: Auto, noKernel: true, allow: "bash(ls)"}.expect(t, verdicts{Allow: bash("ls >f"), Ask: bash("make", "ls >/tmp/x")})
	scene{trust: Autonomous, noKernel: true, allow: "bash"}.expect(t, verdicts{Allow: bash("make")})
	scene{mode: Auto, noKernel: true, noNetwork: true, allow: "bash, bash(ls)"}.expect(t, verdicts{Allow: bash("ls"), Ask: bash("make")})
}

func TestDelegation(t *testing.T) {
	scene{}.expect(t, verdicts{Allow: {"task helper"}, Ask: {"task auto"}})
	scene{allow: "task(AUTO)"}.expect(t, verdicts{Allow: {"task auto"}, Ask: {"task auto2"}})
	for _, s := range []scene{{mode: Auto}, {mode: Plan}, {trust: Readonly}, {trust: Autonomous}} {
		s.expect(t, verdicts{Allow: {"task auto"}})
	}
	scene{spawn: Spawn{Restricted: true, Names: []string{"A", "b"}}, deny: "task(B)"}.expect(t, verdicts{
		Allow: {"task a"}, Deny: {"task b", "task c"},
	})
	for tools, want := range map[string]Verdict{"read": Allow, "read, task": Ask, "edit": Ask, "bash(ls)": Ask} {
		act := action("task auto")
		act.AgentProfile.Tools = Toolset{Restricted: true, Allow: rules(tools)}
		if got := (scene{}).gate().Judge(Authority{}, act); got.Verdict != want {
			t.Errorf("a child with %s: got %+v", tools, got)
		}
	}
}

func TestBounds(t *testing.T) {
	parent := scene{
		mode: Plan, noNetwork: true, tools: "task", deny: "write, bash", userDeny: "edit",
		inherited: Bounds{Deny: rules("bash, grep")}, spawn: Spawn{Names: []string{"Named"}},
	}.authority()
	want := Bounds{ReadOnly: true, NoNetwork: true, UserDeny: rules("edit"), Deny: rules("bash, grep")}
	if got := parent.BoundsFor("named"); !reflect.DeepEqual(got, want) {
		t.Errorf("a named child: got %+v", got)
	}
	want.Deny = rules("bash, grep, write")
	if got := parent.BoundsFor("other"); !reflect.DeepEqual(got, want) || !reflect.DeepEqual(got.Join(got), want) {
		t.Errorf("another child: got %+v", got)
	}
	if got := (Bounds{Deny: rules("bash but bash(ls)")}).Join(Bounds{Deny: rules("bash")}); len(got.Deny) != 2 {
		t.Errorf("rules that differ in their exceptions were merged: %+v", got)
	}
}

func TestOffers(t *testing.T) {
	for want, s := range map[string]scene{
		"read grep write edit bash job python task todo": {ask: "*", deny: "read(a), write(b), task(c)"},
		"read grep task todo":                            {trust: Readonly},
		"read grep bash job python task todo":            {mode: Plan},
		"read bash job":                                  {tools: "read(src/**), bash(ls)"},
		"grep bash job":                                  {deny: "* but grep but bash(ls)"},
		"read grep todo":                                 {deny: "write(**), bash(*)", spawn: Spawn{Restricted: true}},
	} {
		var got []string
		for tool := range strings.FieldsSeq("read grep write edit bash job python task todo") {
			if s.gate().Offers(s.authority(), tool, kindOf(tool)) {
				got = append(got, tool)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestMessages(t *testing.T) {
	for _, c := range []struct {
		scene
		call, reason, remedy string
	}{
		{scene{}, "bash go test ./...", "Normal mode", "pass --allow 'bash(go test ./...)' or --mode auto"},
		{scene{allow: "bash(ls)"}, "bash ls >f; rm *.o", "`rm *.o`", `pass --allow 'bash(rm \*.o)' --allow 'write(./f)' or --mode auto`},
		{scene{}, "bash git commit -m 'a\nb'", `a\nb`, "pass --allow 'bash(git commit -m *)' or --mode auto"},
		{scene{}, "bash python3 -c 'a\nb'", "Normal mode", "approve it in person, with --ask, or pass --mode auto"},
		{scene{}, "bash make && ls; make", "`make`, `ls` are not pre-approved, and in Normal", "pass --allow 'bash(make)' --allow 'bash(ls)' or --mode auto"},
		{scene{}, "read .env", "secrets", "pass --allow 'read(./.env)'"},
		{scene{}, "write a\x1b[2J", `a\x1b[2J`, `pass --allow $'write(./a\x1b[[]2J)' or --mode auto`},
		{scene{deny: "bash(rm *)"}, "bash ls; rm f", "`bash(rm *)` from agent.md:3 covers `rm f`", "remove or narrow that rule"},
		{scene{deny: "bash(rm *)"}, "bash ls 'a", "cannot be parsed", "remove or narrow that rule"},
		{scene{tools: "bash(ls)"}, "bash rm f", "`bash(ls)` from agent.md:3", "widen the tools in the agent's file"},
		{scene{mode: Plan}, "write a", "Plan mode", "leave Plan mode, or pass --mode normal"},
	} {
		if got := c.judge(c.call); !strings.Contains(got.Reason, c.reason) || got.Remedy != c.remedy {
			t.Errorf("%q: got %+v", c.call, got)
		}
	}
}

func TestParsing(t *testing.T) {
	for _, text := range []string{"", "(x)", "bash(", "bash()", "bash)", "bash(ls) x", "read,write", "git push"} {
		if r, err := ParseRule(text, ""); err == nil {
			t.Errorf("%q was read as %+v", text, r)
		}
	}
}
