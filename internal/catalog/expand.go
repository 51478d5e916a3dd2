package catalog

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"cadre/internal/agent"
	"cadre/internal/policy"
)

// A Use is one call of a template.
type Use struct {
	*Template
	// Arguments is what followed the name. It is only ever text: nothing in it is expanded or run.
	Arguments string
	// Project is the tree that the agent works in, and SessionID the agent's id.
	Project, SessionID string
}

// Expand returns the template's text with its placeholders filled. Each shell snippet is replaced
// by what shell returns for its command, in which an argument is quoted.
func (u Use) Expand(shell func(command string) (string, error)) (string, error) {
	var text strings.Builder
	taken, lookup := false, u.lookup()
	for _, p := range divide(u.Text) {
		substitute(p.text, lookup, func(found placeholder) string { taken = taken || found.isArgument; return "" })
		if !p.isShell {
			text.WriteString(fill(p.text, lookup))
			continue
		}
		command, err := fillShell(p.text, lookup)
		if err == nil {
			command, err = shell(command)
		}
		if err != nil {
			return "", fmt.Errorf("/%s: %w", u.Name, err)
		}
		text.WriteString(command)
	}
	if !taken && u.Arguments != "" {
		text.WriteString("\n\nARGUMENTS: " + u.Arguments)
	}
	if u.IsSkill() {
		return fmt.Sprintf("The skill %s follows. Paths to its files start from %s\n\n%s", u.Name, u.Dir, text.String()), nil
	}
	return text.String(), nil
}

// Unrun is Expand with each snippet left for the model to run, if it may.
func (u Use) Unrun() (string, error) {
	return u.Expand(func(command string) (string, error) {
		return "[the output of this command, which has not been run: " + command + "]", nil
	})
}

// Approvals returns the rules of allowed-tools.
func (u Use) Approvals() (rules []policy.Rule) {
	for _, text := range u.Allow {
		parsed, _ := agent.ParseRule(fill(text, u.variables().lookup), u.Path) // it was checked when it was read
		rules = append(rules, parsed...)
	}
	return rules
}

func (u Use) variables() variables {
	v := variables{}
	if u.file.plugin != nil {
		v = u.file.plugin.variables()
	}
	if v["CLAUDE_SKILL_DIR"] = u.Dir; !u.IsSkill() {
		v["CLAUDE_SKILL_DIR"] = filepath.Dir(u.Path)
	}
	v["CLAUDE_PROJECT_DIR"], v["CLAUDE_SESSION_ID"] = u.Project, u.SessionID
	return v
}

// A placeholder has a value as it is for prose, and divided into words for a shell.
type placeholder struct {
	// length does not count the $. It is zero for no placeholder.
	length     int
	value      string
	words      []string
	isArgument bool
	// isUnfilled says that it stays as it is written.
	isUnfilled bool
}

// A lookup returns the placeholder that the text after a $ starts with.
type lookup func(text string) placeholder

type variables map[string]string

func (v variables) lookup(text string) placeholder {
	for name, value := range v {
		if strings.HasPrefix(text, "{"+name+"}") {
			return placeholder{length: len(name) + len("{}"), value: value, words: []string{value}}
		}
	}
	return placeholder{}
}

func (u Use) lookup() lookup {
	all, variables := splitArguments(u.Arguments), u.variables()
	last := 0 // in OpenCode, the highest position takes the rest
	for _, after := range strings.Split(u.Text, "$")[1:] {
		n, _ := strconv.Atoi(leading(after, unicode.IsDigit))
		last = max(last, n)
	}
	return func(text string) placeholder {
		name := leading(text, func(r rune) bool {
			return r == '_' || r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
		})
		length, digits := len(name), leading(text, unicode.IsDigit)
		if after, ok := strings.CutPrefix(text, "ARGUMENTS["); ok && strings.HasPrefix(after[len(leading(after, unicode.IsDigit)):], "]") {
			digits = leading(after, unicode.IsDigit)
			length += len(digits) + len("[]")
		} else if digits != "" {
			length = len(digits)
		}
		var words []string
		switch n, err := strconv.Atoi(digits); {
		case err == nil && u.file.countsFromOne && n > 0:
			if words = all[min(n-1, len(all)):]; n < last {
				words = words[:min(1, len(words))]
			}
		case err == nil && !u.file.countsFromOne && n < len(all):
			words = all[n : n+1]
		case err == nil:
			return placeholder{length: length, isUnfilled: true}
		case strings.HasPrefix(name, "ARGUMENTS"):
			return placeholder{length: len("ARGUMENTS"), value: u.Arguments, words: all, isArgument: true}
		case name != "" && slices.Contains(u.Names, name):
			n = slices.Index(u.Names, name)
			words = all[min(n, len(all)):min(n+1, len(all))]
		default:
			return variables.lookup(text)
		}
		return placeholder{length: length, value: strings.Join(words, " "), words: words, isArgument: true}
	}
}

func leading(text string, is func(rune) bool) string {
	return text[:len(text)-len(strings.TrimLeftFunc(text, is))]
}

// splitArguments divides text at spaces. Quotes that start a word, and are closed, hold it together.
func splitArguments(text string) (words []string) {
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		word := leading(text, func(r rune) bool { return !unicode.IsSpace(r) })
		rest := text[len(word):]
		if mark := text[:1]; mark == `"` || mark == "'" {
			if inside, after, closed := strings.Cut(text[1:], mark); closed {
				word, rest = inside, after
			}
		}
		words, text = append(words, word), rest
	}
	return words
}

// fill replaces the placeholders in prose.
func fill(text string, lookup lookup) string {
	return substitute(text, lookup, func(p placeholder) string { return p.value })
}

// substitute replaces placeholders in one pass. One backslash before a placeholder for an argument keeps it as text.
func substitute(text string, lookup lookup, replacement func(placeholder) string) string {
	var filled strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		if !found {
			return filled.String() + text
		}
		p := lookup(after)
		value := "$" + after[:p.length]
		switch escaped := strings.HasSuffix(before, `\`) && !strings.HasSuffix(before, `\\`); {
		case escaped && (p.isArgument || p.isUnfilled):
			before = before[:len(before)-1]
		case p.length > 0 && !p.isUnfilled:
			value = replacement(p)
		}
		filled.WriteString(before + value)
		text = after[p.length:]
	}
}

// A piece of a template is prose, or a command whose output stands in its place.
type piece struct {
	text    string
	isShell bool
}

// divide finds the snippets: !`command` at the start of a word, and blocks fenced by ```! and ```.
func divide(text string) (pieces []piece) {
	start := 0
	for i := 0; i < len(text); i++ {
		opening, closing := "!`", "`"
		if text[i] == '`' {
			opening, closing = "```!", "```"
		}
		if !strings.HasPrefix(text[i:], opening) || i > 0 && !strings.ContainsAny(text[i-1:i], " \t\n") {
			continue
		}
		if command, _, closed := strings.Cut(text[i+len(opening):], closing); closed && strings.TrimSpace(command) != "" && (closing != "`" || !strings.Contains(command, "\n")) {
			pieces = append(pieces, piece{text[start:i], false}, piece{strings.TrimSpace(command), true})
			start = i + len(opening) + len(command) + len(closing)
			i = start - 1
		}
	}
	return append(pieces, piece{text[start:], false})
}
