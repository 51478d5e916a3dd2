package mcp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"cadre/internal/agent"
	"cadre/internal/llm"
	"cadre/internal/policy"
	"cadre/internal/sandbox"
	"cadre/internal/tool"
)

// TestMain also makes the test binary a server that answers at once. A "modern" one has no initialize,
// a "deaf" one stops reading after it has listed its tools, and a "chatty" one logs and answers everything.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != "serve" {
		_ = flag.Set("rapid.seed", "1") // the command line is parsed later, and wins
		_ = flag.Set("rapid.nofailfile", "true")
		os.Exit(m.Run())
	}
	answers := map[string]string{
		"initialize":      `"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}`,
		"server/discover": `"result":{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`,
		"tools/list":      `"result":{"tools":[{"name":"ping","inputSchema":{}}]}`,
		"tools/call":      `"result":{"content":[{"type":"text","text":"pong"}]}`,
	}
	if os.Args[2] == "modern" {
		answers["initialize"] = `"error":{"code":-32601,"message":"no such method"}`
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		id, method := gjson.Get(lines.Text(), "id"), gjson.Get(lines.Text(), "method").Str
		if os.Args[2] == "chatty" {
			fmt.Printf("got %s\n", lines.Text())
			fmt.Println(`{"jsonrpc":"2.0","id":null,"error":{"code":-32601,"message":"no such method"}}`)
		}
		if id.Exists() {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", id.Raw, answers[method])
		}
		if method == "tools/list" && os.Args[2] == "deaf" {
			_ = exec.Command("sleep", "600").Run()
		}
	}
}

func stdio(kind string) agent.MCPServer {
	self, _ := os.Executable()
	return agent.MCPServer{Name: "s", Command: self, Args: []string{"serve", kind}}
}

func start(t testing.TB, entry agent.MCPServer) *Server {
	hub, runner := NewHub(Options{Folder: t.TempDir(), Project: t.TempDir(), Getenv: os.Getenv, Version: runtime.Version}), sandbox.NewRunner(nil)
	t.Cleanup(func() { hub.Close(); runner.Close() })
	s := hub.Server(entry)
	s.Start(Site{Runner: runner, Tree: hub.Project})
	return s
}

// connect returns a function that calls the first tool of a server.
func connect(t testing.TB, entry agent.MCPServer) func(ctx context.Context, args string) string {
	s := start(t, entry)
	if status := s.Status(t.Context()); len(status.Tools) == 0 {
		t.Fatalf("%+v", status)
	}
	gate, authority := policy.NewGate(policy.Setting{}), policy.Authority{Mode: policy.Auto}
	tools, _ := Tools(t.Context(), []*Server{s}, gate, authority)
	return func(ctx context.Context, args string) string {
		plan, err := tools[0].Prepare(tool.Env{}, json.RawMessage(args))
		if err != nil || gate.Judge(authority, policy.Action{Tool: tools[0].Name(), Kind: policy.MCP}).Verdict != policy.Allow {
			return "not run"
		}
		output, err := plan.Run(ctx, tool.Grant{})
		if err != nil {
			return err.Error()
		}
		return output.Text
	}
}

func TestEachKindOfServerAnswersManyAtOnce(t *testing.T) {
	for _, kind := range []string{"plain", "modern", "chatty"} {
		call := connect(t, stdio(kind))
		var calls sync.WaitGroup
		for range 64 {
			calls.Go(func() {
				if got := call(t.Context(), `{"pad":"`+strings.Repeat("x", 9000)+`"}`); got != "pong" {
					t.Errorf("%s: %s", kind, got)
				}
			})
		}
		calls.Wait()
	}
}

func TestAnInterruptEndsTheWaitForAServer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		<-r.Context().Done()
	}))
	t.Cleanup(server.Close)
	s := start(t, agent.MCPServer{Name: "s", URL: server.URL})
	s.patience = s.patience.AddDate(1, 0, 0)
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	if _, notices := Tools(ctx, []*Server{s}, policy.NewGate(policy.Setting{}), policy.Authority{}); len(notices) > 0 {
		t.Error(notices)
	}
}

