package web

import (
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"cadre/internal/plain"
	"cadre/internal/tool"
	"cadre/internal/tools/files"
)

// Markdown repeats a line's indentation, a table's width and a link's base. These keep that in proportion to the page.
const maxNesting, maxColumns, maxRows, maxSpans, maxLinks = 8, 40, 10_000, 1000, 5000

type response struct {
	*http.Response
	data       []byte
	redirected bool
}

func (r *response) mediaType() string {
	mediaType, _, _ := mime.ParseMediaType(cmp.Or(r.Header.Get("Content-Type"), http.DetectContentType(r.data)))
	return mediaType
}

func (r *response) remarks() (text string) {
	if r.redirected {
		text = "[Redirected to " + r.Request.URL.Redacted() + "]\n"
	}
	if len(r.data) == maxBodyBytes {
		text += fmt.Sprintf("[Only the first %d MB were read.]\n", maxBodyBytes>>20)
	}
	return text
}

// content returns the body as text or as an image.
func (r *response) content() (output tool.Output, err error) {
	output.Failed = r.StatusCode >= http.StatusBadRequest
	switch sniffed := http.DetectContentType(r.data); {
	case strings.HasPrefix(sniffed, "image/"):
		output.Text, output.Images, err = files.Picture(r.data)
	case !strings.HasPrefix(sniffed, "text/") && !strings.HasPrefix(r.mediaType(), "text/"):
		output.Text = fmt.Sprintf("[%d bytes of %s, which is neither text nor an image.]", len(r.data), r.mediaType())
	default:
		// With no charset in the header, the library goes by the first 1,024 bytes. UTF-8 may come later, and be cut at the end.
		text := string(r.data)
		encoding, _, certain := charset.DetermineEncoding(r.data, r.Header.Get("Content-Type"))
		if certain || !utf8.ValidString(text[:plain.RuneStart(text, maxBodyBytes-1)]) {
			text, err = encoding.NewDecoder().String(text)
		}
		output.Text = plain.Decode(text)
	}
	return output, err
}

// markdown converts the main part of a page, and makes its links absolute.
func markdown(text string, at *url.URL) (string, error) {
	doc, err := html.Parse(strings.NewReader(text))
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
	root := cmp.Or(first("main"), doc)
	new(pruner).prune(root, 0)
	converted, err := converter.NewConverter(converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), table.NewTablePlugin(
		table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal), table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
	))).ConvertNode(root, converter.WithDomain(from.String()))
	if len(converted) == 0 {
		return "", err
	}
	return title + string(converted), err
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
