//go:build linux

package main

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"cadre/internal/scripted"
)

// An excess is input far past one of the limits in docs/limits.md, and what must come of it.
type excess struct {
	// setup is shell text. In it, `fill BYTES TEXT` prints that much of the text, over and over.
	setup string
	files map[string]string
	// command is shell text too. Without one, cadre runs a prompt and gets the replies.
	command string
	replies []scripted.Reply
	// want must match what cadre prints, or what it sends to the model last.
	want string
	code int
}

// TestLimits runs each under a cap on memory and on CPU time, which kills a cadre that takes it all in.
func TestLimits(t *testing.T) {
	t.Parallel()
	const caps = "ulimit -d 524288; ulimit -t 30\n"
	const fill = `fill() { yes "$2" | tr -d '\n' | head -c "$1"; }` + "\n"
	site := listenOn(t, endlessSite())
	for name, e := range excesses(site) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := scripted.Start(scripted.Script{Conversations: []scripted.Conversation{{Replies: append(e.replies, scripted.Reply{Text: "Done.", Times: -1})}}})
			defer server.Close()
			project := t.TempDir()
			for name, text := range e.files {
				path := filepath.Join(project, name)
				if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
					t.Fatal(err)
				}
			}
			command := exec.Command("sh", "-c", fill+"mkdir -p .cadre/agents .cadre/teams\n"+e.setup+"\n"+caps+cmp.Or(e.command, runAll+" Go"))
			command.Dir, command.Env = project, append(modelEnv(server, t.TempDir()), "TMPDIR="+t.TempDir())
			output, _ := command.CombinedOutput()
			if requests := server.Requests(); len(requests) > 0 {
				output = append(output, requests[len(requests)-1]...)
			}
			if command.ProcessState.ExitCode() != e.code || !regexp.MustCompile(e.want).Match(output) || bytes.Contains(output, []byte("goroutine ")) || len(server.Faults()) > 0 {
				t.Errorf("want code %d and %s, got %v and %s\n%.600s\n...\n%s", e.code, e.want, command.ProcessState, server.Faults(), output, output[max(len(output)-400, 0):])
			}
		})
	}
}

const runAll = "cadre run --trust --mode auto --allow bash --allow 'webfetch(127.0.0.1)'"