func TestAServerThatStopsReadingIsNoHang(t *testing.T) {
	entry := stdio("deaf")
	entry.CallTimeout = 1e8
	if got := connect(t, entry)(t.Context(), `{"pad":"`+strings.Repeat("x", 1<<20)+`"}`); !strings.Contains(got, "no answer within") {
		t.Error(got)
	}
}

func TestAForgottenSessionIsOpenedAgain(t *testing.T) {
	var calls atomic.Int32
	var handler atomic.Pointer[sdk.StreamableHTTPHandler]
	restart := func() {
		server := sdk.NewServer(&sdk.Implementation{Name: "s"}, nil)
		sdk.AddTool(server, &sdk.Tool{Name: "count"}, func(_ context.Context, r *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, any, error) {
			if client := r.Session.InitializeParams().ClientInfo; client.Version != runtime.Version() {
				t.Errorf("the client does not give the hub's version: %+v", client)
			}
			return nil, map[string]int32{"n": calls.Add(1)}, nil
		})
		handler.Store(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	}
	restart()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler.Load().ServeHTTP(w, r) }))
	t.Cleanup(server.Close)
	call := connect(t, agent.MCPServer{Name: "s", URL: server.URL})
	first := call(t.Context(), "{}")
	restart()
	if got := first + call(t.Context(), "{}"); got != `{"n":1}{"n":2}` {
		t.Error(got)
	}
}

func TestOneBadAnswerCostsOneCall(t *testing.T) {
	tools := sdk.NewServer(&sdk.Implementation{Name: "s"}, nil)
	sdk.AddTool(tools, &sdk.Tool{Name: "t"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		return nil, map[string]bool{"fine": true}, nil
	})
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return tools }, nil)
	var status atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodDelete {
			<-r.Context().Done()
		} else if code := status.Swap(0); code == 0 {
			handler.ServeHTTP(w, r)
		} else {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(int(code))
			fmt.Fprint(w, "{oops")
		}
	}))
	t.Cleanup(server.Close)
	call := connect(t, agent.MCPServer{Name: "s", URL: server.URL})
	for _, code := range []int32{200, 400, 403, 500} {
		status.Store(code)
		if bad, next := call(t.Context(), "{}"), call(t.Context(), "{}"); !strings.Contains(bad, "failed") || next != `{"fine":true}` {
			t.Errorf("HTTP %d gave %s, and then %s", code, bad, next)
		}
	}
}

func TestNothingGoesToAnotherServer(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the other server got %v", r.Header) }))
	t.Cleanup(other.Close)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path != "/mcp":
			http.NotFound(w, r)
		case r.Method == http.MethodPost:
			http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
		default:
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", other.URL)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}
	}))
	t.Cleanup(server.Close)
	for want, entry := range map[string]agent.MCPServer{
		"redirect not followed":                  {URL: server.URL + "/mcp?key=k"},
		"points to another server, " + other.URL: {URL: server.URL + "/mcp", SSE: true},
		"check its url":                          {URL: server.URL},
	} {
		if got := start(t, entry).Status(t.Context()).Error; !strings.Contains(got, want) {
			t.Errorf("%+v: %q", entry, got)
		}
	}
}

