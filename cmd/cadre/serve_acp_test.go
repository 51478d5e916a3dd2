//go:build unix

package main

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func (c *client) session() string {
	c.Helper()
	opened := c.ask("session/new", `{"cwd":%q,"mcpServers":[]}`, c.dir)
	c.match(opened, "sessionId")
	return opened.Get("result.sessionId").Str
}

func (c *client) prompt(session, text string) int {
	return c.begin("session/prompt", `{"sessionId":%q,"prompt":[{"type":"text","text":%q}]}`, session, text)
}

func (c *client) choose(request gjson.Result, option string) {
	c.reply(request, fmt.Sprintf(`{"outcome":{"outcome":"selected","optionId":%q}}`, option))
}

// shown takes the updates so far, and returns what an editor would make of them: a line for each message, plan and card.
func (c *client) shown() string {
	var order []string
	parts, last := map[string]map[string]string{}, ""
	for line := range strings.Lines(c.rest()) {
		update := gjson.Get(line, "params.update")
		kind, key := update.Get("sessionUpdate").Str, update.Get("toolCallId").Str
		if key == "" && kind == last {
			key = order[len(order)-1]
		} else if key == "" {
			key = fmt.Sprint(len(order))
		}
		if parts[key] == nil {
			c.match(kind, "!tool_call_update")
			order, parts[key] = append(order, key), map[string]string{"": kind}
		}
		last = kind
		parts[key]["text"] += update.Get("content.text").Str
		for name, value := range update.ForEach {
			if value.IsArray() || name.Str == "title" || name.Str == "kind" || name.Str == "status" {
				parts[key][name.Str] = value.String()
			}
		}
	}
	var text strings.Builder
	for _, key := range order {
		p := parts[key]
		fmt.Fprintln(&text, strings.Join(strings.Fields(p[""]+" "+p["text"]+p["title"]+" "+p["kind"]+" "+p["status"]+" "+p["locations"]+p["content"]+p["entries"]), " "))
	}
	return text.String()
}

func TestServeACPShowsWorkAndLoadsItAgain(t *testing.T) {
	d := newDesk(t, `conversations:
- when: Child 1
  replies:
  - calls: [{name: read, args: {path: README.md}}, {name: write, args: {path: new, content: "no newline"}}]
  - text: Child done.
- replies:
  - thinking: Let me see.
    text: I will look.
    calls:
    - {name: todo, args: {items: [{step: Look, status: in_progress}, {step: Drop, status: cancelled}]}}
    - {name: read, args: {path: README.md}}
    - {name: edit, args: {path: README.md, old_string: shop, new_string: store}}
    - {name: read, args: {}}
    - {name: bash, args: {command: "rm x"}}
  - calls: `+tasks(1)+`
  - text: All done.
  - {expect_request: All done, text: Still here.}`, ".cadre/commands/fix.md", "---\ndescription: Fix it\nargument-hint: NUMBER\n---\nFix $0.")
	c := d.serve("acp", "--mode", "auto", "--deny", "bash(rm *)")
	id := c.session()
	c.hear(id, `available_commands_update`, `"name":"fix"`, `"hint":"NUMBER"`)
	d.match(c.answerTo(c.prompt(id, "/fix 12")), "end_turn")
	want := []string{
		`agent_thought_chunk Let me see.\nagent_message_chunk I will look.\n`,
		`\nplan \[\{"content":"Look","priority":"medium","status":"in_progress"\}\]\n`,
		`tool_call read README.md read completed [^\n]*A shop`,
		`tool_call edit README.md edit completed [^\n]*"newText":"A store.\\n","oldText":"A shop.\\n","path":"/[^"]*README.md"`,
		`tool_call read read failed`, `tool_call bash rm x execute failed [^\n]*Refused`,
		`tool_call task general: job 1 other completed [^\n]*→ read README.md[^\n]*Child done`,
		`tool_call \[general \w+\] write new edit completed [^\n]*"newText":"no newline","path"`,
		`\nagent_message_chunk All done.\n`, `!chunk[^\n]*Child done`, `!tool_call [^\n]* (pending|in_progress) `,
	}
	d.match(c.shown(), append(want, `edit completed \[\{"path":"/`)...)
	c.stdin.Close()
	c.ends()

	c = d.serve("acp", "--mode", "plan")
	d.match(c.ask("session/list", `{"cwd":%q}`, d.dir).Get("result.sessions.#.[sessionId,title]"), `^\[\["`+id+`","/fix 12"\]\]$`)
	d.match(c.ask("session/load", `{"sessionId":"abcdef123456","cwd":%q,"mcpServers":[]}`, d.dir), "no conversation")
	d.match(c.ask("session/load", `{"sessionId":%q,"cwd":%q,"mcpServers":[]}`, id, d.dir), `"currentValue":"plan"`)
	d.match(c.shown(), append(want, `^user_message_chunk /fix 12\n`)...)
	d.match(c.ask("session/close", `{"sessionId":%q}`, id), "result")
	d.match(c.answerTo(c.prompt(id, "More")), "no session")
	d.match(c.ask("session/resume", `{"sessionId":%q,"cwd":%q}`, id, d.dir), "result")
	d.match(c.answerTo(c.prompt(id, "More")), "end_turn")
	d.match(c.shown(), "Still here", "!All done")
}

