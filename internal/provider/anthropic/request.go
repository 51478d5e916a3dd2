// Package anthropic speaks the Anthropic Messages API.
package anthropic

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"cadre/internal/llm"
	"cadre/internal/provider/schema"
	"cadre/internal/provider/wire"
)

// Format is the Messages format, as one model takes it.
type Format struct {
	// Efforts are the model's levels of effort, if it has any.
	Efforts []string
	// Adaptive says that the model decides how long to think. Others are given a budget.
	Adaptive bool
	// FixedTemperature says that the model refuses a temperature.
	FixedTemperature bool
	// SignedThinking says that the model refuses thinking that has no signature.
	SignedThinking bool
}

const (
	version = "2026-10-21"
	// versionWithTemperature is the last version of the API to have that field.
	versionWithTemperature = "2023-06-01"

	defaultLimit = 32000
	leastBudget  = 1024
)

// Choose implements wire.Format.
func (f Format) Choose(req *llm.Request) llm.Sampling {
	s := req.Sampling
	s.MaxOutputTokens = wire.OutputLimit(req, cmp.Or(s.MaxOutputTokens, req.Model.MaxOutput, defaultLimit))
	if f.FixedTemperature || thinks(s.Effort) {
		s.Temperature = nil
	} else if s.Temperature != nil {
		s.Temperature = new(min(*s.Temperature, 1)) // other APIs go up to 2
	}
	return s
}

// FallbackLimit implements wire.Format. The API demands some limit.
func (Format) FallbackLimit() int { return 4096 }

func thinks(effort string) bool { return effort != "" && effort != "none" }

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"input_schema"`
}

func newTool(t llm.ToolSpec) any {
	validName := func(name string) bool {
		return name != "" && len(name) <= 64 && !strings.ContainsFunc(name, func(r rune) bool { return r != '.' && wire.Unusual(r) })
	}
	return tool{t.Name, t.Description, schema.Rules{ValidName: validName}.Adapt(t.Schema)}
}

type tail struct {
	MaxTokens   int      `json:"max_tokens"`
	Temperature *float64 `json:"temperature,omitempty"`
	Thinking    thinking `json:"thinking,omitzero"`
	Output      struct {
		Effort string `json:"effort"`
	} `json:"output_config,omitzero"`
	Stream bool `json:"stream"`
}

type thinking struct {
	Type    string `json:"type"`
	Budget  int    `json:"budget_tokens,omitempty"`
	Display string `json:"display,omitempty"`
}

// Encode implements wire.Format.
func (f Format) Encode(s *wire.Service, req *llm.Request, o wire.Options) wire.Exchange {
	header := http.Header{"Anthropic-Version": {version}}
	if o.Temperature != nil {
		header.Set("Anthropic-Version", versionWithTemperature)
	}
	e := encoder{wire.Audience{Provider: req.Model.ProviderName, TextOnly: o.TextOnly}, f.SignedThinking}
	body := wire.Body(
		wire.Field("model", req.Model.ID),
		wire.List("tools", s.Tools(req.Tools, newTool)),
		wire.List("system", system(req.System)),
		wire.List("messages", e.history(req.Messages)),
		wire.Fields(f.newTail(o.Sampling)))
	return wire.Exchange{Path: "/v1/messages", Header: header, Body: body, Decoder: &decoder{}}
}

// system spends two of the four cache markers: one on the tools and the
// section that most agents share, and one on the whole system prompt.
func system(sections []string) [][]byte {
	sections = slices.DeleteFunc(slices.Clone(sections), wire.Blank)
	items := make([][]byte, len(sections))
	for i, section := range sections {
		b := textBlock(section)
		if i == 0 || i == len(sections)-1 {
			b.Cache = json.RawMessage(cacheMarker)
		}
		items[i] = wire.AppendItem(nil, b)
	}
	return items
}

func (f Format) newTail(s llm.Sampling) tail {
	t := tail{MaxTokens: s.MaxOutputTokens, Temperature: s.Temperature, Stream: true}
	t.Output.Effort = wire.NearestEffort(s.Effort, f.Efforts)
	if !thinks(s.Effort) {
		return t // some models refuse to have thinking turned off, so none is their lowest effort
	}
	if f.Adaptive {
		t.Thinking = thinking{Type: "adaptive", Display: "summarized"}
		return t
	}
	doublings := 1 + slices.Index([]string{"low", "medium", "high", "xhigh", "max"}, s.Effort)
	if budget := min(leastBudget<<doublings, s.MaxOutputTokens/2); budget >= leastBudget {
		t.Thinking = thinking{Type: "enabled", Budget: budget}
	}
	return t
}
