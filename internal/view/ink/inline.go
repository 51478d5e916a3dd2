package ink

import (
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	gfm "github.com/yuin/goldmark/v2/extension/ast"
)

// inline renders what a node holds. Line ends stay. So do marks that in talk of code are
// seldom Markdown's: those of __init__, 2*3*4, src/*.go and list[i](x).
func inline(parent ast.Node, source []byte) string {
	var out strings.Builder
	for n := range parent.Children() {
		at := max(n.Pos(), 0)
		inWord := at > 0 && isWordByte(source[at-1])
		shown, mark := inline(n, source), string(source[at])
		switch n := n.(type) {
		case *ast.Text:
			if shown = Text(n.Value.Value(source)); n.SoftLineBreak() || n.HardLineBreak() { // an entity may stand for any character
				shown += "\n"
			}
		case *ast.CodeSpan:
			shown = Cyan.On(Text(n.Value.Value(source)))
		case *ast.Emphasis:
			if inWord || at > 0 && source[at-1] == '/' || strings.IndexAny(shown, "./") == 0 {
				shown = mark + shown + mark
			} else {
				shown = Italic.On(shown)
			}
		case *ast.Strong:
			if mark == "_" && !strings.Contains(shown, " ") {
				shown = "__" + shown + "__"
			} else {
				shown = Bold.On(shown)
			}
		case *gfm.Strikethrough:
			shown = Struck.On(shown)
		case *ast.AutoLink:
			shown = Underline.On(Text(n.Label.Value(source)))
		case *ast.Image:
			shown = link(shown, Text(n.Destination.Value(source)))
		case *ast.Link:
			if target := Text(n.Destination.Value(source)); inWord {
				shown = "[" + shown + "](" + target + ")"
			} else {
				shown = link(shown, target)
			}
		}
		out.WriteString(shown)
	}
	return out.String()
}

func link(label, target string) string {
	if label == target {
		return Underline.On(label)
	}
	return Underline.On(label) + Faint.On(" ("+target+")")
}
