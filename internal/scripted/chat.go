package scripted

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// chatFormat is OpenAI's API, with reasoning signed as OpenRouter signs it.
type chatFormat struct{}

func (chatFormat) read(sent *http.Request, body []byte) (*request, *rejection) {
	if key := bearer(sent.Header); key != Key {
		return nil, &rejection{http.StatusUnauthorized, "Incorrect API key provided: " + key + ".", "invalid_api_key"}
	}
	root, rejected := parseBody(body, "messages")
	if rejected != nil {
		return nil, rejected
	}
	const known = "model messages tools tool_choice parallel_tool_calls stream stream_options max_tokens max_completion_tokens " +
		"temperature top_p reasoning_effort response_format stop seed store user metadata prompt_cache_key cache_control"
	if field := unknownField(root, known); field != "" {
		return nil, invalid("Unrecognized request argument supplied: %s", field)
	}
	r := &chatReader{request: request{model: root.Get("model").Str, wantsUsage: root.Get("stream_options.include_usage").Bool()}}
	if rejected := cmp.Or(r.readTools(root.Get("tools")), r.readMessages(root)); rejected != nil {
		return nil, rejected
	}
	return &r.request, nil
}

type chatReader struct {
	request
	calls ledger
}

func (r *chatReader) readTools(tools gjson.Result) *rejection {
	if n := len(tools.Array()); tools.Exists() && (n == 0 || n > 128) {
		return invalid("Invalid 'tools': expected an array of length 1 to 128, but got %d.", n)
	}
	for i, tool := range tools.Array() {
		if tool.Get("type").Str != "function" || !identifier(tool.Get("function.name").Str, 64) {
			return invalid("Invalid 'tools[%d].function.name': string does not match pattern '^[a-zA-Z0-9_-]{1,64}$'.", i)
		}
		if schema := tool.Get("function.parameters"); schema.Exists() && checkOpenAISchema(schema) != "" {
			return invalid("Invalid 'tools[%d].function.parameters': %s.", i, checkOpenAISchema(schema))
		}
		r.addBlock(tool)
	}
	return nil
}

func (r *chatReader) readMessages(root gjson.Result) *rejection {
	inTurn := false
	for i, m := range root.Get("messages").Array() {
		role := m.Get("role").Str
		if role != "tool" && len(r.calls.open) > 0 {
			break
		}
		fromUser := role == "user" || role == "tool"
		if fromUser && !inTurn {
			r.turns = append(r.turns, turn{})
		}
		inTurn = fromUser
		if fault := r.readMessage(role, m); fault != "" {
			return invalid("Invalid 'messages[%d]': %s", i, fault)
		}
	}
	if len(r.calls.open) > 0 {
		return invalid("An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. "+
			"The following tool_call_ids did not have response messages: %s", strings.Join(r.calls.open, ", "))
	}
	if !inTurn {
		return invalid("Invalid 'messages': the last message must have role 'user' or 'tool'.")
	}
	return nil
}

// readMessage returns what is wrong with a message, if anything.
func (r *chatReader) readMessage(role string, m gjson.Result) string {
	var texts, images []string
	for _, part := range contentBlocks(m.Get("content")) {
		if part.Get("type").Str != "image_url" {
			texts = append(texts, part.Get("text").Str)
			continue
		}
		mediaType, data, _ := strings.Cut(strings.TrimPrefix(part.Get("image_url.url").Str, "data:"), ";base64,")
		if role != "user" {
			return "Image URLs are only allowed for messages with role 'user'."
		} else if !validImage(mediaType, data) {
			return "You uploaded an unsupported image."
		}
		images = append(images, data)
	}
	text := strings.Join(texts, "\n")
	if strings.TrimSpace(text) == "" && len(images) == 0 && !m.Get("tool_calls").Exists() {
		return "content must not be empty."
	}
	r.addBlock(m, images...)
	known := "role content name"
	switch role {
	case "system", "developer":
		r.system += text + "\n"
	case "user":
		r.turns[len(r.turns)-1].addText(text)
	case "tool":
		if !r.calls.answer(m.Get("tool_call_id").Str) {
			return "messages with role 'tool' must be a response to a preceding message with 'tool_calls'."
		}
		r.turns[len(r.turns)-1].addResult(text)
		known += " tool_call_id"
	case "assistant":
		if fault := r.readAssistant(m); fault != "" {
			return fault
		}
		known += " tool_calls refusal reasoning reasoning_content reasoning_details"
	default:
		return fmt.Sprintf("%q is not a role.", role)
	}
	if field := unknownField(m, known); field != "" {
		return "unknown field '" + field + "'."
	}
	return ""
}

