// Package event defines everything that can happen to an agent. The transcript
// is these events, appended; an agent's memory, the progress lines and every
// report are views of them.
package event

import (
	"encoding/json"
	"time"

	"cadre/internal/agent"
	"cadre/internal/llm"
	"cadre/internal/policy"
	"cadre/internal/tool"
)

// Version is the format of stored events. It rises with any change that an
// older release would misread, a new type of event included.
const Version = 1

// An Event is a pointer to one of the types in this file. It does not change once emitted.
type Event interface {
	Head() *Header
	kind() string
}

// Header is common to all events. [Stamp] fills it in.
type Header struct {
	Type    string    `json:"type"`
	AgentID string    `json:"agent_id"`
	Time    time.Time `json:"time"`
}

// Head returns the event's header.
func (h *Header) Head() *Header { return h }

// Start is the first event of every transcript, and is small enough to list thousands by.
type Start struct {
	Header
	Version  int    `json:"version"`
	Agent    string `json:"agent"`
	ParentID string `json:"parent_id,omitempty"`
	Project  string `json:"project"`
	Title    string `json:"title"`
}

// Run begins the work on one prompt, and records the terms of that work.
type Run struct {
	Header
	// Number counts the agent's runs, from 1. Version is the format of this run's events.
	Number  int    `json:"number"`
	Version int    `json:"version"`
	Agent   string `json:"agent"`
	// ParentID is the agent that this run answers to, if any.
	ParentID string `json:"parent_id,omitempty"`
	Dir      string `json:"dir"`
	// Models holds the model and then its fallbacks, as PROVIDER/ID.
	Models    []string      `json:"models"`
	Mode      policy.Mode   `json:"mode"`
	Inherited policy.Bounds `json:"inherited"`
	// Definition is nil if it is the same as in the run before.
	Definition *agent.Definition `json:"definition,omitempty"`
}

// Context sets a named section of the system prompt, or with no Text removes it.
type Context struct {
	Header
	Name string `json:"name"`
	Text string `json:"text"`
}

// Prompt is what a user or a parent asked for.
type Prompt struct {
	Header
	Text string `json:"text"`
	// Attachments hold piped input and attached files.
	Attachments []llm.Block `json:"attachments,omitempty"`
	// Saw holds the versions of the attached files.
	Saw []tool.FileVersion `json:"saw,omitempty"`
	// To names the agent that the user addressed with @NAME, if any.
	To string `json:"to,omitempty"`
	// Typed is what the user typed, if that was a slash command and Text is its expansion.
	Typed string `json:"typed,omitempty"`
	// Team says that To is a team.
	Team bool `json:"team,omitempty"`
}

// Note is something that cadre tells the model.
type Note struct {
	Header
	Text string `json:"text"`
}

// Notice is something that cadre tells the user.
type Notice struct {
	Header
	Text string `json:"text"`
}

// Delta is a piece of the coming Reply. It is the only event that is not stored.
type Delta struct {
	Header
	llm.Delta
}

// Retry says that a request failed, and will be made again after a wait.
type Retry struct {
	Header
	Cause   string `json:"cause"`
	Attempt int    `json:"attempt"`
	Of      int    `json:"of"`
	WaitMS  int64  `json:"wait_ms"`
}

// Spend is what one request to a model used.
type Spend struct {
	Model string    `json:"model"`
	Usage llm.Usage `json:"usage"`
	// Estimated is set when the provider reported no usage.
	Estimated bool    `json:"estimated,omitempty"`
	CostUSD   float64 `json:"cost_usd"`
	// Unpriced is set when the model's price is unknown, so that CostUSD says nothing.
	Unpriced   bool  `json:"unpriced,omitempty"`
	DurationMS int64 `json:"duration_ms"`
}

// Reply is a message from the model. One without a Spend relays the answer of
// an agent that the user called directly.
type Reply struct {
	Header
	Message *llm.Message `json:"message"`
	Stop    llm.Stop     `json:"stop"`
	Spend   *Spend       `json:"spend,omitempty"`
}

// Call says that the gate let a call through. It is stored before the call runs.
type Call struct {
	Header
	CallID  string `json:"call_id"`
	Tool    string `json:"tool"`
	Summary string `json:"summary"`
	// Approved says that a person was asked.
	Approved bool `json:"approved,omitempty"`
	// Action is what the gate judged. It is not stored.
	Action policy.Action `json:"-"`
}

