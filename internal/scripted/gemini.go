package scripted

import (
	"cmp"
	"encoding/json"
	"net/http"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// geminiFormat is Google's generateContent API. A model whose id has "gemini-2" is held to that generation's rules.
type geminiFormat struct{}

const geminiMethod = ":streamGenerateContent"

func (geminiFormat) read(r *http.Request, body []byte) (*request, *rejection) {
	root := gjson.ParseBytes(body)
	reader := &geminiReader{request: request{model: strings.TrimSuffix(path.Base(r.URL.Path), geminiMethod)}}
	reader.legacy = strings.Contains(reader.model, "gemini-2")
	config, thinking := root.Get("generationConfig"), root.Get("generationConfig.thinkingConfig")
	switch unknown := cmp.Or(
		unknownField(root, "contents systemInstruction tools toolConfig safetySettings generationConfig"),
		unknownField(config, "maxOutputTokens temperature topP topK thinkingConfig"),
		unknownField(thinking, "includeThoughts thinkingLevel thinkingBudget")); {
	case r.Header.Get("X-Goog-Api-Key") != Key:
		return nil, &rejection{http.StatusBadRequest, "API key not valid. Please pass a valid API key.", "API_KEY_INVALID"}
	case !utf8.Valid(body) || !gjson.ValidBytes(body):
		return nil, invalid("Invalid JSON payload received.")
	case unknown != "":
		return nil, invalid("Invalid JSON payload received. Unknown name %q: Cannot find field.", unknown)
	case r.URL.Query().Get("alt") != "sse":
		return nil, invalid("alt: this server only streams events")
	case thinking.Get("thinkingLevel").Exists() && (reader.legacy || thinking.Get("thinkingBudget").Exists()):
		return nil, invalid("Thinking level is not supported for this model, or beside a budget.")
	}
	if fault := cmp.Or(reader.readHead(root), reader.readContents(root.Get("contents").Array())); fault != "" {
		return nil, invalid("%s", fault)
	}
	return &reader.request, nil
}

type geminiReader struct {
	request
	legacy bool
	open   []string // the id and name of each call that waits for its response
	images []string // of the content being read
}

func functionName(name string) bool {
	return identifier(strings.NewReplacer(".", "_", ":", "_").Replace(name), 128) && !strings.ContainsAny(name[:1], "0123456789-.:")
}

func (r *geminiReader) readHead(root gjson.Result) string {
	names := map[string]bool{}
	for _, f := range root.Get("tools.#.functionDeclarations|@flatten").Array() {
		name := f.Get("name").Str
		if !functionName(name) || names[name] {
			return "function_declarations: Invalid or duplicate function name: " + name
		}
		if fault := cmp.Or(extraInput(f, "name description parametersJsonSchema"), checkSchema(f.Get("parametersJsonSchema"), checkGeminiSchema)); fault != "" {
			return "function_declarations: " + name + ": " + fault
		}
		names[name] = true
		r.addBlock(f)
	}
	for _, part := range root.Get("systemInstruction.parts").Array() {
		if part.Get("text").Str == "" {
			return "system_instruction.parts: required oneof field 'data' must have one initialized field"
		}
		r.system += part.Get("text").Str + "\n"
		r.addBlock(part)
	}
	return ""
}

func (r *geminiReader) readContents(contents []gjson.Result) string {
	role := ""
	for _, c := range contents {
		parts, previous := c.Get("parts").Array(), role
		switch role = c.Get("role").Str; {
		case role != "user" && role != "model":
			return "Please use a valid role: user, model."
		case len(parts) == 0:
			return "contents.parts must not be empty."
		case role == "user":
			r.turns = append(r.turns, turn{})
		case previous == "" || len(r.open) > 0:
			return "Please ensure that function call turn comes immediately after a user turn or after a function response turn."
		}
		r.images = nil
		for _, part := range parts {
			if fault := cmp.Or(checkSignature(part), r.readPart(role, part)); fault != "" {
				return fault
			}
		}
		if role == "user" && len(r.open) > 0 {
			return "Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn."
		}
		r.addBlock(c, r.images...)
	}
	if role != "user" {
		return "Requests ending with a model turn are not supported."
	}
	return ""
}

// checkSignature allows the signature that this server gives a part of that kind, and Google's stand-in for one.
func checkSignature(part gjson.Result) string {
	valid := []string{"", sign("gemini", "text")}
	if part.Get("functionCall").Exists() {
		valid = []string{"", sign("gemini", "call"), "skip_thought_signature_validator"}
	}
	if !slices.Contains(valid, part.Get("thoughtSignature").Str) {
		return "Corrupted thought signature."
	}
	return ""
}

// readPart returns what is wrong with a part, if anything.
func (r *geminiReader) readPart(role string, part gjson.Result) string {
	switch call, response := part.Get("functionCall"), part.Get("functionResponse"); {
	case call.Exists() && role == "model":
		// The real API checks only the current turn, which any step of a history once was.
		if len(r.open) == 0 && !r.legacy && part.Get("thoughtSignature").Str == "" {
			return "Function call is missing a thought_signature in functionCall parts."
		} else if !functionName(call.Get("name").Str) || call.Get("args").Exists() && !call.Get("args").IsObject() {
			return "function_call: the name or the arguments are invalid."
		}
		r.open = append(r.open, call.Get("[id,name]").Raw)
		return cmp.Or(extraInput(part, "functionCall thoughtSignature"), extraInput(call, "id name args"))
	case response.Exists() && role == "user":
		return cmp.Or(extraInput(part, "functionResponse"), r.readResponse(response))
	case part.Get("inlineData").Exists():
		return r.readImage(part)
	case part.Get("text").Str == "" && !part.Get("thoughtSignature").Exists():
		return "contents.parts: required oneof field 'data' must have one initialized field"
	case role == "user":
		r.turns[len(r.turns)-1].addText(part.Get("text").Str)
	}
	return extraInput(part, "text thought thoughtSignature")
}

func (r *geminiReader) readResponse(f gjson.Result) string {
	switch {
	case len(r.open) == 0 || r.open[0] != f.Get("[id,name]").Raw:
		return "Please ensure that function response turn comes immediately after a function call turn, and answers its calls in order."
	case !f.Get("response").IsObject():
		return "function_response.response: must be an object."
	case r.legacy && f.Get("parts").Exists():
		return "Multimodal function responses are not supported for this model."
	}
	r.open = r.open[1:]
	for _, part := range f.Get("parts").Array() {
		if fault := r.readImage(part); fault != "" {
			return fault
		}
	}
	r.turns[len(r.turns)-1].addResult(f.Get("response.output").Str + f.Get("response.error").Str)
	return extraInput(f, "id name response parts")
}

func (r *geminiReader) readImage(part gjson.Result) string {
	mediaType, data := part.Get("inlineData.mimeType").Str, part.Get("inlineData.data").Str
	if mediaType == "image/gif" || !validImage(mediaType, data) {
		return "Unable to process input image of MIME type " + mediaType
	}
	r.images = append(r.images, data)
	return extraInput(part, "inlineData")
}

func (geminiFormat) tooLong(tokens, window int) *rejection {
	return invalid("The input token count (%d) exceeds the maximum number of tokens allowed (%d).", tokens, window)
}

func (geminiFormat) errorBody(r *rejection) object {
	status := map[int]string{400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE"}
	e := object{"code": r.status, "message": r.message, "status": cmp.Or(status[r.status], "INTERNAL")}
	if r.code != "" {
		e["details"] = []object{{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": r.code}}
	}
	return object{"error": e}
}

// stream sends each call whole. One with broken arguments is left out, and the finish reason says so.
func (f geminiFormat) stream(req *request, a *answer) stream {
	frame := func(v object) string { return "data: " + encode(v) + "\r\n\r\n" }
	chunk := func(part object) object {
		return object{"modelVersion": req.model, "candidates": []object{{"index": 0, "content": object{"role": "model", "parts": []object{part}}}}}
	}
	st := stream{failure: frame(f.errorBody(&rejection{status: http.StatusServiceUnavailable, message: a.Error}))}
	for _, piece := range pieces(a.Thinking) {
		st.addPiece(frame(chunk(object{"text": piece, "thought": true})))
	}
	for _, piece := range pieces(a.Text) {
		st.addPiece(frame(chunk(object{"text": piece})))
	}
	reason, signed := "STOP", false
	for _, c := range a.calls {
		args := json.RawMessage(cmp.Or(c.args, "{}"))
		if !json.Valid(args) {
			reason = "MALFORMED_FUNCTION_CALL"
			continue
		}
		part := object{"functionCall": object{"id": c.id, "name": c.name, "args": args}}
		if !signed {
			part["thoughtSignature"], signed = sign("gemini", "call"), true
		}
		st.addPiece(frame(chunk(part)))
	}
	closing := object{"text": ""}
	if !signed && a.Text != "" {
		closing["thoughtSignature"] = sign("gemini", "text")
	}
	last := chunk(closing)
	last["candidates"].([]object)[0]["finishReason"] = cmp.Or(map[string]string{"length": "MAX_TOKENS", "refusal": "SAFETY"}[a.Stop], reason)
	if u := a.usage; !a.NoUsage {
		last["usageMetadata"] = object{
			"promptTokenCount": u.prompt(), "cachedContentTokenCount": u.CacheRead,
			"candidatesTokenCount": u.Output - u.Output/2, "thoughtsTokenCount": u.Output / 2, "totalTokenCount": u.prompt() + u.Output,
		}
	}
	st.frames = append(st.frames, frame(last))
	return st
}
