package scripted

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// responsesFormat is OpenAI's Responses API, for an organisation that may store nothing.
// Its errors are those of Chat Completions.
type responsesFormat struct{ chatFormat }

func (responsesFormat) read(r *http.Request, body []byte) (*request, *rejection) {
	if key := cmp.Or(r.Header.Get("Api-Key"), bearer(r.Header)); key != Key {
		return nil, &rejection{http.StatusUnauthorized, "Incorrect API key provided: " + key + ".", "invalid_api_key"}
	}
	root, rejected := parseBody(body, "input")
	const known = "model input instructions tools tool_choice parallel_tool_calls stream store include max_output_tokens " +
		"temperature top_p reasoning text truncation metadata prompt_cache_key"
	switch limit := root.Get("max_output_tokens"); {
	case rejected != nil:
		return nil, rejected
	case unknownField(root, known) != "":
		return nil, invalid("Unknown parameter: '%s'.", unknownField(root, known))
	case root.Get("store").Type != gjson.False:
		return nil, invalid("store: this server stores nothing")
	case limit.Exists() && limit.Int() < 16:
		return nil, invalid("Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16.")
	}
	reader := &responsesReader{request: request{model: root.Get("model").Str, system: root.Get("instructions").Str}}
	if rejected := cmp.Or(reader.readHead(root), reader.readInput(root.Get("input").Array())); rejected != nil {
		return nil, rejected
	}
	return &reader.request, nil
}

type responsesReader struct {
	request
	calls ledger
}

func (r *responsesReader) readHead(root gjson.Result) *rejection {
	for i, tool := range root.Get("tools").Array() {
		switch fault := checkOpenAISchema(tool.Get("parameters")); {
		case tool.Get("type").Str != "function" || !identifier(tool.Get("name").Str, 64):
			return invalid("Invalid 'tools[%d].name': string does not match pattern '^[a-zA-Z0-9_-]{1,64}$'.", i)
		case !tool.Get("strict").IsBool():
			return invalid("Missing required parameter: 'tools[%d].strict'.", i)
		case fault != "":
			return invalid("Invalid schema for function '%s': %s.", tool.Get("name").Str, fault)
		}
		r.addBlock(tool)
	}
	if r.system != "" {
		r.addBlock(root.Get("{instructions}"))
	}
	return nil
}

func (r *responsesReader) readInput(items []gjson.Result) *rejection {
	inTurn, afterReasoning := false, false
	for i, item := range items {
		kind := cmp.Or(item.Get("role").Str, item.Get("type").Str)
		fromUser := kind == "user" || kind == "function_call_output"
		switch {
		case afterReasoning && fromUser:
			return invalid("Item %d of type 'reasoning' was provided without its required following item.", i-1)
		case kind == "reasoning" && item.Get("encrypted_content").Str == "", kind != "reasoning" && item.Get("id").Exists():
			return &rejection{status: http.StatusNotFound, message: "Item with id '" + item.Get("id").Str + "' not found. Items are not persisted when `store` is set to false."}
		case kind == "reasoning" && item.Get("encrypted_content").Str != sign("responses", item.Get("id").Str):
			return &rejection{http.StatusBadRequest, "The encrypted content for item " + item.Get("id").Str + " could not be verified.", "invalid_encrypted_content"}
		case fromUser && !inTurn:
			r.turns = append(r.turns, turn{})
		}
		inTurn, afterReasoning = fromUser, kind == "reasoning"
		if fault := r.readItem(kind, item); fault != "" {
			return invalid("Invalid 'input[%d]': %s", i, fault)
		}
	}
	if len(r.calls.open) > 0 {
		return invalid("No tool output found for function call %s.", r.calls.open[0])
	} else if !inTurn {
		return invalid("Invalid 'input': the last item must come from the user or a tool.")
	}
	return nil
}

// readItem returns what is wrong with an item, if anything.
func (r *responsesReader) readItem(kind string, item gjson.Result) (fault string) {
	var text, known string
	var images []string
	switch id := item.Get("call_id").Str; kind {
	case "user":
		text, images, fault = readParts(item.Get("content"), "input_text")
		r.turns[len(r.turns)-1].addText(text)
		known = "role content"
	case "assistant":
		_, _, fault = readParts(item.Get("content"), "output_text")
		known = "role content phase"
	case "reasoning":
		if known = "id summary content encrypted_content status"; !item.Get("summary").IsArray() {
			return "missing required parameter 'summary'."
		}
	case "function_call":
		switch known = "call_id name arguments status"; {
		case id == "" || len(id) > 64 || !r.calls.call(id):
			return "'call_id' must be unique, and have 1 to 64 characters."
		case !identifier(item.Get("name").Str, 64):
			return "'name' does not match pattern '^[a-zA-Z0-9_-]{1,64}$'."
		case !gjson.Valid(item.Get("arguments").Str):
			return "'arguments' must be a string of JSON."
		}
	case "function_call_output":
		if known = "call_id output"; !r.calls.answer(id) {
			return "No tool call found for function call output with call_id " + id + "."
		}
		text, images, fault = readParts(item.Get("output"), "input_text")
		r.turns[len(r.turns)-1].addResult(text)
	default:
		return fmt.Sprintf("%q is not a kind of item.", kind)
	}
	r.addBlock(item, images...)
	return cmp.Or(fault, extraInput(item, "type "+known))
}

