package provider_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"cadre/internal/llm"
	"cadre/internal/provider"
	"cadre/internal/scripted"
)

func TestFailuresAreClassed(t *testing.T) {
	type reply = scripted.Reply
	call := []scripted.Call{read(`{"path":"a.go"}`)}
	for name, tc := range map[string]struct {
		reply reply
		kind  llm.ErrorKind
		says  string
	}{
		"rate limit":         {reply{Status: 429, Error: "Slow down"}, llm.Transient, "HTTP 429: Slow down"},
		"overloaded":         {reply{Status: 529}, llm.Transient, "529"},
		"gateway page":       {reply{Status: 502, Raw: "<html>Bad gateway</html>"}, llm.Transient, "!<html>"},
		"told not to retry":  {reply{Status: 500, Headers: map[string]string{"x-should-retry": "false"}}, llm.Permanent, "500"},
		"told to retry":      {reply{Status: 400, Headers: map[string]string{"x-should-retry": "true"}}, llm.Transient, "400"},
		"bad request":        {reply{Status: 400, Error: "no\x1b[2J\ngood"}, llm.Permanent, "no [2J good"},
		"echoed key":         {reply{Status: 401, Error: "Bad key " + scripted.Key}, llm.Permanent, "Bad key [key]; set TEST_KEY"},
		"quota":              {reply{Status: 429, Raw: `{"error":{"message":"You exceeded your quota","code":"insufficient_quota"}}`}, llm.Permanent, "credit"},
		"credit":             {reply{Status: 400, Error: "Your credit balance is too low"}, llm.Permanent, "choose another model"},
		"no such model":      {reply{Status: 404, Error: "model: m"}, llm.Permanent, "cadre models"},
		"413":                {reply{Status: 413, Raw: "<html>Too large</html>"}, llm.Overflow, "413"},
		"llama.cpp":          {reply{Status: 400, Error: "request (9000 tokens) exceeds the available context size (4096 tokens), try increasing it"}, llm.Overflow, "9000"},
		"vLLM":               {reply{Status: 400, Raw: `{"object":"error","message":"This model's maximum context length is 4096 tokens.","code":400}`}, llm.Overflow, "4096"},
		"Ollama":             {reply{Status: 500, Raw: `{"error":"the input length exceeds the context length"}`}, llm.Overflow, "input length"},
		"Gemini":             {reply{Status: 400, Raw: `[{"error":{"message":"The input token count exceeds the maximum number of tokens allowed"}}]`}, llm.Overflow, "input token"},
		"Gemini's key":       {reply{Status: 400, Raw: `{"error":{"code":400,"message":"Not valid","details":[{"reason":"API_KEY_INVALID"}]}}`}, llm.Permanent, "set TEST_KEY"},
		"cut in a call":      {reply{Calls: call, Cut: true}, llm.Transient, "broke off"},
		"cut in an event":    {reply{Raw: `data: {"choices":[{"delta":{"cont`}, llm.Transient, "broke off"},
		"nothing but DONE":   {reply{Raw: events("[DONE]")}, llm.Transient, "broke off"},
		"error in stream":    {reply{Text: "Half an answer", Error: "Overloaded"}, llm.Transient, "Overloaded"},
		"error as JSON":      {reply{Raw: `{"error":{"message":"No luck","code":400}}`}, llm.Permanent, "No luck"},
		"error as a string":  {reply{Raw: events(`{"error":"No luck"}`, "[DONE]")}, llm.Transient, "No luck"},
		"overflow in stream": {reply{Raw: events(`{"error":{"message":"Context size has been exceeded.","code":500}}`)}, llm.Overflow, "Context size"},
		"other JSON":         {reply{Raw: `{"status":"ok"}`}, llm.Permanent, "base_url"},
		"web page":           {reply{Raw: "\n<!doctype html>"}, llm.Permanent, "at http://127.0.0.1"},
		"plain text":         {reply{Raw: "It works", Headers: map[string]string{"content-type": "text/plain"}}, llm.Permanent, "base_url"},
		"404":                {reply{Status: 404, Raw: "404 page not found"}, llm.Permanent, "base_url"},
	} {
		t.Run(name, func(t *testing.T) {
			eachFormat(t, func(t *testing.T, api string) {
				_, err := newTalk(t, api, tc.reply).try()
				fails(t, err, tc.kind, "my-"+api, tc.says)
			})
		})
	}
}

func TestTheWindowAndTheKeyAreEnforced(t *testing.T) {
	eachFormat(t, func(t *testing.T, api string) {
		c := newTalk(t, api)
		c.server.Load(scripted.Script{Window: 5})
		_, err := c.try()
		fails(t, err, llm.Overflow)
		for _, key := range []string{"sk-wrong-key", "sk-wrong\nkey"} {
			c.Model, c.wantFaults = connect(t, provider.Settings{API: api, BaseURL: c.server.URL}, "m", key), 1
			_, err = c.try()
			fails(t, err, llm.Permanent, "set TEST_KEY", "!sk-wrong")
		}
	})
}

func TestRetryAfter(t *testing.T) {
	for want, headers := range map[time.Duration]map[string]string{
		250 * time.Millisecond: {"retry-after-ms": "250", "retry-after": "9"},
		2 * time.Second:        {"retry-after": "2"},
		24 * time.Hour:         {"retry-after": "Fri, 31 Dec 2100 23:59:59 GMT"},
		0:                      {"retry-after": "NaN"},
	} {
		_, err := newTalk(t, "chat", scripted.Reply{Status: 429, Headers: headers}).try()
		fails(t, err, llm.Transient)
		e, _ := errors.AsType[*llm.Error](err)
		equal(t, e.RetryAfter, want)
	}
}

