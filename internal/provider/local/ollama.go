package local

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"cadre/internal/llm"
	"cadre/internal/provider/wire"
)

// Ollama is that server's own API.
type Ollama struct{}

// A naming is the body of a request about one model.
type naming struct {
	Model string `json:"model"`
}

// Advice implements Server.
func (Ollama) Advice() (getModel, widen string) {
	return "get one with `ollama pull qwen3`", "start Ollama with OLLAMA_CONTEXT_LENGTH=32768"
}

// Models implements Server.
func (o Ollama) Models(ctx context.Context, s *wire.Service) ([]Model, error) {
	tags, err := s.Query(ctx, prompt(s), "/api/tags", nil, "models")
	if err != nil {
		return nil, err
	}
	windows, _ := o.windows(ctx, s) // without them, none is known to be loaded
	entries := tags.Get("models").Array()
	// One deadline covers them all. A model that is not described in time is not known to take tools.
	ctx, cancel := context.WithTimeout(ctx, prompt(s))
	defer cancel()
	described := make([]gjson.Result, len(entries))
	var wg sync.WaitGroup
	slots := make(chan struct{}, 8)
	for i, entry := range entries {
		slots <- struct{}{}
		wg.Go(func() {
			described[i], _ = s.Query(ctx, prompt(s), "/api/show", naming{entry.Get("name").Str}, "capabilities")
			<-slots
		})
	}
	wg.Wait()
	var models []Model
	for i, entry := range entries {
		can := func(what string) bool { return described[i].Get(`capabilities.#(=="` + what + `")`).Exists() }
		m := Model{ID: entry.Get("name").Str, Bytes: entry.Get("size").Int(), Tools: can("tools"), Remote: entry.Get("remote_host").Str != ""}
		if m.Window, m.Loaded = windows[untagged(m.ID)]; m.ID != "" && !can("embedding") {
			models = append(models, m)
		}
	}
	return models, nil
}

// windows returns those of the loaded models.
func (Ollama) windows(ctx context.Context, s *wire.Service) (map[string]int, error) {
	running, err := s.Query(ctx, prompt(s), "/api/ps", nil, "models")
	windows := map[string]int{}
	for _, m := range running.Get("models").Array() {
		windows[untagged(m.Get("name").Str)] = int(m.Get("context_length").Int())
	}
	return windows, err
}

func untagged(id string) string { return strings.TrimSuffix(strings.ToLower(id), ":latest") }

// Load implements Server. It asks even for a model that is loaded: if another
// program chose that one's window, cadre's first request would reset it.
func (o Ollama) Load(ctx context.Context, s *wire.Service, id string, progress func(string)) (int, error) {
	windows, err := o.windows(ctx, s)
	if err != nil {
		return 0, err
	}
	if _, loaded := windows[untagged(id)]; !loaded {
		progress("Ollama is loading " + id)
	}
	if _, err := s.Query(ctx, s.Patience(), "/api/generate", naming{id}, "done"); status(err) == http.StatusNotFound {
		return 0, &llm.Error{Message: "Ollama has no model " + id + "; get it with `ollama pull " + id + "`"}
	} else if err != nil {
		return 0, err
	}
	windows, err = o.windows(ctx, s)
	return windows[untagged(id)], err
}

// status returns the HTTP status of a failed query, or zero.
func status(err error) int {
	if e, ok := errors.AsType[*wire.QueryError](err); ok {
		return e.Status
	}
	return 0
}
