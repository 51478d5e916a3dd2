package scripted_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"cadre/internal/scripted"
)

const anthropic, chat = "/v1/messages", "/v1/chat/completions"

func start(t *testing.T, yaml string) *scripted.Server {
	t.Helper()
	script, err := scripted.Parse([]byte(yaml))
	if err != nil {
		t.Fatal(err)
	}
	s := scripted.Start(script)
	t.Cleanup(s.Close)
	return s
}

// post sends messages, and any further fields, and returns the status and the body.
func post(t *testing.T, s *scripted.Server, path, messages, fields string) string {
	t.Helper()
	return send(t, s, path, `{"model":"m","max_tokens":9,"stream":true,"messages":[`+messages+`]`+fields+`}`)
}

func send(t *testing.T, s *scripted.Server, path, body string) string {
	t.Helper()
	req, _ := http.NewRequest(http.MethodPost, s.URL+path, strings.NewReader(body))
	req.Header = http.Header{"Authorization": {"Bearer " + scripted.Key}, "X-Goog-Api-Key": {scripted.Key}, "Anthropic-Version": {"2026-10-21"}}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(resp.Body)
	return resp.Status + " " + string(answer)
}

func user(content string) string      { return `{"role":"user","content":` + content + `}` }
func assistant(content string) string { return `{"role":"assistant","content":` + content + `}` }
func join(messages ...string) string  { return strings.Join(messages, ",") }

func use(id string) string {
	return assistant(`[{"type":"tool_use","id":"` + id + `","name":"task","input":{"prompt":"CHILD"}}]`)
}

func result(id, text string) string {
	return user(`[{"type":"tool_result","tool_use_id":"` + id + `","content":"` + text + `"}]`)
}

func TestRejections(t *testing.T) {
	hi := user(`"hi"`)
	call := func(id string) string {
		return `{"role":"assistant","tool_calls":[{"id":"` + id + `","type":"function","function":{"name":"f","arguments":"{}"}}]}`
	}
	const answer = `{"role":"tool","tool_call_id":"a","content":"x"}`
	const marked = `{"type":"text","text":"x","cache_control":{"type":"ephemeral"}}`
	for _, tc := range []struct{ path, messages, fields, want string }{
		{anthropic, join(hi, use("a"), hi), "", "without `tool_result`"},
		{anthropic, result("a", "x"), "", "unexpected `tool_use_id`"},
		{anthropic, join(hi, use("a"), result("a", "x"), use("a"), result("a", "x")), "", "must be unique"},
		{anthropic, join(hi, use("a.b"), result("a.b", "x")), "", "tool_use.id"},
		{anthropic, user(`[]`), "", "non-empty content"},
		{anthropic, user(`" "`), "", "non-whitespace"},
		{anthropic, join(hi, assistant(`"so"`)), "", "prefill"},
		{anthropic, user(`[` + join(marked, marked, marked, marked) + `]`), `,"system":[` + marked + `]`, "Found 5"},
		{anthropic, join(hi, assistant(`[{"type":"thinking","thinking":"x","signature":"y"},`+marked+`]`), hi), "", "Invalid `signature`"},
		{anthropic, user(`[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"R0lGODlh"}}]`), "", "Could not process image"},
		{anthropic, hi, `,"tools":[{"name":"a b","input_schema":{"type":"object"}}]`, "tools.0.custom.name"},
		{anthropic, hi, `,"temperature":0`, "temperature: Extra inputs"},
		{anthropic, user("\"\xff\""), "", "not valid JSON"},
		{chat, join(hi, call("a"), hi, answer), "", "did not have response messages: a"},
		{chat, join(hi, answer), "", "must be a response"},
		{chat, join(hi, call("a"), answer, call("a"), answer), "", "duplicate"},
		{chat, join(hi, call(strings.Repeat("a", 41))), "", "40 characters"},
		{chat, user(`""`), "", "must not be empty"},
		{chat, join(hi, `{"role":"assistant","content":"x","reasoning_details":[{"text":"x","signature":"y"}]}`, hi), "", "Invalid `signature`"},
		{chat, user(`[{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}}]`), "", "unsupported image"},
		{chat, hi, `,"tools":[]`, "Invalid 'tools'"},
		{chat, hi, `,"tools":[{"type":"function","function":{"name":"a.b"}}]`, "function.name"},
		{chat, hi, `,"system":"x"`, "Unrecognized request argument"},
	} {
		s := start(t, "conversations: [{replies: [{text: ok}]}]")
		if got := post(t, s, tc.path, tc.messages, tc.fields); !strings.HasPrefix(got, "400") || !strings.Contains(got, tc.want) || len(s.Faults()) != 1 {
			t.Errorf("%s %s: got %s and faults %q, want %s", tc.messages, tc.fields, got, s.Faults(), tc.want)
		}
	}
}

