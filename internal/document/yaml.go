package document

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
)

// YAML parses the whole file. An empty or broken file gives a Null node.
func (f *File) YAML() *Node {
	if f.refuseFence(); f.failure != nil {
		return f.At(0, 0)
	}
	return f.parseYAML(tidy(f.Text), 1).check()
}

// parseYAML parses text, which starts at the given line of the file.
func (f *File) parseYAML(text string, firstLine int) *Node {
	if root := f.simpleYAML(text, firstLine); root != nil {
		return root
	}
	return f.fullYAML(text, firstLine)
}

func (f *File) fullYAML(text string, firstLine int) *Node {
	c := yamlConverter{file: f, lineOffset: firstLine - 1}
	root := f.At(firstLine, 0)
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return root
		} else if err != nil {
			c.explain(err)
			return f.At(firstLine, 0)
		}
		for _, content := range doc.Content {
			switch next := c.convert(content, 0); {
			case c.stopped:
				return f.At(firstLine, 0)
			case root.Kind == Null:
				root = next
			case next.Kind != Null:
				next.Fail("a second YAML document starts here", "remove the --- line above it")
			}
		}
	}
}

type yamlConverter struct {
	file            *File
	lineOffset      int
	values, aliases int
	stopped         bool
}

func (c *yamlConverter) explain(err error) {
	at, message := c.file.At(0, 0), err.Error()
	if e, ok := errors.AsType[*yaml.LoadError](err); ok {
		mark := e.Mark
		// An unclosed quote or bracket shows only at the end; its start is the place to mend.
		if e.ContextMark.Line > 0 && !strings.Contains(e.ContextMsg, "block") && !strings.Contains(e.ContextMsg, "plain") {
			mark = e.ContextMark
		}
		if message = e.Message; mark.Line > 0 {
			at = c.file.At(mark.Line+c.lineOffset, mark.Column)
		}
	}
	fix := `check the indentation, and put a value in quotes if it holds ": " or starts with a sign such as * or @`
	switch {
	case strings.Contains(message, "max depth"):
		at.exceeds(tooDeep())
		return
	case strings.Contains(message, "control characters"):
		at = c.file.atOffset(max(strings.IndexFunc(c.file.Text, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }), 0))
		fix = "remove the control character, such as a terminal's colour code"
	case strings.Contains(message, "expected ','"), strings.Contains(message, "end of stream"):
		fix = "close the bracket or quote, and put a comma between items"
	case strings.Contains(message, "expected ':'"):
		fix = `write "key: value", with a colon and a space`
	case strings.Contains(message, "escape"), strings.Contains(message, "hexdecimal"):
		fix = "use single quotes around text that holds a backslash"
	case strings.Contains(c.file.Text, "\n\t"):
		fix = "indent every line with spaces: a tab counts as two"
	}
	at.Fail("this is not valid YAML: "+message, fix)
}

// exceeds records a fault that no other reading of the text may get around.
func (n *Node) exceeds(message, fix string) {
	n.Fail(message, fix)
	n.file.overLimit = true
}

func (c *yamlConverter) convert(y *yaml.Node, depth int) *Node {
	n := c.file.At(y.Line+c.lineOffset, y.Column)
	c.values++
	switch {
	case c.stopped:
		return n
	case depth > maxDepth:
		n.exceeds(tooDeep())
	case c.values > c.file.room*maxValues:
		n.exceeds(c.file.tooManyValues())
	case c.aliases > c.file.room*maxAliases:
		n.exceeds(fmt.Sprintf("the file expands more than the limit of %d YAML aliases", c.file.room*maxAliases), "write the values out")
	case y.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(y.Tag, "!!"):
		n.Fail("YAML reads a value that starts with ! as a tag", "put the value in quotes")
	default:
		return c.fill(n, y, depth)
	}
	c.stopped = true
	return n
}

func (c *yamlConverter) fill(n *Node, y *yaml.Node, depth int) *Node {
	switch y.Kind {
	case yaml.AliasNode:
		c.aliases++
		return c.convert(y.Alias, depth+1)
	case yaml.ScalarNode:
		if y.ShortTag() != "!!null" {
			n.Kind, n.Text, n.Quoted = Scalar, y.Value, y.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
		}
	case yaml.SequenceNode:
		n.Kind = List
		for _, item := range y.Content {
			n.Children = append(n.Children, c.convert(item, depth+1))
		}
	case yaml.MappingNode:
		n.Kind = Map
		var merged []*Node
		for i := 0; i+1 < len(y.Content); i += 2 {
			key, value := c.convert(y.Content[i], depth+1), c.convert(y.Content[i+1], depth+1)
			key.Text = key.Prose()
			value.Key = key
			switch last := len(n.Children) - 1; {
			case y.Style&yaml.FlowStyle != 0 && last >= 0 && continuesNumber(n.Children[last], value):
				n.Children[last].Text += "," + key.Text
			case key.Text != "<<" || key.Quoted:
				n.Children = append(n.Children, value)
			case value.Kind == List:
				merged = append(merged, value.Children...)
			default:
				merged = append(merged, value)
			}
		}
		n.merge(merged)
	}
	return n
}

// continuesNumber reports whether an entry is the rest of the number before it: YAML cuts {a: 100,000} at the comma.
func continuesNumber(before, entry *Node) bool {
	return entry.Kind == Null && !before.Quoted && strings.TrimRightFunc(before.Text, unicode.IsDigit) != before.Text &&
		strings.IndexFunc(entry.Key.Text, unicode.IsDigit) == 0
}

// merge gives a map the keys of others that it lacks, as YAML's << does.
// They go first, so that its own keys win where the last match does.
func (n *Node) merge(others []*Node) {
	if len(others) == 0 {
		return
	}
	has := map[string]bool{}
	for _, child := range n.Children {
		has[child.Key.Text] = true
	}
	var gained []*Node
	for _, other := range others {
		for _, child := range other.Entries() {
			if !has[child.Key.Text] {
				has[child.Key.Text] = true
				gained = append(gained, child)
			}
		}
	}
	n.Children = append(gained, n.Children...)
}
