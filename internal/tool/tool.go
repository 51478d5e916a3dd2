// Package tool is the contract between the loop and the tools.
//
// A call happens in two steps. Prepare reads the arguments and describes what
// the call would do, changing nothing. Only if the gate agrees is the plan run.
// No tool checks permissions itself.
package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"reflect"
	"strings"

	"cadre/internal/llm"
	"cadre/internal/policy"
)

// A Tool is something that a model can call. One value may serve many agents at once.
type Tool struct {
	Spec llm.ToolSpec
	Kind policy.Kind
	// RealName, if set, is the name that rules and people know, and Spec.Name is an alias for the model.
	RealName string
	// Concurrent calls do not hold up the later calls of the same reply.
	// All others run one after another, in the model's order.
	Concurrent bool
	// Unlisted tools are of no use to this agent, and are not offered.
	// A call that is made anyway still gets the gate's reason, or the tool's.
	Unlisted bool
	// Prepare's error goes to the model, and says what is right.
	Prepare func(env Env, args json.RawMessage) (Plan, error)
}

// Name returns the name that rules and people know.
func (t *Tool) Name() string { return cmp.Or(t.RealName, t.Spec.Name) }

// OfferedTo reports whether an agent's model is told about the tool.
func (t *Tool) OfferedTo(gate *policy.Gate, a policy.Authority) bool {
	return !t.Unlisted && gate.Offers(a, t.Name(), t.Kind)
}

// Env is what a tool knows about the call and the agent that made it.
type Env struct {
	AgentID, CallID string
	// Dir is the absolute working directory, with links resolved.
	Dir string
	// Origins, for an isolated agent, are the trees that Project is a copy of. A path in one stands for the same in the copy.
	Project string
	Origins []string
	// Seen returns the version of a file that this agent last read or wrote, or "".
	Seen func(path string) string
}

// A Plan is a call that is ready to be judged and run.
type Plan struct {
	// Action needs no Tool or Kind: the loop fills them in, unless the call stands for one of another tool.
	Action policy.Action
	// Args holds the arguments as they were understood, under their own names. [New] fills it in.
	Args any
	// Summary is the call's subject for people, such as a path or a command.
	Summary string
	// Run's error goes to the model. It returns promptly once ctx is done.
	Run func(ctx context.Context, grant Grant) (Output, error)
	// Lasts says that what Run starts may go on changing files after it returns.
	Lasts bool
	// Preview, if set, returns the Diff that Run would give now, and changes nothing.
	Preview func(grant Grant) string
}

// A Grant is the gate's terms for a call that it let through.
type Grant struct {
	// MayRead, for a Read or Write call, says which files and folders at or below the
	// action's path may be shown. It takes resolved absolute paths, from any goroutine.
	MayRead func(path string) bool
	// Confinement, for an Execute call, is nil only if it may run unconfined.
	Confinement *policy.Confinement
	// Echo, if set, gets a command's output as it comes. It must not block.
	Echo io.Writer
	// Reach, for a Web call, puts to the gate what the call learns as it runs: a redirect, or the address
	// that it is about to dial. It may wait for a person. Its error is a refusal, and goes to the model.
	Reach func(ctx context.Context, site policy.Site, sends bool) error
}

// Output is what a call produced. Text is bounded, and says how to get the rest.
type Output struct {
	Text   string
	Images []llm.Image
	// Failed marks output that reports a failure, such as a command's non-zero exit.
	Failed bool
	// Waited says that the call waited for work which goes on, so that repeating it is patience.
	Waited bool
	// Saw records the version of a file that the agent now knows.
	Saw *FileVersion
	// Diff holds the hunks of a unified diff of the file that was changed, if the grant lets it be read.
	Diff string
}

// A FileVersion identifies the content of the file at a resolved absolute path.
type FileVersion struct {
	Path    string `json:"path"`
	Version string `json:"version"`
}

// New makes a tool whose arguments are the struct A. The schema and the decoding
// both come from A's field tags:
//
//	json:"name"            required; with ",omitempty", optional
//	help:"text"            what the model is told about it; "-" accepts a field, not the first, without telling of it
//	enum:"a,b"             the values that it may have
//	alias:"other,another"  names that other tools have for it
func New[A any](name string, kind policy.Kind, description string, prepare func(Env, A) (Plan, error)) Tool {
	shape := shapeOf(reflect.TypeFor[A]())
	return Tool{
		Spec: llm.ToolSpec{Name: name, Description: strings.TrimSpace(description), Schema: shape.appendSchema(nil)},
		Kind: kind,
		Prepare: func(env Env, raw json.RawMessage) (Plan, error) {
			var args A
			if err := shape.decode(raw, &args); err != nil {
				return Plan{}, err
			}
			plan, err := prepare(env, args)
			plan.Args = args
			return plan, err
		},
	}
}

// Amended returns the tool with change applied to each plan that it makes.
func (t Tool) Amended(change func(env Env, args json.RawMessage, plan *Plan)) Tool {
	prepare := t.Prepare
	t.Prepare = func(env Env, args json.RawMessage) (Plan, error) {
		plan, err := prepare(env, args)
		change(env, args, &plan)
		return plan, err
	}
	return t
}
