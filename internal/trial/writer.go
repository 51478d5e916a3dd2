package trial

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"cadre/internal/app"
	"cadre/internal/event"
	"cadre/internal/llm"
	"cadre/internal/trace"
	"cadre/internal/workspace"
)

// A writer is the view of a finished log that is a trace.
type writer struct {
	*log
	subject  *app.Subject
	scrub    *scrubber
	portable func(string) string
	// played holds the recorded calls of a playback, by id.
	played map[string]*trace.Call
	tree   []*logged
	out    *trace.Trace
}

// newWriter numbers the agents, except those that the player, if there is one, has a name for.
func newWriter(l *log, subject *app.Subject, shadow *app.Shadow, p *player) *writer {
	w, ids := &writer{log: l, subject: subject, portable: Portable(subject.Paths), tree: l.tree(l.root)}, map[string]string{}
	if p != nil {
		w.played, ids = p.calls, p.recordedIDs()
	}
	folders := append(foldersOf(subject.Paths), folder{shadow.Dir(), trace.Shadow})
	for _, run := range w.tree {
		a := run.agent
		if ids[a.ID] == "" {
			ids[a.ID] = fmt.Sprintf("agent%03d", len(ids)+1)
		}
		if a.Parent != nil && a.Project != a.Parent.Project {
			folders = append(folders, folder{a.Project, trace.Copy(ids[a.ID])})
		}
	}
	w.scrub = newScrubber(shadow.Redact, folders, ids)
	return w
}

// trace has no files yet. score may be nil.
func (w *writer) trace(task string, score *score) *trace.Trace {
	w.out = &trace.Trace{
		Format: trace.Name, Version: trace.Version, Task: w.scrub.text(task), Terms: termsOf(w.subject, w.scrub),
		Files: []trace.File{}, Models: map[string]trace.Model{},
	}
	if w.out.Run = w.run(w.root); score != nil {
		w.out.Order = score.order(w.tree)
	}
	return w.out
}

func (w *writer) files(changes []workspace.Change) []trace.File {
	files := make([]trace.File, len(changes))
	for i, c := range changes {
		files[i] = trace.File{Path: w.scrub.string(c.Path), Change: string(c.Kind), Added: c.Added, Removed: c.Removed, Diff: w.scrub.text(strings.TrimSuffix(c.Patch, "\n"))}
	}
	return files
}

func (w *writer) run(l *logged) *trace.Run {
	a := l.agent
	if w.out.Agent(a.Definition.Name) == nil {
		w.out.Agents = append(w.out.Agents, describe(l, w.scrub.string, w.portable))
	}
	r := &trace.Run{ID: w.scrub.string(a.ID), Agent: a.Definition.Name, Model: w.portable(l.models[0].Name()), Steps: []*trace.Step{}, MaxTime: a.TimeLimit()}
	for _, m := range append(slices.Clip(l.models), a.Model()) { // one that had to be loaded knows its window only now
		w.out.Models[w.portable(m.Name())] = trace.Model{Window: m.Window, MaxOutput: m.MaxOutput, Price: m.Price}
	}

	var began time.Time
	calls, cleared := map[string]*trace.Call{}, map[string]time.Time{}
	opening := &trace.Step{Type: trace.Opening}
	call := func(id, tool string, args json.RawMessage) *trace.Call {
		if calls[id] == nil { // no reply made it
			calls[id] = &trace.Call{Tool: tool, Args: mapStrings(args, w.scrub.string)}
			opening.Calls = append(opening.Calls, calls[id])
		}
		return calls[id]
	}
	for _, e := range l.events {
		switch e := e.(type) {
		case *event.Run:
			began = e.Time
		case *event.Prompt:
			r.Context, r.ContextMS = contextOf(l, e), e.Time.Sub(began).Milliseconds()
		case *event.Note:
			r.Steps = append(r.Steps, &trace.Step{Type: trace.Note, Text: w.scrub.text(e.Text)})
		case *event.Message:
			r.Steps = append(r.Steps, &trace.Step{Type: trace.Note, Text: w.scrub.text("A message from " + e.From + ": " + e.Text)})
		case *event.Compaction:
			r.Steps = append(r.Steps, w.spent(&trace.Step{Type: trace.Compaction, Text: w.scrub.text(e.Summary)}, e.Spend, r))
		case *event.Reply:
			if e.Spend != nil { // or else it only passes on the answer to a task that was handed over
				r.Steps = append(r.Steps, w.spent(w.reply(e, calls), e.Spend, r))
			}
		case *event.Spawn:
			if e.CallID == handedOver {
				c := call(handedOver, "task", fmt.Appendf(nil, `{"subagent_type":%s}`, gjson.AppendJSONString(nil, e.Agent)))
				c.Gate, c.Summary = trace.Allowed, e.Agent
			}
		case *event.Call:
			c := call(e.CallID, e.Tool, l.use(e.CallID).args)
			if c.Gate, c.Action, cleared[e.CallID] = trace.Allowed, e.Action, e.Time; e.Approved {
				c.Gate = trace.Approved
			}
			w.judged(c, e.CallID, e.Summary)
		case *event.Denial:
			c := call(e.CallID, e.Tool, e.Args)
			if c.Ran() {
				break // it was stopped on its way, as at a redirect, and its result says so
			}
			if c.Gate, c.Action, c.Reason = trace.Refused, e.Action, w.scrub.string(e.Reason); e.Unanswered {
				c.Gate = trace.Unanswered
			}
			w.judged(c, e.CallID, e.Summary)
		case *event.Result:
			if c := calls[e.CallID]; c != nil {
				w.result(c, *e, l.use(e.CallID), slices.Contains(opening.Calls, c), cleared[e.CallID])
			}
		case *event.End:
			r.Status, r.Reason, r.Answer, r.MS = e.Status, w.scrub.string(e.Reason), w.scrub.text(e.Answer), e.Time.Sub(began).Milliseconds()
		}
	}
	if len(opening.Calls) > 0 {
		r.Steps = slices.Insert(r.Steps, 0, opening)
	}
	for id, child := range w.children(l) {
		calls[id].Child = w.run(child)
	}
	return r
}

