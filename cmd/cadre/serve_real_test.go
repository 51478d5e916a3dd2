//go:build linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"
)

// TestServeToTheTypeScriptSDK runs if CADRE_TEST_ACP names the folder that npm installed @agentclientprotocol/sdk in.
func TestServeToTheTypeScriptSDK(t *testing.T) {
	modules := os.Getenv("CADRE_TEST_ACP")
	if modules == "" {
		t.Skip("set CADRE_TEST_ACP and CADRE_TEST_NODE, as .ci/run does")
	}
	d := newDesk(t, `conversations:
- {when: Child 1, replies: [{calls: [{name: read, args: {path: README.md}}]}, {expect: A store, text: Checked.}]}
- {when: Hang, replies: [{thinking: Stuck, text: Never said., cut: true, hang: true}]}
- replies:
  - thinking: First a look.
    calls:
    - {name: todo, args: {todos: [{content: Rename, status: pending}]}}
    - {name: read, args: {path: README.md}}
    - {name: edit, args: {path: README.md, old_string: shop, new_string: store}}
  - calls: `+tasks(1)+`
  - text: Renamed.`)
	script, _ := filepath.Abs("testdata/editor.mjs")
	editor := exec.CommandContext(t.Context(), os.Getenv("CADRE_TEST_NODE"), script, modules, filepath.Join(binDir, "cadre"))
	editor.Dir, editor.Env = d.dir, d.env
	if output, err := editor.CombinedOutput(); err != nil || len(output) > 0 {
		t.Fatalf("%v\n%s", err, output)
	}
	d.holds("README.md", "A store.\n")
}

// TestServeToClaudeCode has the real program delegate, in a network namespace that has only loopback.
func TestServeToClaudeCode(t *testing.T) {
	peers := os.Getenv("CADRE_TEST_PEERS")
	if peers == "" {
		t.Skip("CADRE_TEST_PEERS does not name a folder in which npm has installed Claude Code")
	}
	if os.Getenv("CADRE_TEST_ISOLATED") == "" {
		t.Parallel()
		self := exec.Command("unshare", "-rn", "sh", "-c", `ip link set lo up && exec "$@"`, "sh", os.Args[0], "-test.run=^"+t.Name()+"$")
		self.Env = append(os.Environ(), "CADRE_TEST_ISOLATED=1")
		if output, err := self.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	d := newDesk(t, `conversations:
- {when: <<look>>, replies: [{calls: [{name: read, args: {path: README.md}}, {name: write, args: {path: out, content: x}}]}, {expect: [A shop, Refused], text: It is a shop.}]}
- {when: <<again>>, replies: [{expect_request: A shop, text: Still a shop.}]}
- {when: <<write>>, replies: [{calls: [{name: write, args: {path: out, content: x}}]}, {expect: Refused, text: Not written.}]}
- {when: <<rate>>, replies: [{text: '{"risk": "low"}'}]}
- when: <<root>>
  replies:
  - calls: [{name: mcp__cadre__reader, args: {prompt: <<look>>}}]
  - {expect: It is a shop, capture: {ID: 'agentId: (\w+)'}, calls: [{name: mcp__cadre__reader, args: {prompt: <<again>>, resume: "${ID}"}}]}
  - {expect: Still a shop, calls: [{name: mcp__cadre__general, args: {prompt: <<write>>}}]}
  - {expect: "needed approval: pass --allow", calls: [{name: mcp__cadre__rater, args: {prompt: <<rate>>}}]}
  - {expect: [risk.*low, agentId], text: Delegated.}`,
		".cadre/agents/reader.md", agentFile("tools: [read]"),
		".cadre/agents/rater.md", agentFile(`output_schema: {type: object, properties: {risk: {$ref: "#/$defs/level"}}, $defs: {level: {enum: [low, high]}}}`))
	claude := func(args ...string) string {
		command := exec.CommandContext(t.Context(), filepath.Join(peers, "node_modules/@anthropic-ai/claude-code-linux-x64/claude"), args...)
		command.Dir = d.dir
		command.Env = append([]string{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS=1", "DISABLE_AUTOUPDATER=1", "ENABLE_TOOL_SEARCH=false"}, d.env...)
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s\n%s", err, output, d.model.Faults())
		}
		return string(output)
	}
	claude("mcp", "add", "cadre", "--", "cadre", "serve", "mcp", "--max-cost", "1")
	d.match(claude("--allowedTools", "mcp__cadre", "--model", "claude-sonnet-4-6", "-p", "<<root>>"), "Delegated")
	d.match(gjson.GetBytes(d.model.Requests()[0], `tools.#(name=="mcp__cadre__reader").description`), "Does its part")
	d.match(d.model.Unused(), "^0$")
	d.holds("out", "")
}