func TestTheFinderCallsOnlyListedNames(t *testing.T) {
	s := start(t, stdio("plain"))
	s.Status(t.Context())
	for name, want := range map[string]bool{"ping": true, "ping.": false, "pi-ng": false, "*": false} {
		if _, err := (finder{servers: []*Server{s}}).prepare(tool.Env{}, []byte(`{"tool":"mcp__s__`+name+`"}`)); (err == nil) != want {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestAnEntrysKeysStayOutOfWhatItsServerSays(t *testing.T) {
	const key = "0123456789abcdef"
	t.Setenv("ODD", key)
	says := func(entry agent.MCPServer) string {
		s := NewHub(Options{Folder: t.TempDir(), Getenv: os.Getenv}).Server(entry)
		return s.render([]sdk.Content{&sdk.TextContent{Text: key}}).Text + " " + s.explain(errors.New(key)).Error()
	}
	for _, entry := range []agent.MCPServer{
		{Headers: map[string]string{"Authorization": "Bearer " + key}}, {Headers: map[string]string{"X-Key": "{env:ODD}"}},
		{Env: map[string]string{"A_TOKEN": "${ODD}"}}, {Env: map[string]string{"DB": "postgres://me:" + key + "@h/db"}},
		{URL: "http://h.test/?apiKey=" + key}, {OAuth: agent.OAuthClient{Secret: key}},
		{Args: []string{"--api-key", key}}, {Args: []string{"--token=" + key}}, {Args: []string{"--header", "Authorization: Bearer " + key}},
	} {
		if got := says(entry); strings.Contains(got, key) {
			t.Errorf("%+v: %s", entry, got)
		}
	}
	if got := says(agent.MCPServer{Args: []string{"auth", key}, Env: map[string]string{"PROJECT_KEY": key}}); strings.Count(got, key) != 2 {
		t.Errorf("what is no key is hidden: %s", got)
	}
}

func TestStructuredContentIsGivenOnce(t *testing.T) {
	s := NewHub(Options{Folder: t.TempDir()}).Server(agent.MCPServer{})
	for _, c := range []struct{ texts, structured, want string }{
		{`{"b": 1, "a": 2}`, `{"a":2,"b":1}`, `{"b": 1, "a": 2}`},
		{`words`, `{"result":"words"}`, `words`},
		{`[1]`, `{"result":"[1]"}`, `[1]`},
		{`{"a":1}|{"a":2}`, `{"result":[{"a":1},{"a":2}]}`, `{"a":1}|{"a":2}`},
		{`2`, `{"count":2,"items":["<a>","b"]}`, `2|{"count":2,"items":["<a>","b"]}`},
		{`{"ok":true}`, `{"rows":[1]}`, `{"ok":true}|{"rows":[1]}`},
	} {
		result := &sdk.CallToolResult{StructuredContent: json.RawMessage(c.structured)}
		for text := range strings.SplitSeq(c.texts, "|") {
			result.Content = append(result.Content, &sdk.TextContent{Text: text})
		}
		if got := strings.ReplaceAll(s.outputOf(result).Text, "\n", "|"); got != c.want {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

func TestAliasesAreLegalAndDistinct(t *testing.T) {
	legal := regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	rapid.Check(t, func(t *rapid.T) {
		s, l := &Server{MCPServer: agent.MCPServer{Name: rapid.StringMatching(`(s|é|\.|s{70})`).Draw(t, "server")}}, &listing{HasResources: true}
		for _, name := range rapid.SliceOfDistinct(rapid.StringMatching(`(x{60})?[aA._/é]{1,2}|resources`), rapid.ID).Draw(t, "tools") {
			l.Tools = append(l.Tools, llm.ToolSpec{Name: name})
		}
		seen := map[string]bool{}
		for i, got := range s.toolsOf(l) {
			alias := strings.ToLower(got.Spec.Name)
			if !legal.MatchString(alias) || seen[alias] || i < len(l.Tools) && got.RealName != policy.MCPName(s.Name, l.Tools[i].Name) {
				t.Fatalf("%s is %s", got.RealName, got.Spec.Name)
			}
			seen[alias] = true
		}
	})
}

// BenchmarkCall makes a call through the gate, and then the same exchange over bare pipes. The difference is cadre's.
func BenchmarkCall(b *testing.B) {
	b.Run("cadre", func(b *testing.B) {
		for call := connect(b, stdio("plain")); b.Loop(); {
			if got := call(b.Context(), `{"text":"hello"}`); got != "pong" {
				b.Fatal(got)
			}
		}
	})
	b.Run("bare", func(b *testing.B) {
		server := exec.Command(stdio("").Command, "serve", "plain")
		input, _ := server.StdinPipe()
		output, _ := server.StdoutPipe()
		if err := server.Start(); err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { _, _ = input.Close(), server.Wait() })
		for lines := bufio.NewScanner(output); b.Loop(); {
			if fmt.Fprintln(input, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"ping","arguments":{"text":"hello"}}}`); !lines.Scan() {
				b.Fatal("no answer")
			}
		}
	})
}
