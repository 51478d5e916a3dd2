package provider

import (
	"cmp"
	"slices"
	"strings"

	"cadre/internal/llm"
)

// Info describes a provider.
type Info struct {
	Name        string `json:"name"`
	API         string `json:"api"`
	BaseURL     string `json:"base_url"`
	KeyVariable string `json:"key_variable,omitempty"`
	Ready       bool   `json:"ready"`
	// Fix says how to make the provider ready, as in "set OPENAI_API_KEY".
	Fix string `json:"fix,omitempty"`
	// Local marks a server on this machine, which is Ready once it has been seen running. Trouble says what is wrong with one.
	Local   bool   `json:"local,omitempty"`
	Trouble string `json:"trouble,omitempty"`
	// Default is the id of the default model, if there is one.
	Default string      `json:"default,omitempty"`
	Models  []ModelInfo `json:"models"`
}

// ModelInfo describes a model. Zero values are unknown.
type ModelInfo struct {
	ID string `json:"id"`
	// Tier lists the tiers that stand for the model, with commas between them.
	Tier      string     `json:"tier,omitempty"`
	Window    int        `json:"window,omitempty"`
	MaxOutput int        `json:"max_output,omitempty"`
	Price     *llm.Price `json:"price,omitempty"`
	// Note says of a local model whether it is loaded, and what keeps it from being the default.
	Note string `json:"note,omitempty"`
}

// List describes every provider, in the order in which they are chosen as the default.
func (r *Registry) List() []Info {
	infos := make([]Info, len(r.providers))
	for i, p := range r.providers {
		info := Info{Name: p.name, API: p.api, KeyVariable: p.keyVariable, Ready: p.missing == "", Fix: p.missing, Default: p.defaultID()}
		if p.service.BaseURL != nil {
			info.BaseURL = p.service.Address()
		}
		if p.server != nil {
			infos[i] = p.describeServer(info)
			continue
		}
		var ids []string
		if p.servesVendor(info.Default) {
			for _, f := range p.models {
				ids = append(ids, f.id)
			}
		}
		if info.Default != "" && !slices.Contains(ids, info.Default) {
			ids = slices.Insert(ids, 0, info.Default)
		}
		for _, id := range ids {
			tiers := slices.DeleteFunc([]string{"haiku", "sonnet", "opus"}, func(tier string) bool { return p.tier(tier) != id })
			m := p.model(id)
			info.Models = append(info.Models, ModelInfo{ID: id, Tier: strings.Join(tiers, ","), Window: m.Window, MaxOutput: m.MaxOutput, Price: m.Price})
		}
		infos[i] = info
	}
	return infos
}

func (p *provider) describeServer(info Info) Info {
	seen := p.seen.Load()
	info.Local, info.Trouble, info.Ready = true, p.trouble(), seen != nil && seen.err == nil
	if seen == nil {
		info.Fix = cmp.Or(info.Fix, "name a model as "+p.name+"/ID, or set "+p.urlVariable+" to have them listed")
	} else if !info.Ready {
		info.Fix = "start the server, or set " + p.urlVariable + " to its address"
	}
	for _, m := range p.sighted() {
		var note string
		switch {
		case m.Remote:
			note = "hosted"
		case !m.Tools:
			note = "takes no tools"
		case m.Loaded:
			note = "loaded"
		}
		info.Models = append(info.Models, ModelInfo{ID: m.ID, Window: cmp.Or(p.settings.ContextWindow, m.Window), Price: p.model(m.ID).Price, Note: note})
	}
	return info
}
