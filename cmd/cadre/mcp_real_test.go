package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"cadre/internal/scripted"
)

// mcpProgram returns the command for a program of the protocol's own authors. CADRE_TEST_MCP names the
// folder that npm installed them in, and CADRE_TEST_NODE a Node.js of version 22 or later.
func mcpProgram(t *testing.T, name string) (node, script string) {
	dir := os.Getenv("CADRE_TEST_MCP")
	if dir == "" {
		t.Skip("set CADRE_TEST_MCP and CADRE_TEST_NODE, as .ci/run does")
	}
	return os.Getenv("CADRE_TEST_NODE"), filepath.Join(dir, "node_modules", "@modelcontextprotocol", name, "dist", "index.js")
}

func TestServerEverything(t *testing.T) {
	node, script := mcpProgram(t, "server-everything")
	env := []string{"NODE=" + node, "EVERYTHING=" + script}
	for _, transport := range []string{"streamableHttp", "sse"} {
		free, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		free.Close()
		server := exec.Command(node, script, transport)
		server.Env = []string{fmt.Sprint("PORT=", free.Addr().(*net.TCPAddr).Port)}
		if err := server.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
		eventually(t, "the server", func() bool {
			conn, err := net.Dial("tcp", free.Addr().String())
			return err == nil && conn.Close() == nil
		})
		env = append(env, strings.ToUpper(transport)+"=http://"+free.Addr().String())
	}
	for format := range wireFormats {
		t.Run(format, func(t *testing.T) { runScripts(t, filepath.Join("mcp", "everything"), format, env...) })
	}
}

// TestMCPConformance has the suite judge the real binary. It leaves out the scenarios for what cadre
// does not do: elicitation, client ID metadata documents, and the extensions for machine accounts. It also
// leaves out auth/2025-03-26-oauth-metadata-backcompat, whose metadata names another issuer, so that the SDK refuses it.
func TestMCPConformance(t *testing.T) {
	node, script := mcpProgram(t, "conformance")
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for scenario := range strings.FieldsSeq(`initialize tools_call sse-retry
		auth/metadata-default auth/metadata-var1 auth/metadata-var2 auth/metadata-var3
		auth/scope-from-www-authenticate auth/scope-from-scopes-supported auth/scope-omitted-when-undefined auth/scope-step-up auth/scope-retry-limit
		auth/token-endpoint-auth-basic auth/token-endpoint-auth-post auth/token-endpoint-auth-none auth/pre-registration
		auth/2025-03-26-oauth-endpoint-fallback
		auth/resource-mismatch auth/offline-access-scope auth/offline-access-not-supported`) {
		t.Run(scenario, func(t *testing.T) {
			home := t.TempDir()
			suite := exec.Command(node, script, "client", "--scenario", scenario, "--command", self+" conformance-user", "--timeout", "120000")
			suite.Dir, suite.Env = home, []string{"HOME=" + home, "PATH=" + binDir + string(filepath.ListSeparator) + os.Getenv("PATH"), "BROWSER=" + self + " browser"}
			if output, err := suite.CombinedOutput(); err != nil || !strings.Contains(string(output), "OVERALL: PASSED") {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}

// useServerIfAsked makes the test binary a user of cadre, when it is run as: BINARY conformance-user URL
// The user has a model call each tool of that server, and logs in when told to, twice at most.
func useServerIfAsked() {
	if len(os.Args) != 3 || os.Args[1] != "conformance-user" {
		return
	}
	given := gjson.Parse(os.Getenv("MCP_CONFORMANCE_CONTEXT"))
	entry := fmt.Sprintf(`{"s": {"url": %q, "oauth": {"clientId": %q, "clientSecret": %q}}}`, os.Args[2], given.Get("client_id").Str, given.Get("client_secret").Str)
	_ = os.WriteFile(".mcp.json", []byte(entry), 0o600) // or else no scenario passes
	model := scripted.Start(scripted.Script{})
	cadre := func(args ...string) string {
		command := exec.Command("cadre", append(args, "--trust")...)
		command.Env = slices.Concat(os.Environ(), model.NoLocalServers(), []string{"ANTHROPIC_BASE_URL=" + model.URL, "ANTHROPIC_API_KEY=" + scripted.Key})
		output, _ := command.CombinedOutput()
		fmt.Printf("%s", output)
		return string(output)
	}
	for logins := 0; ; logins++ {
		said := cadre("mcp", "list", "--json")
		for _, name := range gjson.Get(said, "0.tools").Array() {
			call := scripted.Reply{Calls: []scripted.Call{{Name: name.Str, Args: object{"a": 5, "b": 3}}}}
			model.Load(scripted.Script{Conversations: []scripted.Conversation{{Replies: []scripted.Reply{call, {Text: "Done."}}}}})
			said += cadre("run", "--mode", "auto", "Go")
		}
		if !strings.Contains(said, "needs a login") || logins == 2 {
			os.Exit(0)
		}
		cadre("mcp", "login", "s")
	}
}
