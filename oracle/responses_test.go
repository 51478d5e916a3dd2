package oracle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"pgregory.net/rapid"

	"cadre/internal/llm"
)

func responsesVendor() vendor {
	v := openaiVendor()
	v.api, v.recode, v.converse, v.stream = "responses", recode[responses.ResponseNewParams], converseWithResponses, responsesStream
	v.novel = `{"model":"m","novel":1,"input":[{"type":"message","role":"user","novel":1,"content":[{"type":"input_text","text":"kept","novel":1}]}]}`
	return v
}

// converseWithResponses reads the final response, where cadre puts the deltas together.
func converseWithResponses(url, key string) func(context.Context) (*llm.Reply, error) {
	service := responses.NewResponseService(option.WithBaseURL(url+"/v1"), option.WithAPIKey(key), option.WithMaxRetries(0))
	params := responses.ResponseNewParams{Model: "m", Store: openai.Bool(false)}
	add := func(item responses.ResponseInputItemUnionParam) {
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, item)
	}
	return func(ctx context.Context) (*llm.Reply, error) {
		add(responses.ResponseInputItemParamOfMessage("Go.", responses.EasyInputMessageRoleUser))
		stream := service.NewStreaming(ctx, params)
		defer stream.Close()
		var final responses.Response
		for stream.Next() {
			final = stream.Current().Response
		}
		if err := stream.Err(); err != nil {
			return nil, err
		} else if final.Status == responses.ResponseStatusFailed {
			return nil, errors.New(final.Error.Message)
		}
		message := &llm.Message{Role: llm.Assistant}
		for _, item := range final.Output {
			var block llm.Block
			switch item := item.AsAny().(type) {
			case responses.ResponseOutputMessage:
				block = llm.Block{Text: item.Content[0].Text, Signature: string(item.Phase)}
				add(responses.ResponseInputItemParamOfMessage(block.Text, responses.EasyInputMessageRoleAssistant))
			case responses.ResponseReasoningItem:
				var summary []string
				for _, part := range item.Summary {
					summary = append(summary, part.Text)
				}
				block.Thinking = &llm.Thinking{Form: "reasoning_item", Text: strings.Join(summary, "\n\n"), Signature: fmt.Sprintf(
					`{"type":"reasoning","id":%s,"summary":%s,"encrypted_content":%s}`, marshal(item.ID), item.JSON.Summary.Raw(), marshal(item.EncryptedContent))}
				add(responses.ResponseInputItemUnionParam{OfReasoning: new(item.ToParam())})
			case responses.ResponseFunctionToolCall:
				block.Call = &llm.Call{ID: item.CallID, Name: item.Name, Args: []byte(item.Arguments)}
				add(responses.ResponseInputItemParamOfFunctionCall(item.Arguments, item.CallID, item.Name))
			}
			message.Blocks = append(message.Blocks, block)
		}
		for _, c := range message.Calls() {
			output := responses.ResponseInputItemFunctionCallOutputParam{CallID: openai.String(c.ID)}
			output.Output.OfString = openai.String("ok")
			add(responses.ResponseInputItemUnionParam{OfFunctionCallOutput: &output})
		}
		stops := map[string]llm.Stop{"max_output_tokens": llm.CutOff, "content_filter": llm.Refused}
		read, written := int(final.Usage.InputTokensDetails.CachedTokens), int(final.Usage.InputTokensDetails.CacheWriteTokens)
		return &llm.Reply{Message: message, Stop: cmp.Or(stops[final.IncompleteDetails.Reason], llm.Finished), Usage: llm.Usage{
			Input: int(final.Usage.InputTokens) - read - written, CacheRead: read, CacheWrite: written, Output: int(final.Usage.OutputTokens),
		}}, nil
	}
}

func responsesStream(t *rapid.T) string {
	event := func(kind string, fields object) string {
		fields["type"] = "response." + kind
		return fmt.Sprintf("event: response.%s\ndata: %s\n\n", kind, marshal(fields))
	}
	stream, output := event("created", object{"response": object{"object": "response", "status": "in_progress", "error": nil}}), []object{}
	rest := [][]string{{event("in_progress", object{})}}
	for i, kind := range rapid.SliceOfN(rapid.SampledFrom([]string{"message", "reasoning", "function_call"}), 0, 5).Draw(t, "items") {
		item := object{"type": kind, "id": fmt.Sprint("item_", i)}
		var events []string
		deltas := func(kind, content string) string {
			for _, piece := range split(t, content) {
				events = append(events, event(kind+".delta", object{"output_index": i, "item_id": item["id"], "delta": piece}))
			}
			return content
		}
		if kind == "function_call" {
			item["call_id"], item["name"] = fmt.Sprint("call_", i), "read"
		}
		stream += event("output_item.added", object{"output_index": i, "item": item})
		switch kind {
		case "message":
			item["phase"] = rapid.SampledFrom([]any{nil, "commentary", "final_answer"}).Draw(t, "phase")
			item["content"] = []object{{"type": "output_text", "text": deltas("output_text", words().Draw(t, "text"))}}
		case "reasoning":
			summary := []object{}
			for _, text := range rapid.SliceOfN(words(), 0, 3).Draw(t, "summary") {
				events = append(events, event("reasoning_summary_part.added", object{"output_index": i}))
				summary = append(summary, object{"type": "summary_text", "text": deltas("reasoning_summary_text", text)})
			}
			item["summary"], item["encrypted_content"] = summary, words().Draw(t, "encrypted")
		case "function_call":
			item["arguments"] = deltas("function_call_arguments", arguments().Draw(t, "arguments"))
		}
		rest, output = append(rest, append(events, event("output_item.done", object{"output_index": i, "item": item}))), append(output, item)
	}
	n := rapid.SliceOfN(rapid.IntRange(0, 999), 4, 4).Draw(t, "usage")
	response := object{"status": "completed", "error": nil, "output": output, "usage": object{
		"input_tokens": n[0] + n[1] + n[2], "output_tokens": n[3], "input_tokens_details": object{"cached_tokens": n[1], "cache_write_tokens": n[2]},
	}}
	if reason := rapid.SampledFrom([]string{"", "max_output_tokens", "content_filter"}).Draw(t, "reason"); reason != "" {
		response["status"], response["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	return stream + strings.Join(interleave(t, rest), "") + event(response["status"].(string), object{"response": response})
}
