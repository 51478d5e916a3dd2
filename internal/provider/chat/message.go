package chat

import (
	"encoding/json"
	"strings"

	"cadre/internal/llm"
	"cadre/internal/provider/wire"
)

// Reasoning goes back in the field that it came in.
const (
	formContent   = "reasoning_content"
	formReasoning = "reasoning"
	formDetails   = "reasoning_details" // its Signature is that field's JSON
)

type message struct {
	Role   string `json:"role"`
	CallID string `json:"tool_call_id,omitempty"`
	// Content is a string, a []part, or nil beside calls.
	Content          any             `json:"content,omitempty"`
	ReasoningContent *string         `json:"reasoning_content,omitempty"`
	Reasoning        string          `json:"reasoning,omitempty"`
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitempty"`
	Calls            []call          `json:"tool_calls,omitempty"`
}

func (m message) appendTo(dst []byte) []byte { return wire.AppendItem(dst, m) }

type part struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
}

type call struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra struct {
		Google struct {
			Signature string `json:"thought_signature"`
		} `json:"google"`
	} `json:"extra_content,omitzero"`
}

type encoder struct {
	wire.Audience
	alwaysReasoning, mistral bool
}

func (e encoder) encode(m *llm.Message) []byte {
	if m.Role == llm.Assistant {
		return e.assistant(m).appendTo(nil)
	}
	// Each result is a message of its own, which can hold only text. Its
	// images follow in a user message, with whatever else the user has to say.
	var encoded []byte
	var parts []part
	for _, b := range m.Blocks {
		switch {
		case b.Result != nil:
			id := e.callID(b.Result.CallID)
			encoded = message{Role: "tool", CallID: id, Content: wire.ResultText(b.Result)}.appendTo(encoded)
			for _, image := range b.Result.Images {
				parts = append(parts, textPart("Image from call "+id+":"), e.image(image))
			}
		case b.Image != nil:
			parts = append(parts, e.image(*b.Image))
		case !wire.Blank(b.Text):
			parts = append(parts, textPart(b.Text))
		}
	}
	if len(parts) == 0 && encoded != nil {
		return encoded
	}
	if e.mistral && encoded != nil {
		encoded = message{Role: "assistant", Content: wire.NoContent}.appendTo(encoded)
	}
	return message{Role: "user", Content: content(parts)}.appendTo(encoded)
}

// content returns a string where it can, which is all that some servers take.
func content(parts []part) any {
	texts := make([]string, len(parts))
	for i, p := range parts {
		if p.Text == "" {
			return parts
		}
		texts[i] = p.Text
	}
	return wire.OrNoContent(strings.Join(texts, "\n\n"))
}

func textPart(text string) part { return part{Type: "text", Text: text} }

func (e encoder) image(image llm.Image) part {
	if e.TextOnly {
		return textPart(wire.NoImage)
	}
	p := part{Type: "image_url"}
	p.Image.URL = wire.DataURL(image)
	return p
}

func (e encoder) assistant(m *llm.Message) message {
	out := message{Role: "assistant"}
	if e.alwaysReasoning {
		out.ReasoningContent = new("")
	}
	for _, b := range m.Blocks {
		switch {
		case b.Call != nil:
			c := call{ID: e.callID(b.Call.ID), Type: "function"}
			c.Function.Name, c.Function.Arguments = wire.ToolName(b.Call.Name), string(b.Call.Args)
			if e.Wrote(m) {
				c.Extra.Google.Signature = b.Call.Signature
			}
			out.Calls = append(out.Calls, c)
		case b.Thinking == nil || !e.Wrote(m):
		case b.Thinking.Form == formContent:
			out.ReasoningContent = &b.Thinking.Text
		case b.Thinking.Form == formReasoning:
			out.Reasoning = b.Thinking.Text
		case b.Thinking.Form == formDetails && json.Valid([]byte(b.Thinking.Signature)):
			out.ReasoningDetails = json.RawMessage(b.Thinking.Signature)
		}
	}
	if text := m.Text(); !wire.Blank(text) || len(out.Calls) == 0 {
		out.Content = wire.OrNoContent(text)
	}
	return out
}

// callID keeps any id that the server takes, since some models read meaning into their own.
func (e encoder) callID(id string) string {
	const longest, mistralLength = 40, 9
	switch {
	case e.mistral && (len(id) != mistralLength || strings.ContainsAny(id, "_-") || strings.ContainsFunc(id, wire.Unusual)):
		return wire.StandInID(id)[len("call_"):][:mistralLength]
	case len(id) > longest:
		return wire.StandInID(id)
	}
	return id
}
