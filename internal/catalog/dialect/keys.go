package dialect

import (
	"strings"
	"time"

	"cadre/internal/agent"
	"cadre/internal/document"
)

// Type is the kind of value that a key takes, as cadre's own files should write it.
type Type string

// The types.
const (
	Text         Type = "text"
	TextOrNumber Type = "text or number"
	Bool         Type = "bool"
	Integer      Type = "integer" // above zero
	Number       Type = "number"
	Duration     Type = "duration" // text such as 90s or 3m
	// List is a list of text, or one text with commas between the items.
	List       Type = "list"
	BoolOrList Type = "bool or list"
	// Object is a map with the given Keys or, if there are none, with any.
	Object Type = "object"
	// ObjectOrList is an Object, or a List that stands for its first key.
	ObjectOrList Type = "object or list"
	// Objects is a list whose items are each an Object, or a Text that stands for its first key.
	Objects Type = "objects"
	// Overrides is an Object with the top-level keys.
	Overrides Type = "overrides"
)

// A Key is one setting of an agent.
type Key struct {
	Name string
	Type Type
	Help string
	// Values lists what a Text may be, if not anything.
	Values []string
	Keys   []Key

	// also holds other names for it, divided by spaces.
	also string
	// restricts says that to lose the key could widen access, so a slip in its name refuses the file.
	restricts bool
	// minor says that a fault in its value is no reason to lose the agent.
	minor bool
	// minorElsewhere says the same, of other tools' files only.
	minorElsewhere bool
	isPrompt       bool
	// read is nil for a key that has no effect.
	read func(*reader, *node)
}

type node = document.Node

