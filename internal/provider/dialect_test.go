package provider_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"cadre/internal/llm"
	"cadre/internal/provider"
	"cadre/internal/scripted"
)

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func deltas(all ...string) string {
	var stream string
	for _, d := range all {
		stream += events(`{"choices":[{"delta":` + d + `}]}`)
	}
	return stream + events(`{"choices":[{"delta":{},"finish_reason":"stop"}]}`, "[DONE]")
}

func calls(fragments ...string) string {
	for i, f := range fragments {
		fragments[i] = `{"tool_calls":[` + f + `]}`
	}
	return deltas(fragments...)
}

// Each case is a stream as some server writes it, what it means, and what must be sent back.
func TestDialects(t *testing.T) {
	const two = `a{"n":1} | b{"n":2}`
	const completed = `{"type":"response.completed","response":{}}`
	const a, b = `"function":{"name":"a","arguments":"{\"n\":1}"}`, `"function":{"name":"b","arguments":"{\"n\":2}"}`
	for name, tc := range map[string]struct{ api, raw, want, back string }{
		"no index":         {"chat", calls(`{"id":"1",`+a+`}`, `{"id":"2",`+b+`}`), two, `"tool_call_id":"2"`},
		"both index 0":     {"chat", calls(`{"index":0,"id":"1",`+a+`}`, `{"index":0,"id":"2",`+b+`}`), two, ""},
		"no id, no index":  {"chat", calls(`{`+a+`},{`+a+`}`, `{`+b+`}`), `a{"n":1} | ` + two, ""},
		"one id and index": {"chat", calls(`{"index":0,"id":"1",`+a+`}`, `{"index":0,"id":"1",`+a+`}`), `a{"n":1} | a{"n":1}`, ""},
		"interleaved": {"chat", calls(`{"index":0,"id":"1","function":{"name":"a","arguments":"{\"n\""}}`, `{"index":1,"id":"2",`+b+`}`,
			`{"index":0,"function":{"arguments":":1}"}}`), two, ""},
		"id and name in every fragment": {"chat", calls(`{"index":0,"id":"1","function":{"name":"a","arguments":"{\"n\":{}"}}`,
			`{"index":0,"id":"1","function":{"name":"a","arguments":"}"}}`, `{"index":0,"id":"1","function":{"name":"a","arguments":""}}`), `a{"n":{}}`, ""},
		"arguments as an object": {"chat", calls(`{"function":{"name":"a","arguments":{"n": 1}}}`), `a{"n":1}`, ""},
		"thought signature": {"chat", calls(`{"id":"1",` + a + `,"extra_content":{"google":{"thought_signature":"c2ln"}}}`), `a{"n":1}`,
			`"extra_content":{"google":{"thought_signature":"c2ln"}}`},
		"reasoning_content": {"chat", deltas(`{"reasoning_content":"H","reasoning":"H","content":null}`, `{"reasoning_content":"m"}`, `{"content":"Hi"}`), "~Hm | Hi",
			`"content":"Hi","reasoning_content":"Hm"}`},
		"reasoning": {"chat", deltas(`{"reasoning":"Hm"}`, `{"content":"Hi"}`), "~Hm | Hi", `"reasoning":"Hm"`},
		"comments and empty frames": {"chat", ": wait\n\n" + events(`{}`, `{"choices":[],"error":null}`, `{"choices":null}`, "", "ping") + deltas(`{"content":"Hi"}`),
			"Hi", ""},
		"CRLF and no last line": {"chat", "\ufeffdata:{\"choices\":[{\"delta\":{\"content\":\"Hi\"}}]}\r\n\r\ndata: [DONE]", "Hi", ""},
		"invalid UTF-8":         {"chat", deltas("{\"content\":\"a\xffb\"}"), "a\uFFFDb", ""},
		"a long event":          {"chat", deltas(`{"content":"` + strings.Repeat("x", 1<<18) + `"}`), strings.Repeat("x", 1<<18), ""},
		"not streamed": {"chat", `  {"choices":[{"message":{"content":"Hi","tool_calls":[{"id":"1",` + a + `}]},"finish_reason":"stop"}]}`,
			`Hi | a{"n":1}`, ""},
		"not streamed either": {"anthropic", `{"type":"message","content":[{"type":"text","text":"Hi"},{"type":"tool_use","name":"a","input":{"n":1}}],"stop_reason":"tool_use"}`,
			`Hi | a{"n":1}`, ""},
		"unknown blocks and events": {"anthropic", events(`{"type":"novel"}`, `{"type":"content_block_start","index":0,"content_block":{"type":"novel"}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"no"}}`,
			`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"Hi"}}`, `{"type":"message_stop"}`), "Hi", ""},
		"items with no index": {"responses", events(`{"type":"response.output_item.added","item":{"type":"message","id":"m"}}`,
			`{"type":"response.output_text.delta","item_id":"m","delta":"H"}`,
			`{"type":"response.output_item.done","item":{"type":"message","id":"m","phase":"commentary","content":[{"text":"Hi"}]}}`,
			`{"type":"response.output_item.done","item":{"type":"function_call","name":"a","arguments":""}}`, completed), "Hi | a{}", `"phase":"commentary"`},
		"items that are all index 0": {"responses", events(
			`{"type":"response.output_item.done","output_index":0,"item":{"type":"function_call","call_id":"1","name":"a","arguments":"{\"n\":1}"}}`,
			`{"type":"response.output_item.done","output_index":0,"item":{"type":"function_call","call_id":"2","name":"b","arguments":"{\"n\":2}"}}`, completed), two, ""},
		"reasoning that was not encrypted": {"responses", ": wait\n\n" + events(`{"type":"response.novel"}`,
			`{"type":"response.output_item.done","output_index":0,"item":{"type":"novel"}}`,
			`{"type":"response.output_item.done","output_index":1,"item":{"type":"reasoning","id":"r","summary":[{"text":"a"},{"text":"b"}]}}`, completed), "~a\n\nb", `!"id"`},
		"a whole response": {"responses", `{"object":"response","status":"completed","error":null,"output":[{"type":"message","content":[{"text":"Hi"}]}]}`, "Hi", ""},
		"calls with no id": {"gemini", ": wait\n\n" + events(`{"usageMetadata":{}}`,
			`{"candidates":[{"content":{"parts":[{"novel":1},{"functionCall":{"name":"a"}},{"functionCall":{"name":"a"}}]},"finishReason":"STOP"}]}`), "a{} | a{}", ""},
		"a blocked prompt": {"gemini", `{"promptFeedback":{"blockReason":"OTHER"}}`, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			c := newTalk(t, tc.api, scripted.Reply{Raw: tc.raw}, scripted.Reply{Text: "Accepted."})
			equal(t, outline(c.turn().Message), tc.want)
			c.turn()
			holds(t, c.lastRequest(), tc.back)
		})
	}
}

