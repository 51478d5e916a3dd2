// Package web holds the tools that reach the web. They describe each host and address
// to the gate before they send it anything.
package web

import (
	"cmp"
	"context"
	_ "embed" // for the descriptions
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"

	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/tool"
)

var (
	//go:embed webfetch.txt
	fetchDescription string
	//go:embed http_request.txt
	requestDescription string
)

const (
	pageBytes = 32 << 10
	// keptTexts bounds the long texts that are kept for their later pages.
	keptTexts   = 8
	convertTime = 20 * time.Second
)

type fetchArgs struct {
	URL    string `json:"url" alias:"uri"`
	Offset int    `json:"offset,omitempty" alias:"start_index"`
	// Models trained on other tools give these. They get all of the page, as Markdown.
	Prompt  string `json:"prompt,omitempty" help:"-"`
	Format  string `json:"format,omitempty" help:"-"`
	Timeout int    `json:"timeout,omitempty" help:"-"`
}

type requestArgs struct {
	URL     string            `json:"url" alias:"uri"`
	Method  string            `json:"method,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body,omitempty" alias:"data"`
	Offset  int               `json:"offset,omitempty"`
}

// A pager makes requests, and serves long answers in pages.
type pager struct {
	network Network

	mu   sync.Mutex
	kept []keptText
}

// A keptText belongs to one agent, since another's gate might not have let it through.
type keptText struct{ key, text string }

// New returns webfetch and http_request.
func New(network Network) []tool.Tool {
	p := &pager{network: network}
	return []tool.Tool{
		tool.New("webfetch", policy.Web, fetchDescription, p.planFetch),
		tool.New("http_request", policy.Web, requestDescription, p.planRequest),
	}
}

func (p *pager) planFetch(env tool.Env, args fetchArgs) (tool.Plan, error) {
	req := request{method: http.MethodGet, header: http.Header{"Accept": {"text/markdown, text/html;q=0.9, */*;q=0.8"}}}
	return p.plan("webfetch "+env.AgentID, req, args.URL, args.Offset, (*response).asPage)
}

func (p *pager) planRequest(env tool.Env, args requestArgs) (tool.Plan, error) {
	req := request{method: strings.ToUpper(cmp.Or(args.Method, http.MethodGet)), header: http.Header{}, body: args.Body}
	if !slices.Contains(strings.Fields("GET HEAD POST PUT PATCH DELETE OPTIONS"), req.method) {
		return tool.Plan{}, errors.New("method must be GET, HEAD, POST, PUT, PATCH, DELETE or OPTIONS")
	}
	for name, value := range args.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) || strings.EqualFold(name, "Host") {
			return tool.Plan{}, fmt.Errorf("the header %q cannot be sent; a value is one line, and the host comes from the url", name)
		}
		req.header.Set(name, value)
	}
	if req.body != "" && req.header.Get("Content-Type") == "" && strings.ContainsAny(req.body[:1], "{[") {
		req.header.Set("Content-Type", "application/json")
	}
	return p.plan("http_request "+env.AgentID, req, args.URL, args.Offset, (*response).asExchange)
}

func (p *pager) plan(owner string, req request, address string, offset int, show func(*response, context.Context) (tool.Output, error)) (plan tool.Plan, err error) {
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "https://" + address
	}
	if offset < 0 {
		return plan, errors.New("offset cannot be negative")
	}
	if req, err = req.to(address); err != nil {
		return plan, err
	}
	plan.Action, plan.Summary = policy.Action{Site: req.site, Sends: req.sends()}, req.url.Redacted()
	if req.method != http.MethodGet {
		plan.Summary = req.method + " " + plan.Summary
	}
	key := fmt.Sprintln(owner, req.method, req.url, req.header, req.body)
	plan.Run = func(ctx context.Context, grant tool.Grant) (output tool.Output, err error) {
		if offset > 0 {
			if output.Text = p.recall(key); output.Text == "" && req.sends() {
				return output, errors.New("no answer is kept for that url, method, headers and body; without offset, the request is sent again")
			}
		}
		if output.Text == "" {
			resp, err := p.network.follow(ctx, req, grant.Reach)
			if err != nil {
				return output, err
			}
			if output, err = show(resp, ctx); err != nil {
				return output, err
			}
			p.keep(key, output.Text)
		}
		output.Text = page(output.Text, offset)
		return output, nil
	}
	return plan, nil
}

func (p *pager) keep(key, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.kept = slices.DeleteFunc(p.kept, func(k keptText) bool { return k.key == key }); len(text) > pageBytes {
		p.kept = slices.Insert(p.kept[:min(len(p.kept), keptTexts-1)], 0, keptText{key, text})
	}
}

func (p *pager) recall(key string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, k := range p.kept {
		if k.key == key {
			return k.text
		}
	}
	return ""
}

// page returns the part of text that starts at offset. It ends with a line if one ends in its second half.
func page(text string, offset int) string {
	if offset > 0 && offset >= len(text) {
		return fmt.Sprintf("[Offset %d is past the end, at %d.]", offset, len(text))
	}
	part := text[offset:]
	if len(part) <= pageBytes {
		return part
	}
	part = part[:plain.RuneStart(part, pageBytes)]
	if end := strings.LastIndexByte(part, '\n'); end > pageBytes/2 {
		part = part[:end+1]
	}
	return fmt.Sprintf("%s\n[Bytes %d-%d of %d. Continue with offset=%[3]d.]", part, offset, offset+len(part), len(text))
}

// asPage shows a response as something to read.
func (r *response) asPage(ctx context.Context) (tool.Output, error) {
	output, err := r.content()
	if err == nil && (r.mediaType() == "text/html" || r.mediaType() == "application/xhtml+xml") {
		ctx, cancel := context.WithTimeoutCause(ctx, convertTime, errors.New("the page takes too long to convert; http_request shows it as it is"))
		defer cancel()
		source := output.Text
		output.Text, err = tool.Await(ctx, func() (string, error) { return markdown(source, r.Request.URL) })
	}
	output.Text = cmp.Or(output.Text, "[The page has no text. It may need JavaScript, which webfetch does not run.]")
	if output.Failed {
		output.Text = "HTTP " + r.Status + "\n\n" + plain.Clip(output.Text, 2000)
	}
	output.Text = r.remarks() + output.Text
	return output, err
}

// asExchange shows a response as it came.
func (r *response) asExchange(context.Context) (tool.Output, error) {
	output, err := r.content()
	head := r.remarks() + "HTTP " + r.Status + "\n"
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		for _, value := range r.Header[name] {
			head += name + ": " + plain.Line(value, 1000) + "\n"
		}
	}
	output.Text = head + "\n" + output.Text
	return output, err
}