func TestServeACPAsksForApproval(t *testing.T) {
	write := func(name string) string { return `{name: write, args: {path: ` + name + `, content: "x\n"}}` }
	d := newDesk(t, `conversations:
- {when: Child 1, replies: [{calls: [`+write("once")+`]}, {text: Done.}]}
- {when: Stop, replies: [{calls: [{name: bash, args: {command: "touch stopped"}}]}]}
- replies:
  - calls: `+tasks(1)+`
  - calls: [`+write("rejected")+`, `+write("odd")+`, `+write("always")+`]
  - calls: [{name: edit, args: {path: always, old_string: x, new_string: y}}]
  - text: Done.`)
	c := d.serve("acp")
	id := c.session()
	prompt := c.prompt(id, "Work")
	c.choose(c.hear("request_permission", `"title":"\[general \w+\] write once"`, `"newText":"x\\n"`, "general wants to use write", "allow_once.*allow_always.*reject_once"), "once")
	c.choose(c.hear("request_permission", "build wants to use write.*rejected"), "reject")
	c.choose(c.hear("request_permission"), "not an option")
	c.choose(c.hear("request_permission"), "always")
	d.match(c.answerTo(prompt), "end_turn")
	d.match(c.shown(), "write once edit completed", "write rejected edit failed", "!pending")
	for name, want := range map[string]string{"once": "x\n", "rejected": "", "odd": "", "always": "y\n"} {
		d.holds(name, want)
	}

	prompt = c.prompt(id, "Stop")
	asked := c.hear("request_permission", "touch stopped")
	c.notify("session/cancel", `{"sessionId":%q}`, id)
	d.match(c.answerTo(prompt), `"stopReason":"cancelled"`)
	c.choose(asked, "once")
	d.match(c.shown(), "touch stopped execute failed")
	d.match(c.ask("session/close", `{"sessionId":%q}`, id), "result")
	if _, err := os.Stat(filepath.Join(d.dir, "stopped")); err == nil {
		t.Error("a late approval ran the command")
	}
}

func TestServeACPKeepsSessionsApart(t *testing.T) {
	self, _ := os.Executable()
	d := newDesk(t, `conversations:
- {when: Hang, replies: [{text: Partly said, cut: true, hang: true}]}
- {when: Loop, replies: [{reject_request: mcp__toy, calls: [{name: read, args: {path: README.md}}], times: -1}]}
- {when: Fail, replies: [{status: 400, error: No luck}]}
- when: Elsewhere
  replies:
  - calls: [{name: read, args: {path: README.md}}, {name: mcp__toy__env, args: {}}]
  - {expect: [Another project, DOOR_KEY=open], text: Seen.}`, "../other/README.md", "Another project.\n")
	c := d.serve("acp", "--trust", "--mode", "auto", "--max-turns", "2")
	here := c.session()
	hung := c.prompt(here, "Hang")
	there := c.ask("session/new", `{"cwd":%q,"mcpServers":[{"name":"toy","command":%q,"args":["mcp-server","toy"],"env":[{"name":"DOOR_KEY","value":"open"}]}]}`,
		filepath.Join(d.home, "other"), self).Get("result.sessionId").Str
	d.match(c.answerTo(c.prompt(there, "Elsewhere")), "end_turn")
	c.ask("session/close", `{"sessionId":%q}`, there)
	pid, _ := os.ReadFile(filepath.Join(d.home, "other", "toy.pid"))
	d.match(string(pid), `^\d+\n$`)
	eventually(t, "the editor's server to end", func() bool { return isGone(strings.TrimSpace(string(pid))) })

	eventually(t, "the request", func() bool { return d.asked("Hang") })
	c.notify("session/cancel", `{"sessionId":%q}`, here)
	d.match(c.answerTo(hung), `"cancelled"`)
	d.match(c.answerTo(c.prompt(c.session(), "Loop")), "max_turn_requests")
	d.match(c.shown(), "reached its limit, max_turns 2")
	d.match(c.answerTo(c.prompt(c.session(), "Fail")), `"message":"[^"]*No luck`)
}

