// Package policy is the gate. A tool describes what a call would do, as an
// [Action]; [Gate.Judge] weighs that against the agent's [Authority] and answers
// allow, ask or deny, with a reason. It does no I/O of its own, and no other
// package decides what an agent may do.
package policy

// Kind is the sort of effect that a tool has.
type Kind int

const (
	// Internal calls touch nothing outside the conversation.
	Internal Kind = iota
	// Read calls read the file, or the tree, at Path.
	Read
	// Write calls create or change the file at Path.
	Write
	// Execute calls run Command in Dir.
	Execute
	// Delegate calls start or resume Agent.
	Delegate
	// Web calls make a request of Site.
	Web
	// Search calls send a query to the service that the user chose, at Site.
	Search
	// MCP calls do whatever their server does.
	MCP
)

// An Action describes what one call would do.
type Action struct {
	Tool string
	Kind Kind

	// Path is absolute, with every link resolved. It is the path that the tool opens.
	Path string
	// NamedPath is the absolute path as the model gave it, before links were resolved.
	NamedPath string

	// Command is shell text for bash, and source code for any other tool.
	Command string
	Dir     string
	// Unconfined asks to run the command outside the sandbox.
	Unconfined bool

	// Agent is the name of the agent to be started, and AgentProfile what its file allows it.
	Agent        string
	AgentProfile Profile

	// Skill is the name of the skill to be loaded.
	Skill string

	Site Site
	// Sends says that a request is more than a plain GET.
	Sends bool
}

// Verdict is the gate's answer.
type Verdict int

// The verdicts, from the strictest. The zero Verdict refuses.
const (
	Deny Verdict = iota
	Ask
	Allow
)

// A Decision is a verdict with its reason.
type Decision struct {
	Verdict Verdict
	// Reason, for Deny and Ask, says what stands in the way: the rule and its
	// origin, the mode or the trust level. Both the model and the user read it.
	Reason string
	// Remedy tells the user what would let the call through, such as
	// "pass --allow 'bash(go test *)' or --mode auto".
	Remedy string
	// Grants, for Ask, are the pre-approvals that together would let the call through, if any would.
	Grants []Rule
}

// And returns the decision of two judges who must both agree.
func (d Decision) And(other Decision) Decision {
	switch {
	case d.Verdict == Ask && other.Verdict == Ask:
		return Decision{Verdict: Ask, Reason: d.Reason + "; " + other.Reason, Remedy: askAPerson}
	case other.Verdict < d.Verdict:
		return other
	}
	return d
}

// A Confinement is what the kernel must hold a command to.
type Confinement struct {
	// Project is the tree that the command works in.
	Project string
	// Origins, if Project is a copy, are the trees that it came from, the user's first. They
	// can be read, and not changed. A private folder above them or Project closes neither.
	Origins []string
	// Borrowed lists other folders that the copy needs, and those of skills. They are treated as Origins are.
	Borrowed []string
	// ReadOnly forbids any change outside the command's scratch folder.
	ReadOnly  bool
	NoNetwork bool
	// Private lists files and folders that cannot be read or changed.
	Private []string
	// Npmrc, if set, is a private file whose settings the command may have, but not its credentials.
	Npmrc string
	// Hides, if set, reports whether a file or folder in Project or Origins cannot be read.
	Hides func(path string) bool
}
