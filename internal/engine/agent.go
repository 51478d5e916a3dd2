package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"cadre/internal/agent"
	"cadre/internal/event"
	"cadre/internal/llm"
	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/transcript"
)

// An Agent is a definition at work on one prompt. It runs once.
type Agent struct {
	ID         string
	Definition *agent.Definition
	Authority  policy.Authority
	Session    *Session
	Parent     *Agent // nil for the root
	Place
	// Title says in a few words what the work is.
	Title string

	// Memory changes only through Emit. Read it only while no call is running.
	Memory *Memory
	// Earlier is the run before this one, or nil.
	Earlier *event.Run

	kit     Kit
	offered []llm.ToolSpec
	budget  *budget
	depth   int
	mail    mailbox
	// breadth bounds its children that run at once.
	breadth semaphore
	// idle gives up the agent's place among those running while it waits, so that
	// parents can never keep their own children out.
	idle func(on Cue, wait func())
	// launched says that the latest concurrent call has started its child.
	launched func()

	answer     string // the latest words of the model
	structured json.RawMessage
	unapproved atomic.Bool
	stumbles   stumbles

	emitting sync.Mutex
	log      *transcript.Log
	abort    context.CancelCauseFunc
}

func (s *Session) newAgent(ctx context.Context, launch Launch, parent *Agent, callID string, bounds policy.Bounds, above *budget) (*Agent, error) {
	def := launch.Definition
	a := &Agent{
		ID: cmp.Or(launch.ID, s.NewID(parent, callID)), Definition: def, Session: s, Parent: parent, Memory: Remember(nil),
		budget:  newBudget(def.Name, def.Limits, above),
		breadth: s.newSemaphore(def.Limits.MaxConcurrentChildren),
		mail:    mailbox{changed: make(chan struct{}, 1)},
		Title:   plain.Line(launch.Title, 100), Place: s.Place, launched: func() {},
	}
	if parent != nil {
		a.depth, a.Place = parent.depth+1, parent.Place
	}
	if past := launch.Past; past != nil {
		a.ID, a.Memory, a.Earlier, a.log = past.ID, past.Memory, past.LastRun, past.log
		bounds = bounds.Join(past.LastRun.Inherited).Join(launch.Bounds)
	}
	a.Authority = policy.Authority{Profile: def.Profile, Inherited: bounds, Mode: s.Mode}

	if err := a.equip(ctx); err != nil {
		launch.Past.Close()
		return nil, err
	}
	if launch.Past != nil && launch.Past.notice != "" {
		a.kit.Notices = append(a.kit.Notices, launch.Past.notice)
	}
	return a, nil
}

func (a *Agent) equip(ctx context.Context) (err error) {
	if a.kit, err = a.Session.Equip(ctx, a); err != nil {
		return err
	}
	for _, t := range a.kit.Tools {
		if t.OfferedTo(a.Gate, a.Authority) {
			a.offered = append(a.offered, t.Spec)
		}
	}
	return a.budget.canPrice(a.kit.Models)
}

// Model returns the model that the agent is using.
func (a *Agent) Model() *llm.Model { return a.kit.Models[0] }

// Offered reports whether the model is told about the named tool.
func (a *Agent) Offered(name string) bool {
	return slices.ContainsFunc(a.offered, func(t llm.ToolSpec) bool { return t.Name == name })
}

// MayDelegate reports whether a child of this agent would be within the cap on depth.
func (a *Agent) MayDelegate() bool { return a.depth < maxDepth }

// PauseClock keeps a wait for a person from counting against max_time, until the result is called.
// A limit that it shares with agents who are at work keeps running.
func (a *Agent) PauseClock() (resume func()) {
	a.budget.change(func(s *activity) { s.questions++ })
	return func() { a.budget.change(func(s *activity) { s.questions-- }) }
}

// Emit stores an event, applies it to the agent's memory and shows it to the
// session's observer. If it cannot be stored, the run's context ends with that
// error, so check the context before acting on an event.
func (a *Agent) Emit(e event.Event) {
	a.emitting.Lock()
	defer a.emitting.Unlock()
	event.Stamp(e, a.ID)
	if _, passing := e.(*event.Delta); !passing {
		if err := a.log.Append(e); err != nil {
			a.abort(err)
		}
		a.Memory.apply(e)
	}
	a.Session.observe(e)
}

// Tell adds a note from cadre to the model's next request.
func (a *Agent) Tell(format string, args ...any) {
	a.Emit(&event.Note{Text: validText(fmt.Sprintf(format, args...))})
}

// Notify tells the user something.
func (a *Agent) Notify(format string, args ...any) {
	a.Emit(&event.Notice{Text: fmt.Sprintf(format, args...)})
}

// SetSection sets a named section of the system prompt, or with no text removes it.
// A change costs the provider's cache of the whole conversation.
func (a *Agent) SetSection(name, text string) {
	if text = validText(text); text != a.Memory.Section(name) {
		a.Emit(&event.Context{Name: name, Text: text})
	}
}

// validText is applied to all that enters the conversation, as JSON could not
// store other bytes, and a resumed request would differ.
func validText(s string) string { return strings.ToValidUTF8(s, "\ufffd") }
