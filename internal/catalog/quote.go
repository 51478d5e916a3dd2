package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// fillShell is fill for a command. It quotes each value as its place needs, and fails where no quoting would keep it text.
func fillShell(command string, lookup lookup) (string, error) {
	const mark = "CADRE0VALUE0"
	var values [][]string
	marked := fill(command, func(text string) (int, string, []string) {
		length, value, words := lookup(text)
		if words == nil {
			return length, value, nil
		}
		values = append(values, words)
		return length, mark + strconv.Itoa(len(values)-1) + "X", nil
	})
	if len(values) == 0 {
		return marked, nil
	}
	parsed, err := syntax.NewParser().Parse(strings.NewReader(marked), "")
	if err != nil {
		return "", fmt.Errorf("cannot read the command %q: %w", command, err)
	}
	spans := quotedSpans(parsed)
	var pairs []string
	for i, words := range values {
		token := mark + strconv.Itoa(i) + "X"
		at, text := uint(max(strings.Index(marked, token), 0)), strings.Join(words, " ")
		span := slices.IndexFunc(spans, func(s span) bool { return s.Pos().Offset() <= at && at < s.End().Offset() })
		if before := marked[:at]; (len(before)-len(strings.TrimRight(before, `\`)))%2 == 1 {
			span = -1 // the backslash would take away the opening quote
		}
		switch {
		case strings.Count(marked, token) > 1 || span < 0 && quote(text) != text && text != "":
			return "", errors.New("in the command " + strconv.Quote(command) + ", an argument would not stay text; put its placeholder among a program's arguments")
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

// A span is plain text in a command, within the given quotes or none.
type span struct {
	syntax.Node
	quote string
}

// quotedSpans returns the plain text in the words of simple commands, assignments and redirections.
func quotedSpans(file *syntax.File) (spans []span) {
	var add func(parts []syntax.WordPart, quote string)
	add = func(parts []syntax.WordPart, quote string) {
		for _, part := range parts {
			switch part := part.(type) {
			case *syntax.Lit:
				spans = append(spans, span{part, quote})
			case *syntax.DblQuoted:
				add(part.Parts, `"`)
			case *syntax.SglQuoted:
				if !part.Dollar {
					spans = append(spans, span{part, "'"})
				}
			}
		}
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			for _, word := range node.Args {
				add(word.Parts, "")
			}
		case *syntax.Assign:
			if node.Value != nil {
				add(node.Value.Parts, "")
			}
		case *syntax.Redirect:
			add(node.Word.Parts, "")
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
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