func (w *writer) judged(c *trace.Call, id, summary string) {
	if was := w.played[id]; was != nil && was.Summary != "" {
		summary = was.Summary
	}
	if c.Summary = w.scrub.string(summary); c.Action.Path != c.Action.NamedPath && c.Action.NamedPath != "" {
		c.LeadsTo = w.scrub.string(c.Action.Path)
	}
}

// result completes a call, which passed the gate at the time cleared, if at all.
func (w *writer) result(c *trace.Call, e event.Result, u *use, isOpening bool, cleared time.Time) {
	if isOpening { // its event is empty, since the output went into the prompt
		e.Text, e.Images, e.IsError = u.output.Text, u.output.Images, u.output.Failed || !c.Ran()
	}
	c.Images, c.Failed, c.Waited, c.MS, c.GateMS = len(e.Images), e.IsError, e.Waited, e.DurationMS, e.DurationMS
	if c.Objected = c.Failed && u.succeeded; c.Ran() {
		c.GateMS = max(e.DurationMS-e.Time.Sub(cleared).Milliseconds(), 0)
	}
	if c.Reason == "" { // a refusal's text only repeats it
		c.Result = w.scrub.text(e.Text)
	}
}

// reply also adds the reply's calls to calls, by id.
func (w *writer) reply(e *event.Reply, calls map[string]*trace.Call) *trace.Step {
	step := &trace.Step{Type: trace.Reply, Text: w.scrub.text(e.Message.Text())}
	if e.Stop != llm.Finished {
		step.Stop = e.Stop
	}
	for _, block := range e.Message.Blocks {
		if c := block.Call; c != nil {
			calls[c.ID] = &trace.Call{Tool: w.scrub.string(c.Name), Args: mapStrings(c.Args, w.scrub.string), Fault: w.scrub.string(c.Fault)}
			if was := w.played[c.ID]; was != nil { // less the quotes that today's folders needed
				calls[c.ID].Args = was.Args
			}
			step.Calls = append(step.Calls, calls[c.ID])
		} else if block.Thinking != nil {
			step.Thinking += w.scrub.text(block.Thinking.Text)
		}
	}
	return step
}

func (w *writer) spent(step *trace.Step, spend *event.Spend, r *trace.Run) *trace.Step {
	if spend != nil {
		step.Usage, step.CostUSD, step.MS = spend.Usage, math.Round(spend.CostUSD*1e9)/1e9, spend.DurationMS
		if model := w.portable(spend.Model); model != r.Model {
			step.Model = model
		}
	}
	return step
}

// contextOf estimates the parts of a run's first request.
func contextOf(l *logged, prompt *event.Prompt) map[string]int {
	var offered llm.Request
	for _, spec := range l.tools {
		if l.agent.Offered(spec.Name) {
			offered.Tools = append(offered.Tools, spec)
		}
	}
	task := llm.Message{Blocks: append([]llm.Block{{Text: prompt.Text}}, prompt.Attachments...)}
	parts := map[string]int{"prompt": len(l.agent.Definition.Prompt) / llm.BytesPerToken, "tools": offered.EstimateTokens(), "task": task.EstimateTokens()}
	for _, e := range l.events {
		if section, ok := e.(*event.Context); ok && section.Text != "" {
			parts[section.Name] = len(section.Text) / llm.BytesPerToken
		}
	}
	return parts
}