func (r *chatReader) readAssistant(m gjson.Result) string {
	for _, detail := range m.Get("reasoning_details").Array() {
		if detail.Get("signature").Str != sign("chat", detail.Get("text").Str) {
			return "Invalid `signature` in `thinking` block"
		}
	}
	calls := m.Get("tool_calls")
	if calls.Exists() && len(calls.Array()) == 0 {
		return "'tool_calls' must not be an empty array."
	}
	for _, c := range calls.Array() {
		switch id := c.Get("id").Str; {
		case id == "" || len(id) > 40:
			return "a tool call's id must have 1 to 40 characters."
		case !r.calls.call(id):
			return "duplicate tool call id " + id + "."
		case c.Get("type").Str != "function" || !identifier(c.Get("function.name").Str, 64):
			return "'function.name' does not match pattern '^[a-zA-Z0-9_-]{1,64}$'."
		case !gjson.Valid(c.Get("function.arguments").Str):
			return "'function.arguments' must be a string of JSON."
		}
	}
	return ""
}

func (chatFormat) tooLong(tokens, window int) *rejection {
	r := invalid("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", window, tokens)
	r.code = "context_length_exceeded"
	return r
}

func (chatFormat) errorBody(r *rejection) object {
	e := object{"message": r.message, "type": "invalid_request_error", "param": nil, "code": nil}
	switch {
	case r.code != "":
		e["code"] = r.code
	case r.status == http.StatusTooManyRequests:
		e["type"], e["code"] = "requests", "rate_limit_exceeded"
	case r.status >= http.StatusInternalServerError:
		e["type"] = "server_error"
	}
	return object{"error": e}
}

func (f chatFormat) stream(req *request, a *answer) stream {
	frame := func(data string) string { return "data: " + data + "\n\n" }
	chunk := func(usage any, choices ...object) string {
		return frame(encode(object{
			"id": "chatcmpl-scripted", "object": "chat.completion.chunk", "created": 1, "model": req.model,
			"choices": append([]object{}, choices...), "usage": usage,
		}))
	}
	delta := func(d object) string { return chunk(nil, object{"index": 0, "delta": d, "finish_reason": nil}) }
	detail := func(field, value string) []object {
		return []object{{"type": "reasoning.text", "index": 0, field: value}}
	}
	st := stream{
		frames:    []string{delta(object{"role": "assistant", "content": ""})},
		lastPiece: 1,
		failure:   frame(encode(f.errorBody(&rejection{status: http.StatusInternalServerError, message: a.Error}))),
	}
	for _, piece := range pieces(a.Thinking) {
		st.addPiece(delta(object{"reasoning": piece, "reasoning_details": detail("text", piece)}))
	}
	if a.Thinking != "" {
		st.addPiece(delta(object{"reasoning_details": detail("signature", sign("chat", a.Thinking))}))
	}
	for _, piece := range pieces(a.Text) {
		st.addPiece(delta(object{"content": piece}))
	}
	for i, c := range a.calls {
		st.addPiece(delta(object{"tool_calls": []object{{"index": i, "id": c.id, "type": "function", "function": object{"name": c.name, "arguments": ""}}}}))
		for _, piece := range pieces(c.args) {
			st.addPiece(delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}}))
		}
	}
	reason := a.stopReason("stop", "tool_calls", "length", "content_filter")
	st.frames = append(st.frames, chunk(nil, object{"index": 0, "delta": object{}, "finish_reason": reason}))
	if u := a.usage; req.wantsUsage && !a.NoUsage {
		st.frames = append(st.frames, chunk(object{
			"prompt_tokens": u.prompt(), "completion_tokens": u.Output, "total_tokens": u.prompt() + u.Output,
			"prompt_tokens_details": object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
		}))
	}
	st.frames = append(st.frames, frame("[DONE]"))
	return st
}
