// Package provider knows which providers are set up and what their models can
// do, and turns the names that people write into models ready to be asked.
package provider

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"cadre/internal/llm"
	"cadre/internal/provider/local"
	"cadre/internal/provider/wire"
)

// Settings are one entry under `providers` in config.yaml. An entry named like
// a preset overrides only the fields that it sets, except that a BaseURL on
// another server gets a key only if APIKeyEnv names one.
type Settings struct {
	// API is one of APIs.
	API                string
	BaseURL, APIKeyEnv string
	// Model is the id of the provider's default model.
	Model string
	// ContextWindow, MaxOutputTokens and Price apply to all of the provider's models.
	ContextWindow, MaxOutputTokens int
	Price                          *llm.Price
	MaxRetries                     *int
	IdleTimeout                    time.Duration
	// Headers and Proxy may hold variables, written ${NAME}, which are then as secret as keys.
	Headers map[string]string
	Proxy   string
}

// Options are all that a Registry knows of the user's setup.
type Options struct {
	Providers map[string]Settings
	// Aliases replace one name of a model with another.
	Aliases map[string]string
	Getenv  func(string) string
	// Dir is where the relative path of a model's file starts.
	Dir string
}

// A Registry holds the providers, set up or not. It is safe for concurrent use.
type Registry struct {
	providers []*provider // the presets, then the others by name
	aliases   map[string]string
	launcher  *local.Launcher
}

// A provider is a preset and settings, joined with the environment.
type provider struct {
	preset
	settings Settings
	service  wire.Service
	// configured says that the user gave it settings, and moved an address.
	configured, moved bool
	// foreign says that the server is not the vendor's own, and may not have its models.
	foreign bool
	// missing says what to do before the provider can be used. It is empty when it is ready.
	missing string

	// Of a local server: what Discover found, and the notices that have been given.
	seen atomic.Pointer[sighting]
	told sync.Map
}

// NewRegistry does no I/O. A fault in a provider's settings is reported when that provider is asked for.
func NewRegistry(o Options) *Registry {
	r := &Registry{aliases: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(o.Aliases)) {
		r.aliases[aliasKey(name)] = o.Aliases[name]
	}
	for _, p := range presets() {
		r.providers = append(r.providers, &provider{preset: p})
	}
	for _, name := range slices.Sorted(maps.Keys(o.Providers)) {
		p := r.provider(name)
		if name == launcherName && o.Providers[name].BaseURL == "" {
			continue // the launcher's settings, and not a server of that name
		} else if p == nil {
			p = &provider{preset: preset{name: name}}
			r.providers = append(r.providers, p)
		}
		p.settings, p.configured = o.Providers[name], true
	}
	client := wire.NewClient(nil)
	getenv := func(name string) string {
		if name == "" {
			return ""
		}
		return strings.TrimSpace(o.Getenv(name))
	}
	for _, p := range r.providers {
		p.missing = p.setUp(getenv, client)
	}
	own := o.Providers[launcherName]
	r.launcher = &local.Launcher{
		Dir: o.Dir, Getenv: getenv, Hidden: r.KeyVariables, Client: client,
		Window: own.ContextWindow, MaxOutput: own.MaxOutputTokens, IdleTimeout: own.IdleTimeout,
	}
	return r
}

func (r *Registry) provider(name string) *provider {
	for _, p := range r.providers {
		if strings.EqualFold(p.name, name) {
			return p
		}
	}
	return nil
}

// KeyVariables returns every environment variable that may hold a provider's key, in order.
func (r *Registry) KeyVariables() []string {
	names := otherKeyVariables()
	for _, p := range presets() {
		names = append(names, p.keyVariable, p.tokenVariable)
	}
	for _, p := range r.providers {
		names = append(append(names, p.settings.APIKeyEnv), p.settings.variables()...)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	slices.Sort(names)
	return slices.Compact(names)
}
