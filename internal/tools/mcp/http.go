package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"cadre/internal/agent"
)

func (s *Server) overHTTP(entry agent.MCPServer, authorizer auth.OAuthHandler) (sdk.Transport, error) {
	at, err := url.Parse(entry.URL)
	if err != nil || at.Host == "" || at.Scheme != "http" && at.Scheme != "https" {
		return nil, errors.New("its url is not an http or https address")
	}
	headers := http.Header{}
	for name, value := range entry.Headers {
		headers.Set(name, value)
	}
	client := &http.Client{Transport: courier{at, headers}}
	if entry.SSE {
		return &sdk.SSEClientTransport{Endpoint: entry.URL, HTTPClient: client}, nil
	}
	if authorizer == nil && headers.Get("Authorization") == "" {
		authorizer = s.hub.loginFor(entry.URL)
	}
	// cadre needs no news between calls, and a stream that carries none can still stall or fail.
	return &sdk.StreamableClientTransport{Endpoint: entry.URL, HTTPClient: client, OAuthHandler: authorizer, DisableStandaloneSSE: true}, nil
}

// A courier takes requests to an entry's own server and to no other, as the SDK sees to for redirects but not
// for an SSE endpoint. It adds the entry's headers, and bounds the answers. The SDK bounds each event of a stream.
type courier struct {
	server  *url.URL
	headers http.Header
}

func (c courier) RoundTrip(req *http.Request) (*http.Response, error) {
	if !strings.EqualFold(req.URL.Host, c.server.Host) || req.URL.Scheme != c.server.Scheme && req.URL.Scheme != "https" {
		return nil, fmt.Errorf("it points to another server, %s://%s; if you trust that one, put it in url", req.URL.Scheme, req.URL.Host)
	}
	ctx := req.Context()
	if req.Method == http.MethodDelete { // the SDK waits for this farewell before it reports a failure, and reads none of the answer
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, partingTime)
		defer cancel()
	}
	req = req.Clone(ctx)
	maps.Copy(req.Header, c.headers)
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err == nil && (resp.StatusCode != http.StatusOK || !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream")) {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxMessageBytes)
	}
	return resp, err
}
