package oracle

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"image"
	"image/png"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cadre/internal/llm"
	"cadre/internal/provider"
	"cadre/internal/scripted"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line is parsed later, and wins
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// A vendor is one SDK, behind what the tests need of it.
type vendor struct {
	api    string
	models []string
	// recode decodes a request into the SDK's types, and encodes those again.
	recode func(body []byte) ([]byte, error)
	// novel is a request with fields of that name, and the text "kept", if the format is unlike Messages.
	novel string
	// wrongKey is the status for one, if not 401.
	wrongKey int
	// converse returns a function that takes the next turn of one conversation, through the SDK.
	converse func(url, key string) func(context.Context) (*llm.Reply, error)
	// status returns the HTTP status in one of the SDK's errors.
	status func(error) int
	// stream draws a stream that the vendor's API could send.
	stream func(*rapid.T) string
}

func recode[Params any](body []byte) ([]byte, error) {
	var params Params
	if err := json.Unmarshal(body, &params); err != nil {
		return nil, err
	}
	return json.Marshal(params)
}

func eachVendor(t *testing.T, test func(*testing.T, vendor, *scripted.Server)) {
	for _, v := range []vendor{anthropicVendor(), openaiVendor(), responsesVendor(), geminiVendor()} {
		t.Run(v.api, func(t *testing.T) {
			server := scripted.Start(scripted.Script{})
			defer server.Close()
			test(t, v, server)
		})
	}
}

func play(server *scripted.Server, replies ...scripted.Reply) {
	server.Load(scripted.Script{Conversations: []scripted.Conversation{{Replies: replies}}})
}

func newRequest(t rapid.TB, v vendor, server *scripted.Server, id string) *llm.Request {
	m, _, err := provider.NewRegistry(provider.Options{
		Providers: map[string]provider.Settings{"p": {API: v.api, BaseURL: server.URL, APIKeyEnv: "KEY"}},
		Getenv:    func(name string) string { return map[string]string{"KEY": scripted.Key}[name] },
	}).Resolve("p/"+id, nil)
	check(t, err)
	return &llm.Request{Model: m, Messages: []*llm.Message{{Role: llm.User, Blocks: []llm.Block{{Text: "Go."}}}}}
}

