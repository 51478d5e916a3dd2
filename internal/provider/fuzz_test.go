package provider_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"cadre/internal/llm"
	"cadre/internal/provider"
	"cadre/internal/provider/schema"
	"cadre/internal/scripted"
)

// Whatever a server answers, it gives an error that the loop knows, or calls that are safe to store and send back.
func FuzzReply(f *testing.F) {
	for _, seed := range []string{
		`{"choices":[{"delta":{"reasoning_content":"a","content":"b","tool_calls":[{"index":0,"id":"c","function":{"name":"read","arguments":"{\"d\":1}"}}]},"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":5,"prompt_tokens_details":{"cached_tokens":2}}}`,
		`{"type":"message_start","message":{"usage":{"input_tokens":5}}}|{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"c","name":"read"}}|{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{}"}}|{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":1}}|{"type":"message_stop"}`,
		`{"type":"response.output_text.delta","output_index":0,"delta":"b"}|{"type":"response.output_item.done","output_index":1,"item":{"type":"function_call","call_id":"c","name":"read","arguments":"{}"}}|{"type":"response.completed","response":{"status":"completed","usage":{"input_tokens":5}}}`,
		`{"candidates":[{"content":{"parts":[{"text":"a","thought":true},{"functionCall":{"name":"read","args":{"d":1}},"thoughtSignature":"e"}]},"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":5}}`,
		`{"choices":[{"delta":{"content":"b"},"finish_reason":"stop"}],"usage":{"prompt_tokens":-5,"completion_tokens":-1e30,"prompt_tokens_details":{"cached_tokens":9}}}`,
	} {
		f.Add("data: " + strings.ReplaceAll(seed, "|", "\n\ndata: ") + "\n\n")
	}
	var answer atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer.Load()) }))
	defer server.Close()
	var models []*llm.Model
	for _, api := range provider.APIs() {
		models = append(models, connect(f, provider.Settings{API: api, BaseURL: server.URL}, "m", scripted.Key))
	}
	f.Fuzz(func(t *testing.T, body string) {
		answer.Store(body)
		for _, model := range models {
			reply, err := model.Provider.Complete(t.Context(), &llm.Request{Model: model, Messages: []*llm.Message{user(llm.Block{Text: "Go."})}}, nil)
			if _, known := errors.AsType[*llm.Error](err); known {
				continue
			}
			if _, unstorable := json.Marshal(reply); err != nil || unstorable != nil {
				t.Fatal(err, unstorable)
			}
			if u := reply.Usage; min(u.Input, u.Output, u.CacheRead, u.CacheWrite) < 0 {
				t.Fatalf("%+v would give back budget", u)
			}
			ids := map[string]bool{"": true}
			for _, call := range reply.Message.Calls() {
				if ids[call.ID] || !json.Valid(call.Args) || call.Args[0] != '{' || !utf8.Valid(call.Args) {
					t.Fatalf("got %+v", call)
				}
				ids[call.ID] = true
			}
		}
	})
}

func FuzzSchema(f *testing.F) {
	f.Add(`{"anyOf":[{"$ref":"#/$defs/a"},{"properties":{"b":{"type":["array","null"],"exclusiveMinimum":true}},"required":["c"]}],"$defs":{"a":{"allOf":[{"$ref":"#"}]}}}`, true)
	f.Fuzz(func(t *testing.T, text string, subset bool) {
		adapted := schema.Rules{Subset: subset}.Adapt(json.RawMessage(text))
		var members map[string]json.RawMessage
		if err := json.Unmarshal(adapted, &members); err != nil || string(members["type"]) != `"object"` || members["properties"][0] != '{' || members["anyOf"] != nil || members["$ref"] != nil {
			t.Fatalf("%s becomes %s: %v", text, adapted, err)
		}
	})
}
