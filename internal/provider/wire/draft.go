package wire

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"strings"

	"cadre/internal/llm"
)

// A Kind says what a Part will become.
type Kind int

// The kinds of part.
const (
	Text Kind = iota
	Thinking
	Call
)

// A Part is one block of a reply that is still arriving.
type Part struct {
	Kind Kind
	// ID and Name belong to a Call, and Form to Thinking.
	ID, Name, Form string

	content, signature strings.Builder
}

// Content returns the text or the arguments so far.
func (p *Part) Content() string { return p.content.String() }

// A Draft gathers a reply from its pieces.
type Draft struct {
	// Stop stays empty until the server has said that the reply is whole.
	Stop  llm.Stop
	Usage llm.Usage
	// Abandoned holds the server's reason, if it gave up on the reply.
	Abandoned string

	onDelta func(llm.Delta)
	parts   []*Part
	size    int
}

// Add starts a part, after those that the draft has.
func (d *Draft) Add(p *Part) *Part {
	const overhead = 1 << 10 // so that the limit on size is one on the number of parts too
	d.Charge(overhead + len(p.ID) + len(p.Name))
	d.parts = append(d.parts, p)
	return p
}

// Write extends a part's text or arguments.
func (d *Draft) Write(p *Part, piece string) {
	d.Charge(len(piece))
	p.content.WriteString(piece)
	if piece != "" && p.Kind != Call && d.onDelta != nil {
		d.onDelta(llm.Delta{Text: validText(piece), Thinking: p.Kind == Thinking})
	}
}

// Sign extends a part's signature.
func (d *Draft) Sign(p *Part, piece string) {
	d.Charge(len(piece))
	p.signature.WriteString(piece)
}

// Charge counts bytes that are being kept against the limit on a reply's size.
func (d *Draft) Charge(bytes int) { d.size += bytes }

func (d *Draft) reply(req *llm.Request) *llm.Reply {
	message := &llm.Message{Role: llm.Assistant, Model: req.Model.Name()}
	var calls []*llm.Call
	for i, p := range d.parts {
		text, signature := validText(p.Content()), validText(p.signature.String())
		switch {
		case p.Kind == Call:
			call := &llm.Call{ID: validText(p.ID), Name: validText(p.Name), Signature: signature}
			call.Args, call.Fault = arguments(text, d.Stop != llm.Finished && i == len(d.parts)-1)
			calls = append(calls, call)
			message.Blocks = append(message.Blocks, llm.Block{Call: call})
		case p.Kind == Thinking && (text != "" || signature != ""):
			message.Blocks = append(message.Blocks, llm.Block{Thinking: &llm.Thinking{Text: text, Form: p.Form, Signature: signature}})
		case p.Kind == Text && strings.TrimSpace(text) != "":
			message.Blocks = append(message.Blocks, llm.Block{Text: text, Signature: signature})
		}
	}
	makeIDsUnique(calls, req.Totals())
	return &llm.Reply{Message: message, Stop: d.Stop, Usage: d.Usage}
}

func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

// arguments returns a compact object, or an empty one and the reason.
// Interrupted says that the reply was stopped while in this call.
func arguments(text string, interrupted bool) (args json.RawMessage, fault string) {
	var compact bytes.Buffer
	err := json.Compact(&compact, []byte(text))
	switch text = strings.TrimSpace(text); {
	case err == nil && text[0] == '{':
		return compact.Bytes(), ""
	case interrupted:
		fault = "Your reply was cut off before this call's arguments ended, so it was not run. Make the call again with less content, in several steps if need be."
	case text == "" || text == "null":
	case err != nil:
		fault = "This call was not run, because its arguments are not valid JSON (" + err.Error() + "). Make it again with one JSON object."
	default:
		fault = "This call was not run, because its arguments are not a JSON object. Make it again with one."
	}
	return json.RawMessage("{}"), fault
}

// makeIDsUnique gives a new id to each call that has none, or one that is taken.
func makeIDsUnique(calls []*llm.Call, history *llm.Totals) {
	taken := make(map[string]bool, len(calls))
	for _, c := range calls {
		if c.ID == "" || taken[c.ID] || history.HasCall(c.ID) {
			c.ID = "call_" + rand.Text()
		}
		taken[c.ID] = true
	}
}
