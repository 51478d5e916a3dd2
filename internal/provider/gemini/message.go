package gemini

import (
	"bytes"
	"encoding/json"
	"image/gif"
	"image/png"

	"cadre/internal/llm"
	"cadre/internal/provider/wire"
)

const (
	formThought = "thought"
	// unsigned is Google's stand-in for the signature of a call that Gemini did not make.
	unsigned = "skip_thought_signature_validator"
)

type content struct {
	Role  string `json:"role,omitempty"`
	Parts []part `json:"parts"`
}

type part struct {
	Text      string    `json:"text,omitempty"`
	Thought   bool      `json:"thought,omitempty"`
	Image     *blob     `json:"inlineData,omitempty"`
	Call      *function `json:"functionCall,omitempty"`
	Result    *function `json:"functionResponse,omitempty"`
	Signature string    `json:"thoughtSignature,omitempty"`
}

type blob struct {
	MediaType string `json:"mimeType"`
	Data      []byte `json:"data"`
}

// A function is a call, or the response to one.
type function struct {
	ID       string          `json:"id"`
	Name     string          `json:"name"`
	Args     json.RawMessage `json:"args,omitempty"`
	Response struct {
		Output string `json:"output,omitempty"`
		Error  string `json:"error,omitempty"`
	} `json:"response,omitzero"`
	Images []part `json:"parts,omitempty"`
}

func newFunction(id, name string) *function {
	if name = wire.ToolName(name); name[0] <= '9' { // a digit or a dash, which cannot come first
		name = wire.ToolName("_" + name)
	}
	return &function{ID: wire.CallID(id), Name: name}
}

type encoder struct {
	wire.Audience
	legacy bool
}

func (e encoder) history(messages []*llm.Message) [][]byte {
	encoding := e.Encoding("gemini")
	if e.legacy {
		encoding = e.Encoding("gemini,legacy")
	}
	pieces := make([][]byte, len(messages))
	for i, m := range messages {
		pieces[i] = m.Encoded(encoding, func(m *llm.Message) []byte {
			c := content{Role: "user"}
			if m.Role == llm.Assistant {
				c = content{"model", e.model(m)}
			} else {
				c.Parts = e.user(m, messages[max(i-1, 0)].Calls())
			}
			if n := len(c.Parts); n == 0 || c.Parts[n-1].Thought {
				c.Parts = append(c.Parts, part{Text: wire.NoContent})
			}
			return wire.AppendItem(nil, c)
		})
	}
	return pieces
}

// user encodes a message that starts with the results of calls, which the API matches by name.
func (e encoder) user(m *llm.Message, calls []llm.Call) []part {
	var results, rest []part
	names := make(map[string]string, len(calls))
	for _, c := range calls {
		names[c.ID] = c.Name
	}
	for _, b := range m.Blocks {
		switch {
		case b.Result != nil:
			f := newFunction(b.Result.CallID, names[b.Result.CallID])
			if b.Result.IsError {
				f.Response.Error = wire.OrNoContent(b.Result.Text)
			} else {
				f.Response.Output = wire.ResultText(b.Result)
			}
			for _, image := range b.Result.Images {
				if p := e.image(image); p.Image == nil || e.legacy {
					rest = append(rest, part{Text: "Image from call " + f.ID + ":"}, p)
				} else {
					f.Images = append(f.Images, p)
				}
			}
			results = append(results, part{Result: f})
		case b.Image != nil:
			rest = append(rest, e.image(*b.Image))
		case !wire.Blank(b.Text):
			rest = append(rest, part{Text: b.Text})
		}
	}
	return append(results, rest...)
}

// image sends the first frame of a GIF as a PNG, since Gemini takes no GIF.
func (e encoder) image(image llm.Image) part {
	switch {
	case e.TextOnly:
		return part{Text: wire.NoImage}
	case image.MediaType != "image/gif":
		return part{Image: &blob{image.MediaType, image.Data}}
	}
	var converted bytes.Buffer
	if frame, err := gif.Decode(bytes.NewReader(image.Data)); err != nil || png.Encode(&converted, frame) != nil {
		return part{Text: wire.NoImage}
	}
	return part{Image: &blob{"image/png", converted.Bytes()}}
}

// model puts each signature back on the part that it came with. The first call must have one.
func (e encoder) model(m *llm.Message) []part {
	var parts []part
	own, firstCall := e.Wrote(m), true
	for _, b := range m.Blocks {
		var p part
		switch {
		case b.Call != nil:
			p = part{Call: newFunction(b.Call.ID, b.Call.Name), Signature: b.Call.Signature}
			p.Call.Args = b.Call.Args
		case !wire.Blank(b.Text):
			p = part{Text: b.Text, Signature: b.Signature}
		case b.Thinking != nil && b.Thinking.Form == formThought && b.Thinking.Text != "" && own:
			p = part{Text: b.Thinking.Text, Thought: true, Signature: b.Thinking.Signature}
		default:
			continue
		}
		if !own {
			p.Signature = ""
		}
		if p.Call != nil && firstCall {
			if firstCall = false; p.Signature == "" {
				p.Signature = unsigned
			}
		}
		parts = append(parts, p)
	}
	return parts
}
