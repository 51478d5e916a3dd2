// Package gemini speaks the generateContent API of Google's Gemini.
package gemini

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"cadre/internal/llm"
	"cadre/internal/provider/schema"
	"cadre/internal/provider/wire"
)

// Format is the Gemini format, as one model takes it.
type Format struct {
	// Efforts are the model's levels of thinking.
	Efforts []string
	// Legacy is for models before Gemini 3, which think to a budget and take no image inside a result.
	Legacy bool
	// DefaultLimit is the output limit of a request that sets none. Zero leaves it to the server.
	DefaultLimit int
}

// Choose implements wire.Format.
func (f Format) Choose(req *llm.Request) llm.Sampling {
	s := req.Sampling
	s.MaxOutputTokens = wire.OutputLimit(req, cmp.Or(s.MaxOutputTokens, f.DefaultLimit))
	return s
}

// FallbackLimit implements wire.Format.
func (Format) FallbackLimit() int { return 0 }

type declaration struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"parametersJsonSchema"`
}

func declare(t llm.ToolSpec) any {
	return declaration{t.Name, t.Description, schema.Rules{Subset: true}.Adapt(t.Schema)}
}

type config struct {
	MaxOutputTokens int      `json:"maxOutputTokens,omitempty"`
	Temperature     *float64 `json:"temperature,omitempty"`
	Thinking        struct {
		Include bool   `json:"includeThoughts,omitempty"`
		Level   string `json:"thinkingLevel,omitempty"`
		Budget  int    `json:"thinkingBudget,omitempty"`
	} `json:"thinkingConfig,omitzero"`
}

func (f Format) newConfig(o wire.Options) config {
	c := config{MaxOutputTokens: o.MaxOutputTokens, Temperature: o.Temperature}
	c.Thinking.Include = !o.NoSummary
	if !f.Legacy {
		c.Thinking.Level = strings.ToUpper(wire.NearestEffort(o.Effort, f.Efforts))
	} else if o.Effort != "" {
		// These are within the range of every 2.5 model, of which Pro cannot have thinking off.
		c.Thinking.Budget = []int{512, 2048, 8192, 24576}[1+slices.Index([]string{"low", "medium", "high"},
			wire.NearestEffort(o.Effort, []string{"minimal", "low", "medium", "high"}))]
	}
	return c
}

// Encode implements wire.Format.
func (f Format) Encode(s *wire.Service, req *llm.Request, o wire.Options) wire.Exchange {
	var tools, system [][]byte
	if len(req.Tools) > 0 {
		tools = wire.Wrap(`,"tools":[{"functionDeclarations":[`, s.Tools(req.Tools, declare), "]}]")
	}
	if text := wire.SystemText(req); text != "" {
		system = wire.Field("systemInstruction", content{Parts: []part{{Text: text}}})
	}
	e := encoder{wire.Audience{Provider: req.Model.ProviderName, TextOnly: o.TextOnly}, f.Legacy}
	body := wire.Body(tools, system, wire.List("contents", e.history(req.Messages)), wire.Field("generationConfig", f.newConfig(o)))

	method := "/models/" + strings.TrimPrefix(req.Model.ID, "models/") + ":streamGenerateContent"
	if base := s.BaseURL.Path; !strings.HasPrefix(path.Base(base), "v1") && !strings.Contains(base, "/v1beta/") {
		method = "/v1beta" + method // v1 lacks the previews and the aliases
	}
	return wire.Exchange{Path: method, Query: "alt=sse", Body: body, Decoder: &decoder{}}
}
