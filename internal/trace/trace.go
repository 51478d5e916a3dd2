// Package trace is the record of one run in a shadow: its format, and the comparison of two.
// A trace is data. Nothing here runs anything.
package trace

import (
	"cmp"
	"encoding/json"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"cadre/internal/agent"
	"cadre/internal/event"
	"cadre/internal/llm"
	"cadre/internal/policy"
)

// A Trace holds no secret, and nothing of the machine that it was made on: see [Shadow].
type Trace struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Task    Text   `json:"task"`
	Terms   Terms  `json:"terms"`
	// Agents are those that ran, the root first.
	Agents []*Agent `json:"agents"`
	Run    *Run     `json:"run"`
	Files  []File   `json:"files"`
	// Models describes each model that was used, by its name.
	Models map[string]Model `json:"models"`
	Order  Order            `json:"order,omitempty"`
}

// In a trace, these stand for folders. Temp is any of cadre's own temporary ones. See also [Copy] and [Plugin].
const (
	Shadow    = "{{cadre:shadow}}"
	Project   = "{{cadre:project}}"
	Home      = "{{cadre:home}}"
	CadreHome = "{{cadre:data}}"
	Temp      = "{{cadre:temp}}"
)

// Copy returns what stands for the tree of an isolated agent.
func Copy(id string) string { return "{{cadre:" + id + "}}" }

// Plugin returns what stands for the folder of a --plugin-dir, counting from 0.
func Plugin(index int) string { return "{{cadre:plugin" + strconv.Itoa(index) + "}}" }

// Placeholders matches all that stands for a folder, and agents' ids.
var Placeholders = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{cadre:\w+\}\}|agent\d{3}`) })

var trees = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{cadre:(shadow|agent\d{3})\}\}/?`) })

// Relative writes the paths in text for people: those in a copy from its top, whichever copy that was.
func Relative(text string) string {
	if !strings.Contains(text, "{{cadre:") {
		return text
	}
	text = strings.NewReplacer(Project, "$PROJECT", Home, "~", CadreHome, "~/.cadre", Temp, "$TEMP", Plugin(0), "$PLUGIN").Replace(text)
	return trees().ReplaceAllStringFunc(text, func(tree string) string {
		if strings.HasSuffix(tree, "/") {
			return ""
		}
		return "."
	})
}

// Terms are the user's choices for the run, and what the machine could do.
type Terms struct {
	// Dir is the working directory within the project, with slashes.
	Dir  string      `json:"dir,omitempty"`
	Mode policy.Mode `json:"mode"`
	// Model is the root's as it was written, with commas before any fallbacks.
	Model     string       `json:"model,omitempty"`
	ModelFrom Chooser      `json:"model_from,omitempty"`
	Allow     []string     `json:"allow,omitempty"`
	Deny      []string     `json:"deny,omitempty"`
	Limits    agent.Limits `json:"limits,omitzero"`
	Sandbox   bool         `json:"sandbox"`
}

// A Chooser is what named the root's model. It is empty if the provider's default was used.
type Chooser string

// The choosers. BySetting is the environment or the config.
const (
	ByFlag    Chooser = "flag"
	ByAgent   Chooser = "agent"
	BySetting Chooser = "setting"
)

// A Model is what the loop needs to know of one.
type Model struct {
	Window    int        `json:"window,omitempty"`
	MaxOutput int        `json:"max_output,omitempty"`
	Price     *llm.Price `json:"price,omitempty"`
}

// An Agent is a resolved definition, as it ran.
type Agent struct {
	Name   string       `json:"name"`
	Source agent.Source `json:"source"`
	Prompt Text         `json:"prompt"`
	// Tools were offered to the model. Withheld are the others that the machine had.
	Tools    []string `json:"tools"`
	Withheld []string `json:"withheld_tools,omitempty"`
	// Aliases gives the real names of the Tools that the model knew by another.
	Aliases map[string]string `json:"aliases,omitempty"`
	// Told holds whatever else shapes its requests, and Bounds what only acts on the replies. Both are by an agent file's keys.
	Told   map[string]Text `json:"told,omitempty"`
	Bounds map[string]Text `json:"bounds"`
}

// A Run is one agent's work on one task.
type Run struct {
	// ID is agent001 for the root, and counts on through the tree. A resumed child has its earlier one.
	ID    string `json:"id"`
	Agent string `json:"agent"`
	Model string `json:"model"`
	// Context estimates the tokens in each part of the first request.
	Context map[string]int `json:"context"`
	Steps   []*Step        `json:"steps"`
	Status  event.Status   `json:"status"`
	Reason  string         `json:"reason,omitempty"`
	Answer  Text           `json:"answer,omitempty"`
	// MaxTime is the limit that it ran under.
	MaxTime time.Duration `json:"max_time_ns,omitempty"`
	// ContextMS is the time that went by before the first request.
	ContextMS int64 `json:"context_ms,omitempty"`
	MS        int64 `json:"ms"`
}

// StepType says what a Step is.
type StepType string

// A Note is something that cadre, or another agent, told the model. An Opening holds the calls that the
// task itself made: for an @path, a command's shell snippet, or the agent that it was handed to.
const (
	Opening    StepType = "opening"
	Reply      StepType = "reply"
	Note       StepType = "note"
	Compaction StepType = "compaction"
)

