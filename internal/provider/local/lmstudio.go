package local

import (
	"context"
	"slices"
	"sync"
	"time"

	"cadre/internal/provider/wire"
)

// LMStudio is the REST API that LM Studio has had since 0.4.
type LMStudio struct {
	// loading lets one agent load at a time, since each request would get an instance of its own.
	loading sync.Mutex
}

// Advice implements Server.
func (*LMStudio) Advice() (getModel, widen string) {
	return "download one in LM Studio", "load it with `lms load --context-length 32768`"
}

// Models implements Server. A loaded model is listed once for each instance, by the id that reaches it.
func (*LMStudio) Models(ctx context.Context, s *wire.Service) ([]Model, error) {
	list, err := s.Query(ctx, prompt(s), "/api/v1/models", nil, "models")
	var models []Model
	for _, entry := range list.Get(`models.#(type=="llm")#`).Array() {
		m := Model{ID: entry.Get("key").Str, Bytes: entry.Get("size_bytes").Int(), Tools: entry.Get("capabilities.trained_for_tool_use").Bool()}
		for _, instance := range entry.Get("loaded_instances").Array() {
			m.ID, m.Window, m.Loaded = instance.Get("id").Str, int(instance.Get("config.context_length").Int()), true
			models = append(models, m)
		}
		if !m.Loaded {
			models = append(models, m)
		}
	}
	return models, err
}

// Load implements Server.
func (l *LMStudio) Load(ctx context.Context, s *wire.Service, id string, progress func(string)) (int, error) {
	for !l.loading.TryLock() {
		if time.Sleep(pollInterval); ctx.Err() != nil {
			return 0, ctx.Err()
		}
	}
	defer l.loading.Unlock()
	models, err := l.Models(ctx, s)
	i := slices.IndexFunc(models, func(m Model) bool { return m.ID == id })
	switch {
	case i < 0: // it may still know the name, and will say so if not
		return 0, err
	case models[i].Loaded:
		return models[i].Window, nil
	}
	progress("LM Studio is loading " + id)
	loaded, err := s.Query(ctx, s.Patience(), "/api/v1/models/load", struct {
		naming
		Echo bool `json:"echo_load_config"`
	}{naming{id}, true}, "instance_id")
	return int(loaded.Get("load_config.context_length").Int()), err
}