func modes() []string   { return []string{"subagent", "primary", "all"} }
func trusts() []string  { return []string{"readonly", "supervised", "autonomous"} } // from the least
func efforts() []string { return []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"} }

//go:generate go run ../schema ../../../docs/agent.schema.json

// Own returns the keys of cadre's own format.
func Own() []Key {
	return []Key{
		{Name: "name", Type: Text, Help: "What the agent is called. The default is the file's name.", read: (*reader).readName},
		{Name: "description", Type: Text, minor: true, Help: "When to use the agent. Other agents choose it by this.", read: (*reader).readDescription},
		{Name: "remix_of", Type: Text, Help: "The agent to start from. Its own name means the one that it shadows.",
			also: "extends", restricts: true, read: (*reader).readParent},
		{Name: "remix", Type: Overrides, Help: "Overrides of the parent, as an alternative to the top level.", restricts: true},
		{Name: "system_prompt", Type: Text, Help: "The prompt, in a file with no body. {{parent}} includes the parent's.",
			also: "prompt system developer_instructions", isPrompt: true, read: (*reader).readPrompt},
		{Name: "mode", Type: Text, Values: modes(), Help: "Whether it is called by other agents, leads conversations, or both.", read: (*reader).readMode},
		{Name: "hidden", Type: Bool, Help: "Leave it out of lists and completion. It can still be called.",
			read: func(r *reader, n *node) { r.Hidden = new(n.Bool()) }},
		{Name: "disable", Type: Bool, Help: "Switch it off, along with any agent that it shadows.", also: "disabled", restricts: true,
			read: func(r *reader, n *node) { r.Disabled = n.Bool() || r.Disabled }},

		{Name: "model", Type: List, minorElsewhere: true, Help: "PROVIDER/ID, a tier or inherit; or a list of fallbacks.", read: (*reader).readModels},
		{Name: "temperature", Type: Number, minorElsewhere: true, Help: "How varied its replies are.", also: "default_temperature",
			read: func(r *reader, n *node) {
				if t := n.Number(); r.in.File.Err() == nil {
					r.Sampling.Temperature = &t
				}
			}},
		{Name: "max_output_tokens", Type: Integer, minorElsewhere: true, Help: "The longest single reply.", also: "max_tokens",
			read: func(r *reader, n *node) { r.Sampling.MaxOutputTokens = n.Int(1) }},
		{Name: "effort", Type: Text, minor: true, Values: efforts(), Help: "How much the model reasons.", also: "reasoning_effort model_reasoning_effort",
			read: func(r *reader, n *node) { r.Sampling.Effort = n.OneOf(efforts()...) }},

		{Name: "trust", Type: Text, Values: trusts(), Help: "Whether it may change things, and whether it asks first.",
			also: "trust_level", restricts: true, read: (*reader).readTrust},
		{Name: "tools", Type: ObjectOrList, Keys: toolKeys(), Help: "Which tools it has. The default is all.",
			also: "tool", restricts: true, read: (*reader).readTools},
		{Name: "spawn", Type: BoolOrList, Help: "Whether it may start other agents, or which.", also: "agents", restricts: true, read: (*reader).readSpawn},
		{Name: "network", Type: Bool, Help: "Whether it and its children may reach the network.", restricts: true,
			read: func(r *reader, n *node) { r.Network = new(n.Bool()) }},
		{Name: "limits", Type: Object, Keys: limitKeys(), Help: "Budgets for one prompt, for it and its children together.", also: "limit", restricts: true,
			read: func(r *reader, n *node) { r.readKeys(n, r.keys.limits) }},
		{Name: "processors", Type: Object, Keys: pipelineKeys(), Help: "Changes to its pipeline.", restricts: true, read: (*reader).readPipeline},
		{Name: "isolation", Type: Text, Values: []string{"none", "worktree"}, Help: "Whether it works in its own copy of the tree.", restricts: true,
			read: func(r *reader, n *node) { r.Isolation = agent.Isolation(n.OneOf("none", "worktree")) }},

		{Name: "output_schema", Type: Object, minorElsewhere: true, Help: "A JSON Schema that its answer must satisfy.", read: (*reader).readSchema},
		{Name: "skills", Type: List, minor: true, Help: "The skills that it starts with.",
			read: func(r *reader, n *node) { r.Skills = append([]string{}, n.Words()...) }},
		{Name: "mcp_servers", Type: Object, Help: "MCP servers by name, each with command, args and env, or url and headers.", read: (*reader).readServers},
		{Name: "memory", Type: Bool, minor: true, Help: "Whether it keeps notes across conversations.", read: (*reader).readMemory},
		{Name: "color", Type: Text, minor: true, Help: "Its colour on the screen.", read: func(r *reader, n *node) { r.Color = n.Word() }},
		{Name: "version", Type: TextOrNumber, minor: true, Help: "The version of this file, for its author's use.", read: func(r *reader, n *node) { r.Version = n.Word() }},
		{Name: "tags", Type: List, minor: true, Help: "Words to find it by.", read: func(r *reader, n *node) { r.Tags = append([]string{}, n.Words()...) }},
		{Name: "metadata", Type: Object, minor: true, Help: "Anything else. It is never sent to a model.", read: (*reader).readMetadata},
	}
}

func limitKeys() []Key {
	return []Key{
		{Name: "max_tokens", Type: Integer, Help: "Tokens, each counted once.", also: "token_budget", restricts: true,
			read: func(r *reader, n *node) { lower(&r.Limits.MaxTokens, n.Int(1)) }},
		{Name: "max_turns", Type: Integer, Help: "Requests to the model.", also: "max_steps", restricts: true, read: (*reader).readTurns},
		{Name: "max_tool_calls", Type: Integer, Help: "Calls of tools.", restricts: true,
			read: func(r *reader, n *node) { lower(&r.Limits.MaxToolCalls, n.Int(1)) }},
		{Name: "max_time", Type: Duration, Help: "Time, less any spent waiting for a person.", restricts: true, read: readTime(0)},
		{Name: "max_cost_usd", Type: Number, Help: "US dollars billed.", also: "max_cost", restricts: true, read: (*reader).readCost},
		{Name: "max_concurrent_children", Type: Integer, Help: "Children running at once.", restricts: true,
			read: func(r *reader, n *node) { lower(&r.Limits.MaxConcurrentChildren, n.Int(1)) }},
	}
}

func (r *reader) readTurns(n *node) { lower(&r.Limits.MaxTurns, n.Int(1)) }

func readTime(unit time.Duration) func(*reader, *node) {
	return func(r *reader, n *node) { lower(&r.Limits.MaxTime, n.Duration(unit)) }
}

// foreignLimitKeys are the other tools' words for a time limit, each with its own unit.
func foreignLimitKeys() []Key {
	return []Key{
		{Name: "time_limit", also: "max_time_ms", restricts: true, read: readTime(time.Millisecond)},
		{Name: "max_wall_time_seconds", restricts: true, read: readTime(time.Second)},
		{Name: "timeout_mins", also: "max_time_minutes", restricts: true, read: readTime(time.Minute)},
	}
}

// Keys is the index of every dialect's keys. It is safe for concurrent use.
type Keys struct {
	top, limits table
	// usual are the defaults that most agents share.
	usual *agent.Definition
}

// NewKeys builds the index.
func NewKeys() *Keys {
	limits := append(limitKeys(), foreignLimitKeys()...)
	// Most tools write limits at the top level, where max_tokens already means one reply.
	return &Keys{top: newTable(Own(), foreignKeys(), limits), limits: newTable(limits), usual: agent.Default()}
}

// A table finds a key by the folded form of any of its names.
type table map[string]*Key

func newTable(lists ...[]Key) table {
	t := table{}
	for _, keys := range lists {
		for i := range keys {
			t.add(keys[i].Name, &keys[i])
			for name := range strings.FieldsSeq(keys[i].also) {
				t.add(name, &keys[i])
			}
		}
	}
	return t
}

func (t table) add(name string, key *Key) {
	if name = document.Fold(name); t[name] == nil {
		t[name] = key
	}
}

func (t table) find(name string) *Key { return t[document.Fold(name)] }

func names(keys []Key) []string {
	var all []string
	for _, key := range keys {
		all = append(all, key.Name)
	}
	return all
}

// IsKey reports whether a word is a top-level key, or a slip away from one that restricts.
func (k *Keys) IsKey(word string) bool { return k.top.find(word) != nil || k.top.slip(word, 1) != nil }

// IsProse reports whether a key's value is free text.
func (k *Keys) IsProse(word string) bool {
	key := k.top.find(word)
	return key != nil && (key.isPrompt || key.Name == "description" || key.Name == "argument-hint" || key.Name == "examples")
}
