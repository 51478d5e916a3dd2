package document

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/width"

	"cadre/internal/diag"
)

// Prose returns a scalar as running text, without the space around it.
func (n *Node) Prose() string {
	if n.Kind == List || n.Kind == Map {
		n.Fail(n.Name()+" must be one value, not a list or keys", "put it in quotes, or check the indentation of the lines below it")
	}
	return strings.TrimFunc(n.Text, isBlank)
}

// Word returns a scalar as a name or keyword, without the quotes that a word
// processor or a Markdown habit puts around it.
func (n *Node) Word() string {
	text := n.Prose()
	const quotes = "\"'`“”‘’"
	first, size := utf8.DecodeRuneInString(text)
	last, lastSize := utf8.DecodeLastRuneInString(text[size:])
	if strings.ContainsRune(quotes, first) && strings.ContainsRune(quotes, last) {
		return strings.TrimFunc(text[size:len(text)-lastSize], isBlank)
	}
	return text
}

// OneOf returns the choice that the scalar spells.
func (n *Node) OneOf(choices ...string) string {
	word := n.Word()
	if i := indexFolded(choices, word); i >= 0 {
		return choices[i]
	}
	n.reject(diag.Choose(word, choices))
	return ""
}

func (n *Node) reject(fix string) {
	switch n.Kind {
	case Null:
		n.Fail(n.Name()+" has no value", fix)
	case Scalar:
		n.Fail(fmt.Sprintf("%s cannot be %q", n.Name(), n.Text), fix)
	}
}

// IsBool reports whether Bool would succeed.
func (n *Node) IsBool() bool {
	_, ok := parseBool(n.Text)
	return ok
}

// Bool reads true, yes and on, or false, no and off.
func (n *Node) Bool() bool {
	value, ok := parseBool(n.Word())
	if !ok {
		n.reject("write true or false")
	}
	return value
}

func parseBool(text string) (value, ok bool) {
	switch Fold(text) {
	case "true", "yes", "on", "y", "1":
		return true, true
	case "false", "no", "off", "n", "0":
		return false, true
	}
	return false, false
}

// Number reads a number that is not negative, such as 0.2, "80000", 100_000 or 100,000.
func (n *Node) Number() float64 {
	value, ok := parseNumber(n.Word())
	if !ok {
		n.reject("write a number that is not negative, with a point for decimals, such as 0.5 or 80000")
	}
	return value
}

// Int reads a whole number that is at least the given minimum.
func (n *Node) Int(minimum int) int {
	value, ok := parseNumber(n.Word())
	// 100.000 is a hundred to some people and a hundred thousand to others.
	if !ok || value != math.Trunc(value) || value < float64(minimum) || value > math.MaxInt32 || strings.Contains(n.Text, ".000") {
		n.reject(fmt.Sprintf("write a whole number from %d to %d", minimum, math.MaxInt32))
		return 0
	}
	return int(value)
}

func parseNumber(text string) (float64, bool) {
	whole, fraction, hasPoint := strings.Cut(width.Narrow.String(text), ".")
	groups := strings.FieldsFunc(whole, func(r rune) bool { return r == '_' || r == ',' || isBlank(r) })
	for i, group := range groups {
		// Only thousands are set apart: 0,5 and 0,125 have a decimal comma.
		if i > 0 && (len(group) != 3 || groups[0] == "0") {
			return 0, false
		}
	}
	text = strings.Join(groups, "")
	if hasPoint {
		text += "." + fraction
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) || value < 0 {
		return 0, false
	}
	return value, true
}

// Duration reads a time above zero, such as 90s, 1h30m or "5 minutes".
// A bare number counts in unit, and is an error if unit is zero.
func (n *Node) Duration(unit time.Duration) time.Duration {
	var d time.Duration
	word := strings.ToLower(n.Word())
	if count, ok := parseNumber(word); !ok {
		d, _ = time.ParseDuration(strings.NewReplacer(" ", "", "_", "",
			"milliseconds", "ms", "seconds", "s", "second", "s", "secs", "s", "sec", "s",
			"minutes", "m", "minute", "m", "mins", "m", "min", "m", "hours", "h", "hour", "h").Replace(word))
	} else if count*float64(unit) < math.MaxInt64 {
		d = time.Duration(count * float64(unit))
	}
	if d <= 0 {
		n.reject("write a time above zero with its unit, such as 90s, 5m or 1h")
		return 0
	}
	return d
}

// Items returns a list's items. It also reads a scalar as a list, divided at the
// commas and line ends that are outside parentheses.
func (n *Node) Items() []*Node {
	switch n.Kind {
	case Scalar:
		return n.split()
	case Map:
		n.Fail(n.Name()+" must be a list", "write it as [one, two]")
		return nil
	}
	var items []*Node
	for i := 0; i < len(n.Children); i++ {
		item := n.Children[i]
		// YAML cuts [Agent(a, b)] in two at the comma.
		if open := unclosed(item.Text); open > 0 && !item.Quoted {
			parts := []string{item.Text}
			for ; open > 0 && i+1 < len(n.Children) && n.Children[i+1].Kind == Scalar; i++ {
				parts = append(parts, n.Children[i+1].Text)
				open += unclosed(n.Children[i+1].Text)
			}
			item = n.file.Scalar(strings.Join(parts, ", "), item.Line, item.Column)
		}
		if item.Kind == Scalar {
			items = append(items, item.split()...)
		} else if item.Kind != Null {
			items = append(items, item)
		}
	}
	return items
}

func unclosed(text string) int { return strings.Count(text, "(") - strings.Count(text, ")") }

func (n *Node) split() []*Node {
	var items []*Node
	depth, start, column := 0, 0, n.Column
	if n.Quoted {
		column++
	}
	for i, r := range n.Text + "," {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth--
		case i == len(n.Text) || depth <= 0 && strings.ContainsRune(",;\n，、", r):
			part := n.Text[start:i]
			if text := strings.TrimFunc(part, isBlank); text != "" {
				items = append(items, n.file.Scalar(text, n.Line, column+indentOf(part)))
			}
			start, column = i+utf8.RuneLen(r), column+utf8.RuneCountInString(part)+1
		}
		if len(items) > n.file.room*maxValues {
			n.Fail(n.file.tooManyValues())
			return nil
		}
	}
	return items
}

// Words returns the Word of each of the Items.
func (n *Node) Words() []string {
	var words []string
	for _, item := range n.Items() {
		words = append(words, item.Word())
	}
	return words
}

// Scalar returns a node with the given text at a place in the file.
func (f *File) Scalar(text string, line, column int) *Node {
	return &Node{Kind: Scalar, Text: text, Line: line, Column: column, file: f}
}

func (f *File) tooManyValues() (message, fix string) {
	return fmt.Sprintf("the file holds more than the limit of %d values", f.room*maxValues), "shorten it"
}

func tooDeep() (message, fix string) {
	return fmt.Sprintf("values are nested deeper than the limit of %d", maxDepth), "flatten them"
}
