package wire

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync"

	"cadre/internal/llm"
)

// A request's body is a list of pieces, so that a long history is never copied.
// Every field and every item of a list, the first too, starts with a comma,
// so that its bytes do not depend on its place.

// AppendJSON appends v as compact JSON in valid UTF-8. Any json.RawMessage in v must be valid.
func AppendJSON(dst []byte, v any) []byte {
	buffer := bytes.NewBuffer(dst)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic("wire: " + err.Error())
	}
	return buffer.Bytes()[:buffer.Len()-1]
}

// AppendItem appends v as an item of a list.
func AppendItem(dst []byte, v any) []byte { return AppendJSON(append(dst, ','), v) }

// Body returns the object that has the given fields, of which there must be one.
func Body(fields ...[][]byte) [][]byte {
	pieces := slices.Concat(slices.Concat([][][]byte{{[]byte("{")}}, fields, [][][]byte{{[]byte("}")}})...)
	pieces[1] = pieces[1][1:]
	return pieces
}

// Field returns one field, or none if its value is "".
func Field(name string, value any) [][]byte {
	if text, ok := value.(string); ok && text == "" {
		return nil
	}
	return [][]byte{AppendJSON([]byte(`,"`+name+`":`), value)}
}

// Fields returns the fields of a struct, which must have one to encode.
func Fields(v any) [][]byte {
	object := AppendJSON(nil, v)
	object[0] = ','
	return [][]byte{object[:len(object)-1]}
}

// List returns a field that holds items, or none if there are none.
func List(name string, items [][]byte) [][]byte { return Wrap(`,"`+name+`":[`, items, "]") }

// Wrap puts fields or items, if there are any, between an opening and a closing.
func Wrap(opening string, pieces [][]byte, closing string) [][]byte {
	if len(pieces) == 0 {
		return nil
	}
	return slices.Concat([][]byte{[]byte(opening), pieces[0][1:]}, pieces[1:], [][]byte{[]byte(closing)})
}

// A toolCache holds tools as one format encodes them.
type toolCache struct {
	sync.Mutex
	encoded map[toolKey][]byte
}

type toolKey struct{ name, description, schema string }

// Tools returns the tools as items. Each is adapted and encoded only once, for all agents and turns.
func (s *Service) Tools(tools []llm.ToolSpec, adapt func(llm.ToolSpec) any) [][]byte {
	s.tools.Lock()
	defer s.tools.Unlock()
	if s.tools.encoded == nil {
		s.tools.encoded = map[toolKey][]byte{}
	}
	items := make([][]byte, len(tools))
	for i, t := range tools {
		if items[i] = s.tools.encoded[toolKey{t.Name, t.Description, string(t.Schema)}]; items[i] == nil {
			items[i] = AppendItem(nil, adapt(t))
			s.tools.encoded[toolKey{t.Name, t.Description, string(t.Schema)}] = items[i]
		}
	}
	return items
}
