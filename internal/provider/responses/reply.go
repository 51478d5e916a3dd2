package responses

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"cadre/internal/llm"
	"cadre/internal/provider/wire"
)

type decoder struct {
	// items holds each item under its index and its id, since servers leave out one or the other.
	items   map[string]*streamed
	refused bool
}

// A streamed item is one that has begun. Its part is nil if cadre does not know its kind.
type streamed struct {
	*wire.Part
	done bool
}

// Decode implements wire.Decoder.
func (d *decoder) Decode(event gjson.Result, draft *wire.Draft) (last bool) {
	switch kind := strings.TrimPrefix(event.Get("type").Str, "response."); kind {
	case "output_item.added":
		d.start(event.Get("output_index"), event.Get("item"), draft)
	case "output_item.done":
		d.finish(d.start(event.Get("output_index"), event.Get("item"), draft), event.Get("item"), draft)
	case "refusal.delta", "output_text.delta", "function_call_arguments.delta", "reasoning_summary_text.delta", "reasoning_text.delta":
		if s := d.find(event.Get("output_index"), event.Get("item_id").Str); s != nil && s.Part != nil {
			draft.Write(s.Part, event.Get("delta").Str)
		}
	case "reasoning_summary_part.added":
		if s := d.find(event.Get("output_index"), event.Get("item_id").Str); s != nil && s.Part != nil && s.Content() != "" {
			draft.Write(s.Part, "\n\n")
		}
	case "completed", "incomplete", "failed":
		d.end(event.Get("response"), kind, draft)
		return true
	case "":
		if event.Get("object").Str == "response" { // a whole reply
			d.end(event, event.Get("status").Str, draft)
			return true
		}
	}
	return false
}

// Finish implements wire.Decoder.
func (*decoder) Finish(*wire.Draft) {}

func (d *decoder) find(index gjson.Result, id string) *streamed {
	if index.Exists() {
		return d.items["#"+index.Raw]
	}
	return d.items[id]
}

// start returns an item, which it begins unless that has been done.
func (d *decoder) start(index, item gjson.Result, draft *wire.Draft) *streamed {
	id := cmp.Or(item.Get("id").Str, item.Get("call_id").Str)
	if s := d.find(index, id); s != nil && !s.done {
		return s
	}
	s := &streamed{Part: begin(item, draft)}
	draft.Charge(len(id) + len(index.Raw))
	d.items["#"+index.Raw], d.items[id] = s, s
	return s
}

func begin(item gjson.Result, draft *wire.Draft) *wire.Part {
	switch item.Get("type").Str {
	case "message":
		return draft.Add(&wire.Part{Kind: wire.Text})
	case "reasoning":
		return draft.Add(&wire.Part{Kind: wire.Thinking, Form: formItem})
	case "function_call":
		return draft.Add(&wire.Part{Kind: wire.Call, ID: item.Get("call_id").Str, Name: item.Get("name").Str})
	}
	return nil
}

// finish reads an item in its final form, and adds what the deltas have not brought.
func (d *decoder) finish(s *streamed, item gjson.Result, draft *wire.Draft) {
	if s.done = true; s.Part == nil {
		return
	}
	var content string
	switch s.Kind {
	case wire.Call:
		s.ID, s.Name = cmp.Or(s.ID, item.Get("call_id").Str), cmp.Or(s.Name, item.Get("name").Str)
		content = item.Get("arguments").String()
	case wire.Text:
		refusal := join(item.Get("content.#.refusal"), "")
		content, d.refused = join(item.Get("content.#.text"), "")+refusal, d.refused || refusal != ""
		draft.Sign(s.Part, item.Get("phase").Str)
	case wire.Thinking:
		plain := join(item.Get("content.#.text"), "")
		content = cmp.Or(join(item.Get("summary.#.text"), "\n\n"), plain)
		// An item with neither would be looked for in the server's store.
		if plain != "" || item.Get("encrypted_content").Str != "" {
			draft.Sign(s.Part, item.Get("{type,id,summary,content,encrypted_content}").Raw)
		}
	}
	if rest, ok := strings.CutPrefix(content, s.Content()); ok {
		draft.Write(s.Part, rest)
	}
}

func join(texts gjson.Result, separator string) string {
	var all []string
	for _, text := range texts.Array() {
		all = append(all, text.Str)
	}
	return strings.Join(all, separator)
}

func (d *decoder) end(response gjson.Result, status string, draft *wire.Draft) {
	if len(d.items) == 0 {
		for _, item := range response.Get("output").Array() {
			d.finish(&streamed{Part: begin(item, draft)}, item, draft)
		}
	}
	count := func(path string) int { return max(int(response.Get("usage."+path).Int()), 0) }
	u := &draft.Usage
	u.CacheRead, u.CacheWrite = count("input_tokens_details.cached_tokens"), count("input_tokens_details.cache_write_tokens")
	u.Input, u.Output = max(count("input_tokens")-u.CacheRead-u.CacheWrite, 0), count("output_tokens")
	switch {
	case status != "completed" && status != "incomplete":
		draft.Abandoned = "the server gave up on the reply: " + status
		if e := response.Get("error"); e.IsObject() {
			draft.Abandoned = e.Raw
		}
	case d.refused || response.Get("incomplete_details.reason").Str == "content_filter":
		draft.Stop = llm.Refused
	case status == "incomplete":
		draft.Stop = llm.CutOff
	default:
		draft.Stop = llm.Finished
	}
}
