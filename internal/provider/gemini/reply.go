package gemini

import (
	"strings"

	"github.com/tidwall/gjson"

	"cadre/internal/llm"
	"cadre/internal/provider/wire"
)

type decoder struct {
	// open is the text or thought that the next piece of its kind extends. A signature ends it.
	open *wire.Part
}

// Decode implements wire.Decoder. Usage may follow the finish reason, so no chunk is known to be the last.
func (d *decoder) Decode(chunk gjson.Result, draft *wire.Draft) (last bool) {
	if usage := chunk.Get("usageMetadata"); usage.Get("promptTokenCount").Exists() {
		count := func(name string) int { return max(int(usage.Get(name+"TokenCount").Int()), 0) }
		cached := count("cachedContent")
		draft.Usage = llm.Usage{Input: max(count("prompt")-cached, 0), CacheRead: cached, Output: count("candidates") + count("thoughts")}
	}
	candidate := chunk.Get("candidates.0")
	for _, p := range candidate.Get("content.parts").Array() {
		d.readPart(p, draft)
	}
	switch reason := candidate.Get("finishReason").Str; reason {
	case "", "FINISH_REASON_UNSPECIFIED":
		if chunk.Get("promptFeedback.blockReason").Str != "" {
			draft.Stop = llm.Refused
		}
	case "STOP":
		draft.Stop = llm.Finished
	case "MAX_TOKENS", "CONTINUATION":
		draft.Stop = llm.CutOff
	case "SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "IMAGE_SAFETY", "ESCALATION", "MODEL_ARMOR":
		draft.Stop = llm.Refused
	default: // such as MALFORMED_FUNCTION_CALL, which another attempt usually mends
		draft.Abandoned = "the server gave up on the reply: " + strings.ToLower(reason)
	}
	return false
}

// Finish implements wire.Decoder.
func (*decoder) Finish(*wire.Draft) {}

func (d *decoder) readPart(p gjson.Result, draft *wire.Draft) {
	text, signature := p.Get("text").Str, p.Get("thoughtSignature").Str
	if call := p.Get("functionCall"); call.IsObject() {
		part := draft.Add(&wire.Part{Kind: wire.Call, ID: call.Get("id").Str, Name: call.Get("name").Str})
		draft.Write(part, call.Get("args").Raw)
		draft.Sign(part, signature)
		d.open = nil
		return
	}
	kind := wire.Text
	if p.Get("thought").Bool() {
		kind = wire.Thinking
	}
	if text != "" && (d.open == nil || d.open.Kind != kind) {
		d.open = draft.Add(&wire.Part{Kind: kind, Form: formThought})
	}
	if d.open == nil {
		return
	}
	draft.Write(d.open, text)
	if signature != "" {
		draft.Sign(d.open, signature)
		d.open = nil
	}
}
