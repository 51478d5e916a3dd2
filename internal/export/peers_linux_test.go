package export

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"cadre/internal/agent"
	"cadre/internal/policy"
	"cadre/internal/scripted"
)

// A peer is a real Claude Code or OpenCode, in a scratch project, with a scripted model.
type peer struct {
	*testing.T
	to      Target
	project string
}

// eachPeer runs a test on both programs, in a network namespace that has only loopback.
func eachPeer(t *testing.T, test func(peer)) {
	if os.Getenv("CADRE_TEST_PEERS") == "" {
		t.Skip("CADRE_TEST_PEERS does not name a folder in which npm has installed Claude Code and OpenCode")
	}
	if os.Getenv("CADRE_TEST_ISOLATED") == "" {
		command := exec.Command("unshare", "-rn", "sh", "-c", `ip link set lo up && exec "$@"`, "sh", os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		command.Env = append(os.Environ(), "CADRE_TEST_ISOLATED=1")
		output, err := command.CombinedOutput()
		t.Logf("%s", output)
		check(t, err)
		return
	}
	for _, to := range []Target{Claude, OpenCode} {
		t.Run(string(to), func(t *testing.T) {
			t.Parallel()
			p := peer{t, to, t.TempDir()}
			check(t, exec.Command("git", "init", "-q", p.project).Run())
			test(p)
		})
	}
}

// add exports an agent under a name of the test's own, and reports whether it could.
func (p peer) add(d agent.Definition, name string) bool {
	d.Name, d.Models, d.Isolation = name, nil, "" // the scripted server is the only provider
	result := exported(p, &d, p.to)
	if result.Text != "" {
		put(p, filepath.Join(p.project, "."+string(p.to), "agents", name+".md"), result.Text)
	}
	return result.Text != ""
}

// delegate has the program start each named agent, which makes its calls one by one. It
// returns each agent's last request.
func (p peer) delegate(calls map[string][]scripted.Call) map[string]gjson.Result {
	done := scripted.Reply{Text: "Done.", Times: -1}
	var script scripted.Script
	var starts []scripted.Call
	for name, own := range calls {
		child := scripted.Conversation{When: "<<" + name + ">>"}
		for _, call := range own {
			child.Replies = append(child.Replies, scripted.Reply{Calls: []scripted.Call{call}})
		}
		child.Replies = append(child.Replies, done)
		script.Conversations = append(script.Conversations, child)
		starts = append(starts, scripted.Call{
			Name: map[Target]string{Claude: "Agent", OpenCode: "task"}[p.to],
			Args: map[string]string{"description": "job", "prompt": child.When, "subagent_type": name},
		})
	}
	script.Conversations = append(script.Conversations, scripted.Conversation{When: "<<root>>", Replies: []scripted.Reply{{Calls: starts}, done}})
	server := scripted.Start(script)
	defer server.Close()
	p.run(server.URL, "<<root>>")

	requests := map[string]gjson.Result{}
	for _, body := range server.Requests() {
		request := gjson.ParseBytes(body)
		for name := range calls {
			if strings.Contains(text(request.Get("messages.0.content")), "<<"+name+">>") {
				requests[name] = request
			}
		}
	}
	return requests
}

func text(content gjson.Result) string {
	if !content.IsArray() {
		return content.String()
	}
	var all strings.Builder
	for _, block := range content.Array() {
		all.WriteString(block.Get("text").String())
	}
	return all.String()
}

// run starts the program with every question answered yes, so that only a denial stops a call.
func (p peer) run(url string, task ...string) {
	const model = "claude-sonnet-4-6"
	home, modules := p.TempDir(), filepath.Join(os.Getenv("CADRE_TEST_PEERS"), "node_modules")
	put(p, filepath.Join(home, ".claude.json"), fmt.Sprintf(`{"projects": {%q: {"hasTrustDialogAccepted": true}}}`, p.project))
	put(p, filepath.Join(home, ".config/opencode/opencode.json"), fmt.Sprintf(
		`{"autoupdate": false, "share": "disabled", "provider": {"anthropic": {"options": {"baseURL": "%s/v1", "apiKey": %q}}}}`, url, scripted.Key))
	command := exec.CommandContext(p.Context(), filepath.Join(modules, "@anthropic-ai/claude-code-linux-x64/claude"),
		"--allowedTools", "Read,Write,Edit,Bash,Grep,Glob,Agent", "--model", model, "-p")
	if p.to == OpenCode {
		command = exec.CommandContext(p.Context(), filepath.Join(modules, "opencode-linux-x64/bin/opencode"),
			"run", "--pure", "--auto", "--title", "test", "--model", "anthropic/"+model)
	}
	command.Args, command.Dir = append(command.Args, task...), p.project
	command.Env = []string{
		"HOME=" + home, "PWD=" + p.project, "PATH=" + os.Getenv("PATH"), "SHELL=/bin/bash",
		"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=" + scripted.Key,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1", "ENABLE_TOOL_SEARCH=false",
		"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_offline=true",
	}
	if output, err := command.CombinedOutput(); err != nil {
		p.Fatalf("%v: %s", err, output)
	}
}

// corpus returns the public agents in CADRE_TEST_CORPUS.
func corpus(t *testing.T) []*agent.Definition {
	root := t.TempDir()
	check(t, exec.Command("tar", "--no-same-owner", "-xzf", filepath.Join(os.Getenv("CADRE_TEST_CORPUS"), "agents.tar.gz"), "-C", root).Run())
	collections, err := os.ReadDir(root)
	check(t, err)
	var all []*agent.Definition
	for _, collection := range collections {
		all = append(all, slices.DeleteFunc(load(t, filepath.Join(root, collection.Name())).Agents(), func(d *agent.Definition) bool { return d.Source == agent.Builtin })...)
	}
	return all
}

func TestPeersOfferTheSameTools(t *testing.T) {
	eachPeer(t, func(p peer) {
		const sample = 40
		agents, public := load(p, p.TempDir()).Agents(), corpus(p.T)
		for i := range sample {
			agents = append(agents, public[i*len(public)/sample])
		}
		toolless := agent.Default()
		toolless.Description, toolless.Prompt, toolless.Profile.Tools.Restricted = "a --- b\n---\ntools: Bash", "Think.", true
		originals, calls := map[string]*agent.Definition{}, map[string][]scripted.Call{}
		for i, d := range append(agents, toolless) {
			// Claude Code does not start an agent whose only tools are those of absent MCP servers.
			listed := d.Profile.Tools.Allow
			needsServer := len(listed) > 0 && !slices.ContainsFunc(listed, func(r policy.Rule) bool { return !strings.HasPrefix(r.Tool, "mcp__") })
			if name := fmt.Sprint("agent-", i); !needsServer && p.add(*d, name) {
				originals[name], calls[name] = d, nil
			}
		}
		requests := p.delegate(calls)
		for name, d := range originals {
			if !strings.Contains(text(requests[name].Get("system")), d.Prompt) {
				p.Errorf("%s did not run with its prompt", d.Name)
				continue
			}
			p.compareTools(d, requests[name])
		}
		p.Logf("%d of %d agents were exported and run", len(originals), len(agents)+1)
	})
}

// compareTools checks that an agent is offered nothing that it lacks in cadre, and all
// of its main tools but those that a note names.
func (p peer) compareTools(d *agent.Definition, request gjson.Result) {
	e, notes := &exporter{Definition: d}, strings.Join(exported(p, d, p.to).Notes, "\n")
	var offered []string
	for _, name := range request.Get("tools.#.name").Array() {
		ours, _ := agent.ToolsNamed(name.String())
		if offered = append(offered, ours...); !e.unbounded() && !slices.ContainsFunc(ours, e.has) || slices.ContainsFunc(ours, func(tool string) bool { return !e.has(tool) }) {
			p.Errorf("%s is offered %s", d.Name, name)
		}
	}
	for _, tool := range []string{"read", "glob", "grep", "write", "edit", "bash", "task", "webfetch"} {
		if e.has(tool) && !slices.Contains(offered, tool) && !strings.Contains(notes, tool+" is left out") {
			p.Errorf("%s lacks %s, and has %s", d.Name, tool, offered)
		}
	}
}

func TestPeersEnforceTheCopy(t *testing.T) {
	eachPeer(t, func(p peer) {
		front := `
tools: [bash]
processors: {add: [{name: guard, on: pre_tool, match: bash, command: "test -d \"$CADRE_PROJECT_DIR\" && ! grep -q 'no-'"}]}`
		if p.to == OpenCode {
			front = `
tools:
  allow: ["bash(touch *)", "write(docs/**)", "edit(docs/**)"]
  deny: ["bash(touch no-*)", "edit(no-*.md)"]`
		}
		d, err := read(p, p.TempDir(), "cadre", "---"+front+"\n---\nWork.\n")
		check(p, err)
		p.add(*d, "x")
		var calls []scripted.Call
		run := func(command string) {
			calls = append(calls, scripted.Call{Name: map[Target]string{Claude: "Bash", OpenCode: "bash"}[p.to], Args: map[string]string{"command": command, "description": "run"}})
		}
		want := []string{"yes"}
		run("touch no-1")
		run("touch yes")
		if p.to == OpenCode {
			run("mkdir no-2")
			run("touch yes > no-3")
			for _, path := range []string{"docs/a/yes.md", "docs/no-4.md", "no.md"} {
				calls = append(calls, scripted.Call{Name: "write", Args: map[string]string{"filePath": filepath.Join(p.project, path), "content": "x"}})
			}
			want = []string{"docs", "docs/a", "docs/a/yes.md", "yes"}
		}
		p.delegate(map[string][]scripted.Call{"x": calls})
		made, err := doublestar.Glob(os.DirFS(p.project), "{[a-z]*,docs/**/*}")
		check(p, err)
		if !slices.Equal(sorted(made), want) {
			p.Errorf("the agent made %q, want %q", made, want)
		}
	})
}