func excesses(site string) map[string]excess {
	times := strings.Repeat
	numbered := func(format string, count int) string {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, format, i, i+1)
		}
		return text.String()
	}
	agent := func(settings, want string) excess {
		return excess{files: map[string]string{".cadre/agents/a.md": "---\ndescription: A\n" + settings + "\n---\nWork."}, command: "cadre agent lint", want: want, code: 1}
	}
	call := func(setup, name string, args any, want string) excess {
		return excess{setup: setup, replies: []scripted.Reply{{Calls: []scripted.Call{{Name: name, Args: args}}}}, want: want}
	}
	bash := func(command, want string) excess { return call("", "bash", object{"command": command}, want) }
	judged := func(command string) excess {
		e := bash(command, "too involved to judge")
		e.command = runAll + " --deny 'bash(rm *)' Go"
		return e
	}
	configured := func(config, command, want string, code int) excess {
		return excess{files: map[string]string{".cadre/config.yaml": config}, command: command, want: want, code: code}
	}
	provider := func(path, want string) excess {
		return excess{command: "ANTHROPIC_BASE_URL=" + site + path + " cadre run Go", want: want, code: 1}
	}
	hooked := func(event, script, want string, code int) excess {
		e := agent(fmt.Sprintf("hooks: {%s: [{hooks: [{type: command, command: %q}]}]}", event, script), want)
		e.command, e.code = runAll+" --agent a Go", code
		return e
	}
	jobs := make([]scripted.Call, 100)
	for i := range jobs {
		jobs[i] = scripted.Call{Name: "bash", Args: object{"command": fmt.Sprint("exec sleep ", 300+i), "background": true}}
	}
	return map[string]excess{
		"agent file":   {setup: "echo --- > .cadre/agents/a.md; truncate -s 5G .cadre/agents/a.md", command: "cadre agent lint", want: "limit of 1 MiB", code: 1},
		"YAML nesting": agent("tools: "+times("[", 300_000)+times("]", 300_000), "limit of 32"),
		"YAML aliases": agent("k0: &k0 [a, a]\n"+numbered("k%[2]d: &k%[2]d [*k%[1]d, *k%[1]d]\n", 25), "limit of 100 YAML aliases"),
		"YAML values":  agent("tools: ["+times("a, ", 300_000)+"]", "20,?000"),
		"agent keys":   agent(numbered("k%d: %d\n", 9000), "limit of 1000"),
		"agent name":   agent("name: "+times("n", 100_000), "128"),
		"JSON nesting": {files: map[string]string{".mcp.json": times(`{"a":`, 5000) + "1" + times("}", 5000)}, command: "cadre mcp list", want: "limit of 32"},
		"TOML nesting": {files: map[string]string{".codex/agents/a.toml": "a = " + times("[", 9000) + times("]", 9000)}, command: "cadre agent lint", want: "limit of 32", code: 1},
		"remix depth":  {setup: `for i in $(seq 3000); do printf -- '---\ndescription: A\nremix_of: a%d\n---\n' $((i-1)) > .cadre/agents/a$i.md; done; printf -- '---\ndescription: A\n---\nWork.' > .cadre/agents/a0.md`, command: "cadre agent lint", want: "limit of 256", code: 1},
		"remix growth": {setup: `for i in $(seq 60); do printf -- '---\ndescription: A\nremix_of: a%d\n---\n{{parent}}{{parent}}' $((i-1)) > .cadre/agents/a$i.md; done; printf -- '---\ndescription: A\n---\nWork.' > .cadre/agents/a0.md`, command: "cadre agent lint", want: "limit of 2 MiB", code: 1},
		"includes": {
			files:   map[string]string{".opencode/agents/a.md": "---\ndescription: A\nmode: subagent\nprompt: '" + times("{file:./f}", 10_000) + "'\n---\n", ".opencode/agents/f": times("a", 500_000)},
			command: "cadre agent lint", want: "limit of 16", code: 1,
		},
		"skill": {
			files:   map[string]string{".cadre/skills/s/SKILL.md": "---\nname: s\ndescription: S\n---\n" + times("Word. ", 150_000)},
			replies: call("", "skill", object{"name": "s"}, "").replies, want: "The skill is cut here",
		},
		"notes": {
			files: agent("memory: true", "").files, command: runAll + " --agent a Go",
			replies: call("", "memory", object{"note": times("a", 300_000)}, "").replies, want: "over 16 KB",
		},
		"rule braces": {setup: "echo a > f", command: runAll + " --deny 'read(" + times("{a,b}", 200) + ")' Go", replies: call("", "read", object{"path": "f"}, "").replies, want: `"is_error":true`},
		"headers":     call("", "webfetch", object{"url": site + "/headers"}, "exceeded 65536 bytes"),
		"config file": {setup: "truncate -s 5G .cadre/config.yaml", want: "limit of 1 MiB", code: 2},
		"rules file":  {setup: "truncate -s 5G AGENTS.md", want: "over 256 KB"},
		"team steps":  {files: map[string]string{".cadre/teams/t.yaml": "steps:\n" + times("- {agent: general}\n", 5000)}, command: "cadre team run t Go", want: "limit of 500 steps", code: 2},
		"team rounds": {files: map[string]string{".cadre/teams/t.yaml": "steps: [{agent: general, repeat: {until: OK, max: 1000000}}]"}, command: "cadre team run t Go", want: "over the limit", code: 2},
		"trace":       {setup: "truncate -s 50G trace.json", command: "cadre agent replay trace.json", want: "limit of 512 MB", code: 2},
		"trace nesting": {
			files:   map[string]string{"trace.json": `{"format":"cadre trace","version":1,"run":` + times(`{"steps":[{"calls":[{"child":`, 500_000)},
			command: "cadre agent replay trace.json", want: `trace\.json:1`, code: 2,
		},
		"eval file":   {setup: "truncate -s 5G e.yaml", command: "cadre agent eval general --suite e.yaml", want: "limit of 32 MiB", code: 2},
		"eval cases":  {files: map[string]string{"e.yaml": "cases:\n" + times("- a\n", 200_000)}, command: "cadre agent eval general --suite e.yaml", want: "limit of 20000 cases", code: 2},
		"eval repeat": {command: "cadre agent eval reviewer --repeat 1000000000", want: "1,?000", code: 2},
		"plugin":      {setup: "mkdir -p p/agents; echo Work. > p/agents/a.md; truncate -s 50G p/big", command: "cadre plugin install ./p", want: "512 MiB", code: 1},

		"piped input": {command: "yes | cadre run Go", want: "over 16 MB", code: 2},
		"attachments": {setup: "for i in $(seq 1000); do echo a > f$i; done", command: `cadre run "Read $(seq -f @f%g 1000)"`, want: "only the first 50 files"},
		"ACP message": {command: "{ head -c 1000000000 /dev/zero; echo; } | cadre serve acp", want: "limit of 10 MB"},
		"MCP request": {command: "{ head -c 1000000000 /dev/zero; echo; } | cadre serve mcp", want: "limit of 10 MB"},

		"one event":        provider("/line", "reply is too large"),
		"reply":            provider("/text", "reply is too large"),
		"error body":       provider("/error", "400"),
		"Retry-After":      {replies: []scripted.Reply{{Status: 429, Headers: map[string]string{"retry-after": "999999999"}}}, want: "asks for a wait", code: 1},
		"argument nesting": call("", "read", `{"path":`+times("[", 5_000_000)+times("]", 5_000_000)+"}", "not valid JSON|must be of type|JSON object"),

		"command size":    bash(times("a", 500_000), "over 128 KB"),
		"command nesting": judged(times("$(", 40_000) + times(")", 40_000)),
		"command parts":   judged(times("a;", 60_000)),
		"command output":  bash("yes | head -c 1000000000", "bytes left out"),
		"jobs":            {replies: []scripted.Reply{{Calls: jobs}}, want: "32 jobs running"},
		"path":            call("", "read", object{"path": times("a/", 100_000) + "a"}, "at most 4096 bytes"),
		"read":            call("fill 9000 a > f; truncate -s 50G f", "read", object{"path": "f", "offset": 5}, "first 256"),
		"edit":            call("truncate -s 50G f", "edit", object{"path": "f", "old_string": "a", "new_string": "b"}, "over 64"),
		"edit growth":     call("fill 1000000 a > f", "edit", object{"path": "f", "old_string": "a", "new_string": times("b", 100_000), "replace_all": true}, "grow past 64"),
		"outline":         call("truncate -s 50G f.go", "outline", object{"path": "f.go"}, "over 16"),
		"outline nesting": call("{ echo 'class A {'; fill 4000000 '{('; } > f.java", "outline", object{"path": "f.java"}, "class A"),
		"image":           {files: map[string]string{"f.png": pngHeader(100_000)}, replies: call("", "read", object{"path": "f.png"}, "").replies, want: "50 megapixels"},
		"glob":            call("", "glob", object{"pattern": times("{a,b}", 100)}, "at most 6"),
		"grep pattern":    call("", "grep", object{"pattern": times("(a|", 100_000)}, "longer than 32 KB"),
		"grep repeats":    call("", "grep", object{"pattern": "((a{1000}){1000}){1000}"}, "repeat"),
		"grep context":    call("", "grep", object{"pattern": "a", "context": 1e15}, "from 0 to 200"),
		"grep line":       call("fill 100000 a > f; truncate -s 5G f", "grep", object{"pattern": "b", "path": "f"}, "line of more than 64 MB"),
		"ignore file":     call("truncate -s 5G .gitignore; echo needle > f", "grep", object{"pattern": "needle"}, "f:1:needle"),
		"page":            call("", "webfetch", object{"url": site + "/page"}, "first 5 MB"),
		"page nesting":    call("", "webfetch", object{"url": site + "/nested"}, "cannot be converted"),
		"redirects":       call("", "webfetch", object{"url": site + "/around"}, "after 10 redirects"),
		"address":         call("", "webfetch", object{"url": site + "/" + times("a", 300_000)}, "limit of 8192 bytes"),

		"hook output":     hooked("UserPromptSubmit", "echo aaaa >&2; head -c 1000000000 /dev/zero >&2; exit 2", "objects: aaaa", 1),
		"hook objections": hooked("Stop", "echo Not yet >&2; exit 2", "after 8 more tries", 1),
		"MCP message":     configured("mcp_servers: {s: {command: cat, args: [/dev/zero]}}", "cadre mcp list --trust", "limit of 16 MB", 0),
		"undo":            {setup: "truncate -s 5G f", replies: bash("rm f", "").replies, command: runAll + " Go; cadre undo", want: "left out", code: 1},
		"copy":            call("truncate -s 500G f", "task", object{"prompt": "Help", "isolation": "worktree"}, "10 GB"),
	}
}