func TestRejectionsOfResponsesAndGemini(t *testing.T) {
	const responses, gemini = "/v1/responses", "/v1beta/models/m:streamGenerateContent?alt=sse"
	input := func(fields string, items ...string) string {
		return `{"model":"m","stream":true,"store":false,"input":[` + join(items...) + `]` + fields + `}`
	}
	contents := func(fields string, all ...string) string { return `{"contents":[` + join(all...) + `]` + fields + `}` }
	from := func(role string, parts ...string) string {
		return `{"role":"` + role + `","parts":[` + join(parts...) + `]}`
	}
	declare := func(schema string) string {
		return `,"tools":[{"functionDeclarations":[{"name":"f","parametersJsonSchema":{"type":"object","properties":{"a":` + schema + `}}}]}]`
	}
	const call, response = `{"functionCall":{"name":"f"}`, `{"functionResponse":{"name":"f","response":{}}}`
	const standIn = call + `,"thoughtSignature":"skip_thought_signature_validator"}`
	hi, hello := user(`"hi"`), from("user", `{"text":"hi"}`)
	for _, tc := range []struct{ path, body, want string }{
		{responses, strings.Replace(input("", hi), `"store":false,`, "", 1), "stores nothing"},
		{responses, input(`,"max_tokens":20`, hi), "Unknown parameter"},
		{responses, input(`,"max_output_tokens":15`, hi), "minimum"},
		{responses, input("", hi, `{"type":"function_call","call_id":"a","name":"f","arguments":"{}"}`, hi), "No tool output"},
		{responses, input("", hi, `{"type":"function_call_output","call_id":"a","output":"x"}`), "No tool call"},
		{responses, input("", hi, `{"type":"reasoning","id":"rs","summary":[]}`, assistant(`"x"`), hi), "not persisted"},
		{responses, input("", hi, `{"type":"reasoning","id":"rs","summary":[],"encrypted_content":"x"}`, assistant(`"x"`), hi), "invalid_encrypted_content"},
		{responses, input("", hi, assistant(`[{"type":"input_text","text":"x"}]`), hi), "Invalid value"},
		{responses, input(`,"tools":[{"type":"function","name":"f","strict":false,"parameters":{"type":"object","properties":{},"anyOf":[]}}]`, hi), "top level"},
		{gemini, contents(`,"model":"m"`, hello), "Unknown name"},
		{gemini, contents("", hello, from("model", call+"}"), from("user", response)), "missing a thought_signature"},
		{gemini, contents("", hello, from("model", call+`,"thoughtSignature":"eA=="}`), from("user", response)), "Corrupted"},
		{gemini, contents("", hello, from("model", standIn, call+"}"), from("user", response)), "number of function response parts"},
		{gemini, contents("", from("user", response)), "immediately after"},
		{gemini, contents("", from("user", `{"text":""}`)), "oneof"},
		{gemini, contents("", from("user", `{"inlineData":{"mimeType":"image/gif","data":"R0lGODlh"}}`)), "image/gif"},
		{gemini, contents(declare(`{"const":1}`), hello), "const"},
		{gemini, contents(declare(`{"type":["string","null"]}`), hello), "cannot start list"},
		{gemini, contents(declare(`{"type":"array"}`), hello), "missing items"},
		{gemini, contents(declare(`{"$ref":"#/$defs/a"}`), hello), "undefined schema"},
		{gemini, contents(declare(`{"type":"object","required":["b"]}`), hello), "not defined"},
	} {
		s := start(t, "conversations: [{replies: [{text: ok}]}]")
		if got := send(t, s, tc.path, tc.body); !strings.HasPrefix(got, "40") || !strings.Contains(got, tc.want) || len(s.Faults()) != 1 {
			t.Errorf("%s: got %s and faults %q, want %s", tc.body, got, s.Faults(), tc.want)
		}
	}
}

func TestPlayingAScript(t *testing.T) {
	s := start(t, `
window: 200
conversations:
  - when: CHILD
    replies: [{raw: child, times: 2}]
  - model: other
    replies: [{raw: other}]
  - when: PARENT
    replies:
      - expect: CHILD
        reject: [PARENT]
        capture: {id: 'agentId: (\w+)'}
        calls: [{name: task, args: {a_padding: "xxxxxxxxxxxxxxxxxxxxxxxx", resume: "${id}"}}]
      - {status: 429, error: wait}
      - {expect_request: absent}
      - {raw: again, times: -1}
`)
	parent := join(user(`"PARENT"`), use("a"), result("a", "CHILD agentId: z9"))
	for _, step := range []struct {
		messages, want string
		faults, unused int
	}{
		{parent, "z9", 0, 6},
		{user(`"` + strings.Repeat("CHILD", 200) + `"`), "prompt is too long", 0, 6},
		{join(parent, assistant(`"Done"`), user(`"CHILD"`)), "child", 0, 5},
		{parent, "429", 0, 4},
		{parent, "400", 1, 3},
		{parent, "again", 1, 2},
		{parent, "again", 1, 2},
		{user(`"stranger"`), "400", 2, 2},
	} {
		got := post(t, s, anthropic, step.messages, "")
		if !strings.Contains(got, step.want) || len(s.Faults()) != step.faults || s.Unused() != step.unused {
			t.Fatalf("want %+v\ngot %s, faults %q, %d unused", step, got, s.Faults(), s.Unused())
		}
	}
	if s.Load(scripted.Script{}); len(s.Requests()) != 8 || s.Unused() != 0 {
		t.Errorf("after Load: %d requests, %d unused", len(s.Requests()), s.Unused())
	}
}

func TestTheCacheIsSearchedOnlyNearAMarker(t *testing.T) {
	const plain, marked = `{"type":"text","text":"x"},`, `{"type":"text","text":"x","cache_control":{"type":"ephemeral"}}`
	for between, misses := range map[int]bool{5: false, 25: true} {
		s := start(t, "conversations: [{replies: [{text: ok, times: 2}]}]")
		post(t, s, anthropic, user(`[`+marked+`]`), "")
		got := post(t, s, anthropic, user(`[`+strings.Repeat(plain, between)+marked+`]`), "")
		if strings.Contains(got, `"cache_read_input_tokens":0`) != misses {
			t.Errorf("%d blocks on: %s", between, got)
		}
	}
}

func TestParseRefusesMistakes(t *testing.T) {
	for _, yaml := range []string{"conversations: [{replies: [{txet: a}]}]", "conversations: [{replies: [{expect: '('}]}]"} {
		if _, err := scripted.Parse([]byte(yaml)); err == nil {
			t.Errorf("%s was accepted", yaml)
		}
	}
}
