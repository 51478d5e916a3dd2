package scripted

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

type anthropicFormat struct{}

func (anthropicFormat) read(sent *http.Request, body []byte) (*request, *rejection) {
	header := sent.Header
	if cmp.Or(header.Get("X-Api-Key"), bearer(header)) != Key {
		return nil, &rejection{status: http.StatusUnauthorized, message: "invalid x-api-key"}
	}
	root, rejected := parseBody(body, "messages")
	if rejected != nil {
		return nil, rejected
	}
	r := &anthropicReader{request: request{model: root.Get("model").Str, markersOnly: true}}
	if rejected := cmp.Or(checkAnthropicOptions(header.Get("Anthropic-Version"), root), r.readHead(root), r.readMessages(root)); rejected != nil {
		return nil, rejected
	}
	if root.Get("cache_control").Exists() {
		r.blocks[len(r.blocks)-1].marked = true
	}
	markers := 0
	for _, b := range r.blocks {
		if b.marked {
			markers++
		}
	}
	if markers > 4 {
		return nil, invalid("A maximum of 4 blocks with cache_control may be provided. Found %d.", markers)
	}
	return &r.request, nil
}

func checkAnthropicOptions(version string, root gjson.Result) *rejection {
	known := "model messages max_tokens system tools tool_choice stream thinking output_config metadata stop_sequences cache_control service_tier"
	if version == "2023-06-01" {
		known += " temperature top_p top_k"
	}
	limit, thinking, temperature := root.Get("max_tokens"), root.Get("thinking.type").Str, root.Get("temperature")
	switch budget := root.Get("thinking.budget_tokens").Int(); {
	case version == "":
		return invalid("anthropic-version: header is required")
	case unknownField(root, known) != "":
		return invalid("%s: Extra inputs are not permitted", unknownField(root, known))
	case limit.Int() < 1:
		return invalid("max_tokens: Field required")
	case thinking == "enabled" && (budget < 1024 || budget >= limit.Int()):
		return invalid("thinking.budget_tokens: must be at least 1024 and less than `max_tokens`")
	case temperature.Num < 0 || temperature.Num > 1:
		return invalid("temperature: range: 0..1")
	case temperature.Exists() && temperature.Num != 1 && (thinking == "enabled" || thinking == "adaptive"):
		return invalid("`temperature` may only be set to 1 when thinking is enabled.")
	}
	return nil
}

type anthropicReader struct {
	request
	calls  ledger
	images []string // of the block being read
}

func (r *anthropicReader) readHead(root gjson.Result) *rejection {
	names := map[string]bool{}
	for i, tool := range root.Get("tools").Array() {
		switch name := tool.Get("name").Str; {
		case !identifier(name, 128):
			return invalid("tools.%d.custom.name: String should match pattern '^[a-zA-Z0-9_-]{1,128}$'", i)
		case names[name]:
			return invalid("tools: Tool names must be unique.")
		case checkAnthropicSchema(tool.Get("input_schema")) != "":
			return invalid("tools.%d.custom.input_schema: %s", i, checkAnthropicSchema(tool.Get("input_schema")))
		default:
			names[name] = true
		}
		r.addBlock(tool)
	}
	for _, b := range contentBlocks(root.Get("system")) {
		if strings.TrimSpace(b.Get("text").Str) == "" {
			return invalid("system: text content blocks must contain non-whitespace text")
		}
		r.system += b.Get("text").Str + "\n"
		r.addBlock(b)
	}
	return nil
}

func (r *anthropicReader) readMessages(root gjson.Result) *rejection {
	role := ""
	for i, m := range root.Get("messages").Array() {
		role = m.Get("role").Str
		blocks := contentBlocks(m.Get("content"))
		switch {
		case role != "user" && role != "assistant":
			return invalid("messages.%d.role: Input should be 'user' or 'assistant'", i)
		case len(blocks) == 0:
			return invalid("messages.%d: all messages must have non-empty content", i)
		case strings.HasSuffix(blocks[len(blocks)-1].Get("type").Str, "thinking"):
			return invalid("messages.%d: The final block in an assistant message cannot be `thinking`.", i)
		case role == "user":
			r.turns = append(r.turns, turn{})
		}
		for j, b := range blocks {
			if len(r.calls.open) > 0 && b.Get("type").Str != "tool_result" && (role == "user" || j == 0) {
				return r.unanswered(i)
			}
			r.images = nil
			if fault := r.readBlock(role, b); fault != "" {
				return invalid("messages.%d.content.%d: %s", i, j, fault)
			}
			r.addBlock(b, r.images...)
		}
		if role == "user" && len(r.calls.open) > 0 {
			return r.unanswered(i)
		}
	}
	if role != "user" {
		return invalid("This model does not support assistant message prefill. The conversation must end with a user message.")
	}
	return nil
}

func (r *anthropicReader) unanswered(message int) *rejection {
	return invalid("messages.%d: `tool_use` ids were found without `tool_result` blocks immediately after: %s", message-1, strings.Join(r.calls.open, ", "))
}