func check(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sameJSON(t rapid.TB, ours, theirs []byte) {
	t.Helper()
	var a, b any
	check(t, json.Unmarshal(ours, &a))
	check(t, json.Unmarshal(theirs, &b))
	if !reflect.DeepEqual(a, b) {
		t.Fatalf("cadre: %s\nSDK:   %s", ours, theirs)
	}
}

func marshal(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

func words() *rapid.Generator[string] {
	return rapid.Map(rapid.String(), func(s string) string { return "w" + s })
}

func arguments() *rapid.Generator[string] {
	return rapid.Map(rapid.MapOfN(rapid.String(), rapid.String(), 0, 3), func(m map[string]string) string { return string(marshal(m)) })
}

// split cuts text at random places, between characters.
func split(t *rapid.T, text string) []string {
	var pieces []string
	for rest := []rune(text); len(rest) > 0; {
		n := rapid.IntRange(1, len(rest)).Draw(t, "piece")
		pieces, rest = append(pieces, string(rest[:n])), rest[n:]
	}
	return pieces
}

// interleave merges lists at random, keeping the order within each.
func interleave(t *rapid.T, lists [][]string) []string {
	var all []string
	for {
		if lists = slices.DeleteFunc(lists, func(l []string) bool { return len(l) == 0 }); len(lists) == 0 {
			return all
		}
		i := rapid.IntRange(0, len(lists)-1).Draw(t, "list")
		all, lists[i] = append(all, lists[i][0]), lists[i][1:]
	}
}

type object = map[string]any

func drawReply(t *rapid.T, v vendor) scripted.Reply {
	r := scripted.Reply{Text: words().Draw(t, "text")}
	if v.api != "chat" { // OpenAI's own Chat Completions has no reasoning to return
		r.Thinking = rapid.String().Draw(t, "thinking")
	}
	for _, args := range rapid.SliceOfN(arguments(), 0, 3).Draw(t, "calls") {
		r.Calls = append(r.Calls, scripted.Call{Name: "read", Args: args})
	}
	return r
}

func TestTheSDKsLoseNothingOfOurRequests(t *testing.T) {
	var data bytes.Buffer
	check(t, png.Encode(&data, image.NewGray(image.Rect(0, 0, 1, 1))))
	picture := llm.Image{MediaType: "image/png", Data: data.Bytes()}
	eachVendor(t, func(t *testing.T, v vendor, server *scripted.Server) {
		rapid.Check(t, func(t *rapid.T) {
			req := newRequest(t, v, server, rapid.SampledFrom(v.models).Draw(t, "model"))
			req.System = rapid.SliceOfN(rapid.String(), 0, 3).Draw(t, "system")
			req.Tools = []llm.ToolSpec{{Name: "read", Description: "Reads.", Schema: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`)}}
			req.Effort = rapid.SampledFrom([]string{"", "none", "minimal", "high", "max"}).Draw(t, "effort")
			req.MaxOutputTokens = rapid.IntRange(0, 50000).Draw(t, "limit")
			if v.api != "anthropic" { // Anthropic's current API, and so its SDK, has no temperature
				req.Temperature = new(0.5)
			}
			for range 3 {
				play(server, drawReply(t, v))
				reply, err := req.Model.Provider.Complete(t.Context(), req, nil)
				check(t, err)
				next := &llm.Message{Role: llm.User}
				for _, c := range reply.Message.Calls() {
					next.Blocks = append(next.Blocks, llm.Block{Result: &llm.Result{CallID: c.ID, Text: rapid.String().Draw(t, "result"),
						IsError: rapid.Bool().Draw(t, "error"), Images: slices.Repeat([]llm.Image{picture}, rapid.IntRange(0, 1).Draw(t, "images"))}})
				}
				next.Blocks = append(next.Blocks, rapid.SampledFrom([]llm.Block{{}, {Text: "More."}, {Image: &picture}}).Draw(t, "last"))
				req.Messages = append(req.Messages, reply.Message, next)
			}
			requests := server.Requests()
			ours := requests[len(requests)-1]
			theirs, err := v.recode(ours)
			check(t, err)
			sameJSON(t, bytes.Replace(ours, []byte(`,"stream":true`), nil, 1), theirs) // the SDKs add that when they send
		})
	})
}

// The test above means something only if the SDKs do drop what they do not know.
func TestRecodingDropsUnknownFields(t *testing.T) {
	eachVendor(t, func(t *testing.T, v vendor, _ *scripted.Server) {
		recoded, err := v.recode([]byte(cmp.Or(v.novel, `{"model":"m","novel":1,"messages":[{"role":"user","novel":1,"content":[{"type":"text","text":"kept","novel":1}]}]}`)))
		if err != nil || bytes.Contains(recoded, []byte("novel")) || !bytes.Contains(recoded, []byte("kept")) {
			t.Errorf("got %s, %v", recoded, err)
		}
	})
}

func TestWeReadStreamsAsTheSDKsDo(t *testing.T) {
	eachVendor(t, func(t *testing.T, v vendor, server *scripted.Server) {
		rapid.Check(t, func(t *rapid.T) {
			stream := strings.ReplaceAll(v.stream(t), "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline"))
			play(server, scripted.Reply{Raw: stream, Times: 2})
			req := newRequest(t, v, server, "m")
			ours, err := req.Model.Provider.Complete(t.Context(), req, nil)
			check(t, err)
			theirs, err := v.converse(server.URL, scripted.Key)(t.Context())
			check(t, err)
			theirs.Message.Model = ours.Message.Model
			sameJSON(t, marshal(ours), marshal(theirs))
		})
	})
}

func TestTheSDKsWorkAgainstTheScriptedServer(t *testing.T) {
	eachVendor(t, func(t *testing.T, v vendor, server *scripted.Server) {
		rapid.Check(t, func(t *rapid.T) {
			turn := v.converse(server.URL, scripted.Key)
			for range 3 {
				want := drawReply(t, v)
				play(server, want)
				got, err := turn(t.Context())
				check(t, err)
				calls := got.Message.Calls()
				if got.Message.Text() != want.Text || len(calls) != len(want.Calls) || got.Usage.Prompt() == 0 || got.Usage.Output == 0 {
					t.Fatalf("got %s, want %+v", marshal(got), want)
				}
				for i, c := range calls {
					sameJSON(t, fmt.Append(nil, want.Calls[i].Args), c.Args)
				}
			}
		})
		play(server, scripted.Reply{Status: 429}, scripted.Reply{Text: "Half", Error: "Overloaded"})
		for key, want := range map[string]int{scripted.Key: 429, "wrong": cmp.Or(v.wrongKey, 401)} {
			if _, err := v.converse(server.URL, key)(t.Context()); v.status(err) != want {
				t.Errorf("got %v, want status %d", err, want)
			}
		}
		if _, err := v.converse(server.URL, scripted.Key)(t.Context()); err == nil || !strings.Contains(err.Error(), "Overloaded") {
			t.Errorf("got %v, want the error in the stream", err)
		}
	})
}
