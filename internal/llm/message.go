// Package llm is the vocabulary shared by the loop and the wire formats:
// messages, requests, replies and the interface that a provider implements.
//
// The JSON names of its types are part of the transcript format.
package llm

import (
	"encoding/json"
	"strings"
	"unique"
)

// Role says who wrote a message.
type Role string

// Tool results travel in User messages.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// A Message is one turn of a conversation. It never changes once it has been
// sent, and only one goroutine sends it at a time.
//
// In a history the roles alternate, starting with User. A User message that
// follows calls begins with one Result for each, in the order of the calls.
type Message struct {
	Role   Role    `json:"role"`
	Blocks []Block `json:"blocks"`
	// Model is the PROVIDER/ID that wrote an Assistant message.
	Model string `json:"model,omitempty"`

	encoding unique.Handle[string]
	encoded  []byte
}

// A Block is one part of a message. Exactly one field is set, Signature aside.
type Block struct {
	Text     string    `json:"text,omitempty"`
	Image    *Image    `json:"image,omitempty"`
	Thinking *Thinking `json:"thinking,omitempty"`
	Call     *Call     `json:"call,omitempty"`
	Result   *Result   `json:"result,omitempty"`
	// Signature is an opaque token that the provider wants back with Text.
	Signature string `json:"signature,omitempty"`
}

// An Image is a picture that has been checked to be of its media type.
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// Thinking is a model's reasoning, kept so that it can be sent back unchanged.
type Thinking struct {
	Text string `json:"text,omitempty"`
	// Form is the wire format's own name for this kind of reasoning.
	Form string `json:"form"`
	// Signature is opaque to cadre: a signature, or the reasoning in encrypted form.
	Signature string `json:"signature,omitempty"`
}

// A Call is a model's request to run a tool.
type Call struct {
	// ID is never empty, and is unique within the conversation.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Args is always a compact JSON object in valid UTF-8.
	Args json.RawMessage `json:"args"`
	// Signature is an opaque token that the provider wants back with the call.
	Signature string `json:"signature,omitempty"`
	// Fault, if set, tells the model why its arguments were unusable, for
	// example because they were cut off. Such a call is never run.
	Fault string `json:"fault,omitempty"`
}

// A Result answers one Call.
type Result struct {
	CallID  string  `json:"call_id"`
	Text    string  `json:"text"`
	Images  []Image `json:"images,omitempty"`
	IsError bool    `json:"is_error,omitempty"`
}

// Text returns the message's text blocks, joined.
func (m *Message) Text() string {
	var parts []string
	for _, b := range m.Blocks {
		if b.Text != "" {
			parts = append(parts, b.Text)
		}
	}
	return strings.Join(parts, "\n\n")
}

// Calls returns the message's tool calls, in order.
func (m *Message) Calls() []Call {
	var calls []Call
	for _, b := range m.Blocks {
		if b.Call != nil {
			calls = append(calls, *b.Call)
		}
	}
	return calls
}

// Encoded returns encode(m), remembered until another encoding is asked for,
// so that a turn costs only its new messages. Do not modify the result.
func (m *Message) Encoded(encoding unique.Handle[string], encode func(*Message) []byte) []byte {
	if m.encoding != encoding {
		m.encoding, m.encoded = encoding, encode(m)
	}
	return m.encoded
}