func readParts(content gjson.Result, textType string) (text string, images []string, fault string) {
	if content.Type == gjson.String {
		return content.Str, nil, ""
	} else if len(content.Array()) == 0 {
		return "", nil, "content is missing."
	}
	var texts []string
	for _, part := range content.Array() {
		mediaType, data, _ := strings.Cut(strings.TrimPrefix(part.Get("image_url").Str, "data:"), ";base64,")
		switch kind := part.Get("type").Str; {
		case kind == textType && part.Get("text").Exists():
			texts = append(texts, part.Get("text").Str)
		case kind != "input_image" || textType != "input_text":
			return "", nil, "Invalid value: '" + kind + "'."
		case !validImage(mediaType, data):
			return "", nil, "The image data you provided does not represent a valid image."
		default:
			images = append(images, data)
		}
	}
	return strings.Join(texts, "\n"), images, ""
}

func (responsesFormat) tooLong(int, int) *rejection {
	return &rejection{http.StatusBadRequest, "Your input exceeds the context window of this model. Please adjust your input and try again.", "context_length_exceeded"}
}

func (responsesFormat) stream(req *request, a *answer) stream {
	sequence := 0
	event := func(kind string, fields object) string {
		sequence++
		fields["type"], fields["sequence_number"] = "response."+kind, sequence
		return "event: response." + kind + "\ndata: " + encode(fields) + "\n\n"
	}
	response := object{"id": "resp_scripted", "object": "response", "model": req.model, "status": "in_progress", "error": nil, "output": []object{}}
	st := stream{frames: []string{event("created", object{"response": response})}, lastPiece: 1}
	output := []object{}
	// addItem sends an item with an empty field, then the content in pieces, then the item with the field's value.
	addItem := func(item object, deltaKind, content, field string, empty, value any) {
		item[field] = empty
		st.frames = append(st.frames, event("output_item.added", object{"output_index": len(output), "item": item}))
		for _, piece := range pieces(content) {
			st.addPiece(event(deltaKind+".delta", object{"output_index": len(output), "item_id": item["id"], "delta": piece}))
		}
		if item[field] = value; field == "summary" {
			item["encrypted_content"] = sign("responses", item["id"].(string))
		}
		st.frames = append(st.frames, event("output_item.done", object{"output_index": len(output), "item": item}))
		output = append(output, item)
	}
	if a.Thinking != "" {
		item := object{"type": "reasoning", "id": "rs_" + rand.Text(), "encrypted_content": "unfinished"}
		addItem(item, "reasoning_summary_text", a.Thinking, "summary", []object{}, []object{{"type": "summary_text", "text": a.Thinking}})
	}
	if a.Text != "" {
		item := object{"type": "message", "id": "msg_" + rand.Text(), "role": "assistant", "phase": "final_answer"}
		if len(a.calls) > 0 {
			item["phase"] = "commentary"
		}
		addItem(item, "output_text", a.Text, "content", []object{}, []object{{"type": "output_text", "text": a.Text, "annotations": []any{}}})
	}
	for _, c := range a.calls {
		addItem(object{"type": "function_call", "id": "fc_" + rand.Text(), "call_id": c.id, "name": c.name}, "function_call_arguments", c.args, "arguments", "", c.args)
	}
	st.failure = event("failed", object{"response": object{"status": "failed", "error": object{"code": "server_error", "message": a.Error}}})

	status := "completed"
	if reason := map[string]string{"length": "max_output_tokens", "refusal": "content_filter"}[a.Stop]; reason != "" {
		status, response["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	if u := a.usage; !a.NoUsage {
		response["usage"] = object{
			"input_tokens": u.prompt(), "output_tokens": u.Output, "total_tokens": u.prompt() + u.Output,
			"input_tokens_details": object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
		}
	}
	response["status"], response["output"] = status, output
	st.frames = append(st.frames, event(status, object{"response": response}))
	return st
}
