package provider_test

import (
	"bytes"
	"encoding/json"
	"image"
	"image/gif"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cadre/internal/llm"
	"cadre/internal/provider"
	"cadre/internal/scripted"
)

func read(args any) scripted.Call { return scripted.Call{Name: "read", Args: args} }

func TestAReplyArrivesInPiecesAndWhole(t *testing.T) {
	eachFormat(t, func(t *testing.T, api string) {
		usage := scripted.Usage{Input: 7, CacheRead: 100, CacheWrite: 20, Output: 9}
		if api == "gemini" { // which does not bill for writing to its cache
			usage.CacheWrite = 0
		}
		c := newTalk(t, api, scripted.Reply{Thinking: "Hmm, é.", Text: "Let me look.", Usage: &usage,
			Calls: []scripted.Call{read(`{ "path": "a<b>.go" }`), read("")}})
		shown := map[bool][]string{}
		reply, err := c.Model.Provider.Complete(t.Context(), &c.Request, func(d llm.Delta) { shown[d.Thinking] = append(shown[d.Thinking], d.Text) })
		if err != nil {
			t.Fatal(err)
		}
		equal(t, outline(reply.Message), `~Hmm, é. | Let me look. | read{"path":"a<b>.go"} | read{}`)
		equal(t, strings.Join(shown[true], "/")+"/"+strings.Join(shown[false], "/"), "Hmm/, é/./Let m/e loo/k.")
		equal(t, reply.Usage, llm.Usage(usage))
		equal(t, reply.Message.Model, c.Model.Name())
		holds(t, c.lastRequest(), `"tools":[{`, "<files>", "!\n")
	})
}

func TestRepliesFollowTheirContent(t *testing.T) {
	whole, half := read(`{"a":1}`), read(`{"a":"x`)
	for name, tc := range map[string]struct {
		reply scripted.Reply
		want  string
		stop  llm.Stop
	}{
		"stop with calls":       {scripted.Reply{Stop: "stop", Calls: []scripted.Call{whole}}, `read{"a":1}`, llm.Finished},
		"tool_calls with none":  {scripted.Reply{Stop: "tool_calls", Text: "Hi"}, "Hi", llm.Finished},
		"cut off in a call":     {scripted.Reply{Stop: "length", Calls: []scripted.Call{whole, half}}, `read{"a":1} | read{}!`, llm.CutOff},
		"cut off before args":   {scripted.Reply{Stop: "length", Calls: []scripted.Call{read("")}}, `read{}!`, llm.CutOff},
		"malformed arguments":   {scripted.Reply{Calls: []scripted.Call{half, read("[1]"), read("null")}}, `read{}! | read{}! | read{}`, llm.Finished},
		"a made-up tool's name": {scripted.Reply{Calls: []scripted.Call{{Name: "fs.read é"}, {}}}, `fs.read é{} | {}`, llm.Finished},
		"refusal":               {scripted.Reply{Stop: "refusal"}, "", llm.Refused},
		"blank":                 {scripted.Reply{Text: "\n\n"}, "", llm.Finished},
		"only thinking":         {scripted.Reply{Thinking: "Hmm", Stop: "length"}, "~Hmm", llm.CutOff},
	} {
		t.Run(name, func(t *testing.T) {
			eachFormat(t, func(t *testing.T, api string) {
				if api == "gemini" && strings.Contains(tc.want, "!") {
					t.Skip("Gemini sends only whole calls; see TestGeminiNeverSendsHalfACall")
				}
				tc.reply.NoUsage = true
				c := newTalk(t, api, tc.reply, scripted.Reply{Text: "The history was accepted."})
				reply := c.turn()
				equal(t, outline(reply.Message), tc.want)
				equal(t, reply.Stop, tc.stop)
				equal(t, reply.Usage, llm.Usage{})
				c.turn()
			})
		})
	}
}

func TestGeminiNeverSendsHalfACall(t *testing.T) {
	calls := []scripted.Call{read(`{"a":1}`), read(`{"a":"x`)}
	c := newTalk(t, "gemini", scripted.Reply{Calls: calls}, scripted.Reply{Calls: calls, Stop: "length"})
	_, err := c.try()
	fails(t, err, llm.Transient, "malformed_function_call")
	reply := c.turn()
	equal(t, outline(reply.Message), `read{"a":1}`)
	equal(t, reply.Stop, llm.CutOff)
}

