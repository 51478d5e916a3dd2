package document

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"cadre/internal/diag"
)

// Kind is the shape of a Node.
type Kind uint8

// The kinds. Every scalar is text until an accessor asks for something else.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// A Node is one value in a file.
type Node struct {
	Kind Kind
	// Quoted says that the author marked where a scalar starts and ends.
	Quoted bool
	Text   string
	// Children holds a list's items or a map's values, in the order written.
	Children []*Node
	// Key is set on the values of a map.
	Key          *Node
	Line, Column int

	file *File
}

// Fail records an error at the node.
func (n *Node) Fail(message, fix string) { n.file.report(diag.Error, n, message, fix) }

// Warn records a warning at the node.
func (n *Node) Warn(message, fix string) { n.file.report(diag.Warning, n, message, fix) }

// Note records a note at the node.
func (n *Node) Note(message, fix string) { n.file.report(diag.Note, n, message, fix) }

// Origin returns the node's place as path:line.
func (n *Node) Origin() string { return n.file.Path + ":" + strconv.Itoa(n.Line) }

// Name returns the node's key as written, for messages.
func (n *Node) Name() string {
	if n.Key == nil {
		return "this value"
	}
	return n.Key.Text
}

// Fold returns the form in which keys and keywords are compared, so that
// max_turns, max-turns, maxTurns and "Max Turns" are one.
func Fold(word string) string {
	return strings.Map(func(r rune) rune {
		if '！' <= r && r <= '～' { // the full-width forms of ASCII
			r -= '！' - '!'
		}
		if r == '_' || r == '-' || isBlank(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, word)
}

// isBlank reports whether r leaves no mark: a space of any kind, or an invisible control.
func isBlank(r rune) bool {
	return unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r)
}

// Entries returns the values of a map whose keys are data, such as names or patterns.
func (n *Node) Entries() []*Node {
	if n.Kind == Map || n.Kind == Null {
		return n.Children
	}
	n.Fail(n.Name()+" must hold keys with values", `write each "key: value" on a line of its own, with a space after the colon`)
	return nil
}

// Get returns the value of a map's key, however it is spelled, or nil.
func (n *Node) Get(key string) *Node {
	if n.Kind == Map {
		key = Fold(key)
		for _, child := range n.Children {
			if Fold(child.Key.Text) == key {
				return child
			}
		}
	}
	return nil
}

// CheckVersion fails a map whose version, if it gives one, is later than newest.
func (n *Node) CheckVersion(newest int) {
	if given := n.Get("version"); given != nil && given.Int(1) > newest {
		given.Fail(fmt.Sprintf("this file is of version %s, and this cadre reads version %d", given.Text, newest), "update cadre")
	}
}

// Fields calls read with each value of a map of settings, and its key as spelled
// in keys. An unknown key is an error, and so are two spellings of one key.
func (n *Node) Fields(keys []string, read func(key string, value *Node)) {
	seen := make([]*Node, len(keys))
	for _, value := range n.Entries() {
		switch i := indexFolded(keys, value.Key.Text); {
		case i < 0:
			value.Key.Fail(fmt.Sprintf("unknown key %q", value.Key.Text), diag.Choose(value.Key.Text, keys))
		case seen[i] != nil:
			value.FailRepeat(seen[i])
		default:
			seen[i] = value
			read(keys[i], value)
		}
	}
}

// FailRepeat records that the node sets what an earlier one did.
func (n *Node) FailRepeat(earlier *Node) {
	n.Key.Fail(fmt.Sprintf("%s repeats %s on line %d", n.Key.Text, earlier.Key.Text, earlier.Key.Line), "keep only one of them")
}

func indexFolded(words []string, word string) int {
	if i := slices.Index(words, word); i >= 0 {
		return i
	}
	word = Fold(word)
	return slices.IndexFunc(words, func(w string) bool { return Fold(w) == word })
}

// check records the keys that a tree repeats, and returns the tree.
func (n *Node) check() *Node {
	seen := map[string]*Node{}
	for _, child := range n.Children {
		child.check()
		if n.Kind != Map {
			continue
		}
		if earlier := seen[child.Key.Text]; earlier != nil {
			child.FailRepeat(earlier)
		}
		seen[child.Key.Text] = child
	}
	return n
}
