package local

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/tidwall/gjson"

	"cadre/internal/provider/wire"
)

// LlamaCpp is llama-server's own API, with one model or as a router of several.
type LlamaCpp struct{}

// pollInterval is how often a server that is loading gets asked again.
const pollInterval = 50 * time.Millisecond

// Advice implements Server.
func (LlamaCpp) Advice() (getModel, widen string) {
	return "start llama-server with one, and with --jinja", "start llama-server with -c 32768"
}

// Models implements Server.
func (LlamaCpp) Models(ctx context.Context, s *wire.Service) ([]Model, error) {
	props, err := s.Query(ctx, prompt(s), "/props", nil, "default_generation_settings")
	if err != nil {
		return nil, err
	}
	list, err := s.Query(ctx, prompt(s), "/v1/models", nil, "data")
	tools := props.Get("chat_template_caps.supports_tools") // a router does not say
	var models []Model
	for _, entry := range list.Get("data").Array() {
		state := entry.Get("status.value")
		models = append(models, Model{
			ID: entry.Get("id").Str, Window: windowIn(props), Bytes: entry.Get("meta.size").Int(),
			Loaded: !state.Exists() || state.Str == "loaded", Tools: !tools.Exists() || tools.Bool(),
		})
	}
	return models, err
}

// windowIn returns that of one slot, which may be only a share of the server's context.
func windowIn(props gjson.Result) int {
	return int(props.Get("default_generation_settings.n_ctx").Int())
}

// Load implements Server.
func (LlamaCpp) Load(ctx context.Context, s *wire.Service, id string, progress func(string)) (int, error) {
	deadline := time.Now().Add(s.Patience())
	for first := true; ; first = false {
		props, err := s.Query(ctx, prompt(s), "/props", nil, "default_generation_settings")
		if props.Get("role").Str == "router" {
			props, err = s.Query(ctx, s.Patience(), "/props?model="+url.QueryEscape(id), nil, "default_generation_settings")
		}
		if status(err) != http.StatusServiceUnavailable || time.Now().After(deadline) {
			return windowIn(props), err
		}
		if first {
			progress("llama-server is loading its model")
		}
		time.Sleep(pollInterval)
	}
}