// readBlock returns what is wrong with a block, if anything.
func (r *anthropicReader) readBlock(role string, b gjson.Result) string {
	switch kind := b.Get("type").Str; role + " " + kind {
	case "user text":
		r.turns[len(r.turns)-1].addText(b.Get("text").Str)
		return r.readContent(b)
	case "user image", "assistant text":
		return r.readContent(b)
	case "user tool_result":
		return r.readResult(b)
	case "assistant thinking":
		if !b.Get("thinking").Exists() || b.Get("signature").Str != sign("anthropic", b.Get("thinking").Str) {
			return "Invalid `signature` in `thinking` block"
		}
		return extraInput(b, "type thinking signature")
	case "assistant redacted_thinking":
		return "Invalid `data` in `redacted_thinking` block" // this server never writes one
	case "assistant tool_use":
		switch id := b.Get("id").Str; {
		case !identifier(id, len(id)):
			return "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'"
		case !r.calls.call(id):
			return "`tool_use` ids must be unique"
		case !identifier(b.Get("name").Str, 200):
			return "tool_use.name: String should match pattern '^[a-zA-Z0-9_-]{1,200}$'"
		case !b.Get("input").IsObject():
			return "tool_use.input: Input should be a valid dictionary"
		}
		return extraInput(b, "type id name input cache_control")
	default:
		return fmt.Sprintf("blocks of type %q are not allowed in %s messages", kind, role)
	}
}

func (r *anthropicReader) readResult(b gjson.Result) string {
	if id := b.Get("tool_use_id").Str; !r.calls.answer(id) {
		return "unexpected `tool_use_id` found in `tool_result` blocks: " + id
	}
	content := contentBlocks(b.Get("content"))
	if len(content) == 0 && b.Get("is_error").Bool() {
		return "tool_result: content cannot be empty if `is_error` is true"
	}
	var texts []string
	for _, inner := range content {
		if fault := r.readContent(inner); fault != "" {
			return fault
		}
		if text := inner.Get("text"); text.Exists() {
			texts = append(texts, text.Str)
		}
	}
	r.turns[len(r.turns)-1].addResult(strings.Join(texts, "\n"))
	return extraInput(b, "type tool_use_id content is_error cache_control")
}

// readContent checks a text or an image.
func (r *anthropicReader) readContent(b gjson.Result) string {
	if b.Get("type").Str == "image" {
		data := b.Get("source.data").Str
		if !validImage(b.Get("source.media_type").Str, data) {
			return "image.source.base64: Could not process image"
		}
		r.images = append(r.images, data)
		return extraInput(b, "type source cache_control")
	}
	if strings.TrimSpace(b.Get("text").Str) == "" {
		return "text content blocks must contain non-whitespace text"
	}
	return extraInput(b, "type text citations cache_control")
}

func extraInput(b gjson.Result, known string) string {
	if field := unknownField(b, known); field != "" {
		return field + ": Extra inputs are not permitted"
	}
	return ""
}

func (anthropicFormat) tooLong(tokens, window int) *rejection {
	return invalid("prompt is too long: %d tokens > %d maximum", tokens, window)
}

func (anthropicFormat) errorBody(r *rejection) object {
	kind := cmp.Or(map[int]string{
		400: "invalid_request_error", 401: "authentication_error", 402: "billing_error", 403: "permission_error",
		404: "not_found_error", 413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error",
	}[r.status], "api_error")
	return object{"type": "error", "error": object{"type": kind, "message": r.message}, "request_id": "req_scripted"}
}

func (f anthropicFormat) stream(req *request, a *answer) stream {
	event := func(kind string, fields object) string {
		fields["type"] = kind
		return "event: " + kind + "\ndata: " + encode(fields) + "\n\n"
	}
	message := object{"id": "msg_scripted", "type": "message", "role": "assistant", "model": req.model, "content": []any{}}
	end := object{"delta": object{"stop_reason": a.stopReason("end_turn", "tool_use", "max_tokens", "refusal"), "stop_sequence": nil}}
	if u := a.usage; !a.NoUsage {
		message["usage"] = object{"input_tokens": u.Input, "cache_read_input_tokens": u.CacheRead, "cache_creation_input_tokens": u.CacheWrite, "output_tokens": 1}
		end["usage"] = object{"output_tokens": u.Output}
	}
	st := stream{
		frames:    []string{event("message_start", object{"message": message}), event("ping", object{})},
		lastPiece: 1,
		failure:   event("error", f.errorBody(&rejection{status: 529, message: a.Error})),
	}
	index := 0
	addBlock := func(start object, deltaType, field, content string) {
		delta := func(d object) { st.addPiece(event("content_block_delta", object{"index": index, "delta": d})) }
		st.frames = append(st.frames, event("content_block_start", object{"index": index, "content_block": start}))
		for _, piece := range pieces(content) {
			delta(object{"type": deltaType, field: piece})
		}
		if field == "thinking" {
			delta(object{"type": "signature_delta", "signature": sign("anthropic", content)})
		}
		st.frames = append(st.frames, event("content_block_stop", object{"index": index}))
		index++
	}
	if a.Thinking != "" {
		addBlock(object{"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking", a.Thinking)
	}
	if a.Text != "" {
		addBlock(object{"type": "text", "text": ""}, "text_delta", "text", a.Text)
	}
	for _, c := range a.calls {
		addBlock(object{"type": "tool_use", "id": c.id, "name": c.name, "input": object{}}, "input_json_delta", "partial_json", c.args)
	}
	st.frames = append(st.frames, event("message_delta", end), event("message_stop", object{}))
	return st
}
