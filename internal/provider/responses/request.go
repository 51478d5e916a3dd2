// Package responses speaks the OpenAI Responses API. The server stores nothing:
// every request holds the whole conversation, with the reasoning in encrypted form.
package responses

import (
	"cmp"
	"encoding/json"

	"cadre/internal/llm"
	"cadre/internal/provider/schema"
	"cadre/internal/provider/wire"
)

// Format is the Responses format, as one model takes it.
type Format struct {
	// Efforts are the model's levels of effort. One that has none does not reason.
	Efforts []string
	// FixedTemperature says that the model refuses a temperature.
	FixedTemperature bool
	// DefaultLimit is the output limit of a request that sets none. Zero leaves it to the server.
	DefaultLimit int
}

// Choose implements wire.Format.
func (f Format) Choose(req *llm.Request) llm.Sampling {
	const leastLimit = 16
	s := req.Sampling
	if limit := cmp.Or(s.MaxOutputTokens, f.DefaultLimit); limit > 0 {
		s.MaxOutputTokens = max(wire.OutputLimit(req, limit), leastLimit)
	}
	s.Effort = wire.NearestEffort(s.Effort, f.Efforts)
	if f.FixedTemperature {
		s.Temperature = nil
	}
	return s
}

// FallbackLimit implements wire.Format.
func (Format) FallbackLimit() int { return 0 }

type tool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"parameters"`
	// Strict must be sent: left out, it makes every optional argument required.
	Strict bool `json:"strict"`
}

func newTool(t llm.ToolSpec) any {
	return tool{Type: "function", Name: t.Name, Description: t.Description, Schema: schema.Rules{}.Adapt(t.Schema)}
}

type tail struct {
	MaxOutputTokens int      `json:"max_output_tokens,omitempty"`
	Temperature     *float64 `json:"temperature,omitempty"`
	Reasoning       struct {
		Effort  string `json:"effort,omitempty"`
		Summary string `json:"summary,omitempty"`
	} `json:"reasoning,omitzero"`
	Include []string `json:"include,omitempty"`
	Store   bool     `json:"store"`
	Stream  bool     `json:"stream"`
}

// Encode implements wire.Format.
func (f Format) Encode(s *wire.Service, req *llm.Request, o wire.Options) wire.Exchange {
	t := tail{MaxOutputTokens: o.MaxOutputTokens, Temperature: o.Temperature, Stream: true}
	t.Reasoning.Effort = o.Effort
	if len(f.Efforts) > 0 && !o.NoReasoning {
		t.Include = []string{"reasoning.encrypted_content"}
		if !o.NoSummary && o.Effort != "none" {
			t.Reasoning.Summary = "auto"
		}
	}
	e := encoder{wire.Audience{Provider: req.Model.ProviderName, TextOnly: o.TextOnly}}
	encoding := e.Encoding("responses")
	input := make([][]byte, len(req.Messages))
	for i, m := range req.Messages {
		input[i] = m.Encoded(encoding, e.encode)
	}
	body := wire.Body(
		wire.Field("model", req.Model.ID),
		wire.List("tools", s.Tools(req.Tools, newTool)),
		wire.Field("instructions", wire.SystemText(req)),
		wire.List("input", input),
		wire.Fields(t))
	return wire.Exchange{Path: "/responses", Body: body, Decoder: &decoder{items: map[string]*streamed{}}}
}
