package web

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"

	"cadre/internal/plain"
)

// Markdown repeats a line's indentation, a table's width and a link's base. These keep that in proportion to the page.
const maxNesting, maxColumns, maxRows, maxSpans, maxLinks = 8, 40, 10_000, 1000, 5000

// markdown converts the main part of a page, and makes its links absolute.
func markdown(text string, at *url.URL) (string, error) {
	doc, err := html.ParseWithOptions(strings.NewReader(text), html.ParseOptionEnableScripting(false))
	if err != nil {
		return "", fmt.Errorf("the page cannot be converted (%w); http_request shows it as it is", err)
	}
	first := func(name string) *html.Node {
		return dom.FindFirstNode(doc, func(n *html.Node) bool { return n.Type == html.ElementNode && n.Data == name })
	}
	var title string
	if n := first("title"); n != nil {
		title = "Title: " + plain.Line(dom.CollectText(n), 200) + "\n\n"
	}
	from := &url.URL{Scheme: at.Scheme, Host: at.Host, Path: at.Path}
	if n := first("base"); n != nil {
		if u, err := from.Parse(dom.GetAttributeOr(n, "href", "")); err == nil && len(u.String()) < maxURLBytes {
			from = u
		}
	}
	root := mainPart(doc)
	new(pruner).prune(root, 0)
	conv := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(),
		table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal), table.WithNewlineBehavior(table.NewlineBehaviorPreserve)),
	))
	// A model copies names such as List<a_b> from the text, so nothing in it is escaped.
	unescape := strings.NewReplacer("&lt;", "<", "&gt;", ">")
	conv.Register.TextTransformer(func(_ converter.Context, text string) string { return unescape.Replace(text) }, converter.PriorityLate)
	converted, err := conv.ConvertNode(root, converter.WithDomain(from.String()))
	if len(converted) == 0 {
		return "", err
	}
	return title + string(converted), err
}

// mainPart returns a page's <main> if it shows just one and that has text, or else all of it.
func mainPart(doc *html.Node) *html.Node {
	mains := dom.FindAllNodes(doc, func(n *html.Node) bool {
		_, hidden := dom.GetAttribute(n, "hidden")
		return n.Type == html.ElementNode && n.Data == "main" && !hidden
	})
	if len(mains) != 1 || strings.TrimSpace(dom.CollectText(mains[0])) == "" {
		return doc
	}
	return mains[0]
}

// A pruner removes what a reader would not see, and flattens what is past the bounds.
type pruner struct{ rows, spans, links int }

func (p *pruner) prune(parent *html.Node, nesting int) {
	cells := 0
	for _, n := range slices.Collect(parent.ChildNodes()) {
		if n.Type != html.ElementNode {
			continue
		}
		n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool {
			if a.Key == "colspan" || a.Key == "rowspan" {
				p.spans++
				return len(a.Val) > 1 || p.spans > maxSpans
			}
			return strings.HasPrefix(a.Val, "data:")
		})
		inner := nesting
		switch n.Data {
		case "script", "style", "svg", "template", "select", "dialog":
			parent.RemoveChild(n)
			continue
		case "noscript": // some forums have all their text there
			n.Data = "div"
		case "textarea":
			n.Data = "pre"
		case "ul", "ol", "blockquote", "table":
			if n.Data == "table" && inner < maxNesting {
				p.rows += len(dom.FindAllNodes(n, func(n *html.Node) bool { return n.Data == "tr" }))
			}
			if inner++; inner > maxNesting || n.Data == "table" && p.rows > maxRows {
				n.Data = "div"
			}
		case "td", "th":
			if cells++; cells > maxColumns {
				n.Data = "span"
			}
		case "a", "img":
			if p.links++; p.links > maxLinks {
				n.Data = "span"
			}
		}
		p.prune(n, inner)
	}
}
