package provider

import (
	"cmp"
	"slices"
	"strings"

	"cadre/internal/llm"
	"cadre/internal/provider/anthropic"
	"cadre/internal/provider/chat"
	"cadre/internal/provider/gemini"
	"cadre/internal/provider/responses"
	"cadre/internal/provider/wire"
)

//go:generate go run ./gentable table.go

const defaultRetries = 5

// facts are what the table knows of a model.
type facts struct {
	id                string
	window, maxOutput int
	price             llm.Price
	efforts           string // with spaces between them
	traits            traits
}

type traits uint8

const (
	textOnly traits = 1 << iota
	fixedTemperature
	adaptiveThinking
	toolsBarEffort
)

func (f *facts) has(t traits) bool { return f.traits&t != 0 }

// known returns the models that the provider may have. A gateway from the
// config may have those of the vendor whose format it speaks.
func (p *provider) known() []facts {
	switch {
	case p.baseURL != "":
		return p.models
	case p.api == apiGemini:
		return geminiModels[:]
	case p.api == apiAnthropic:
		return anthropicModels[:]
	}
	return openaiModels[:]
}

// lookUp finds a model by its id or, failing that, by another spelling of it.
func (p *provider) lookUp(name string) *facts {
	models := p.known()
	i := slices.IndexFunc(models, func(f facts) bool { return strings.EqualFold(f.id, name) })
	if i < 0 {
		key := spelling(name)
		i = slices.IndexFunc(models, func(f facts) bool {
			id := spelling(f.id)
			return id == key || strings.HasSuffix(id, "/"+key)
		})
	}
	if i < 0 {
		return nil
	}
	return &models[i]
}

// spelling makes one of "Claude Sonnet 4.5 (copilot)" and "claude-sonnet-4-5-20250929".
func spelling(name string) string {
	name, _, _ = strings.Cut(strings.ToLower(name), "(")
	return undated(strings.Join(strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(" ._-", r) }), "-"))
}

func undated(id string) string {
	if i := len(id) - len("-20060102"); i > 0 && strings.HasPrefix(id[i:], "-20") && strings.Trim(id[i+1:], "0123456789") == "" {
		return id[:i]
	}
	return id
}

func isClaude(id string) bool { return strings.Contains(strings.ToLower(id), "claude") }

// model returns the model with the given id, known or not.
func (p *provider) model(id string) *llm.Model {
	m := &llm.Model{ProviderName: p.name, ID: id, Price: p.settings.Price, MaxRetries: defaultRetries}
	f := p.lookUp(id)
	if f != nil {
		m.Price = cmp.Or(m.Price, new(f.price))
	} else {
		f = p.assume(id)
	}
	m.Window, m.MaxOutput = cmp.Or(p.settings.ContextWindow, f.window), cmp.Or(p.settings.MaxOutputTokens, f.maxOutput)
	if p.settings.MaxRetries != nil {
		m.MaxRetries = *p.settings.MaxRetries
	}
	if p.server != nil {
		if m.Price = cmp.Or(m.Price, &llm.Price{}); m.Window == 0 {
			m.Load = p.loader(id)
		}
	}
	m.Provider = wire.NewProvider(&p.service, p.format(id, f), f.has(textOnly))
	return m
}

// assume stands in for the table. A Claude that is not in it is taken to be newer than it.
func (p *provider) assume(id string) *facts {
	switch {
	case p.api != apiAnthropic:
		return &facts{efforts: "low medium high"}
	case isClaude(id):
		return &facts{efforts: "low medium high xhigh max", traits: adaptiveThinking | fixedTemperature}
	}
	return &facts{}
}

func (p *provider) format(id string, f *facts) wire.Format {
	switch p.api {
	case apiResponses:
		return responses.Format{Efforts: strings.Fields(f.efforts), FixedTemperature: f.has(fixedTemperature), DefaultLimit: p.settings.MaxOutputTokens}
	case apiGemini:
		return gemini.Format{Efforts: strings.Fields(f.efforts), Legacy: strings.Contains(id, "gemini-2"), DefaultLimit: p.settings.MaxOutputTokens}
	case apiAnthropic:
		return anthropic.Format{
			Efforts:          strings.Fields(f.efforts),
			Adaptive:         f.has(adaptiveThinking),
			FixedTemperature: f.has(fixedTemperature),
			SignedThinking:   isClaude(id),
		}
	}
	return chat.Format{
		Efforts:          strings.Fields(f.efforts),
		ToolsBarEffort:   f.has(toolsBarEffort),
		FixedTemperature: f.has(fixedTemperature),
		CompletionTokens: p.name == "openai" && !p.foreign || p.name == "azure" || f.has(fixedTemperature),
		DefaultLimit:     p.settings.MaxOutputTokens,
		AlwaysReasoning:  p.name == "deepseek" || p.name == "moonshot" || strings.HasPrefix(id, "deepseek-v"),
		AskForCache:      p.name == "openrouter" && isClaude(id),
		Mistral:          p.name == "mistral",
	}
}