func TestGeminiAsksForAWaitInItsBody(t *testing.T) {
	_, err := newTalk(t, "gemini", scripted.Reply{Status: 429, Raw: `{"error":{"code":429,"details":[{"links":[]},{"retryDelay":"37.5s"}]}}`}).try()
	e, _ := errors.AsType[*llm.Error](err)
	equal(t, e.RetryAfter, 37500*time.Millisecond)
}

func TestSilence(t *testing.T) {
	eachFormat(t, func(t *testing.T, api string) {
		midway := scripted.Reply{Text: "Half an answer", Cut: true, Hang: true}
		c := newTalk(t, api, midway, midway, scripted.Reply{Hang: true})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if _, err := c.Model.Provider.Complete(ctx, &c.Request, func(llm.Delta) { cancel() }); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want the context's error", err)
		}
		c.Model = connect(t, provider.Settings{API: api, BaseURL: c.server.URL, IdleTimeout: 50 * time.Millisecond}, "m", scripted.Key)
		for range 2 {
			_, err := c.try()
			fails(t, err, llm.Transient, "no data for 50ms", "idle_timeout")
		}
	})
}

func TestAStreamLeftOpenAfterItsEndIsWhole(t *testing.T) {
	c := newTalk(t, "chat", scripted.Reply{Raw: deltas(`{"content":"Hi"}`), Hang: true})
	equal(t, outline(c.turn().Message), "Hi")
}

func TestAServerThatIsGone(t *testing.T) {
	c := newTalk(t, "chat", scripted.Reply{Text: "Hi"})
	c.turn()
	c.server.Close()
	_, err := c.try()
	fails(t, err, llm.Transient) // it answered before, so it may be restarting

	c.Model = connect(t, provider.Settings{API: "chat", BaseURL: c.server.URL + "/v1?key=hidden"}, "m", scripted.Key)
	_, err = c.try()
	fails(t, err, llm.Permanent, c.server.URL+"/v1/chat/completions", "providers.my-chat.base_url", "!hidden")
}

func TestADeadKeptConnectionIsNoFailure(t *testing.T) {
	var used sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, again := used.LoadOrStore(r.RemoteAddr, true); again {
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, deltas(`{"content":"Hi"}`))
	}))
	defer server.Close()
	c := newTalk(t, "chat")
	c.Model = connect(t, provider.Settings{API: "chat", BaseURL: server.URL}, "m", scripted.Key)
	for range 3 {
		equal(t, outline(c.turn().Message), "Hi")
	}
}

func TestBaseURLsAsPeopleWriteThem(t *testing.T) {
	for api, paths := range map[string][]string{
		"anthropic": {"/", "/v1", "/v1/messages"}, "chat": {"/v1/", "/v1/chat/completions"},
		"responses": {"/v1/", "/v1/responses"}, "gemini": {"/", "/v1beta", "/v1beta/models/"},
	} {
		c := newTalk(t, api, scripted.Reply{Text: "Hi", Times: -1})
		for _, path := range paths {
			c.Model = connect(t, provider.Settings{API: api, BaseURL: c.server.URL + path}, "m", " "+scripted.Key+"\r\n")
			c.turn()
		}
	}
}

func TestAKeyFollowsNoRedirectToAnotherServer(t *testing.T) {
	eachFormat(t, func(t *testing.T, api string) {
		c := newTalk(t, api)
		front := httptest.NewServer(http.RedirectHandler(c.server.URL+"/v1/messages", http.StatusTemporaryRedirect))
		defer front.Close()
		c.Model = connect(t, provider.Settings{API: api, BaseURL: front.URL}, "m", scripted.Key)
		_, err := c.try()
		fails(t, err, llm.Permanent, "redirect to "+c.server.URL)
		equal(t, len(c.server.Requests()), 0)
	})
}

func TestAnEndlessReplyIsStopped(t *testing.T) {
	event := events(`{"choices":[{"delta":{"content":"` + strings.Repeat("x", 1<<16) + `"}}]}`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, event)
		}
	}))
	defer server.Close()
	c := newTalk(t, "chat")
	c.Model = connect(t, provider.Settings{API: "chat", BaseURL: server.URL}, "m", scripted.Key)
	_, err := c.try()
	fails(t, err, llm.Permanent, "too large")
}

func TestManyAgentsKeepTheirConnections(t *testing.T) {
	const agents, turns = 64, 3
	eachFormat(t, func(t *testing.T, api string) {
		c := newTalk(t, api, scripted.Reply{Text: "Hi", Barrier: agents, Times: -1})
		var dials atomic.Int32
		ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{ConnectStart: func(_, _ string) { dials.Add(1) }})
		for range turns {
			var wg sync.WaitGroup
			for range agents {
				wg.Go(func() {
					req := &llm.Request{Model: c.Model, Messages: []*llm.Message{user(llm.Block{Text: "Go."})}}
					if _, err := c.Model.Provider.Complete(ctx, req, nil); err != nil {
						t.Error(err)
					}
				})
			}
			wg.Wait()
		}
		if n := dials.Load(); n >= 2*agents {
			t.Errorf("%d connections were opened for %d agents", n, agents)
		}
	})
}
