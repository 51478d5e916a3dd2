//go:build unix

package main

import (
	"context"
	"encoding/json"
	"os"
	"regexp"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

func agentFile(keys string) string {
	return "---\ndescription: Does its part.\n" + keys + "\n---\nYou have a part to do.\n"
}

func (c *client) call(tool, prompt, resume string) gjson.Result {
	c.Helper()
	return c.ask("tools/call", `{"name":%q,"arguments":{"prompt":%q,"resume":%q},"_meta":{"progressToken":"p"}}`, tool, prompt, resume)
}

func idIn(text string) string { return regexp.MustCompile(`\b[0-9a-f]{12}\b`).FindString(text) }

func TestServeMCPListsTheCallableAgents(t *testing.T) {
	d := newDesk(t, `conversations: [{replies: [{text: Hello.}, {expect_request: Changed, text: Again.}]}]`,
		".cadre/agents/reader.md", agentFile("tools: [read]"), ".cadre/agents/writer.md", agentFile("tools: [write]"),
		".cadre/agents/boss.md", agentFile("tools: [read, task]"), ".cadre/agents/noter.md", agentFile("tools: [read, memory]\nmemory: true"),
		".cadre/agents/lead.md", agentFile("mode: primary"), ".cadre/agents/shy.md", agentFile("hidden: true"), ".cadre/agents/off.md", agentFile("disable: true"),
		".claude/agents/odd.md", agentFile("name: Odd One.2"))
	c := d.serve("mcp")
	tools := c.ask("tools/list", `{}`).Get("result.tools")
	d.match(tools.Get("#.name"), `"general"`, `"explore"`, `!"(lead|shy|off|build|plan)"`, `!"[^",]*[ .]`)
	tool := func(title string) gjson.Result { return tools.Get(`#(title=="` + title + `")`) }
	d.match(tool("reader"), `Does its part`, `"readOnlyHint":true`, `"openWorldHint":false`, `"destructiveHint":false`)
	d.match(tool("writer"), `"readOnlyHint":false`, `"destructiveHint":true`)
	d.match(tool("boss"), `"readOnlyHint":false`, `"openWorldHint":true`)
	d.match(tool("noter"), `"readOnlyHint":false`)
	for _, name := range []string{"lead", "shy", "off", "build"} {
		d.match(c.call(name, "Hi", ""), `-32602.*no callable agent`)
	}
	d.match(c.call(tools.Get(`#(title%"Odd*").name`).Str, "Hi", ""), `Hello.*agentId: \w{12}.*status: completed.*cost: 1 turn.*\$0`, `!isError`)

	d.write(".cadre/agents/reader.md", agentFile("tools: [read]")+"Changed.")
	d.match(c.call("reader", "Hi", ""), "Again")
	d.write(".cadre/agents/reader.md", agentFile("tools: [read"))
	d.match(c.call("reader", "Hi", ""), `reader.md:\d`, `"isError":true`)
	d.match(c.ask("tools/list", `{}`), `!"reader"`)
}

func TestServeMCPCallerCannotWidenAnAgent(t *testing.T) {
	const write = `{calls: [{name: write, args: {path: out, content: x}}]}`
	d := newDesk(t, `conversations:
- {when: Delegate, replies: [{calls: `+tasks(1)+`}, {capture: {ID: 'agentId: (\w+)'}, text: "${ID}"}]}
- {when: Write, replies: [`+write+`, {expect: Refused, text: No.}, `+write+`, {expect: Refused, text: No.}, `+write+`, {expect: Refused, text: No.}]}
- replies: [{text: Noted., times: -1}]`,
		".cadre/agents/reader.md", agentFile("tools: [read]"), ".cadre/commands/free.md", "---\nallowed-tools: Write\n---\nDo it.")
	run := func(args ...string) string {
		output, _ := d.command(append([]string{"run"}, args...)...).CombinedOutput()
		return idIn(string(output))
	}
	c := d.serve("mcp", "--trust")
	ofReader, ofGeneral, mixed := idIn(c.call("reader", "Hi", "").Raw), run("--agent", "general", "--mode", "auto", "Hi"), run("Hi")
	run("--resume", mixed, "--agent", "reader", "Hi")
	child, _ := d.command("run", "Delegate").Output()
	for _, wrong := range [][2]string{{"general", ofReader}, {"reader", ofGeneral}, {"reader", mixed}, {"general", idIn(string(child))}, {"reader", "../x"}} {
		d.match(c.call(wrong[0], "Hi", wrong[1]), `"isError":true`, `not a conversation of|sub-agent of another|no conversation`)
	}
	d.match(c.call("reader", "@general Write", ofReader), `No\..*agentId: `+ofReader)
	d.match(c.call("general", "/free Write", ""), `write out needed approval: pass --allow`)
	d.match(c.call("general", "Write", ofGeneral), `needed approval`) // though it began in Auto mode
	d.match(c.ask("tools/call", `{"name":"general","arguments":{"prompt":"Hi","mode":"auto"}}`), `"isError":true`)
	d.holds("out", "")
}

func TestServeMCPReportsHowWorkEnded(t *testing.T) {
	d := newDesk(t, `conversations:
- {when: Loop, replies: [{text: Halfway., calls: [{name: read, args: {path: README.md}}], times: -1}]}
- {when: Fail, replies: [{status: 400, error: No luck}]}
- {when: Rate, replies: [{text: '{"risk": "low"}'}]}`,
		".cadre/agents/brief.md", agentFile("limits: {max_turns: 1}"),
		".cadre/agents/rater.md", agentFile(`output_schema: {type: object, properties: {risk: {$ref: "#/$defs/level"}}, $defs: {level: {enum: [low, high]}}}`))
	c := d.serve("mcp", "--max-turns", "2")
	d.match(c.call("brief", "Loop", ""), `"isError":true`, `max_turns 1.*Halfway.*agentId`)
	d.match(c.rest(), `notifications/progress.*"progress":1\b.*read README.md`)
	d.match(c.call("general", "Loop", ""), `"isError":true`, `max_turns 2`)
	d.match(c.call("rater", "Fail", ""), `"isError":true`, `No luck`, `!structuredContent`)

	rated := c.call("rater", "Rate", "").Get("result.structuredContent")
	d.match(rated, `"output":\{"risk":"low"\}`, `"agentId":"\w{12}"`, `"status":"completed"`, `"cost":"\$`)
	var schema jsonschema.Schema
	_ = json.Unmarshal([]byte(c.ask("tools/list", `{}`).Get(`result.tools.#(name=="rater").outputSchema`).Raw), &schema)
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	value := rated.Value().(object)
	d.match(resolved.Validate(value), "<nil>")
	value["output"] = object{"risk": "vast"}
	d.match(resolved.Validate(value), "enum")
}

func TestServeMCPRunsCallsAtOnceAndCancelsOne(t *testing.T) {
	d := newDesk(t, `conversations:
- {when: Resume, replies: [{expect_request: Hang, text: Back.}]}
- {when: Hang, replies: [{hang: true}]}
- replies: [{barrier: 20, times: 20, text: Met.}]`)
	c := d.serve("mcp")
	hung := c.begin("tools/call", `{"name":"general","arguments":{"prompt":"Hang"},"_meta":{"progressToken":1}}`)
	id := idIn(c.hear("notifications/progress").Raw)
	var others []int
	for range 20 {
		others = append(others, c.work("Meet"))
	}
	for _, other := range others {
		d.match(c.answerTo(other), "Met")
	}
	d.match(c.call("general", "Resume", id), `"isError":true`) // it is still at work
	eventually(t, "its request", func() bool { return d.asked("Hang") })
	c.notify("notifications/cancelled", `{"requestId":%d}`, hung)
	d.match(c.answerTo(hung), "interrupted")
	d.match(c.call("general", "Resume", id), "Back")
}

const twoWrites = `conversations:
- replies:
  - calls: [{name: write, args: {path: one, content: "1"}}, {name: write, args: {path: two, content: "2"}}]
  - {expect: said no, text: Half done.}`

func TestServeMCPAsksTheClientsUser(t *testing.T) {
	for name, no := range map[string]string{"declined": `"result":{"action":"decline"}`, "error": `"error":{"code":1,"message":"no"}`, "nonsense": `"error":"no"`} {
		t.Run(name, func(t *testing.T) {
			c := newDesk(t, twoWrites).serve("mcp asks")
			id := c.work("Write")
			c.reply(c.hear("elicitation/create", "general wants to use write.*path: one"), `{"action":"accept","content":{}}`)
			c.say(`{"jsonrpc":"2.0","id":%s,%s}`, c.hear("elicitation/create").Get("id").Raw, no)
			c.match(c.answerTo(id), "Half done.*write two needed approval: pass --allow")
			c.holds("one", "1")
			c.holds("two", "")
		})
	}
}

// The SDK's client speaks the newest protocol, in which it calls again with each answer.
func TestServeMCPAsksByRoundTrips(t *testing.T) {
	d := newDesk(t, twoWrites)
	command := d.command("serve", "mcp")
	command.Stderr = os.Stderr
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			if unmatched(r.Params.Message, []string{"path: one"}) == "" {
				return &mcp.ElicitResult{Action: "accept"}, nil
			}
			return &mcp.ElicitResult{Action: "cancel"}, nil
		},
	}).Connect(t.Context(), &mcp.CommandTransport{Command: command}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	d.match(session.InitializeResult().ProtocolVersion, "^202[6-9]")
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "general", Arguments: object{"prompt": "Write"}})
	if err != nil {
		t.Fatal(err)
	}
	d.match(result.Content[0].(*mcp.TextContent).Text, "Half done")
	d.holds("one", "1")
	d.holds("two", "")
	_, err = session.CallTool(t.Context(), &mcp.CallToolParams{Name: "general", RequestState: "made up"})
	d.match(err, "no call waits")
}
