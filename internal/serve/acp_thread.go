package serve

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"strings"
	"sync"

	"github.com/coder/acp-go-sdk"

	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/plain"
	"cadre/internal/transcript"
	"cadre/internal/view"
)

const (
	titleWidth = 200
	// childLines is how many of a child's latest lines its card shows.
	childLines = 12
	// noCall stands for the call of a child that the user started.
	noCall = "/"
)

// A thread is the view of events that an editor shows. Each call of the root has a card. So has each
// child, with its latest lines, and each call of a child that edits, runs a command or needs approval.
type thread struct {
	send func(acp.SessionUpdate)

	mu       sync.Mutex
	tally    event.Tally
	progress *view.Progress
	streamed bool                        // some of the root's next reply has been sent
	args     map[callKey]json.RawMessage // of the calls that have no result yet
	cards    map[callKey]*card           // that are open; a child's has its id and no call's
}

type callKey struct{ agent, call string }

type card struct {
	id          acp.ToolCallId
	title, path string
	refused     bool
	lines       []string
}

func newThread(send func(acp.SessionUpdate)) *thread {
	t := &thread{send: send, args: map[callKey]json.RawMessage{}, cards: map[callKey]*card{}}
	t.progress = view.NewProgress(&t.tally)
	return t
}

func (t *thread) show(e event.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tally.Add(e)
	id := e.Head().AgentID
	account := t.tally.Account(id)
	if account == nil {
		return
	}
	isRoot, line := account == t.tally.Accounts[0], plain.Visible(t.progress.Describe(e, account))
	if child := t.cards[callKey{agent: id}]; child != nil && !isRoot && line != "" {
		child.lines = append(child.lines[max(len(child.lines)-childLines+1, 0):], line)
		t.send(acp.UpdateToolCall(child.id, acp.WithUpdateContent(verbatim(strings.Join(child.lines, "\n")))))
	}
	switch e := e.(type) {
	case *event.Reply:
		for _, call := range e.Message.Calls() {
			t.args[callKey{id, call.ID}] = call.Args
		}
	case *event.Call:
		if key, kind := (callKey{id, e.CallID}), kindOf(e.Tool); isRoot || t.cards[key] != nil || kind == acp.ToolKindEdit || kind == acp.ToolKindExecute {
			t.open(key, e.Tool, e.Summary, e.Action.Path, acp.ToolCallStatusInProgress)
		}
	case *event.Denial:
		if key := (callKey{id, e.CallID}); isRoot || t.cards[key] != nil {
			t.open(key, e.Tool, e.Summary, e.Action.Path, acp.ToolCallStatusFailed).refused = true
		}
	case *event.Spawn: // the child takes over the call's card, as it may outlast the call
		key := callKey{id, cmp.Or(e.CallID, noCall)}
		t.cards[callKey{agent: e.ChildID}] = t.open(key, "task", e.Agent+": "+e.Title, "", acp.ToolCallStatusInProgress)
		delete(t.cards, key)
		delete(t.args, key)
	case *event.Result:
		t.result(e, isRoot)
	case *event.End:
		if child := t.cards[callKey{agent: id}]; child != nil && !isRoot {
			content := verbatim(strings.Join(child.lines, "\n"))
			if e.Answer != "" {
				content = append(content, acp.ToolContent(acp.TextBlock(e.Answer)))
			}
			t.close(callKey{agent: id}, e.Status != event.Completed, content)
		}
	}
	if isRoot {
		t.speak(e, line)
	}
}

// speak sends the root's words, and cadre's own.
func (t *thread) speak(e event.Event, line string) {
	say := func(text string, thinking bool) {
		if thinking && text != "" {
			t.send(acp.UpdateAgentThoughtText(text))
		} else if text != "" {
			t.send(acp.UpdateAgentMessageText(text))
		}
	}
	switch e := e.(type) {
	case *event.Delta:
		t.streamed = true
		say(e.Text, e.Thinking)
	case *event.Reply:
		for _, block := range e.Message.Blocks {
			if !t.streamed && block.Thinking != nil {
				say(block.Thinking.Text, true)
			} else if !t.streamed {
				say(block.Text, false)
			}
		}
		t.streamed = false
	case *event.Notice, *event.Retry, *event.Compaction, *event.Step:
		t.note(line)
	case *event.End:
		if t.sweep(); e.Status == event.Limit {
			t.note(e.Reason)
		}
		for _, remark := range e.Remarks {
			t.note(remark)
		}
	}
}

