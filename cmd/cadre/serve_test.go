//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"
)

// A client speaks JSON-RPC to cadre serve, with no SDK in between, and keeps all that it hears.
type client struct {
	*desk
	server *exec.Cmd
	stdin  io.WriteCloser
	stdout io.Closer
	lastID int

	mu    sync.Mutex
	heard []gjson.Result
}

func (d *desk) command(args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(binDir, "cadre"), args...)
	command.Dir, command.Env = d.dir, d.env
	return command
}

// serve starts a server, and greets it. As an MCP client it has elicitation only if it is given "asks".
func (d *desk) serve(protocol string, args ...string) *client {
	protocol, asks := strings.CutSuffix(protocol, " asks")
	c := &client{desk: d, server: d.command(append([]string{"serve", protocol}, args...)...)}
	c.stdin, _ = c.server.StdinPipe()
	stdout, _ := c.server.StdoutPipe()
	c.stdout, c.server.Stderr = stdout, os.Stderr
	if err := c.server.Start(); err != nil {
		d.Fatal(err)
	}
	d.Cleanup(func() {
		if c.server.ProcessState == nil {
			c.stdin.Close()
			c.ends()
		}
	})
	go func() {
		for lines := bufio.NewReader(stdout); ; {
			line, err := lines.ReadString('\n')
			if err != nil {
				return
			} else if !gjson.Valid(line) || gjson.Get(line, "jsonrpc").Str != "2.0" {
				d.Errorf("stdout has %q", line)
			}
			c.mu.Lock()
			c.heard = append(c.heard, gjson.Parse(line))
			c.mu.Unlock()
		}
	}()
	if protocol == "acp" {
		c.ask("initialize", `{"protocolVersion":1}`)
		return c
	}
	c.ask("initialize", `{"protocolVersion":"2025-11-25","clientInfo":{"name":"test","version":"1"},"capabilities":{%s}}`, map[bool]string{true: `"elicitation":{}`}[asks])
	c.notify("notifications/initialized", `{}`)
	return c
}

func (c *client) ends() {
	c.Helper()
	eventually(c, "the server to end", func() bool { return isGone(fmt.Sprint(c.server.Process.Pid)) })
	if err := c.server.Wait(); err != nil {
		c.Error(err)
	}
}

func (c *client) say(format string, args ...any) {
	fmt.Fprintln(c.stdin, strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", ""))
}

func (c *client) notify(method, params string, args ...any) {
	c.say(`{"jsonrpc":"2.0","method":%q,"params":%s}`, method, fmt.Sprintf(params, args...))
}

// begin sends a request, and returns its id.
func (c *client) begin(method, params string, args ...any) int {
	c.lastID++
	c.say(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, c.lastID, method, fmt.Sprintf(params, args...))
	return c.lastID
}

func (c *client) ask(method, params string, args ...any) gjson.Result {
	c.Helper()
	return c.answerTo(c.begin(method, params, args...))
}

func (c *client) answerTo(id int) gjson.Result {
	c.Helper()
	return c.take(fmt.Sprint("the answer to ", id), func(m gjson.Result) bool { return m.Get("id").Int() == int64(id) && !m.Get("method").Exists() })
}

// hear takes the first message that matches every pattern.
func (c *client) hear(patterns ...string) gjson.Result {
	c.Helper()
	return c.take(fmt.Sprint(patterns), func(m gjson.Result) bool { return unmatched(m.Raw, patterns) == "" })
}

func (c *client) take(what string, wanted func(gjson.Result) bool) (found gjson.Result) {
	c.Helper()
	defer func() {
		if !found.Exists() {
			c.Log(c.rest())
		}
	}()
	eventually(c, what, func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		i := slices.IndexFunc(c.heard, wanted)
		if i >= 0 {
			found = c.heard[i]
			c.heard = slices.Delete(c.heard, i, i+1)
		}
		return i >= 0
	})
	return found
}

// rest takes all the messages that are left.
func (c *client) rest() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var text strings.Builder
	for _, m := range c.heard {
		text.WriteString(m.Raw)
	}
	c.heard = nil
	return text.String()
}

func (c *client) reply(request gjson.Result, result string) {
	c.say(`{"jsonrpc":"2.0","id":%s,"result":%s}`, request.Get("id").Raw, result)
}

// unmatched returns a pattern that text does not match or, if it starts with !, does.
func unmatched(text string, patterns []string) string {
	for _, pattern := range patterns {
		if bare, negated := strings.CutPrefix(pattern, "!"); regexp.MustCompile("(?s)"+bare).MatchString(text) == negated {
			return pattern
		}
	}
	return ""
}

func (d *desk) match(got any, patterns ...string) {
	d.Helper()
	if pattern := unmatched(fmt.Sprint(got), patterns); pattern != "" {
		d.Fatalf("want %s in:\n%.6000s", pattern, fmt.Sprint(got))
	}
}

// asked reports whether the model has had a request with some text in it.
func (d *desk) asked(text string) bool {
	return slices.ContainsFunc(d.model.Requests(), func(body []byte) bool { return strings.Contains(string(body), text) })
}

