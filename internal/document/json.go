package document

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

// JSON parses the whole file, with comments and trailing commas allowed.
// A broken file gives a Null node.
func (f *File) JSON() *Node {
	if !f.prepare() {
		return f.At(0, 0)
	}
	value, err := hujson.Parse([]byte(f.Text + "\n")) // a last comment needs its line end
	if err != nil {
		at := f.At(0, 0)
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &at.Line, &at.Column) // else the place stays unknown
		at.Line = min(at.Line, f.lineOf(len(strings.TrimSpace(f.Text))))
		_, cause, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ": ")
		at.Fail("this is not valid JSON: "+cause, "check the quotes, commas and brackets here")
		return f.At(0, 0)
	}
	return f.fromJSON(value, 0).check()
}

// prepare readies the text for the JSON or TOML parser, and reports whether it may have it.
// Those take only the usual spaces, and recurse into brackets without a limit.
func (f *File) prepare() bool {
	f.Text, f.lineEnds, f.allIndexed = plainSpaces(f.Text), nil, false
	if f.refuseFence(); f.failure == nil && strings.Count(f.Text, "[")+strings.Count(f.Text, "{") > maxValues {
		f.At(0, 0).Fail(f.tooManyValues())
	}
	return f.failure == nil
}

func (f *File) refuseFence() {
	if strings.HasPrefix(f.Text, "```") {
		f.At(1, 1).Fail("the file starts with a Markdown code fence", "remove this line, and the one that closes it")
	}
}

func (f *File) fromJSON(value hujson.Value, depth int) *Node {
	n := f.atOffset(value.StartOffset)
	if depth > maxDepth {
		n.Fail(tooDeep())
		return n
	}
	switch v := value.Value.(type) {
	case hujson.Literal:
		if v.Kind() != 'n' {
			n.Kind, n.Text, n.Quoted = Scalar, v.String(), v.Kind() == '"'
		}
	case *hujson.Array:
		n.Kind = List
		for _, item := range v.Elements {
			n.Children = append(n.Children, f.fromJSON(item, depth+1))
		}
	case *hujson.Object:
		n.Kind = Map
		for _, member := range v.Members {
			child := f.fromJSON(member.Value, depth+1)
			child.Key = f.fromJSON(member.Name, depth)
			n.Children = append(n.Children, child)
		}
	}
	return n
}

// Raw returns the node as JSON. A scalar without quotes that spells a JSON
// number or boolean becomes one.
func (n *Node) Raw() json.RawMessage { return n.appendJSON(nil) }

func (n *Node) appendJSON(out []byte) []byte {
	switch n.Kind {
	case Null:
		return append(out, "null"...)
	case Scalar:
		if !n.Quoted && json.Valid([]byte(n.Text)) && !strings.ContainsAny(n.Text, "\"[{ \t\r\n") {
			return append(out, n.Text...)
		}
		return append(out, hujson.String(n.Text)...)
	}
	brackets := "[]"
	if n.Kind == Map {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, child := range n.Children {
		if i > 0 {
			out = append(out, ',')
		}
		if n.Kind == Map {
			out = append(append(out, hujson.String(child.Key.Text)...), ':')
		}
		out = child.appendJSON(out)
	}
	return append(out, brackets[1])
}
