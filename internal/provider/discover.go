package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"cadre/internal/llm"
	"cadre/internal/provider/local"
	"cadre/internal/provider/wire"
)

// launcherName is the provider whose models cadre starts a server for.
const launcherName = "local"

// StartsServer reports whether a model's name can make cadre start a program, and download for it.
func StartsServer(name string) bool {
	providerName, _, qualified := strings.Cut(name, "/")
	return qualified && strings.EqualFold(strings.TrimSpace(providerName), launcherName)
}

// Hold keeps any server that cadre starts running until release is called.
func (r *Registry) Hold() (release func() error) { return r.launcher.Hold() }

// A sighting is what a local server said when it was last asked.
type sighting struct {
	models []local.Model
	err    error
}

// Discover asks the local servers for their models, all at once, and loads none. Unless all is set,
// it asks only those that the user has given an address or settings.
func (r *Registry) Discover(ctx context.Context, all bool) {
	var wg sync.WaitGroup
	for _, p := range r.providers {
		if p.server != nil && p.missing == "" && (all || p.moved || p.configured) {
			wg.Go(func() {
				if models, err := p.server.Models(ctx, &p.service); ctx.Err() == nil {
					p.seen.Store(&sighting{models, err})
				}
			})
		}
	}
	wg.Wait()
}

// sighted returns the models that a local server was seen to have.
func (p *provider) sighted() []local.Model {
	if seen := p.seen.Load(); seen != nil {
		return seen.models
	}
	return nil
}

// trouble says why a local server that was asked offers no default model. It is
// silent on one that the user never mentioned, and that is not there.
func (p *provider) trouble() string {
	seen := p.seen.Load()
	if seen == nil {
		return ""
	}
	e, failed := errors.AsType[*wire.QueryError](seen.err)
	switch getModel, _ := p.server.Advice(); {
	case failed && e.Status == 0 && !e.Slow && !p.moved && !p.configured:
		return ""
	case failed:
		return e.Error()
	case p.defaultID() == "":
		return fmt.Sprintf("%s is running at %s, but has no local model that takes tools; %s", p.name, p.service.Address(), getModel)
	}
	return ""
}

// firstLocal chooses among the servers that were seen running: the one with a
// model of that name, or else the one with the best default. It may return nil.
func (r *Registry) firstLocal(name string) *provider {
	var servers []*provider
	var defaults []local.Model
	for _, p := range r.providers {
		models := p.sighted()
		if p.findLocal(name) != "" {
			return p
		} else if p.server != nil && p.missing == "" && p.settings.Model != "" {
			servers, defaults = append(servers, p), append(defaults, local.Model{Tools: true, Loaded: true, Bytes: 1 << 62})
		} else if i := local.Best(models); i >= 0 {
			servers, defaults = append(servers, p), append(defaults, models[i])
		}
	}
	if i := local.Best(defaults); i >= 0 {
		return servers[i]
	}
	return nil
}

// findLocal returns the id of a model that was seen, or "".
func (p *provider) findLocal(name string) string {
	models := p.sighted()
	if i := slices.IndexFunc(models, func(m local.Model) bool {
		return strings.EqualFold(m.ID, name) || strings.EqualFold(m.ID, name+":latest")
	}); i >= 0 {
		return models[i].ID
	}
	return ""
}

// loader learns a model's window from its server. One that answers, but not as
// expected, may be a gateway that passes on only the model's API, so the run goes on.
func (p *provider) loader(id string) llm.Loader {
	return func(ctx context.Context, progress func(string)) (int, error) {
		once := func(notice string) {
			if _, repeated := p.told.LoadOrStore(notice, true); !repeated {
				progress(notice)
			}
		}
		window, err := p.server.Load(ctx, &p.service, id, progress)
		e, answered := errors.AsType[*wire.QueryError](err)
		switch _, widen := p.server.Advice(); {
		case err != nil && (!answered || e.Status == 0 || e.Status == http.StatusUnauthorized || e.Status >= http.StatusInternalServerError):
			return 0, err
		case window <= 0:
			once(fmt.Sprintf("%s did not say how large the window of %s is; if long conversations fail, set %s", p.name, id, p.setting("context_window")))
		default:
			local.WarnIfNarrow(id, window, widen, once)
		}
		return max(window, 0), nil
	}
}

// launched returns a model that cadre starts a server for.
func (r *Registry) launched(id string) (*llm.Model, error) {
	m := &llm.Model{ProviderName: launcherName, ID: id, Price: &llm.Price{}, MaxRetries: 2}
	var err error
	if m.Provider, m.Load, err = r.launcher.Model(id); err != nil {
		return nil, fmt.Errorf("model %q: %w", m.Name(), err)
	}
	return m, nil
}