// work gives the general agent a task by either protocol, and returns the request's id.
func (c *client) work(task string) int {
	if c.server.Args[2] == "mcp" {
		return c.begin("tools/call", `{"name":"general","arguments":{"prompt":%q}}`, task)
	}
	return c.prompt(c.session(), task)
}

func TestServeLeavesNothingBehind(t *testing.T) {
	for _, protocol := range []string{"mcp", "acp"} {
		for name, leave := range map[string]func(*client){
			"stdin closes":  func(c *client) { c.stdin.Close(); c.ends() },
			"stdout closes": func(c *client) { c.stdout.Close(); c.begin("ping", `{}`); c.ends() },
			"terminated":    func(c *client) { _ = c.server.Process.Signal(syscall.SIGTERM); c.ends() },
			"killed":        func(c *client) { _ = c.server.Process.Kill(); _ = c.server.Wait() },
		} {
			t.Run(protocol+"/"+name, func(t *testing.T) {
				d := newDesk(t, `conversations:
- {when: Hang, replies: [{hang: true}]}
- replies: [{calls: [{name: bash, args: {command: "echo started > started; exec sleep 600"}}]}]`)
				c := d.serve(protocol, "--mode", "auto", "--allow", "bash")
				c.work("Hang")
				c.work("Sleep")
				eventually(t, "the command", func() bool {
					_, err := os.Stat(filepath.Join(d.dir, "started"))
					return err == nil && d.asked("Hang")
				})
				family := descendants(c.server.Process.Pid)
				d.match(family, `\d`)
				leave(c)
				for _, pid := range family {
					eventually(t, "process "+pid+" to end", func() bool { return isGone(pid) })
				}
				history, _ := d.command("history").Output()
				d.match(string(history), map[bool]string{false: "interrupted.*interrupted", true: "unfinished.*unfinished"}[name == "killed"])
			})
		}
	}
}

func TestServeEndsThoughNobodyReads(t *testing.T) {
	d := newDesk(t, `conversations: [{replies: [{text: `+strings.Repeat("word ", 100_000)+`}]}]`)
	unread, stdout, _ := os.Pipe()
	defer unread.Close()
	c := &client{desk: d, server: d.command("serve", "mcp")}
	c.stdin, _ = c.server.StdinPipe()
	if c.server.Stdout = stdout; c.server.Start() != nil || stdout.Close() != nil {
		t.Fatal("cannot start the server")
	}
	c.begin("initialize", `{"protocolVersion":"2025-11-25","capabilities":{}}`)
	c.work("Talk")
	if _, err := io.ReadFull(unread, make([]byte, 2000)); err != nil { // the answer has begun, and is more than the pipe holds
		t.Fatal(err)
	}
	c.stdin.Close()
	c.ends()
}

func descendants(pid int) (family []string) {
	table, _ := exec.Command("ps", "-A", "-o", "pid=,ppid=").Output()
	family = []string{fmt.Sprint(pid)}
	for i := 0; i < len(family); i++ {
		for line := range strings.Lines(string(table)) {
			if ids := strings.Fields(line); ids[1] == family[i] {
				family = append(family, ids[0])
			}
		}
	}
	return family[1:]
}

func TestServeAnswersBadInputAndGoesOn(t *testing.T) {
	for protocol, methods := range map[string][]string{
		"mcp": {"tools/call", "nonsense"},
		"acp": {"session/new", "session/load", "session/resume", "session/prompt", "session/set_mode", "session/set_config_option", "session/close", "nonsense"},
	} {
		t.Run(protocol, func(t *testing.T) {
			c := newDesk(t, `conversations: [{replies: [{text: Alive.}]}]`).serve(protocol)
			for line, want := range map[string]string{
				`hello`: `null.*-32700`, `{"jsonrpc":"2.0","id":70`: `70.*-32700`, "\xff\x00": `-32700`, `{} {}`: `-32700`,
				`[]`: `-32600`, `null`: `-32600`, `{}`: `-32600`, `[{"jsonrpc":"2.0","id":1,"method":"ping"}]`: `-32600`,
				`{"id":"a","method":"ping"}`: `"a".*-32600`, `{"jsonrpc":"2.0","id":{},"method":"ping"}`: `-32600`, `{"jsonrpc":"2.0","id":71,"method":5}`: `71.*-32600`,
				`{"jsonrpc":"2.0","method":"ping","params":"` + strings.Repeat("x", 20<<20) + `","id":72}`: `72.*limit of 10 MB`,
			} {
				c.say("%s", line)
				c.hear(want)
			}
			for _, method := range methods {
				for _, params := range []string{`null`, `7`, `[]`, `{}`, `{"name":1,"sessionId":1,"cwd":1}`, `{"name":"general","arguments":[],"sessionId":"../x","cwd":"here","mcpServers":[],"prompt":[]}`} {
					c.match(c.ask(method, "%s", params), `"error"|"isError":true`)
				}
			}
			for range 10_000 {
				c.notify(map[string]string{"mcp": "notifications/cancelled", "acp": "session/cancel"}[protocol], `{"sessionId":"x","requestId":9999}`)
			}
			c.say(`{"jsonrpc":"2.0","id":4040,"result":{}}  `)
			c.match(c.answerTo(c.work("Are you there?")), `Alive|end_turn`)
		})
	}
}
