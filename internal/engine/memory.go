package engine

import (
	"slices"
	"strings"

	"cadre/internal/agent"
	"cadre/internal/event"
	"cadre/internal/llm"
	"cadre/internal/tool"
)

// Memory is the view of an agent's events that the next request is made from.
// A running agent and a resumed one build it with the same code, which is why
// they send the same bytes.
type Memory struct {
	// LastRun and Definition are the terms of the latest run, or nil before the first.
	LastRun    *event.Run
	Definition *agent.Definition
	// WasChild says that another agent started this one.
	WasChild bool
	// Prompt is the latest prompt.
	Prompt *event.Prompt
	// Steps are those of the team that the latest prompts were for.
	Steps    []*event.Step
	Messages []*llm.Message

	children   []*event.Spawn
	unreported []*event.Spawn // those in the background that the model has not heard from
	sections   []*event.Context
	seen       map[string]string // file versions, by path

	open []*openCall // the calls of the last reply, until all are answered
	held []llm.Block // what must wait until then

	totals llm.Totals // of Messages

	counted   int  // tokens up to and including the last reply, by the provider's count
	added     int  // estimate of what has come since
	compacted bool // since that reply, so that counted is of another conversation
}

type openCall struct {
	llm.Call
	started bool
	child   *event.Spawn
	result  *llm.Result
}

// Remember builds the memory that a transcript's events leave.
func Remember(events []event.Event) *Memory {
	m := &Memory{seen: map[string]string{}}
	for _, e := range events {
		m.apply(e)
	}
	return m
}

// Section returns the named section of the system prompt, or "".
func (m *Memory) Section(name string) string {
	if i := m.sectionIndex(name); i >= 0 {
		return m.sections[i].Text
	}
	return ""
}

func (m *Memory) sectionIndex(name string) int {
	return slices.IndexFunc(m.sections, func(s *event.Context) bool { return s.Name == name })
}

func (m *Memory) apply(e event.Event) {
	switch e := e.(type) {
	case *event.Start:
		m.WasChild = e.ParentID != ""
	case *event.Run:
		m.LastRun = e
		if e.Definition != nil {
			m.Definition = e.Definition
		}
	case *event.Context:
		if i := m.sectionIndex(e.Name); i >= 0 {
			m.sections[i] = e
		} else {
			m.sections = append(m.sections, e)
		}
	case *event.Prompt:
		if !e.Team || m.Prompt == nil || m.Prompt.To != e.To {
			m.Steps = nil
		}
		m.Prompt = e
		m.see(e.Saw)
		m.addUser(append([]llm.Block{{Text: e.Text}}, e.Attachments...)...)
	case *event.Note:
		m.addUser(note(e.Text))
	case *event.Reply:
		m.addReply(e)
	case *event.Call:
		m.openCall(e.CallID).started = true
	case *event.Spawn:
		m.openCall(e.CallID).child = e
		if m.children = append(m.children, e); e.Background {
			m.unreported = append(m.unreported, e)
		}
	case *event.Report:
		if i := slices.IndexFunc(m.unreported, func(s *event.Spawn) bool { return s.ChildRun == e.ChildRun }); i >= 0 {
			m.unreported = slices.Delete(m.unreported, i, i+1)
		}
		if e.Text != "" {
			m.addUser(note(e.Text))
		}
	case *event.Message:
		m.see(e.Saw)
		m.addUser(append([]llm.Block{note("A message from " + e.From + ":"), {Text: e.Text}}, e.Attachments...)...)
	case *event.Step:
		m.Steps = append(m.Steps, e)
	case *event.Result:
		m.addResult(e)
	case *event.Compaction:
		kept := m.Messages[len(m.Messages)-min(max(e.Kept, 0), len(m.Messages)):]
		summary := &llm.Message{Role: llm.User, Blocks: []llm.Block{{Text: e.Summary}}}
		m.replace(append([]*llm.Message{summary}, kept...))
		m.compacted = true
	case *event.DropReasoning:
		m.replace(withoutReasoning(m.Messages))
	}
}

func (m *Memory) see(files []tool.FileVersion) {
	for _, file := range files {
		m.seen[file.Path] = file.Version
	}
}

// note marks text as cadre's. What it quotes cannot end the mark.
func note(text string) llm.Block {
	return llm.Block{Text: "<cadre-note>" + strings.ReplaceAll(text, "</cadre-note>", `<\/cadre-note>`) + "</cadre-note>"}
}

// openCall returns a throw-away value for a call that is not the model's, such as an attachment's.
func (m *Memory) openCall(id string) *openCall {
	for _, call := range m.open {
		if call.ID == id {
			return call
		}
	}
	return &openCall{}
}

func (m *Memory) addReply(e *event.Reply) {
	if e.Spend != nil {
		m.counted, m.added, m.compacted = e.Spend.Usage.Prompt()+e.Spend.Usage.Output, 0, false
	}
	calls := e.Message.Calls()
	if len(calls) == 0 && isBlank(e.Message) {
		return // no API takes an empty message back
	}
	m.push(e.Message)
	for _, call := range calls {
		m.open = append(m.open, &openCall{Call: call})
	}
}

// addResult keeps results back until the last, as they finish in any order.
func (m *Memory) addResult(e *event.Result) {
	if e.Saw != nil {
		m.seen[e.Saw.Path] = e.Saw.Version
	}
	m.openCall(e.CallID).result = &e.Result
	if len(m.open) == 0 || slices.ContainsFunc(m.open, func(call *openCall) bool { return call.result == nil }) {
		return
	}
	var blocks []llm.Block
	for _, call := range m.open {
		blocks = append(blocks, llm.Block{Result: call.result})
	}
	blocks = append(blocks, m.held...)
	m.open, m.held = nil, nil
	m.addUser(blocks...)
}

// addUser extends the last message if it is the user's, so that roles alternate.
func (m *Memory) addUser(blocks ...llm.Block) {
	if len(m.open) > 0 {
		m.held = append(m.held, blocks...)
		return
	}
	message := &llm.Message{Role: llm.User, Blocks: blocks}
	m.added += message.EstimateTokens()
	if last := len(m.Messages) - 1; last >= 0 && m.Messages[last].Role == llm.User {
		m.totals.Tokens -= m.Messages[last].EstimateTokens()
		message.Blocks = slices.Concat(m.Messages[last].Blocks, blocks)
		m.Messages = m.Messages[:last]
	}
	m.push(message)
}

func (m *Memory) push(message *llm.Message) {
	m.Messages = append(m.Messages, message)
	m.totals.Add(message)
}

func (m *Memory) replace(messages []*llm.Message) {
	m.Messages, m.totals = nil, llm.Totals{}
	for _, message := range messages {
		m.push(message)
	}
}

func withoutReasoning(messages []*llm.Message) []*llm.Message {
	stripped := make([]*llm.Message, len(messages))
	for i, message := range messages {
		stripped[i] = &llm.Message{Role: message.Role, Model: message.Model}
		for _, block := range message.Blocks {
			if block.Call != nil {
				unsigned := *block.Call
				unsigned.Signature = ""
				block.Call = &unsigned
			}
			if block.Signature = ""; block.Thinking == nil {
				stripped[i].Blocks = append(stripped[i].Blocks, block)
			}
		}
	}
	return stripped
}
