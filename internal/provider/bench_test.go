package provider_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"cadre/internal/llm"
	"cadre/internal/provider"
)

func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		if _, _, err := provider.NewRegistry(provider.Options{Getenv: env{"ANTHROPIC_API_KEY": "k"}.get}).Resolve("", nil); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkTurn times a whole exchange over loopback, with the server's share, for one new message.
func BenchmarkTurn(b *testing.B) {
	for api, stream := range map[string]string{
		"chat": calls(`{"index":0,"id":"new","function":{"name":"read","arguments":"{}"}}`),
		"anthropic": events(`{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"new","name":"read"}}`,
			`{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`, `{"type":"message_stop"}`),
		"responses": events(`{"type":"response.output_item.added","output_index":0,"item":{"type":"function_call","call_id":"new","name":"read"}}`,
			`{"type":"response.output_item.done","output_index":0,"item":{"type":"function_call","arguments":"{}"}}`, `{"type":"response.completed","response":{}}`),
		"gemini": events(`{"candidates":[{"content":{"parts":[{"functionCall":{"id":"new","name":"read","args":{}}}]},"finishReason":"STOP"}]}`),
	} {
		for _, kilobytes := range []int{5, 500, 5000} {
			b.Run(fmt.Sprintf("%s/%dKB", api, kilobytes), func(b *testing.B) {
				buffer := make([]byte, 1<<20)
				server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					for err := error(nil); err == nil; {
						_, err = r.Body.Read(buffer)
					}
					_, _ = io.WriteString(w, stream)
				}))
				defer server.Close()
				req := longRequest(kilobytes)
				req.Model = connect(b, provider.Settings{API: api, BaseURL: server.URL}, "claude-sonnet-4-6", "k")
				b.ReportAllocs()
				for b.Loop() {
					last := &req.Messages[len(req.Messages)-1]
					*last = user((*last).Blocks...)
					if _, err := req.Model.Provider.Complete(b.Context(), req, nil); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func longRequest(kilobytes int) *llm.Request {
	kilobyte := strings.Repeat("\tif x := f(\"y\"); x {\n", 50)[:1000]
	req := &llm.Request{System: []string{kilobyte, kilobyte, kilobyte}, Messages: []*llm.Message{user(llm.Block{Text: "Go."})}}
	schema := json.RawMessage(`{"type":"object","description":"` + strings.Repeat("x", 300) + `"}`)
	for range 9 {
		req.Tools = append(req.Tools, llm.ToolSpec{Name: "read", Description: kilobyte[:500], Schema: schema})
	}
	for i := range kilobytes / 2 {
		id := fmt.Sprint("call_", i)
		req.Messages = append(req.Messages,
			&llm.Message{Role: llm.Assistant, Blocks: []llm.Block{{Call: &llm.Call{ID: id, Name: "read", Args: json.RawMessage("{}")}}}},
			user(llm.Block{Result: &llm.Result{CallID: id, Text: kilobyte + kilobyte[:500]}}))
	}
	return req
}
