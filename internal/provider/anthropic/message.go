package anthropic

import (
	"encoding/json"
	"slices"

	"cadre/internal/llm"
	"cadre/internal/provider/wire"
)

const (
	cacheMarker = `{"type":"ephemeral"}`

	formThinking = "thinking"
	formRedacted = "redacted_thinking"
)

type message struct {
	Role    llm.Role `json:"role"`
	Content []block  `json:"content"`
}

type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	Source    *source         `json:"source,omitempty"`
	Thinking  *string         `json:"thinking,omitempty"`
	Signature *string         `json:"signature,omitempty"`
	Data      string          `json:"data,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	CallID    string          `json:"tool_use_id,omitempty"`
	Content   []block         `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	Cache     json.RawMessage `json:"cache_control,omitempty"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

type encoder struct {
	wire.Audience
	signedThinking bool
}

// history encodes the messages, with a cache marker on each of the last two
// from the user. The older marks where the previous request ended: the API
// looks only 20 blocks back from a marker, and a reply with many calls has more.
func (e encoder) history(messages []*llm.Message) [][]byte {
	encoding := e.Encoding("anthropic")
	if e.signedThinking {
		encoding = e.Encoding("anthropic,signed")
	}
	const end = "}]}" // of the last block, the content and the message
	markedEnd := []byte(`,"cache_control":` + cacheMarker + end)
	pieces := make([][]byte, 0, len(messages)+4)
	for i, m := range messages {
		encoded := m.Encoded(encoding, e.encode)
		if m.Role == llm.User && i >= len(messages)-3 {
			pieces = append(pieces, encoded[:len(encoded)-len(end)], markedEnd)
		} else {
			pieces = append(pieces, encoded)
		}
	}
	return pieces
}

func (e encoder) encode(m *llm.Message) []byte {
	var content []block
	for _, b := range m.Blocks {
		switch {
		case b.Image != nil:
			content = append(content, e.image(*b.Image))
		case b.Thinking != nil && e.Wrote(m):
			content = e.appendThinking(content, b.Thinking)
		case b.Call != nil:
			content = append(content, block{Type: "tool_use", ID: wire.CallID(b.Call.ID), Name: wire.ToolName(b.Call.Name), Input: b.Call.Args})
		case b.Result != nil:
			content = append(content, e.result(b.Result))
		case !wire.Blank(b.Text):
			content = append(content, textBlock(b.Text))
		}
	}
	// A message may neither be empty nor end in thinking.
	if n := len(content); n == 0 || slices.Contains([]string{formThinking, formRedacted}, content[n-1].Type) {
		content = append(content, textBlock(wire.NoContent))
	}
	return wire.AppendItem(nil, message{m.Role, content})
}

func textBlock(text string) block { return block{Type: "text", Text: text} }

func (e encoder) image(image llm.Image) block {
	if e.TextOnly {
		return textBlock(wire.NoImage)
	}
	return block{Type: "image", Source: &source{"base64", image.MediaType, image.Data}}
}

func (e encoder) appendThinking(content []block, t *llm.Thinking) []block {
	switch {
	case t.Form == formRedacted:
		return append(content, block{Type: formRedacted, Data: t.Signature})
	case t.Form == formThinking && (t.Signature != "" || !e.signedThinking):
		return append(content, block{Type: formThinking, Thinking: &t.Text, Signature: &t.Signature})
	}
	return content
}

func (e encoder) result(r *llm.Result) block {
	b := block{Type: "tool_result", CallID: wire.CallID(r.CallID), IsError: r.IsError}
	if !wire.Blank(r.Text) || len(r.Images) == 0 {
		b.Content = append(b.Content, textBlock(wire.OrNoContent(r.Text)))
	}
	for _, image := range r.Images {
		b.Content = append(b.Content, e.image(image))
	}
	return b
}
