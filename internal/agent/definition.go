// Package agent holds the one Definition that every agent file is read into.
// Nothing past the catalogue knows which format a file had.
package agent

import (
	"encoding/json"
	"time"

	"cadre/internal/llm"
	"cadre/internal/policy"
)

// A Definition is a resolved agent, with its defaults filled in. It is immutable.
// Its JSON form is part of the transcript format.
type Definition struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Source      Source `json:"source"`
	// Path is the file that defines the agent, or empty if there is none on disk.
	Path   string `json:"path,omitempty"`
	Mode   Mode   `json:"mode"`
	Hidden bool   `json:"hidden,omitempty"`
	Prompt string `json:"prompt"`

	// Models holds the model and then its fallbacks, as written. Empty means inherit.
	Models     []string       `json:"models,omitempty"`
	Sampling   llm.Sampling   `json:"sampling"`
	Profile    policy.Profile `json:"profile"`
	Limits     Limits         `json:"limits"`
	Processors []Processor    `json:"processors"`

	// RemixOf is the name of the parent, if there is one.
	RemixOf string `json:"remix_of,omitempty"`
	// Untrusted says that part of the agent comes from a project that the user has not trusted.
	Untrusted bool `json:"untrusted,omitempty"`

	Isolation    Isolation       `json:"isolation,omitempty"`
	OutputSchema json.RawMessage `json:"output_schema,omitempty"`
	Skills       []string        `json:"skills,omitempty"`
	// MCPServers may hold credentials, so they stay out of transcripts.
	MCPServers []MCPServer `json:"-"`
	Memory     bool        `json:"memory,omitempty"`

	Color    string                     `json:"color,omitempty"`
	Version  string                     `json:"version,omitempty"`
	Tags     []string                   `json:"tags,omitempty"`
	Metadata map[string]json.RawMessage `json:"metadata,omitempty"`

	// SetBy lists the files that each field has its value from, parents first.
	// A field that is absent has its default.
	SetBy []Setter `json:"-"`
}

// A Setter names a field, by its key in an agent file, and a file that set it.
type Setter struct {
	Field string `json:"field"`
	File  string `json:"file"`
}

// Isolation says where an agent's changes go.
type Isolation string

// The kinds of isolation. The zero value means Shared.
const (
	Shared   Isolation = "none"
	Worktree Isolation = "worktree"
)

// Isolated returns the same agent, working in its own copy of the tree.
func (d *Definition) Isolated() *Definition {
	isolated := *d
	isolated.Isolation = Worktree
	return &isolated
}

// An MCPServer is one that an agent brings with it or, with only a Name, one that it uses.
type MCPServer struct {
	Name    string
	Command string
	Args    []string
	Env     map[string]string
	URL     string
	Headers map[string]string
	// SSE says that URL speaks the transport that came before streamable HTTP.
	SSE   bool
	OAuth OAuthClient
	// CallTimeout is zero for the default.
	CallTimeout time.Duration
	// Dir is where a command runs, from the project's root; it is empty if the server is not the project's.
	// Scripts are the project's files that it runs, as they were trusted.
	Dir     string
	Scripts []Script
	// Origin is the place of its entry, as path:line.
	Origin string
	// Untrusted says that an untrusted project defined it, so it must not be started or reached.
	Untrusted bool
}

// An OAuthClient is one that the user has registered with an MCP server. With no ID, cadre registers itself.
type OAuthClient struct {
	ID, Secret   string
	CallbackPort int
}

// Source is the level at which a definition was found.
type Source string

// The sources, from the highest precedence to the lowest.
const (
	Project Source = "project"
	CLI     Source = "cli"
	User    Source = "user"
	Plugin  Source = "plugin"
	Builtin Source = "builtin"
)

// Mode says whether an agent leads conversations, is called by others, or both.
type Mode string

// The modes.
const (
	Subagent Mode = "subagent"
	Primary  Mode = "primary"
	All      Mode = "all"
)

// Limits bound one prompt's work by an agent and its descendants together. Zero is no limit.
type Limits struct {
	MaxTurns              int           `json:"max_turns,omitempty"`
	MaxTokens             int           `json:"max_tokens,omitempty"`
	MaxToolCalls          int           `json:"max_tool_calls,omitempty"`
	MaxTime               time.Duration `json:"max_time_ns,omitempty"`
	MaxCostUSD            float64       `json:"max_cost_usd,omitempty"`
	MaxConcurrentChildren int           `json:"max_concurrent_children,omitempty"`
}
