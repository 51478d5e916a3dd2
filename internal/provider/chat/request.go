// Package chat speaks the OpenAI Chat Completions API, and the dialects of it that other servers have.
package chat

import (
	"cmp"
	"encoding/json"
	"slices"

	"cadre/internal/llm"
	"cadre/internal/provider/schema"
	"cadre/internal/provider/wire"
)

// Format is the Chat Completions format, as one model takes it.
type Format struct {
	// Efforts are the model's levels of effort, if it has any.
	Efforts []string
	// ToolsBarEffort says that, beside tools, the model takes no effort but "none".
	ToolsBarEffort bool
	// FixedTemperature says that the model refuses a temperature.
	FixedTemperature bool
	// CompletionTokens names the output limit max_completion_tokens, as OpenAI
	// demands. Many other servers know only max_tokens.
	CompletionTokens bool
	// DefaultLimit is the output limit of a request that sets none. Zero leaves it to the server.
	DefaultLimit int
	// AlwaysReasoning says that every assistant message needs reasoning_content, even if empty.
	AlwaysReasoning bool
	// AskForCache says that prompts are cached only on request, as with Claude behind OpenRouter.
	AskForCache bool
	// Mistral wants call ids of nine letters or digits, no user message right after a result, and no stream_options.
	Mistral bool
}

// Choose implements wire.Format.
func (f Format) Choose(req *llm.Request) llm.Sampling {
	s := req.Sampling
	s.MaxOutputTokens = wire.OutputLimit(req, cmp.Or(s.MaxOutputTokens, f.DefaultLimit))
	s.Effort = wire.NearestEffort(s.Effort, f.Efforts)
	if f.ToolsBarEffort && len(req.Tools) > 0 {
		s.Effort = ""
		if slices.Contains(f.Efforts, "none") {
			s.Effort = "none"
		}
	}
	if f.FixedTemperature {
		s.Temperature = nil
	}
	return s
}

// FallbackLimit implements wire.Format. Given no limit, a server uses the room that it has.
func (Format) FallbackLimit() int { return 0 }

type tool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"parameters"`
}

func newTool(t llm.ToolSpec) any {
	return tool{"function", function{t.Name, t.Description, schema.Rules{}.Adapt(t.Schema)}}
}

type tail struct {
	MaxTokens           int             `json:"max_tokens,omitempty"`
	MaxCompletionTokens int             `json:"max_completion_tokens,omitempty"`
	Temperature         *float64        `json:"temperature,omitempty"`
	Effort              string          `json:"reasoning_effort,omitempty"`
	Cache               json.RawMessage `json:"cache_control,omitempty"`
	Stream              bool            `json:"stream"`
	StreamOptions       json.RawMessage `json:"stream_options,omitempty"`
}

// Encode implements wire.Format.
func (f Format) Encode(s *wire.Service, req *llm.Request, o wire.Options) wire.Exchange {
	body := wire.Body(
		wire.Field("model", req.Model.ID),
		wire.List("tools", s.Tools(req.Tools, newTool)),
		wire.List("messages", f.messages(req, o.TextOnly)),
		wire.Fields(f.newTail(o.Sampling)))
	return wire.Exchange{Path: "/chat/completions", Body: body, Decoder: &decoder{}}
}

func (f Format) messages(req *llm.Request, textOnly bool) [][]byte {
	e := encoder{wire.Audience{Provider: req.Model.ProviderName, TextOnly: textOnly}, f.AlwaysReasoning, f.Mistral}
	encoding := e.Encoding("chat")
	if f.AlwaysReasoning {
		encoding = e.Encoding("chat,reasoning")
	}
	pieces := make([][]byte, 0, len(req.Messages)+1)
	// Many chat templates allow only one system message.
	if system := wire.SystemText(req); system != "" {
		pieces = append(pieces, message{Role: "system", Content: system}.appendTo(nil))
	}
	for _, m := range req.Messages {
		pieces = append(pieces, m.Encoded(encoding, e.encode))
	}
	return pieces
}

func (f Format) newTail(s llm.Sampling) tail {
	t := tail{Temperature: s.Temperature, Effort: s.Effort, Stream: true}
	if !f.Mistral {
		t.StreamOptions = json.RawMessage(`{"include_usage":true}`)
	}
	if f.CompletionTokens {
		t.MaxCompletionTokens = s.MaxOutputTokens
	} else {
		t.MaxTokens = s.MaxOutputTokens
	}
	if f.AskForCache {
		t.Cache = json.RawMessage(`{"type":"ephemeral"}`)
	}
	return t
}
