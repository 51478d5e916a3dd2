package provider_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"cadre/internal/llm"
	"cadre/internal/provider"
)

type settings = map[string]provider.Settings

func TestResolve(t *testing.T) {
	const local = "http://127.0.0.1:1/v1" // never contacted
	both := env{"ANTHROPIC_API_KEY": "a", "OPENAI_API_KEY": "o", "OPENROUTER_API_KEY": "r"}
	moved := env{"OPENAI_BASE_URL": local, "ANTHROPIC_BASE_URL": local}
	for _, tc := range []struct {
		env          env
		within, name string
		want         string // a model, with "?" after it for a notice; or "error: " and part of the error
	}{
		{both, "", "", "anthropic/claude-sonnet-4-6"},
		{both, "", " Opus ", "anthropic/claude-opus-5-5"},
		{both, "", "GPT-5", "openai/gpt-5"},
		{both, "", "novel", "anthropic/novel"},
		{both, "", "Novel Model (copilot)", "anthropic/claude-sonnet-4-6?"},
		{both, "", "OpenAI/Novel", "openai/Novel"},
		{both, "", "openrouter/some/gpt-5:free", "openrouter/some/gpt-5:free"},
		{both, "", "anthropic/haiku", "anthropic/claude-haiku-4-5-20251001"},
		{both, "", "anthropic/claude-haiku-4-5-20990101", "anthropic/claude-haiku-4-5-20990101"},
		{both, "openai/gpt-5", "", "openai/gpt-5"},
		{both, "openai/gpt-5", "Inherit", "openai/gpt-5"},
		{both, "openai/gpt-5", "fast", "openai/gpt-6-luna"},
		{both, "openai/o3", "GPT-5 (copilot)", "openai/gpt-5"},
		{both, "openai/gpt-5", "Claude Sonnet 4.5", "openai/gpt-5?"},
		{both, "openai/gpt-5", "anthropic/opus", "anthropic/claude-opus-5-5"},
		{both, "anthropic/opus", "Claude Sonnet 4.5", "anthropic/claude-sonnet-4-5-20250929"},
		{both, "openrouter/x/y", "claude-sonnet-4-5-20250929", "openrouter/anthropic/claude-sonnet-4.5"},
		{both, "anthropic/opus", "CHEAP", "openai/gpt-5-nano"},
		{both, "anthropic/opus", "ping", "anthropic/claude-opus-5-5?"},
		{both, "anthropic/opus", "deepseek/x", "error: set DEEPSEEK_API_KEY"},
		{both, "", "meta/llama", `error: no provider "meta"`},
		{both, "", "openai/", "error: has no id"},
		{moved, "openai/qwen3", "haiku", "openai/qwen3?"},
		{moved, "openai/qwen3", "gpt-5", "openai/qwen3?"},
		{moved, "openai/gpt-5", "haiku", "openai/gpt-6-luna"},
		{moved, "anthropic/glm", "haiku", "anthropic/glm?"},
		{moved, "anthropic/claude-new-9", "haiku", "anthropic/claude-haiku-4-5-20251001"},
		{moved, "", "anthropic/claude-sonnet-4.5", "anthropic/claude-sonnet-4.5"},
		{env{"GEMINI_API_KEY": "g"}, "", "opus", "gemini/gemini-4-argon"},
		{env{"OPENAI_API_KEY": "o"}, "", "", "openai/gpt-6.1-sol"},
		{moved, "openai/gpt-5", "sonnet", "openai/gpt-6-sol"},
		{env{"AZURE_OPENAI_ENDPOINT": local}, "", "azure/mine", "error: set AZURE_OPENAI_API_KEY"},
		{env{"AZURE_OPENAI_API_KEY": "z"}, "", "azure/mine", "error: set AZURE_OPENAI_ENDPOINT"},
		{env{"OLLAMA_HOST": local}, "ollama/qwen3:8b", "haiku", "ollama/qwen3:8b?"},
		{both, "", "Local/some/repo:Q8_0", "local/some/repo:Q8_0"},
		{both, "local/some/repo", "other", "local/some/repo?"},
		{both, "", "local/--help", "error: neither a .gguf file nor"},
		{both, "", "local/absent.gguf", "error: there is no file"},
		{env{"OPENAI_BASE_URL": "localhost:8080"}, "", "", "error: set OPENAI_BASE_URL to the server's address"},
		{env{"ANTHROPIC_API_KEY": " "}, "", "haiku", "error: Hosted: set ANTHROPIC_API_KEY"},
	} {
		t.Run(tc.within+" "+tc.name, func(t *testing.T) {
			r := provider.NewRegistry(provider.Options{Getenv: tc.env.get,
				Aliases: map[string]string{"Cheap": "tiny", "tiny": "openai/gpt-5-nano", "ping": "pong", "pong": "ping"}})
			var within *llm.Model
			if tc.within != "" {
				within, _, _ = r.Resolve(tc.within, nil)
			}
			switch m, notice, err := r.Resolve(tc.name, within); {
			case err != nil:
				want, expected := strings.CutPrefix(tc.want, "error: ")
				equal(t, expected, true)
				holds(t, err.Error(), want)
				equal(t, errors.Is(err, provider.ErrNoProvider), strings.HasPrefix(err.Error(), "no model provider"))
			case notice != "":
				equal(t, m.Name()+"?", tc.want)
				holds(t, notice, tc.name, m.Name())
			default:
				equal(t, m.Name(), tc.want)
			}
		})
	}
}

