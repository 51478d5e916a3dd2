package provider

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cadre/internal/llm"
	"cadre/internal/provider/local"
)

// ErrNoProvider is wrapped by the error of Resolve when nothing is set up, and Discover has found no model.
var ErrNoProvider = errors.New("no model provider is set up")

const howToGetAModel = `
  Hosted: set ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or OPENROUTER_API_KEY.
  Local: start Ollama, LM Studio or llama-server, and cadre finds it.
  Or install llama.cpp, and pass --model local/PATH.gguf or --model local/USER/REPO (from Hugging Face).
  Another server: set OPENAI_BASE_URL=http://HOST:PORT/v1 and pass --model openai/NAME.`

// Resolve returns the model that name stands for. Within is the conversation's
// model, or nil when name is to become that. A tier or bare name that within's
// provider does not have gives within, and a notice; only PROVIDER/ID leaves that provider.
func (r *Registry) Resolve(name string, within *llm.Model) (m *llm.Model, notice string, err error) {
	name = r.unalias(name)
	if strings.EqualFold(name, "inherit") {
		name = ""
	}
	if providerName, id, ok := strings.Cut(name, "/"); ok {
		m, err = r.qualified(strings.TrimSpace(providerName), strings.TrimSpace(id))
		return m, "", err
	}
	if within == nil {
		return r.first(name)
	}
	if name == "" || strings.EqualFold(name, within.ID) {
		return within, "", nil
	}
	if p := r.provider(within.ProviderName); p != nil && p.missing == "" {
		if id := p.find(name, within.ID); id != "" {
			return p.model(id), "", nil
		}
	}
	return within, fallbackNotice(name, within), nil
}

func fallbackNotice(name string, used *llm.Model) string {
	return fmt.Sprintf("model %q is not known at %s, so %s is used; model_aliases in config.yaml can map it", name, used.ProviderName, used.Name())
}

// unalias follows aliases, each at most once.
func (r *Registry) unalias(name string) string {
	var followed []string
	for {
		key := aliasKey(name)
		target, ok := r.aliases[key]
		if !ok || slices.Contains(followed, key) {
			return strings.TrimSpace(name)
		}
		name, followed = target, append(followed, key)
	}
}

func aliasKey(name string) string {
	if name = strings.ToLower(strings.TrimSpace(name)); name == "fast" {
		return "haiku"
	}
	return name
}

func isTier(name string) bool {
	return slices.Contains([]string{"haiku", "sonnet", "opus"}, aliasKey(name))
}

func (r *Registry) qualified(providerName, id string) (*llm.Model, error) {
	name, p := providerName+"/"+id, r.provider(providerName)
	switch {
	case p == nil && StartsServer(name):
		return r.launched(id)
	case p == nil:
		names := []string{launcherName}
		for _, p := range r.providers {
			names = append(names, p.name)
		}
		return nil, fmt.Errorf("model %q: there is no provider %q; start the name with one of %s, or add it under providers in config.yaml",
			name, providerName, strings.Join(names, ", "))
	case p.missing != "":
		return nil, fmt.Errorf("model %q: provider %s is not set up; %s", name, p.name, p.missing)
	case id == "":
		return nil, fmt.Errorf("model %q has no id; write %s/ID (`cadre models` lists the known ones)", name, p.name)
	}
	return p.model(cmp.Or(p.find(id, p.defaultID()), id)), nil
}

// first chooses the conversation's own model, for a bare name or none.
func (r *Registry) first(name string) (*llm.Model, string, error) {
	var ready []*provider
	for _, p := range r.providers {
		if p.missing == "" && p.server == nil {
			ready = append(ready, p)
		}
	}
	if len(ready) == 0 {
		p := r.firstLocal(name)
		if p == nil {
			return nil, "", r.noProvider()
		}
		ready = append(ready, p)
	}
	for _, p := range ready {
		if id := p.find(name, p.defaultID()); id != "" {
			return p.model(id), "", nil
		}
	}
	p := ready[max(slices.IndexFunc(ready, func(p *provider) bool { return p.defaultID() != "" }), 0)]
	switch {
	case name != "" && !isTier(name) && !strings.Contains(name, " "): // no id has a space
		return p.model(name), "", nil
	case p.defaultID() == "":
		return nil, "", fmt.Errorf("provider %s has no default model; pass --model %[1]s/ID, or set %s", p.name, p.setting("model"))
	}
	m := p.model(p.defaultID())
	if name == "" {
		return m, "", nil
	}
	return m, fallbackNotice(name, m), nil
}

// noProvider says what is missing from the providers that the user has begun to set up, or else how to begin.
func (r *Registry) noProvider() error {
	var begun, found string
	for _, p := range r.providers {
		if trouble := p.trouble(); trouble != "" {
			found += "\n  " + trouble + "."
		} else if p.missing != "" && (p.moved || p.configured) {
			begun += "\n  To use " + p.name + ", " + p.missing + "."
		}
	}
	return fmt.Errorf("%w%s%s", ErrNoProvider, found, cmp.Or(begun, howToGetAModel))
}

func (p *provider) defaultID() string {
	models := p.sighted()
	if i := local.Best(models); i >= 0 && p.settings.Model == "" {
		return models[i].ID
	}
	return cmp.Or(p.settings.Model, p.sonnet)
}

func (p *provider) tier(name string) string {
	switch aliasKey(name) {
	case "haiku":
		return p.fast
	case "sonnet":
		return p.sonnet
	case "opus":
		return p.opus
	}
	return ""
}

// servesVendor reports whether the vendor's models can be counted on, given one that the server is taken to have.
func (p *provider) servesVendor(served string) bool {
	return !p.foreign || p.lookUp(served) != nil || p.name == "anthropic" && isClaude(served)
}

// find returns the id of the model that a tier, id or display name stands for, or "".
// Served is the id of a model that the server is taken to have.
func (p *provider) find(name, served string) string {
	switch {
	case name == "":
		return ""
	case strings.EqualFold(name, p.defaultID()):
		return p.defaultID()
	case p.server != nil:
		return p.findLocal(name)
	case !p.servesVendor(served):
		return ""
	case isTier(name):
		return p.tier(name)
	}
	switch f := p.lookUp(name); {
	case f == nil:
		return ""
	case strings.EqualFold(name, f.id), strings.Contains(name, " "):
		return f.id
	case p.foreign, undated(name) != name && p.name != "openrouter":
		return name // a gateway's own spelling, or a snapshot chosen by its date
	default:
		return f.id
	}
}
