package policy

import (
	"net/netip"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// These tests only judge: no address in them is dialled.

func TestWebHosts(t *testing.T) {
	scene{allow: "webfetch(go.dev), webfetch(*.rs), http_request(api.test:8443), webfetch(https://a.org/docs/*), webfetch(bücher.de)"}.expect(t, verdicts{
		Allow: {"webfetch go.dev", "http_request go.dev:8080", "webfetch docs.rs", "http_request POST api.test:8443", "webfetch xn--bcher-kva.de", "webfetch new.org at 8.8.8.8"},
		Ask:   {"webfetch pkg.go.dev", "http_request POST go.dev", "http_request POST api.test", "webfetch a.org", "web_search go.dev"},
	})
	scene{mode: Auto, deny: "webfetch(https://Bad.org./x), http_request(*.corp), webfetch(8.8.*)"}.expect(t, verdicts{
		Allow: {"webfetch go.dev", "http_request POST go.dev", "web_search localhost"},
		Deny:  {"webfetch bad.org", "http_request bad.org:81", "webfetch a.corp", "webfetch go.dev at 8.8.8.8"},
	})
	scene{mode: Auto, deny: "webfetch"}.expect(t, verdicts{Deny: {"http_request go.dev"}, Allow: {"web_search s.org"}})
	scene{mode: Auto, deny: "http_request"}.expect(t, verdicts{Allow: {"webfetch go.dev"}})
	scene{mode: Auto, tools: "webfetch(go.dev)"}.expect(t, verdicts{
		Allow: {"webfetch go.dev", "webfetch go.dev at 8.8.8.8"}, Deny: {"webfetch a.org", "http_request go.dev"},
	})
	scene{mode: Auto, trust: Readonly, allow: "*"}.expect(t, verdicts{
		Allow: {"webfetch go.dev", "http_request go.dev", "web_search s.org"}, Deny: {"http_request POST go.dev"},
	})
}

func TestPrivateAddresses(t *testing.T) {
	var calls []string
	for addr := range strings.FieldsSeq(`127.0.0.2 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255
		::1 :: fe80::1 fe80::1%eth0 fd00::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1::`) {
		calls = append(calls, "webfetch "+addr, "webfetch go.dev at "+addr)
	}
	scene{mode: Auto, trust: Autonomous, allow: "*, webfetch(*), webfetch(*.*), webfetch(*:*), webfetch(go.dev)"}.expect(t, verdicts{
		Ask:   append(calls, "webfetch localhost", "webfetch app.localhost", "webfetch localhost at 10.0.0.1"),
		Allow: {"webfetch 8.8.8.8", "webfetch go.dev at 2001:4860::1", "webfetch go.dev at 64:ff9b::8.8.8.8", "webfetch go.dev at proxy"},
	})
	scene{mode: Auto, allow: "webfetch(localhost:3000), webfetch(10.*), webfetch([::1]:80)"}.expect(t, verdicts{
		Allow: {"webfetch localhost:3000", "webfetch localhost:3000 at 127.0.0.1", "webfetch wiki at 10.0.0.7", "webfetch [::1]:80"},
		Ask:   {"webfetch localhost:3001", "http_request POST localhost:3000", "webfetch go.dev:3000 at 127.0.0.1", "webfetch go.dev at proxy"},
	})
}

func TestMCPCalls(t *testing.T) {
	scene{allow: "mcp__a__get.it, mcp__b__*, mcp__c__x_y"}.expect(t, verdicts{
		Allow: {"mcp__a__get.it", "mcp__b__x", "mcp__c__x.y", "mcp"}, Ask: {"mcp__a__get_it", "mcp__bb__x"},
	})
	scene{mode: Auto, deny: "mcp__a__x(some)"}.expect(t, verdicts{Allow: {"mcp__a__y"}, Deny: {"mcp__a__x"}})
	scene{mode: Plan, tools: "mcp__*", allow: "*, mcp__a__get*"}.expect(t, verdicts{Allow: {"mcp__a__get_x"}, Deny: {"mcp__a__put"}})

	always := scene{}.gate().Approving(scene{}.judge("mcp__a__*").Grants)
	if always.Judge(Authority{}, action("mcp__a__*")).Verdict != Allow || always.Judge(Authority{}, action("mcp__a__put")).Verdict != Ask {
		t.Error("a star in a tool's name must approve that tool alone")
	}
	if always.Judge(Authority{Mode: Plan}, action("mcp__a__*")).Verdict != Deny {
		t.Error(`an "always" must not hold in Plan mode`)
	}
}

func TestAutonomousChildThatSendsAsks(t *testing.T) {
	for tools, want := range map[string]Verdict{"mcp__a__x": Ask, "http_request": Ask, "webfetch, read": Allow} {
		act := action("task auto")
		act.AgentProfile.Tools = Toolset{Restricted: true, Allow: rules(tools)}
		if got := (scene{}).gate().Judge(Authority{}, act); got.Verdict != want {
			t.Errorf("%s: got %+v", tools, got)
		}
	}
}

func TestDescribesRemoteCalls(t *testing.T) {
	for _, c := range []struct {
		rule, call string
		want       bool
	}{
		{"webfetch(*.dev)", "webfetch go.dev", true}, {"webfetch(*.dev)", "webfetch go.org", false}, {"webfetch(go.dev)", "http_request go.dev", false},
		{"web_search(s.org)", "web_search s.org", true}, {"mcp__a__*", "mcp__a__x.y", true}, {"mcp__b__*", "mcp__a__x", false},
	} {
		if (scene{}).gate().Describes(rules(c.rule)[0], action(c.call)) != c.want {
			t.Errorf("%+v", c)
		}
	}
}

func drawRemoteCall(t *rapid.T) string {
	site := pick(t, "go.dev", "a.org:8080", "localhost:80", "10.0.0.1", "[fd00::1]:80")
	step := pick(t, "", "", " at 8.8.8.8", " at 10.0.0.2", " at ::1", " at proxy")
	return pick(t, "webfetch "+site+step, "http_request "+site+step, "http_request POST "+site+step, "web_search "+site,
		"mcp__"+pick(t, "a", "b")+"__"+pick(t, "x.y", "x_y", "*", "a(b)"))
}

func TestRemoteCallsKeepTheirBounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, act := drawScene(t), action(drawRemoteCall(t))
		s.shadow = rapid.Bool().Draw(t, "shadow")
		g, a := s.gate(), s.authority()
		got, first := g.Judge(a, act).Verdict, !act.Site.Addr.IsValid() && !act.Site.Hidden
		server, _, _ := strings.Cut(strings.TrimPrefix(act.Tool, "mcp__"), "__")
		for promise, broken := range map[string]bool{
			"no network":          s.noNetwork && got != Deny,
			"readonly sends":      a.ReadOnly() && act.Sends && got != Deny,
			"readonly MCP":        a.ReadOnly() && act.Kind == MCP && !strings.Contains(s.allow, "mcp__") && got != Deny,
			"shadow":              s.shadow && first && (act.Sends || act.Kind == MCP) && s.allow == "" && got == Allow,
			"Normal mode":         s.mode == Normal && s.trust == Supervised && first && s.allow == "" && got == Allow,
			"private address":     act.Site.Addr == netip.MustParseAddr("10.0.0.2") && !strings.Contains(s.allow, "(10.") && got == Allow,
			"its server is there": act.Kind == MCP && got != Deny && (!g.OffersServer(a, server) || !g.OffersServer(a, "*")),
		} {
			if broken {
				t.Fatalf("%s: %+v got %s for %+v", promise, s, verdictName(got), act)
			}
		}
		checkRemedy(t, s, act)
	})
}