// Denial says that a call was refused.
type Denial struct {
	Header
	CallID  string          `json:"call_id"`
	Tool    string          `json:"tool"`
	Summary string          `json:"summary"`
	Args    json.RawMessage `json:"args"`
	Reason  string          `json:"reason"`
	Remedy  string          `json:"remedy,omitempty"`
	// Unanswered is set when a person could have approved the call, and none was there.
	Unanswered bool `json:"unanswered,omitempty"`
	// Action is what the gate judged. It is not stored.
	Action policy.Action `json:"-"`
}

// Result answers a call. Every call gets exactly one.
type Result struct {
	Header
	llm.Result
	Tool        string            `json:"tool"`
	Interrupted bool              `json:"interrupted,omitempty"`
	Waited      bool              `json:"waited,omitempty"`
	Saw         *tool.FileVersion `json:"saw,omitempty"`
	DurationMS  int64             `json:"duration_ms"`
	// Diff is the change that the call made to a file. It is for people, and the model never gets it.
	Diff string `json:"diff,omitempty"`
}

// A ChildRun names one run of a child, which may have been resumed before and since.
type ChildRun struct {
	ChildID string `json:"child_id,omitempty"`
	Run     int    `json:"child_run,omitempty"`
}

// Spawn says that a call starts or resumes a child. It is stored before the child runs.
type Spawn struct {
	Header
	CallID string `json:"call_id,omitempty"`
	ChildRun
	Agent string `json:"agent"`
	Title string `json:"title"`
	// Background says that the call does not wait, so that a Report follows.
	Background bool `json:"background,omitempty"`
}

// Report tells the model that a background child has ended. It has no Text if a call's result does that.
type Report struct {
	Header
	ChildRun
	Text string `json:"text,omitempty"`
}

// Message is something that an agent was sent while it worked.
type Message struct {
	Header
	From string `json:"from"`
	Text string `json:"text"`
	// Attachments and Saw are as in a Prompt. Only the user's messages have them.
	Attachments []llm.Block        `json:"attachments,omitempty"`
	Saw         []tool.FileVersion `json:"saw,omitempty"`
}

// FromUser is the sender of the messages that the user writes to an agent at work.
const FromUser = "the user"

// Step says that a step of a team has begun or, with a Status, ended.
type Step struct {
	Header
	Team  string `json:"team"`
	ID    string `json:"id"`
	Agent string `json:"agent"`
	// Round counts the times that the step has run, from 1.
	Round int `json:"round"`
	// Brief is a digest of what the step was asked, by which a resumed team knows it again.
	Brief string `json:"brief,omitempty"`
	ChildRun
	Status Status `json:"status,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Reused says that the step completed in an earlier run.
	Reused bool `json:"reused,omitempty"`
}

// Compaction replaces all but the last Kept messages with Summary.
type Compaction struct {
	Header
	Summary string `json:"summary"`
	Kept    int    `json:"kept"`
	// Spend is nil if no model could write the summary.
	Spend *Spend `json:"spend,omitempty"`
}

// DropReasoning removes the reasoning so far, which the API has refused.
type DropReasoning struct {
	Header
}

// End closes a Run. A run without one was killed.
type End struct {
	Header
	Ending
}

// An Ending is how the work on one prompt came out.
type Ending struct {
	Status Status `json:"status"`
	// Reason says why the agent did not complete.
	Reason string `json:"reason,omitempty"`
	// Answer is the final answer, or the partial work of an agent that did not complete.
	Answer string `json:"answer,omitempty"`
	// Structured is the answer of an agent with an output schema, once it has passed.
	Structured json.RawMessage `json:"structured_output,omitempty"`
	// Unapproved says that a call, perhaps a descendant's, needed an approval that nobody could give.
	Unapproved bool `json:"unapproved,omitempty"`
	// Conflicts counts the paths that the merge of an isolated agent's work left to resolve.
	Conflicts int `json:"conflicts,omitempty"`
	// Remarks are cadre's own, such as what a merge did.
	Remarks []string `json:"remarks,omitempty"`
}

// Status is how a run ended.
type Status string

// The statuses.
const (
	Completed   Status = "completed"
	Failed      Status = "failed"
	Limit       Status = "limit"
	Interrupted Status = "interrupted"
	// Skipped is only for a team's step, which needed one that did not complete.
	Skipped Status = "skipped"
)
