package oracle

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"

	"google.golang.org/genai"
	"pgregory.net/rapid"

	"cadre/internal/llm"
)

// A geminiRequest is a body as the SDK sends it, made of the SDK's types.
type geminiRequest struct {
	Contents []*genai.Content        `json:"contents"`
	System   *genai.Content          `json:"systemInstruction,omitempty"`
	Tools    []*genai.Tool           `json:"tools,omitempty"`
	Config   *genai.GenerationConfig `json:"generationConfig,omitempty"`
}

func geminiVendor() vendor {
	return vendor{
		api:    "gemini",
		models: []string{"gemini-4-argon", "gemini-3-pro-preview", "gemini-2.5-flash", "unknown"},
		recode: func(body []byte) ([]byte, error) {
			// The SDK leaves out arguments that are empty, so they cross it as a mark.
			const empty, marked = `"args":{}`, `"args":{"(empty)":true}`
			recoded, err := recode[geminiRequest](bytes.ReplaceAll(body, []byte(empty), []byte(marked)))
			return bytes.ReplaceAll(recoded, []byte(marked), []byte(empty)), err
		},
		novel:    `{"novel":1,"contents":[{"role":"user","novel":1,"parts":[{"text":"kept","novel":1}]}]}`,
		converse: converseWithGemini,
		stream:   geminiStream,
		wrongKey: 400,
		status: func(err error) int {
			e, _ := errors.AsType[genai.APIError](err)
			return e.Code
		},
	}
}

// converseWithGemini sends the parts back as they came, as the SDK's own chats do.
func converseWithGemini(url, key string) func(context.Context) (*llm.Reply, error) {
	var history []*genai.Content
	var results []*genai.Part
	return func(ctx context.Context) (*llm.Reply, error) {
		client, err := genai.NewClient(ctx, &genai.ClientConfig{APIKey: key, Backend: genai.BackendGeminiAPI, HTTPOptions: genai.HTTPOptions{BaseURL: url}})
		if err != nil {
			return nil, err
		}
		history = append(history, genai.NewContentFromParts(append(results, genai.NewPartFromText("Go.")), genai.RoleUser))
		reply, said := &llm.Reply{Message: &llm.Message{Role: llm.Assistant}}, &genai.Content{Role: genai.RoleModel}
		for chunk, err := range client.Models.GenerateContentStream(ctx, "m", history, nil) {
			if err != nil {
				return nil, err
			}
			if u := chunk.UsageMetadata; u != nil {
				reply.Usage = llm.Usage{
					Input: int(u.PromptTokenCount - u.CachedContentTokenCount), CacheRead: int(u.CachedContentTokenCount), Output: int(u.TotalTokenCount - u.PromptTokenCount),
				}
			}
			stops := map[genai.FinishReason]llm.Stop{genai.FinishReasonStop: llm.Finished, genai.FinishReasonMaxTokens: llm.CutOff}
			reply.Stop = cmp.Or(stops[chunk.Candidates[0].FinishReason], llm.Refused)
			for _, part := range chunk.Candidates[0].Content.Parts {
				if part.Text != "" || part.FunctionCall != nil || part.ThoughtSignature != nil {
					said.Parts = append(said.Parts, part)
				}
			}
		}
		history, results, reply.Message.Blocks = append(history, said), nil, geminiBlocks(said.Parts)
		for _, c := range reply.Message.Calls() {
			results = append(results, &genai.Part{FunctionResponse: &genai.FunctionResponse{ID: c.ID, Name: c.Name, Response: object{"output": "ok"}}})
		}
		return reply, nil
	}
}

func geminiBlocks(parts []*genai.Part) (blocks []llm.Block) {
	for i, p := range parts {
		signature := base64.StdEncoding.EncodeToString(p.ThoughtSignature)
		if c := p.FunctionCall; c != nil {
			blocks = append(blocks, llm.Block{Call: &llm.Call{ID: c.ID, Name: c.Name, Args: marshal(c.Args), Signature: signature}})
			continue
		}
		if i == 0 || parts[i-1].FunctionCall != nil || parts[i-1].Thought != p.Thought || parts[i-1].ThoughtSignature != nil {
			blocks = append(blocks, llm.Block{})
		}
		if last := &blocks[len(blocks)-1]; p.Thought {
			last.Thinking = &llm.Thinking{Form: "thought", Text: cmp.Or(last.Thinking, &llm.Thinking{}).Text + p.Text, Signature: signature}
		} else {
			last.Text, last.Signature = last.Text+p.Text, signature
		}
	}
	return blocks
}

// geminiStream has the SDK's own types write the chunks.
func geminiStream(t *rapid.T) (stream string) {
	send := func(reason genai.FinishReason, parts ...*genai.Part) {
		n := rapid.SliceOfN(rapid.Int32Range(1, 999), 4, 4).Draw(t, "usage")
		stream += fmt.Sprintf("data: %s\n\n", marshal(&genai.GenerateContentResponse{
			Candidates: []*genai.Candidate{{FinishReason: reason, Content: &genai.Content{Role: genai.RoleModel, Parts: parts}}},
			UsageMetadata: &genai.GenerateContentResponseUsageMetadata{
				PromptTokenCount: n[0] + n[1], CachedContentTokenCount: n[1], CandidatesTokenCount: n[2], ThoughtsTokenCount: n[3], TotalTokenCount: n[0] + n[1] + n[2] + n[3],
			},
		}))
	}
	for i, kind := range rapid.SliceOfN(rapid.SampledFrom([]string{"text", "thought", "call"}), 0, 5).Draw(t, "parts") {
		signature := rapid.SliceOfN(rapid.Byte(), 0, 9).Draw(t, "signature")
		if kind == "call" {
			send("", &genai.Part{ThoughtSignature: signature, FunctionCall: &genai.FunctionCall{ID: fmt.Sprint("c", i), Name: "read", Args: object{"a": words().Draw(t, "argument")}}})
			continue
		}
		for _, piece := range split(t, words().Draw(t, "text")) {
			send("", &genai.Part{Text: piece, Thought: kind == "thought"})
		}
		send("", &genai.Part{Thought: kind == "thought", ThoughtSignature: signature})
	}
	send(rapid.SampledFrom([]genai.FinishReason{genai.FinishReasonStop, genai.FinishReasonMaxTokens, genai.FinishReasonSafety, genai.FinishReasonRecitation}).Draw(t, "finish"))
	return stream
}
