// Package wire is what the wire formats share: the HTTP exchange, the event
// stream, the classing of errors and the assembly of a reply from its pieces.
// A format supplies only a request body and a Decoder.
package wire

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"cadre/internal/llm"
)

const defaultIdleTimeout = 5 * time.Minute

// A Service is a server that answers for some models. It is safe for concurrent use.
type Service struct {
	Name    string
	BaseURL *url.URL
	Key     string
	// KeyHeader names the header that holds the key. If it is empty, the key is a bearer token.
	KeyHeader string
	// Header is the user's own, and replaces any that cadre would send.
	Header http.Header
	// Secrets are kept out of error messages, as the key is.
	Secrets []string
	// KeyFix and URLFix tell a person how to correct the key and the address.
	KeyFix, URLFix string
	// IdleTimeout is how long the server may stay silent; zero means five minutes.
	IdleTimeout time.Duration
	Client      *http.Client

	answered atomic.Bool
	tools    toolCache
}

// Patience returns how long the server may stay silent.
func (s *Service) Patience() time.Duration { return cmp.Or(s.IdleTimeout, defaultIdleTimeout) }

// NewClient returns a client that keeps a connection for each of many agents,
// and follows no redirect that would take a key to another server.
// With no proxy given, the environment's applies.
func NewClient(proxy *url.URL) *http.Client {
	const connections = 256
	choose := http.ProxyFromEnvironment
	if proxy != nil {
		choose = http.ProxyURL(proxy)
	}
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               choose,
			DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
			ForceAttemptHTTP2:   true,
			HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
			TLSHandshakeTimeout: 30 * time.Second,
			MaxIdleConnsPerHost: connections,
			IdleConnTimeout:     90 * time.Second,
			DisableCompression:  true,
		},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if len(via) > 3 || next.Method != http.MethodPost || !SameServer(next.URL, via[0].URL) {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
}

// SameServer reports whether a key meant for one address may be sent to the other.
func SameServer(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host)
}

// An Exchange is one request in a wire format, with the means to read its answer.
type Exchange struct {
	// Path follows the base URL. Any start of it that the base URL ends with is not repeated.
	Path, Query string
	Header      http.Header
	// Body is sent piece after piece, so that a long history is never copied.
	Body    [][]byte
	Decoder Decoder
}

// errSilent is the cause of an exchange that was given up for the server's silence.
var errSilent = errors.New("the server went silent")

// post makes one exchange. It fails with the context's error or a *failure.
func (s *Service) post(parent context.Context, x Exchange, draft *Draft) error {
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	idle := s.Patience()
	watchdog := time.AfterFunc(idle, func() { cancel(errSilent) })
	defer watchdog.Stop()

	address := *s.BaseURL
	address.Path, address.RawPath = joinPath(address.Path, x.Path), ""
	address.RawQuery = strings.Trim(address.RawQuery+"&"+x.Query, "&")
	resp, err := s.send(ctx, &address, x)
	if err == nil {
		defer resp.Body.Close()
		s.answered.Store(true)
		body := &watchedReader{Reader: resp.Body, watchdog: watchdog, idle: idle}
		if err = readResponse(resp, body, x.Decoder, draft); err == nil {
			x.Decoder.Finish(draft)
			// Only a response read to its end frees its connection for the next turn.
			watchdog.Reset(100 * time.Millisecond)
			_, _ = io.CopyN(io.Discard, resp.Body, 1<<16)
			return nil
		}
	}
	if parent.Err() != nil {
		return parent.Err()
	}
	f, ok := errors.AsType[*failure](err)
	switch {
	case errors.Is(context.Cause(ctx), errSilent) && (!ok || f.status == 0):
		f = &failure{kind: llm.Transient, words: "no data for " + idle.String(),
			fix: "if the model needs longer, raise providers." + s.Name + ".idle_timeout in config.yaml"}
	case !ok:
		f = networkFailure(err, s.answered.Load())
	}
	f.url = &address
	return f
}

// send starts over if a kept connection turns out to be dead, which net/http
// does not do for a POST. llama.cpp closes one, unannounced, after a stream.
func (s *Service) send(ctx context.Context, address *url.URL, x Exchange) (*http.Response, error) {
	var reused atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(c httptrace.GotConnInfo) { reused.Store(c.Reused) }})
	for triesLeft := 3; ; triesLeft-- {
		resp, err := s.Client.Do(s.newRequest(ctx, address, x))
		if err == nil || !reused.Swap(false) || triesLeft == 0 || ctx.Err() != nil {
			return resp, err
		}
		s.Client.CloseIdleConnections() // the others are likely to be dead too
	}
}

func (s *Service) newRequest(ctx context.Context, address *url.URL, x Exchange) *http.Request {
	open := func() (io.ReadCloser, error) {
		pieces := net.Buffers(slices.Clone(x.Body))
		return io.NopCloser(&pieces), nil
	}
	req := &http.Request{Method: http.MethodPost, URL: address, Header: s.Headers(x.Header), GetBody: open}
	req.Body, _ = open()
	for _, piece := range x.Body {
		req.ContentLength += int64(len(piece))
	}
	return req.WithContext(ctx)
}

// Headers returns those of a request to the service, given any that its format has.
func (s *Service) Headers(format http.Header) http.Header {
	h := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"cadre"}}
	if s.Key != "" && s.KeyHeader != "" {
		h.Set(s.KeyHeader, s.Key)
	} else if s.Key != "" {
		h.Set("Authorization", "Bearer "+s.Key)
	}
	maps.Copy(h, format)
	maps.Copy(h, s.Header)
	return h
}

func joinPath(base, path string) string {
	base = strings.TrimRight(base, "/")
	for start := path; start != ""; start = start[:strings.LastIndexByte(start, '/')] {
		if strings.HasSuffix(base, start) {
			return base + path[len(start):]
		}
	}
	return base + path
}

// A watchedReader puts off the watchdog while data arrives, and bounds the response.
type watchedReader struct {
	io.Reader
	watchdog *time.Timer
	idle     time.Duration
	total    int
}

func (r *watchedReader) Read(p []byte) (int, error) {
	// The watchdog times only the server, not whoever is shown the reply.
	r.watchdog.Reset(r.idle)
	n, err := r.Reader.Read(p)
	r.watchdog.Stop()
	if r.total += n; r.total > maxStreamBytes {
		return 0, tooLarge()
	}
	return n, err
}
