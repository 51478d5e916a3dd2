package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cadre/internal/plain"
)

// fillShell is fill for a command. It quotes each value as its place needs, and fails where no quoting would keep it text.
func fillShell(command string, lookup lookup) (string, error) {
	const mark = "CADRE0VALUE0"
	var values []placeholder
	marked := substitute(command, lookup, func(p placeholder) string {
		values = append(values, p)
		return mark + strconv.Itoa(len(values)-1) + "X"
	})
	if len(values) == 0 {
		return marked, nil
	}
	parsed, err := syntax.NewParser().Parse(strings.NewReader(marked), "")
	if err != nil {
		return "", fmt.Errorf("cannot read the command %q: %w", command, err)
	}
	spans, evaluates := quotedSpans(parsed), evaluatesText(parsed)
	var pairs []string
	for i, p := range values {
		token, words := mark+strconv.Itoa(i)+"X", p.words
		at, text := uint(max(strings.Index(marked, token), 0)), strings.Join(words, " ")
		span := slices.IndexFunc(spans, func(s span) bool { return s.Pos().Offset() <= at && at < s.End().Offset() })
		if before := marked[:at]; (len(before)-len(strings.TrimRight(before, `\`)))%2 == 1 {
			span = -1 // the backslash would take away the opening quote
		} else if span >= 0 && p.isArgument && (evaluates || spans[span].isCode) {
			span = -1 // the quotes would be gone by the time it is read again
		}
		switch {
		case strings.Count(marked, token) > 1 || span < 0 && quote(text) != text && text != "":
			return "", errors.New("in the command " + strconv.Quote(command) + ", an argument would not stay text; give a plain word, or make its placeholder an argument of a program that does not run it")
		case span < 0:
		case spans[span].quote == "":
			quoted := make([]string, len(words))
			for i, word := range words {
				quoted[i] = quote(word)
			}
			text = strings.Join(quoted, " ")
		case quote(text) != text:
			text = spans[span].quote + quote(text) + spans[span].quote
		}
		pairs = append(pairs, token, text)
	}
	return strings.NewReplacer(pairs...).Replace(marked), nil
}

// FillShell replaces each ${NAME} that has a value, quoted as its place in the command needs.
func FillShell(command string, values map[string]string) (string, error) {
	return fillShell(command, variables(values).lookup)
}

// A span is plain text in a command, within the given quotes or none.
type span struct {
	syntax.Node
	text, quote string
	// isCode says that it is part of a script in another language.
	isCode bool
}

func spansOf(parts []syntax.WordPart, quote string, isCode bool) (spans []span) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			spans = append(spans, span{part, part.Value, quote, isCode})
		case *syntax.DblQuoted:
			spans = append(spans, spansOf(part.Parts, `"`, isCode)...)
		case *syntax.SglQuoted:
			if !part.Dollar {
				spans = append(spans, span{part, part.Value, "'", isCode})
			}
		}
	}
	return spans
}

// quotedSpans returns the plain text in the words of simple commands, assignments and redirections.
func quotedSpans(file *syntax.File) (spans []span) {
	add := func(word *syntax.Word, isCode bool) { spans = append(spans, spansOf(word.Parts, "", isCode)...) }
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			scripts := inlineScripts(literals(node))
			for i, word := range node.Args {
				add(word, slices.Contains(scripts, i))
			}
		case *syntax.Assign:
			if node.Value != nil && node.Name != nil {
				add(node.Value, false)
			}
		case *syntax.Redirect:
			add(node.Word, false)
			return false
		case *syntax.CmdSubst:
			return !node.Backquotes
		}
		return true
	})
	return spans
}

// quote returns text as one word for a shell.
func quote(text string) string {
	if text != "" && strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+@:./") == "" {
		return text
	}
	return plain.ShellWord(text)
}
