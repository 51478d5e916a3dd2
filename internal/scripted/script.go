// Package scripted is a model server for tests. It plays a script over the Anthropic
// Messages, OpenAI Chat Completions, OpenAI Responses and Gemini APIs, and rejects the
// requests that those reject. It shares no code with the providers that it checks.
package scripted

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v4"
)

// Key is the API key that the server accepts.
const Key = "sk-scripted-0123456789abcdef"

// A Script says what the model answers.
type Script struct {
	// Window is the largest prompt, in tokens of four bytes. Zero is no limit.
	Window int `yaml:"window"`
	// A request goes to the first conversation that matches it and has replies left.
	Conversations []Conversation `yaml:"conversations"`
}

// A Conversation is a series of replies.
type Conversation struct {
	// When must occur in the system text or the latest prompt. That is the last
	// user message to answer no calls, and any user text after it.
	When string `yaml:"when"`
	// Model, if set, must be the model's id.
	Model   string  `yaml:"model"`
	Replies []Reply `yaml:"replies"`
}

// A Reply is the answer to one request, and what that request must be like.
type Reply struct {
	// Expect must match the newest user message, results included, and Reject must not.
	Expect Patterns `yaml:"expect"`
	Reject Patterns `yaml:"reject"`
	// ExpectRequest and RejectRequest look at the whole body.
	ExpectRequest Patterns `yaml:"expect_request"`
	RejectRequest Patterns `yaml:"reject_request"`
	// Capture keeps what each pattern's last group matches in the newest user
	// message. From this reply on, it replaces ${NAME} in text and arguments.
	Capture map[string]string `yaml:"capture"`

	Thinking string `yaml:"thinking"`
	Text     string `yaml:"text"`
	Calls    []Call `yaml:"calls"`
	// Stop is "length", "refusal", or a reason in the words of Messages or Chat Completions.
	Stop string `yaml:"stop"`
	// Times repeats the reply; -1 is for ever.
	Times int `yaml:"times"`

	NoUsage bool   `yaml:"no_usage"`
	Usage   *Usage `yaml:"usage"`

	// Error with no Status is sent in the stream, under HTTP 200.
	Status  int               `yaml:"status"`
	Error   string            `yaml:"error"`
	Headers map[string]string `yaml:"headers"`
	// Cut ends the stream before its last piece of content.
	Cut bool `yaml:"cut"`
	// Hang stays silent until the client leaves: from the start, or with Cut from there.
	Hang bool `yaml:"hang"`
	// Raw is the exact body.
	Raw string `yaml:"raw"`
	// Barrier holds the reply until this many requests wait at a barrier.
	Barrier int `yaml:"barrier"`
}

// A Call is a tool call that the model makes.
type Call struct {
	// ID is made up if it is empty.
	ID   string `yaml:"id"`
	Name string `yaml:"name"`
	// Args is sent as JSON, except that a string is sent as it is, and may be malformed.
	Args any `yaml:"args"`
}

// Usage is a count of tokens.
type Usage struct {
	Input      int `yaml:"input"`
	CacheRead  int `yaml:"cache_read"`
	CacheWrite int `yaml:"cache_write"`
	Output     int `yaml:"output"`
}

func (u Usage) prompt() int { return u.Input + u.CacheRead + u.CacheWrite }

// Patterns are regular expressions, written as a list or as just one.
type Patterns []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (p *Patterns) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*p = Patterns{node.Value}
		return nil
	}
	return node.Decode((*[]string)(p))
}

// Parse reads a script from YAML. An unknown key or a bad pattern is an error.
func Parse(data []byte) (Script, error) {
	var script Script
	if len(bytes.TrimSpace(data)) == 0 {
		return script, nil
	}
	if err := yaml.Load(data, &script, yaml.WithKnownFields()); err != nil {
		return Script{}, err
	}
	for i, c := range script.Conversations {
		for j, r := range c.Replies {
			for _, pattern := range slices.Concat(r.Expect, r.Reject, r.ExpectRequest, r.RejectRequest, slices.Collect(maps.Values(r.Capture))) {
				if _, err := regexp.Compile(pattern); err != nil {
					return Script{}, fmt.Errorf("%s: %w", place(i, j), err)
				}
			}
		}
	}
	return script, nil
}

func place(conversation, reply int) string {
	return fmt.Sprintf("conversation %d, reply %d", conversation+1, reply+1)
}