// pngHeader starts a square picture.
func pngHeader(side uint32) string {
	chunk := append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32([]byte("IHDR"), side), side), 8, 2, 0, 0, 0)
	return "\x89PNG\r\n\x1a\n\x00\x00\x00\x0d" + string(binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk)))
}

// endlessSite answers until the client leaves.
func endlessSite() http.Handler {
	site := http.NewServeMux()
	endless := func(path string, status int, kind, start, piece string) {
		site.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			w.WriteHeader(status)
			for _, err := io.WriteString(w, start); err == nil; {
				_, err = io.WriteString(w, piece)
			}
		})
	}
	const events = "text/event-stream"
	letters := strings.Repeat("a", 32<<10)
	endless("/line/", http.StatusOK, events, "data: ", letters)
	endless("/text/", http.StatusOK, events, `data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`+"\n\n",
		`data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"`+letters+`"}}`+"\n\n")
	endless("/error/", http.StatusBadRequest, "text/plain", "", letters)
	endless("/page", http.StatusOK, "text/plain", "", letters)
	endless("/nested", http.StatusOK, "text/html", "", strings.Repeat("<ul><li>a", 1000))
	site.HandleFunc("/headers", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Filler", strings.Repeat(letters, 500)) })
	site.Handle("/around", http.RedirectHandler("/around", http.StatusFound))
	return site
}