// A Step is one entry in an agent's conversation.
type Step struct {
	Type     StepType `json:"type"`
	Thinking Text     `json:"thinking,omitempty"`
	Text     Text     `json:"text,omitempty"`
	Calls    []*Call  `json:"calls,omitempty"`
	// Stop is empty for a reply that finished, and Model for the run's own.
	Stop    llm.Stop  `json:"stop,omitempty"`
	Model   string    `json:"model,omitempty"`
	Usage   llm.Usage `json:"usage,omitzero"`
	CostUSD float64   `json:"cost_usd,omitempty"`
	MS      int64     `json:"ms,omitempty"`
}

// Verdict is how a call fared at the gate. It is empty for one that did not get there.
type Verdict string

// The verdicts. An Unanswered call needed an approval that nobody could give.
const (
	Allowed    Verdict = "allowed"
	Approved   Verdict = "approved"
	Refused    Verdict = "refused"
	Unanswered Verdict = "unanswered"
)

// A Call is a call with all that came of it.
type Call struct {
	Tool string          `json:"tool"`
	Args json.RawMessage `json:"args"`
	// Fault says why the arguments were unusable.
	Fault   string `json:"fault,omitempty"`
	Summary string `json:"summary,omitempty"`
	// LeadsTo is the path that was judged, if a link made it another than the one named.
	LeadsTo string  `json:"leads_to,omitempty"`
	Gate    Verdict `json:"gate,omitempty"`
	Reason  string  `json:"reason,omitempty"`
	Child   *Run    `json:"child,omitempty"`
	Result  Text    `json:"result,omitempty"`
	// Images counts the pictures in the result, which are not kept.
	Images int  `json:"images,omitempty"`
	Failed bool `json:"failed,omitempty"`
	// Objected says that it Failed only by the word of a post_tool hook.
	Objected bool  `json:"objected,omitempty"`
	Waited   bool  `json:"waited,omitempty"`
	GateMS   int64 `json:"gate_ms,omitempty"`
	MS       int64 `json:"ms,omitempty"`

	// Action is there only in a trace that has just been made.
	Action policy.Action `json:"-"`
}

// Ran reports whether the gate let the call through.
func (c *Call) Ran() bool { return c.Gate == Allowed || c.Gate == Approved }

// Outcome says in a word or two what came of the call.
func (c *Call) Outcome() string {
	switch {
	case c.Gate == "":
		return "not run"
	case !c.Ran():
		return "refused"
	case c.Failed:
		return "failed"
	}
	return "ran"
}

// A File is a change that the run made.
type File struct {
	Path string `json:"path"`
	// Change is added, modified or deleted.
	Change  string `json:"change"`
	Added   int    `json:"added,omitempty"`
	Removed int    `json:"removed,omitempty"`
	Diff    Text   `json:"diff"`
}

// Text is stored as a list of lines if it has several, so that a change to one reads as that in a review.
type Text string

// MarshalJSON implements json.Marshaler.
func (t Text) MarshalJSON() ([]byte, error) {
	var value any = string(t)
	if strings.Contains(string(t), "\n") {
		value = strings.Split(string(t), "\n")
	}
	var encoded strings.Builder
	err := event.NewEncoder(&encoded).Encode(value)
	return []byte(encoded.String()), err
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(t))
	}
	var lines []string
	err := json.Unmarshal(data, &lines)
	*t = Text(strings.Join(lines, "\n"))
	return err
}

// Calls yields the run's own calls, each with its turn, from 1. Those of the opening have 0.
func (r *Run) Calls() iter.Seq2[int, *Call] {
	return func(yield func(int, *Call) bool) {
		turn := 0
		for _, step := range r.Steps {
			if step.Type == Reply {
				turn++
			}
			for _, call := range step.Calls {
				if !yield(turn, call) {
					return
				}
			}
		}
	}
}

// Tree returns the run and its descendants, each before its children.
func (r *Run) Tree() []*Run {
	runs := []*Run{r}
	for _, call := range r.Calls() {
		if call.Child != nil {
			runs = append(runs, call.Child.Tree()...)
		}
	}
	return runs
}

// Totals adds up the requests of a run and its descendants.
func (t *Trace) Totals(run *Run) (totals event.Totals) {
	for _, r := range run.Tree() {
		for _, step := range r.Steps {
			if step.Type == Reply {
				totals.Turns++
				totals.Unpriced = totals.Unpriced || t.Models[r.ModelOf(step)].Price == nil
			}
			totals.Usage, totals.CostUSD = totals.Usage.Plus(step.Usage), totals.CostUSD+step.CostUSD
		}
	}
	return totals
}

// ModelOf names the model that wrote one of the run's steps.
func (r *Run) ModelOf(step *Step) string {
	return cmp.Or(step.Model, r.Model)
}

// Agent returns the agent of that name, or nil.
func (t *Trace) Agent(name string) *Agent {
	for _, a := range t.Agents {
		if strings.EqualFold(a.Name, name) {
			return a
		}
	}
	return nil
}
