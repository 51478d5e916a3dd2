package responses

import (
	"encoding/json"

	"cadre/internal/llm"
	"cadre/internal/provider/wire"
)

// formItem is reasoning whose Signature is the JSON of its whole item.
const formItem = "reasoning_item"

// An item is a message, a call or a call's output. It has no id, which the server would look for in its store.
type item struct {
	Type  string `json:"type"`
	Role  string `json:"role,omitempty"`
	Phase string `json:"phase,omitempty"`
	// Content and Output are a string or a []part.
	Content   any    `json:"content,omitempty"`
	CallID    string `json:"call_id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Output    any    `json:"output,omitempty"`
}

type part struct {
	Type   string `json:"type"`
	Text   string `json:"text,omitempty"`
	URL    string `json:"image_url,omitempty"`
	Detail string `json:"detail,omitempty"`
}

type encoder struct{ wire.Audience }

func (e encoder) encode(m *llm.Message) []byte {
	if m.Role == llm.Assistant {
		return e.assistant(m)
	}
	var encoded []byte
	var parts []part
	for _, b := range m.Blocks {
		switch {
		case b.Result != nil:
			encoded = wire.AppendItem(encoded, item{Type: "function_call_output", CallID: wire.CallID(b.Result.CallID), Output: e.output(b.Result)})
		case b.Image != nil:
			parts = append(parts, e.image(*b.Image))
		case !wire.Blank(b.Text):
			parts = append(parts, textPart(b.Text))
		}
	}
	if parts == nil && encoded != nil {
		return encoded
	} else if parts == nil {
		parts = []part{textPart(wire.NoContent)}
	}
	return wire.AppendItem(encoded, item{Type: "message", Role: "user", Content: parts})
}

func (e encoder) output(r *llm.Result) any {
	if len(r.Images) == 0 {
		return wire.ResultText(r)
	}
	parts := []part{textPart(wire.ResultText(r))}
	for _, image := range r.Images {
		parts = append(parts, e.image(image))
	}
	return parts
}

func textPart(text string) part { return part{Type: "input_text", Text: text} }

func (e encoder) image(image llm.Image) part {
	if e.TextOnly {
		return textPart(wire.NoImage)
	}
	return part{Type: "input_image", URL: wire.DataURL(image), Detail: "auto"}
}

func (e encoder) assistant(m *llm.Message) (encoded []byte) {
	whole := false // a message may neither be empty nor end in reasoning
	for _, b := range m.Blocks {
		switch {
		case b.Call != nil:
			call := item{Type: "function_call", CallID: wire.CallID(b.Call.ID), Name: wire.ToolName(b.Call.Name), Arguments: string(b.Call.Args)}
			encoded, whole = wire.AppendItem(encoded, call), true
		case !wire.Blank(b.Text):
			message := item{Type: "message", Role: "assistant", Content: b.Text}
			if e.Wrote(m) && (b.Signature == "commentary" || b.Signature == "final_answer") {
				message.Phase = b.Signature
			}
			encoded, whole = wire.AppendItem(encoded, message), true
		case b.Thinking != nil && b.Thinking.Form == formItem && e.Wrote(m) && json.Valid([]byte(b.Thinking.Signature)):
			encoded, whole = wire.AppendItem(encoded, json.RawMessage(b.Thinking.Signature)), false
		}
	}
	if !whole {
		return wire.AppendItem(encoded, item{Type: "message", Role: "assistant", Content: wire.NoContent})
	}
	return encoded
}