func TestRepeatedIDsAreReplaced(t *testing.T) {
	eachFormat(t, func(t *testing.T, api string) {
		same := scripted.Call{ID: "call_0", Name: "read"}
		c := newTalk(t, api, scripted.Reply{Calls: []scripted.Call{same, same}, Times: 3})
		first := c.turn().Message.Calls()
		equal(t, len(first), 2)
		equal(t, first[0].ID, "call_0")
		c.turn()
		c.turn() // the server refuses a history with duplicates
	})
}

// signature matches any that the scripted server makes.
const signature = `"[\w+/]{43}="`

func TestReasoningGoesBackOnlyToItsProvider(t *testing.T) {
	eachFormat(t, func(t *testing.T, api string) {
		c := newTalk(t, api,
			scripted.Reply{Thinking: "private \"thought\"\n", Calls: []scripted.Call{read(nil)}},
			scripted.Reply{Text: "Same provider.", ExpectRequest: []string{`private \\"thought`, signature}, RejectRequest: []string{"skip_thought"}},
			scripted.Reply{Text: "Another.", RejectRequest: []string{"private", signature, "phase"}})
		c.turn()
		transcript, _ := json.Marshal(c.Messages)
		c.Messages = nil
		if err := json.Unmarshal(transcript, &c.Messages); err != nil {
			t.Fatal(err)
		}
		c.turn()
		c.Model.ProviderName = "another"
		c.turn()
	})
}

func TestRejectedReasoningIsStale(t *testing.T) {
	eachFormat(t, func(t *testing.T, api string) {
		c := newTalk(t, api, scripted.Reply{Thinking: "true", Text: "Hi"})
		c.Effort, c.wantFaults = "high", 1
		c.turn()
		transcript, _ := json.Marshal(c.Messages)
		c.Messages = nil
		_ = json.Unmarshal(regexp.MustCompile(`[\w+/]{43}=`).ReplaceAll(transcript, []byte("AAAA")), &c.Messages)
		_, err := c.try()
		fails(t, err, llm.StaleReasoning)
		equal(t, len(c.server.Requests()), 2)
	})
}

func TestImagesReachTheModel(t *testing.T) {
	eachFormat(t, func(t *testing.T, api string) {
		c := newTalk(t, api, scripted.Reply{Calls: []scripted.Call{read(nil), read(nil)}, Times: 2})
		c.Messages[0].Blocks = append(c.Messages[0].Blocks, llm.Block{Image: new(picture())})
		c.turn()
		c.Messages[2].Blocks[0].Result.Images = []llm.Image{picture(), picture()}
		c.turn()
		equal(t, strings.Count(c.lastRequest(), "iVBOR"), 3)
	})
}

func TestGeminiGetsImagesInAFormThatItTakes(t *testing.T) {
	var data bytes.Buffer
	_ = gif.Encode(&data, image.NewGray(image.Rect(0, 0, 2, 2)), nil)
	for _, id := range []string{"gemini-2.5-flash", "gemini-3.8-flash"} {
		c := newTalk(t, "gemini", scripted.Reply{Calls: []scripted.Call{read(nil), read(nil)}, Times: 2})
		c.use("gemini", id)
		c.turn()
		c.Messages[2].Blocks[0].Result.Images = []llm.Image{{MediaType: "image/gif", Data: data.Bytes()}}
		c.turn()
		holds(t, c.lastRequest(), "iVBOR")
	}
}

// The server refuses ids, reasoning and signatures that are not of its format, and calls that lack one.
func TestAConversationCanChangeProviderAtAnyTurn(t *testing.T) {
	c := newTalk(t, "chat")
	rapid.Check(t, func(t *rapid.T) {
		c.Messages = c.Messages[:1]
		oneName := rapid.Bool().Draw(t, "the provider's api is what changes")
		for _, api := range rapid.SliceOfN(rapid.SampledFrom(provider.APIs()), 2, 8).Draw(t, "apis") {
			reply := scripted.Reply{Thinking: rapid.SampledFrom([]string{"", "Hmm"}).Draw(t, "thinking")}
			if !oneName {
				reply.Text = rapid.SampledFrom([]string{"", "So"}).Draw(t, "text")
				for _, id := range rapid.SliceOfN(rapid.SampledFrom([]string{"", "functions.read:0", strings.Repeat("x", 50), strings.Repeat("é", 50)}), 0, 3).Draw(t, "ids") {
					reply.Calls = append(reply.Calls, scripted.Call{ID: id, Name: "read"})
				}
			}
			c.server.Load(script(reply))
			if c.use(api, "m"); oneName {
				c.Model.ProviderName = "same"
			}
			c.turn()
		}
	})
}

