package llm

import (
	"context"
	"encoding/json"
	"time"
)

// A Provider speaks one wire format to one service. It is safe for concurrent use.
type Provider interface {
	// Complete makes one attempt, calling onDelta as text arrives. It returns a
	// whole reply, the context's error, or an *Error. It never retries.
	Complete(ctx context.Context, req *Request, onDelta func(Delta)) (*Reply, error)
}

// A Model is one model at one provider, ready to be asked.
type Model struct {
	Provider Provider
	// ProviderName and ID make up the name that users write.
	ProviderName, ID string
	// Window and MaxOutput are in tokens; zero means unknown.
	Window, MaxOutput int
	// Price is nil when it is unknown.
	Price *Price
	// MaxRetries bounds the further attempts after a Transient error.
	MaxRetries int
	// Load is set for a model whose Window is known only once a server has loaded it.
	Load Loader
}

// A Loader readies a model, which may take minutes, and returns its window.
// It calls progress on the caller's goroutine. It fails with the context's error or an *Error.
type Loader func(ctx context.Context, progress func(string)) (window int, err error)

// Name returns PROVIDER/ID.
func (m *Model) Name() string { return m.ProviderName + "/" + m.ID }

// A Request asks a model for its next message.
type Request struct {
	Model *Model
	// System holds the system prompt in sections, the most widely shared first.
	System   []string
	Tools    []ToolSpec
	Messages []*Message
	// Running, if set, holds the totals of Messages, so that a long history need not be gone through.
	Running *Totals
	Sampling
}

// Sampling holds an agent's choices about replies. Zero values leave them to the provider.
type Sampling struct {
	Temperature     *float64 `json:"temperature,omitempty"`
	MaxOutputTokens int      `json:"max_output_tokens,omitempty"`
	// Effort is one of none, minimal, low, medium, high, xhigh and max.
	// A provider uses the nearest that the model has.
	Effort string `json:"effort,omitempty"`
}

// A ToolSpec presents a tool to a model.
type ToolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

// A Delta is a piece of a reply that is still arriving.
type Delta struct {
	Text     string `json:"text"`
	Thinking bool   `json:"thinking,omitempty"`
}

// A Reply is a model's whole answer to one request.
type Reply struct {
	// Message has no empty blocks, and may have none at all.
	Message *Message `json:"message"`
	Stop    Stop     `json:"stop"`
	// Usage is zero if the provider reported none.
	Usage Usage `json:"usage"`
}

// Stop says why a reply ended. Whether it has calls is read from its content, not from here.
type Stop string

// The ways in which a reply ends.
const (
	Finished Stop = "finished"
	CutOff   Stop = "length"
	Refused  Stop = "refusal"
)

// An Error is a failed attempt, classed by what the caller can do about it.
type Error struct {
	Kind ErrorKind
	// Message is for people: the provider, the status, its words and, if known, a fix.
	Message string
	// RetryAfter is the wait that the provider asked for, or zero.
	RetryAfter time.Duration
	// RateLimited says that the provider wants fewer requests, from everyone who shares the key.
	RateLimited bool
}

func (e *Error) Error() string { return e.Message }

// ErrorKind classes an Error.
type ErrorKind int

const (
	// Permanent means that the same request to the same model will fail again.
	Permanent ErrorKind = iota
	// Transient covers rate limits, overload, and streams that broke or went silent.
	Transient
	// Overflow means that the request does not fit the model's window.
	Overflow
	// StaleReasoning means that the API rejected reasoning from an earlier turn.
	StaleReasoning
)
