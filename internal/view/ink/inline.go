package ink

import "strings"

// maxSpan bounds the search for a closing mark, so that a line of opening ones costs no more than its length.
const maxSpan = 2000

// inline renders code spans, emphasis and links. A mark that nothing closes is text.
func inline(text string) string {
	var out strings.Builder
	for i := 0; i < len(text); {
		shown, n := span(text[i:min(i+maxSpan, len(text))], i > 0 && isWordByte(text[i-1]))
		out.WriteString(shown)
		i += n
	}
	return out.String()
}

// span renders what text starts with, and returns the bytes that this takes.
func span(text string, inWord bool) (shown string, n int) {
	mark := text[:1]
	switch mark {
	case `\`:
		if len(text) > 1 && strings.ContainsAny(text[1:2], "`*_[]|~#<>") {
			return text[1:2], 2
		}
	case "[":
		label, rest, _ := strings.Cut(text[1:], "]")
		if target, _, closed := strings.Cut(rest, ")"); closed && strings.HasPrefix(target, "(") && !strings.Contains(target, " ") && !inWord {
			if shown = Underline.On(inline(label)); target[1:] != label {
				shown += Faint.On(" " + target + ")")
			}
			return shown, len(label) + len(target) + 3
		}
	case "`":
		mark = text[:len(text)-len(strings.TrimLeft(text, mark))]
		if code, _, closed := strings.Cut(text[len(mark):], mark); closed {
			return Cyan.On(code), len(code) + 2*len(mark)
		}
	case "*", "_", "~":
		mark = text[:len(text)-len(strings.TrimLeft(text, mark))]
		// Within a word, as in a*b or snake_case, one mark is no emphasis.
		if style, inner := emphasis(mark), enclosed(text[len(mark):], mark); style != "" && inner != "" && (!inWord || mark == "**") {
			return style.On(inline(inner)), len(inner) + 2*len(mark)
		}
	}
	return mark, len(mark)
}

// emphasis leaves out __, which in talk of code is far more often Python's.
func emphasis(mark string) Style {
	switch mark {
	case "*", "_":
		return Italic
	case "**":
		return Bold
	case "***":
		return Bold + Italic
	case "~~":
		return Struck
	}
	return ""
}

// enclosed returns the text up to the mark that closes an emphasis, or "".
func enclosed(text, mark string) string {
	if text == "" || strings.ContainsAny(text[:1], " ./,)") {
		return ""
	}
	inCode := false
	for i := range len(text) {
		inCode = inCode != (text[i] == '`')
		rest, found := strings.CutPrefix(text[i:], mark)
		if found && !inCode && i > 0 && text[i-1] != ' ' && (text[i-1] != mark[0] || len(mark) > 1) &&
			(rest == "" || rest[0] != mark[0] && (!isWordByte(rest[0]) || mark == "**")) {
			return text[:i]
		}
	}
	return ""
}

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_'
}