func (t *thread) note(text string) {
	t.send(acp.UpdateAgentMessageText("\n\n" + fenced(text) + "\n\n"))
}

// sweep closes the cards that a run has left open, as a killed one does.
func (t *thread) sweep() {
	for key := range t.cards {
		t.close(key, true, nil)
	}
	t.streamed = false
	clear(t.args)
}

// open shows a call, or changes the status of one that is shown.
func (t *thread) open(key callKey, name, summary, path string, status acp.ToolCallStatus) *card {
	if c := t.cards[key]; c != nil {
		t.send(acp.UpdateToolCall(c.id, acp.WithUpdateStatus(status)))
		return c
	}
	// A call's own id is not unique among agents, nor always among prompts.
	c := &card{id: acp.ToolCallId(rand.Text()), title: plain.Line(t.progress.Margin(t.tally.Account(key.agent))+name+" "+summary, titleWidth), path: path}
	t.cards[key] = c
	update := acp.StartToolCall(c.id, c.title, acp.WithStartKind(kindOf(name)), acp.WithStartStatus(status))
	if update.ToolCall.RawInput = t.args[key]; path != "" {
		update.ToolCall.Locations = []acp.ToolCallLocation{{Path: path}}
	}
	t.send(update)
	return c
}

func (t *thread) close(key callKey, failed bool, content []acp.ToolCallContent) {
	status := acp.ToolCallStatusCompleted
	if failed {
		status = acp.ToolCallStatusFailed
	}
	t.send(acp.UpdateToolCall(t.cards[key].id, acp.WithUpdateStatus(status), acp.WithUpdateContent(content)))
	delete(t.cards, key)
}

func (t *thread) result(e *event.Result, isRoot bool) {
	key := callKey{e.AgentID, e.CallID}
	args, c := t.args[key], t.cards[key]
	if c == nil && args != nil && isRoot { // it never reached the gate
		c = t.open(key, e.Tool, "", "", acp.ToolCallStatusPending)
	}
	if delete(t.args, key); c == nil {
		return
	}
	content := verbatim(e.Text)
	if e.Saw != nil { // a stored call has no path
		c.path = cmp.Or(c.path, e.Saw.Path)
	}
	if e.Diff != "" && c.path != "" {
		content = diffs(c.path, e.Diff)
	}
	t.close(key, e.IsError || c.refused, content)
	if isRoot && !e.IsError && strings.EqualFold(e.Tool, "todo") {
		t.send(plan(args))
	}
}

// propose shows a call that waits for approval, and returns it as the request needs it.
func (t *thread) propose(call engine.Approval) acp.ToolCallUpdate {
	action := call.Plan.Action
	content := append(diffs(action.Path, call.Diff()), verbatim(view.Approval(call))...)
	t.mu.Lock()
	defer t.mu.Unlock()
	c := t.open(callKey{call.Agent.ID, cmp.Or(call.CallID, noCall)}, action.Tool, call.Plan.Summary, action.Path, acp.ToolCallStatusPending)
	return acp.ToolCallUpdate{ToolCallId: c.id, Title: acp.PatchSet(c.title), Kind: acp.PatchSet(kindOf(action.Tool)), Content: acp.PatchSet(content)}
}

// replay shows a stored conversation as it was shown then, with the user's part.
func (t *thread) replay(store *transcript.Store, events []event.Event) {
	for _, e := range events {
		if prompt, ok := e.(*event.Prompt); ok {
			t.send(acp.UpdateUserMessageText(cmp.Or(prompt.Typed, prompt.Text)))
			for _, block := range prompt.Attachments {
				if block.Image != nil {
					t.send(acp.UpdateUserMessage(acp.ImageBlock(base64.StdEncoding.EncodeToString(block.Image.Data), block.Image.MediaType)))
				}
			}
		}
		t.showStored(store, e)
	}
	t.sweep()
}

// showStored shows an event and, if it starts a child, that run of the child.
func (t *thread) showStored(store *transcript.Store, e event.Event) {
	t.show(e)
	if spawn, ok := e.(*event.Spawn); ok {
		events, _ := store.Read(spawn.ChildID) // without them, its card ends as failed
		number := 0
		for _, e := range events {
			if run, ok := e.(*event.Run); ok {
				number = run.Number
			}
			if number == spawn.Run {
				t.showStored(store, e)
			}
		}
	}
}