func TestEachTurnReadsTheLastFromTheCache(t *testing.T) {
	eachFormat(t, func(t *testing.T, api string) {
		c := newTalk(t, api, scripted.Reply{Text: "One."}, scripted.Reply{Calls: slices.Repeat([]scripted.Call{read(nil)}, 40), Times: -1})
		previous := 0
		for range 5 {
			usage := c.turn().Usage
			equal(t, usage.CacheRead, previous)
			previous = usage.Prompt()
		}
		c.System[2], c.Messages = "Another agent's own section.", c.Messages[:1]
		if c.turn().Usage.CacheRead == 0 {
			t.Error("the tools were not read from the cache")
		}
	})
}

// Whoever wrote a history, and whatever is in it, every API takes it.
func TestAnyHistoryIsAccepted(t *testing.T) {
	eachFormat(t, func(t *testing.T, api string) {
		c := newTalk(t, api, scripted.Reply{Text: "Fine.", Times: -1})
		text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", " \n", "\xff\xfe", `"}]}`, "functions.read:", strings.Repeat("x", 70)}))
		rapid.Check(t, func(t *rapid.T) {
			c.System = rapid.SliceOfN(text, 0, 6).Draw(t, "system")
			c.Messages = []*llm.Message{user(llm.Block{Text: text.Draw(t, "prompt")})}
			for turn := range rapid.IntRange(0, 4).Draw(t, "turns") {
				m := &llm.Message{Role: llm.Assistant, Model: "other/m", Blocks: []llm.Block{
					{Thinking: &llm.Thinking{Form: rapid.SampledFrom([]string{"thinking", "reasoning_details", "reasoning_item", "thought"}).Draw(t, "form"), Text: "x", Signature: "[{}]"}},
					{Text: text.Draw(t, "text"), Signature: "s"},
				}}
				next := user()
				for i := range rapid.IntRange(0, 3).Draw(t, "calls") {
					id := text.Draw(t, "id") + string(rune('a'+turn)) + string(rune('a'+i))
					m.Blocks = append(m.Blocks, llm.Block{Call: &llm.Call{ID: id, Name: text.Draw(t, "name"), Args: json.RawMessage("{}"), Signature: "s"}})
					next.Blocks = append(next.Blocks, llm.Block{Result: &llm.Result{CallID: id, Text: text.Draw(t, "result"),
						IsError: rapid.Bool().Draw(t, "error"), Images: slices.Repeat([]llm.Image{picture()}, rapid.IntRange(0, 2).Draw(t, "images"))}})
				}
				next.Blocks = append(next.Blocks, llm.Block{Text: text.Draw(t, "note")})
				c.Messages = append(c.Messages, m, next)
			}
			if _, err := c.try(); err != nil {
				t.Fatal(err)
			}
		})
	})
}

func TestSamplingSuitsTheModel(t *testing.T) {
	warm := new(1.5)
	for _, tc := range []struct {
		api, id  string
		sampling llm.Sampling
		want     []string
	}{
		{"anthropic", "claude-sonnet-4-6", llm.Sampling{}, []string{`"max_tokens":128000`, "!thinking", "!effort", "!temperature"}},
		{"anthropic", "claude-sonnet-4-6", llm.Sampling{Temperature: warm}, []string{`"temperature":1,`}},
		{"anthropic", "claude-sonnet-4-6", llm.Sampling{Temperature: warm, Effort: "xhigh"}, []string{`"adaptive"`, `"effort":"max"`, "!temperature"}},
		{"anthropic", "claude-opus-5-5", llm.Sampling{Temperature: warm, Effort: "none"}, []string{`"effort":"low"`, "!thinking", "!temperature"}},
		{"anthropic", "claude-haiku-4-5", llm.Sampling{Effort: "high", MaxOutputTokens: 1e6}, []string{`"budget_tokens":8192`, `"max_tokens":64000`, "!effort"}},
		{"anthropic", "claude-haiku-4-5", llm.Sampling{Effort: "high", MaxOutputTokens: 1000}, []string{"!thinking"}},
		{"anthropic", "claude-new-9", llm.Sampling{Effort: "medium"}, []string{`"adaptive"`, `"max_tokens":32000`}},
		{"chat", "local", llm.Sampling{}, []string{"!max_", "!effort", "!temperature", "!cache_control"}},
		{"chat", "local", llm.Sampling{Temperature: new(0.0), MaxOutputTokens: 50, Effort: "max"}, []string{`"temperature":0`, `"max_tokens":50`, `"reasoning_effort":"high"`}},
		{"chat", "gpt-5", llm.Sampling{Temperature: warm, MaxOutputTokens: 50, Effort: "none"}, []string{`"max_completion_tokens":50`, `"minimal"`, "!temperature"}},
		{"chat", "gpt-4.1", llm.Sampling{Effort: "high"}, []string{"!effort"}},
		{"chat", "gpt-5.5", llm.Sampling{Effort: "high"}, []string{"!effort"}},
		{"chat", "gpt-6-sol", llm.Sampling{}, []string{`"reasoning_effort":"none"`}},
		{"responses", "gpt-6-sol", llm.Sampling{Temperature: warm}, []string{`"summary":"auto"`, "encrypted_content", "!effort", "!temperature", "!max_"}},
		{"responses", "gpt-6-astra", llm.Sampling{Effort: "none", MaxOutputTokens: 1}, []string{`"effort":"low"`, `"max_output_tokens":16`}},
		{"responses", "gpt-4.1", llm.Sampling{Temperature: warm, Effort: "high"}, []string{`"temperature":1.5`, "!reasoning"}},
		{"gemini", "gemini-3.8-flash", llm.Sampling{}, []string{`"generationConfig":{"thinkingConfig":{"includeThoughts":true}}`}},
		{"gemini", "gemini-3-pro-preview", llm.Sampling{Temperature: warm, Effort: "medium", MaxOutputTokens: 1e6}, []string{`"HIGH"`, `"maxOutputTokens":64000,"temperature":1.5`}},
		{"gemini", "models/gemini-2.5-pro", llm.Sampling{Effort: "max"}, []string{`"thinkingBudget":24576`}},
	} {
		t.Run(tc.id, func(t *testing.T) {
			c := newTalk(t, tc.api, scripted.Reply{Text: "Hi"})
			c.use(tc.api, tc.id)
			c.Sampling = tc.sampling
			c.turn()
			holds(t, c.lastRequest(), tc.want...)
		})
	}
}

func TestARefusedOptionIsGivenUp(t *testing.T) {
	limit := llm.Sampling{MaxOutputTokens: 30000}
	for _, tc := range []struct {
		api      string
		sampling llm.Sampling
		status   int
		words    string
		want     string
	}{
		{"anthropic", limit, 400, "input length and `max_tokens` exceed context limit: 190000 + 30000 > 200000, decrease input length or `max_tokens` and try again", `"max_tokens":10000,`},
		{"anthropic", limit, 400, "max_tokens: 30000 > 8192, which is the maximum allowed number of output tokens for m", `"max_tokens":8192,`},
		{"anthropic", limit, 400, "'max_tokens' or 'max_completion_tokens' is too large: 30000. This model's maximum context length is 16384 tokens", `"max_tokens":4096,`},
		{"chat", limit, 400, "This model's maximum context length is 32768 tokens. However, you requested 35000 tokens (5000 in the messages, 30000 in the completion).", "!max_tokens"},
		{"chat", llm.Sampling{Temperature: new(0.2)}, 400, "Unsupported value: 'temperature' does not support 0.2 with this model.", "!temperature"},
		{"chat", llm.Sampling{Effort: "low"}, 400, `"llama3" does not support thinking`, "!effort"},
		{"chat", llm.Sampling{}, 500, "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj", "!iVBOR"},
		{"responses", llm.Sampling{Effort: "low"}, 400, "Your organization must be verified to generate reasoning summaries.", `"reasoning":{"effort":"low"},"include"`},
		{"responses", llm.Sampling{}, 400, "Encrypted content is not supported with this model.", "!reasoning"},
		{"gemini", llm.Sampling{}, 400, "Thinking_config.include_thoughts is only enabled when thinking is enabled.", "!thinking"},
		{"gemini", llm.Sampling{Effort: "low"}, 400, "Thinking level is not supported for this model.", "!thinkingLevel"},
	} {
		t.Run(tc.words[:20], func(t *testing.T) {
			refusal := scripted.Reply{Status: tc.status, Error: tc.words}
			c := newTalk(t, tc.api, refusal, scripted.Reply{Text: "Hi"})
			c.Sampling, c.Messages = tc.sampling, []*llm.Message{user(llm.Block{Image: new(picture())})}
			c.turn()
			holds(t, c.lastRequest(), tc.want)

			refusal.Times = -1
			c.server.Load(script(refusal))
			if _, err := c.try(); err == nil || len(c.server.Requests()) > 4 {
				t.Errorf("a lasting refusal gave %v after %d requests", err, len(c.server.Requests())-2)
			}
		})
	}
}