func TestServeACPTakesEveryKindOfContent(t *testing.T) {
	d := newDesk(t, `conversations: [{replies: [{expect: [Linked text, Unsaved text, "https://example.com/page"], reject: TOKEN, expect_request: image/png, text: Seen.}, {text: Seen.}]}]`,
		"my notes.txt", "Linked text\n", "private", "TOKEN\n")
	var picture bytes.Buffer
	_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 3, 2)))
	block := fmt.Sprintf(`{"type":"image","mimeType":"image/jpeg","data":%q}`, base64.StdEncoding.EncodeToString(picture.Bytes()))
	c := d.serve("acp", "--deny", "read(private)")
	id := c.session()
	d.match(c.ask("session/prompt", `{"sessionId":%q,"prompt":[
{"type":"resource_link","name":"n","uri":"file://%s/my%%20notes.txt#L1"},{"type":"text","text":"and"},{"type":"resource_link","name":"n","uri":"file://%[2]s/private"},
{"type":"resource_link","name":"n","uri":"https://example.com/page"},{"type":"resource","resource":{"uri":"file:///buffer","text":"Unsaved text"}},%s]}`, id, d.dir, block), "end_turn")
	d.match(c.shown(), "private read failed", "private is not attached")
	d.match(c.ask("session/prompt", `{"sessionId":%q,"prompt":[%s]}`, c.session(), block), "end_turn")
	for _, bad := range []string{``, `{"type":"image","mimeType":"image/png","data":"!"}`, `{"type":"audio","mimeType":"audio/wav","data":""}`, `{"type":"video"}`} {
		d.match(c.ask("session/prompt", `{"sessionId":%q,"prompt":[%s]}`, id, bad), "-32602")
	}
}

func TestServeACPChoosesAgentModeAndModel(t *testing.T) {
	d := newDesk(t, `conversations:
- {model: claude-haiku-4-5-20251001, replies: [{expect_request: You have a part, calls: [{name: write, args: {path: out, content: x}}]}, {text: Done.}]}`,
		".cadre/agents/lead.md", agentFile("mode: primary"))
	c := d.serve("acp")
	opened := c.ask("session/new", `{"cwd":%q,"mcpServers":[]}`, d.dir).Get("result")
	id := opened.Get("sessionId").Str
	d.match(opened.Get("modes"), `"currentModeId":"build"`, `"id":"plan"`, `"id":"lead"`, `!"id":"explore"`)
	set := func(option, value string) gjson.Result {
		return c.ask("session/set_config_option", `{"sessionId":%q,"configId":%q,"value":%q}`, id, option, value)
	}
	for _, wrong := range [][2]string{{"agent", "explore"}, {"permissions", "wild"}, {"model", "auto"}, {"colour", "auto"}} {
		d.match(set(wrong[0], wrong[1]), "not among the choices")
	}
	d.match(c.ask("session/set_mode", `{"sessionId":%q,"modeId":"lead"}`, id), "result")
	c.hear("config_option_update", `"currentValue":"lead"`)
	set("permissions", "auto")
	d.match(set("model", "anthropic/claude-haiku-4-5-20251001").Get("result.configOptions.#.currentValue"), `\["lead","auto","anthropic/claude-haiku-4-5-20251001"\]`)
	d.match(c.answerTo(c.prompt(id, "Write")), "end_turn")
	d.holds("out", "x")
}

func TestServeSaysHowToGetAModel(t *testing.T) {
	d := newDesk(t, "")
	d.env = slices.DeleteFunc(d.env, func(entry string) bool {
		return strings.HasPrefix(entry, "ANTHROPIC_") || strings.HasPrefix(entry, "CADRE_MODEL")
	})
	for _, protocol := range []string{"mcp", "acp"} {
		c := d.serve(protocol)
		d.match(c.answerTo(c.work("Hi")), `"(message|text)":"no model provider is set up.*ANTHROPIC_API_KEY`)
	}
}