func TestSettingsOverrideOnlyWhatTheySet(t *testing.T) {
	r := provider.NewRegistry(provider.Options{
		Getenv:    env{"ANTHROPIC_API_KEY": "a", "DEEPSEEK_API_KEY": "d"}.get,
		Providers: settings{"Anthropic": {Model: "claude-opus-5", ContextWindow: 5000, MaxRetries: new(0)}, "odd": {API: "grpc", APIKeyEnv: "ODD_KEY"}},
	})
	m, _, _ := r.Resolve("", nil)
	equal(t, [...]any{m.ID, m.Window, m.MaxOutput, m.MaxRetries, *m.Price}, [...]any{"claude-opus-5", 5000, 128000, 0, llm.Price{Input: 5, CacheRead: 0.5, CacheWrite: 6.25, Output: 25}})
	m, _, _ = r.Resolve("deepseek/novel", nil)
	equal(t, [...]any{m.Window, m.MaxRetries, m.Price == nil}, [...]any{0, 5, true})
	_, _, err := r.Resolve("odd/m", nil)
	holds(t, err.Error(), "providers.odd.api")
	holds(t, strings.Join(r.KeyVariables(), " "), "ODD_KEY", "GEMINI_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_AUTH_TOKEN", "!BASE_URL")
}

func TestWhichKeyIsSent(t *testing.T) {
	sent := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent <- r.Header.Get("X-Api-Key") + r.Header.Get("X-Goog-Api-Key") + r.Header.Get("Api-Key") + r.Header.Get("Authorization")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	url := server.URL
	for _, tc := range []struct {
		name      string
		env       env
		settings  provider.Settings
		sent, fix string
	}{
		{"anthropic", env{"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "k"}, provider.Settings{}, "k", "ANTHROPIC_API_KEY"},
		{"anthropic", env{"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "k", "ANTHROPIC_AUTH_TOKEN": "t"}, provider.Settings{}, "Bearer t", "ANTHROPIC_AUTH_TOKEN"},
		{"anthropic", env{"ANTHROPIC_API_KEY": "k", "ANTHROPIC_AUTH_TOKEN": "t"}, provider.Settings{BaseURL: url}, "", "api_key_env"},
		{"openai", env{"OPENAI_BASE_URL": url}, provider.Settings{}, "", "OPENAI_API_KEY"},
		{"openai", env{"OPENAI_API_KEY": "k"}, provider.Settings{BaseURL: url, APIKeyEnv: "OPENAI_API_KEY"}, "Bearer k", "OPENAI_API_KEY"},
		{"new", env{"OPENAI_API_KEY": "k"}, provider.Settings{API: "chat", BaseURL: url}, "", "providers.new.api_key_env"},
		{"ollama", env{"OLLAMA_HOST": strings.TrimPrefix(url, "http://")}, provider.Settings{ContextWindow: 9}, "", "OLLAMA_API_KEY"},
		{"gemini", env{"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "k"}, provider.Settings{}, "k", "GEMINI_API_KEY"},
		{"azure", env{"AZURE_OPENAI_API_KEY": "k"}, provider.Settings{BaseURL: url}, "k", "AZURE_OPENAI_API_KEY"},
		{"azure", env{"AZURE_OPENAI_ENDPOINT": url, "AZURE_OPENAI_AD_TOKEN": "t"}, provider.Settings{}, "Bearer t", "AZURE_OPENAI_AD_TOKEN"},
	} {
		m, _, err := provider.NewRegistry(provider.Options{Getenv: tc.env.get, Providers: settings{tc.name: tc.settings}}).Resolve(tc.name+"/m", nil)
		if err != nil {
			t.Fatal(err)
		}
		_, err = m.Provider.Complete(t.Context(), &llm.Request{Model: m, Messages: []*llm.Message{user()}}, nil)
		fails(t, err, llm.Permanent, tc.fix)
		equal(t, <-sent, tc.sent)
	}
}

func TestList(t *testing.T) {
	tiers := 0
	for _, p := range provider.NewRegistry(provider.Options{Getenv: env{"OLLAMA_HOST": "[::1]"}.get}).List() {
		equal(t, p.Ready, false)
		if p.Name == "ollama" {
			equal(t, p.BaseURL, "http://[::1]:11434/v1")
		}
		equal(t, p.Default != "", slices.ContainsFunc(p.Models, func(m provider.ModelInfo) bool { return m.ID == p.Default }))
		for _, m := range p.Models {
			if m.Window == 0 || m.Price == nil || m.Price.CacheRead > m.Price.Input || m.Price.CacheWrite < m.Price.Input {
				t.Errorf("%s/%s has doubtful facts: %+v %+v", p.Name, m.ID, m, m.Price)
			}
			tiers += len(strings.FieldsFunc(m.Tier, func(r rune) bool { return r == ',' }))
		}
	}
	equal(t, tiers, 5*3+6) // every tier of every preset is in the table
}

func TestWhichAPIAndAddress(t *testing.T) {
	for _, tc := range []struct {
		name     string
		env      env
		settings provider.Settings
		want     string
	}{
		{"openai", nil, provider.Settings{}, "responses https://api.openai.com/v1"},
		{"openai", env{"OPENAI_BASE_URL": "http://a.test/v1"}, provider.Settings{}, "chat http://a.test/v1"},
		{"openai", env{"OPENAI_BASE_URL": "http://a.test/v1"}, provider.Settings{API: "responses"}, "responses http://a.test/v1"},
		{"azure", env{"AZURE_OPENAI_ENDPOINT": "https://a.test/"}, provider.Settings{}, "responses https://a.test/openai/v1"},
		{"azure", env{"AZURE_OPENAI_ENDPOINT": "https://a.test/openai/v1/"}, provider.Settings{}, "responses https://a.test/openai/v1"},
		{"azure", env{"AZURE_OPENAI_ENDPOINT": "https://a.test/openai/responses?api-version=1"}, provider.Settings{}, "responses https://a.test/openai/v1"},
		{"lmstudio", env{"LMSTUDIO_HOST": "0.0.0.0"}, provider.Settings{}, "chat http://127.0.0.1:1234/v1"},
		{"local", nil, provider.Settings{API: "chat", BaseURL: "http://a.test/v1"}, "chat http://a.test/v1"},
	} {
		all := provider.NewRegistry(provider.Options{Getenv: tc.env.get, Providers: settings{tc.name: tc.settings}}).List()
		p := all[slices.IndexFunc(all, func(p provider.Info) bool { return p.Name == tc.name })]
		equal(t, p.API+" "+p.BaseURL, tc.want)
	}
}

func TestHeadersAndProxy(t *testing.T) {
	eachFormat(t, func(t *testing.T, api string) {
		sent := make(chan *http.Request, 1)
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			sent <- r
			http.Error(w, "I do not know "+r.Header.Get("X-Gate")+" or "+r.Header.Get("X-Token"), http.StatusForbidden)
		}))
		defer proxy.Close()
		c, vars := newTalk(t, api), env{"PROXY": strings.Replace(proxy.URL, "//", "//me:pw@", 1)}
		options := provider.Options{Getenv: vars.get, Providers: settings{"p": {
			API: api, BaseURL: c.server.URL, Proxy: "${PROXY}", Headers: map[string]string{"X-Gate": "Pass ${GATE}", "X-Token": "written-out-in-full", "User-Agent": "mine"},
		}}}
		_, _, err := provider.NewRegistry(options).Resolve("p/m", nil)
		holds(t, err.Error(), "set GATE")

		vars["GATE"] = "open-sesame"
		r := provider.NewRegistry(options)
		holds(t, strings.Join(r.KeyVariables(), " "), " GATE ", " PROXY ")
		c.Model, _, _ = r.Resolve("p/m", nil)
		_, err = c.try()
		fails(t, err, llm.Permanent, "I do not know Pass [key] or [key]")
		got := <-sent
		equal(t, [...]string{"http://" + got.URL.Host, got.Header.Get("X-Gate"), got.UserAgent(), got.Header.Get("Proxy-Authorization")},
			[...]string{c.server.URL, "Pass open-sesame", "mine", "Basic bWU6cHc="})

		proxy.Close()
		c.Model, _, _ = provider.NewRegistry(options).Resolve("p/m", nil)
		_, err = c.try()
		fails(t, err, llm.Permanent, "cannot connect to the proxy", "!pw@")
	})
}

func TestAnInterruptEndsTheLookForLocalServers(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		interrupt()
		<-r.Context().Done()
	}))
	defer server.Close()
	r := provider.NewRegistry(provider.Options{Getenv: env{"OLLAMA_HOST": server.URL}.get})
	r.Discover(ctx, false)
	_, _, err := r.Resolve("", nil)
	holds(t, err.Error(), "!ollama at")
}