// The scripted server did not sign these, so it refuses them; what matters is what was sent.
func TestOpaqueReasoningGoesBackUnchanged(t *testing.T) {
	for _, tc := range []struct{ api, raw, back string }{
		{"anthropic", events(`{"type":"content_block_start","index":0,"content_block":{"type":"redacted_thinking","data":"abc"}}`,
			`{"type":"content_block_start","index":1,"content_block":{"type":"thinking","thinking":"","signature":""}}`,
			`{"type":"content_block_delta","index":1,"delta":{"type":"signature_delta","signature":"def"}}`, `{"type":"message_stop"}`),
			`{"type":"redacted_thinking","data":"abc"},{"type":"thinking","thinking":"","signature":"def"}`},
		{"chat", deltas(`{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"a","signature":null,"novel":[1]}]}`,
			`{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"b","signature":"s"},{"type":"reasoning.text","index":0,"text":"c"}]}`,
			`{"reasoning_details":[{"type":"reasoning.encrypted","data":"x"},{"type":"reasoning.encrypted","data":"y"}]}`),
			`[{"index":0,"novel":[1],"signature":"s","text":"ab","type":"reasoning.text"},{"index":0,"text":"c","type":"reasoning.text"},` +
				`{"data":"x","type":"reasoning.encrypted"},{"data":"y","type":"reasoning.encrypted"}]`},
	} {
		c := newTalk(t, tc.api, scripted.Reply{Raw: tc.raw})
		c.turn()
		c.wantFaults = 1
		_, err := c.try()
		fails(t, err, llm.StaleReasoning)
		holds(t, c.lastRequest(), tc.back)
	}
}

func TestUsageInOtherWords(t *testing.T) {
	for usage, want := range map[string]llm.Usage{
		`{"prompt_tokens":10,"completion_tokens":2,"prompt_cache_hit_tokens":6}`: {Input: 4, CacheRead: 6, Output: 2},
		`{"prompt_tokens":10,"completion_tokens":2,"total_tokens":42}`:           {Input: 10, Output: 32},
		`{"prompt_tokens":-1,"completion_tokens":null}`:                          {},
	} {
		c := newTalk(t, "chat", scripted.Reply{Raw: events(`{"usage":`+usage+`}`) + deltas()})
		equal(t, c.turn().Usage, want)
	}
}

func TestDeepSeekAlwaysGetsReasoningContent(t *testing.T) {
	c := newTalk(t, "chat", scripted.Reply{Text: "Hi", Times: 2})
	c.use("chat", "deepseek-v4-pro")
	c.turn()
	c.turn()
	holds(t, c.lastRequest(), `"reasoning_content":""`)
}

func TestMistralGetsItsOwnIDsAndOrder(t *testing.T) {
	c := newTalk(t, "chat", scripted.Reply{Calls: []scripted.Call{read(nil), {ID: "abcDEF123", Name: "read"}}, Times: 2})
	c.Model, _, _ = provider.NewRegistry(provider.Options{
		Providers: settings{"mistral": {BaseURL: c.server.URL, APIKeyEnv: "KEY"}}, Getenv: env{"KEY": scripted.Key}.get,
	}).Resolve("mistral/m", nil)
	c.turn()
	c.Messages[2].Blocks = append(c.Messages[2].Blocks, llm.Block{Text: "A note."})
	c.turn()
	equal(t, gjson.Get(c.lastRequest(), "messages.#.role").Raw, `["system","user","assistant","tool","tool","assistant","user"]`)
	equal(t, regexp.MustCompile(`^\["[[:alnum:]]{9}","abcDEF123"\]$`).MatchString(gjson.Get(c.lastRequest(), "messages.#.tool_call_id").Raw), true)
}
