package document

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// salvage reads front matter that is not valid YAML, one top-level key at a time.
// If the settings give way to a prompt with no fence between, it returns that line too.
func (f *File) salvage(text string, firstLine int, closed bool, v Vocabulary) (settings *Node, proseLine int) {
	settings = f.At(firstLine, 1)
	settings.Kind = Map
	lines := strings.Split(text, "\n")
	if len(lines) > maxValues {
		settings.Fail(f.tooManyValues())
		return settings, 0
	}
	var current setting
	finish := func(end int) {
		settings.Children = append(settings.Children, current.read(f, lines[current.start:end], firstLine+current.start)...)
	}
	gap := -1 // the first blank line since the last line of a setting
	for i, line := range lines {
		content := strings.TrimSpace(line)
		if content == "" && gap < 0 {
			gap = i
		}
		if content == "" || content[0] == '#' {
			continue
		}
		runsOn := current.prose && closed
		key, value, isKey := CutKey(content)
		known := isKey && v.IsKey(strings.Trim(key, `"'`))
		indented := indentOf(line) > current.indent
		switch {
		case known && (!indented || current.complete), isKey && !indented && !runsOn && (gap < 0 || unicode.IsLower(rune(key[0]))):
			finish(i)
			value = strings.TrimSpace(value)
			current = setting{start: i, indent: indentOf(line), prose: v.IsProse(key)}
			current.complete = value != "" && !opensBlock(content) && !strings.ContainsAny(value[:1], "[{#&")
		case gap >= 0 && !indented && !runsOn && !strings.HasPrefix(content, "- ") && !known:
			finish(gap)
			return settings, firstLine + gap
		}
		gap = -1
	}
	finish(len(lines))
	return settings, 0
}

// A setting is one top-level key and the lines that belong to it.
type setting struct {
	start, indent int
	prose         bool
	// complete says that the value is on the key's own line, so that no key can be nested in it.
	complete bool
}

// read parses the setting's lines as YAML or, failing that, as the text that was typed.
func (s setting) read(f *File, lines []string, firstLine int) []*Node {
	text := strings.Join(lines, "\n")
	var parsed *Node
	parse := func() { parsed = f.parseYAML(text, firstLine) }
	_, err := f.Part(parse)
	if err == nil && (!s.prose || len(parsed.Children) == 1) {
		return parsed.Entries()
	}
	key, rest, isKey := CutKey(strings.TrimSpace(text))
	value := strings.TrimSpace(rest)
	oneValue := s.complete && !strings.Contains(value, "\n") && !strings.ContainsAny(value[:1], `"'!`)
	if !isKey || !s.prose && !oneValue {
		parse()
		return nil
	}
	if first, more, _ := strings.Cut(value, "\n"); opensBlock(key + ": " + first) {
		value, _ = dedent(more)
	} else if !s.prose {
		value, _, _ = strings.Cut(value, " #")
	}
	n := f.Scalar(value, firstLine, s.indent+utf8.RuneCountInString(key)+len(": ")+1)
	n.Key, n.Text = f.Scalar(key, firstLine, s.indent+1), n.Word()
	n.Key.Text = n.Key.Word()
	n.Warn("the value of "+key+" is not valid YAML, and was read as plain text", "put it in quotes, or indent it under "+key+": |")
	return []*Node{n}
}
