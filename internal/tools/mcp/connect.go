package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"cadre/internal/agent"
	"cadre/internal/plain"
	"cadre/internal/tool"
)

const (
	// handshakeVersion is the last version of the protocol that opens with initialize. It is tried first:
	// a newer server refuses it cleanly, where an older one may hang or die on the newer opening.
	handshakeVersion = "2025-11-25"
	maxMessageBytes  = 16 << 20
	// partingTime is how long a server has to end by itself.
	partingTime = 200 * time.Millisecond
)

// connect opens a session, which lasts as long as the link. authorizer is nil unless the user is logging in.
func (s *Server) connect(l *link, authorizer auth.OAuthHandler) (*sdk.ClientSession, error) {
	entry, _, err := s.expanded()
	if err != nil {
		return nil, err
	}
	self := &sdk.Implementation{Name: "cadre", Version: "unknown"}
	if info, ok := debug.ReadBuildInfo(); ok {
		self.Version = cmp.Or(info.Main.Version, self.Version)
	}
	client := sdk.NewClient(self, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	var transport sdk.Transport
	if entry.URL != "" {
		transport, err = s.overHTTP(entry, authorizer)
	} else {
		transport, err = s.overStdio(entry, l)
	}
	if err != nil {
		return nil, err
	}
	return tool.Await(l.life, func() (*sdk.ClientSession, error) {
		session, err := client.Connect(l.life, transport, &sdk.ClientSessionOptions{ProtocolVersion: handshakeVersion})
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && l.life.Err() == nil &&
			(refusal.Code == jsonrpc.CodeMethodNotFound || refusal.Code == sdk.CodeUnsupportedProtocolVersion) {
			return client.Connect(l.life, transport, nil)
		}
		return session, err
	})
}

// hangUp does not wait long for a server to take its leave.
func hangUp(session *sdk.ClientSession) {
	ctx, cancel := context.WithTimeout(context.Background(), partingTime)
	defer cancel()
	_, _ = tool.Await(ctx, func() (any, error) { return nil, session.Close() })
}

// expanded returns the entry with ${NAME}, ${env:NAME} and ${NAME:-default} filled in, and the pairs of value and name that undo that.
func (s *Server) expanded() (entry agent.MCPServer, undo []string, err error) {
	variable := regexp.MustCompile(`\$\{(?:env:)?([^}:]+)(:[^}]*)?\}`)
	expand := func(text string) string {
		return variable.ReplaceAllStringFunc(text, func(reference string) string {
			parts := variable.FindStringSubmatch(reference)
			if parts[1] == "CADRE_PROJECT_DIR" || parts[1] == "CLAUDE_PROJECT_DIR" {
				return cmp.Or(s.site.Tree, s.hub.Project)
			}
			value := s.hub.Getenv(parts[1])
			fallback, hasFallback := strings.CutPrefix(parts[2], ":-")
			if value == "" && !hasFallback {
				err = fmt.Errorf("%s has no value; set that variable, or write ${%s:-DEFAULT}", reference, parts[1])
			}
			if len(value) >= 8 { // a shorter one is no secret, and may occur as a word
				undo = append(undo, value, reference)
			}
			return cmp.Or(value, fallback)
		})
	}
	entry = s.MCPServer
	entry.Args, entry.Env, entry.Headers = slices.Clone(s.Args), maps.Clone(s.Env), maps.Clone(s.Headers)
	for _, text := range []*string{&entry.Command, &entry.URL, &entry.OAuth.ID, &entry.OAuth.Secret} {
		*text = expand(*text)
	}
	for i, arg := range entry.Args {
		entry.Args[i] = expand(arg)
	}
	for _, pairs := range []map[string]string{entry.Env, entry.Headers} {
		for name, value := range pairs {
			pairs[name] = expand(value)
		}
	}
	return entry, undo, err
}

// Check finds what it can of the entry's faults, without starting or reaching the server.
func (s *Server) Check() error {
	entry, _, err := s.expanded()
	if err == nil && entry.URL == "" && filepath.Base(entry.Command) == entry.Command {
		_, err = exec.LookPath(entry.Command)
	}
	return err
}

// Target says in a few words what the server is, leaving out the parts that may hold a key.
func (s *Server) Target() string {
	if u, err := url.Parse(s.URL); err == nil && u.Host != "" {
		return u.Scheme + "://" + u.Host
	}
	return cmp.Or(s.Command, "a url")
}

// explain names the server in an error, and takes out what its entry may hold in secret.
func (s *Server) explain(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, ErrLogin) {
		return fmt.Errorf("the MCP server %s %w: run `cadre mcp login %[1]s`", s.Name, ErrLogin)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	entry, undo, _ := s.expanded()
	if entry.URL != "" {
		undo = append([]string{entry.URL, s.Target()}, undo...)
	}
	return fmt.Errorf("the MCP server %s failed: %s", s.Name, plain.Line(strings.NewReplacer(undo...).Replace(err.Error()), 1500))
}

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

// A courier adds an entry's headers to the requests for its own server, and bounds the answers. The SDK bounds each event of a stream.
type courier struct {
	server  *url.URL
	headers http.Header
}

func (c courier) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Host == c.server.Host && (req.URL.Scheme == c.server.Scheme || req.URL.Scheme == "https") {
		req = req.Clone(req.Context())
		maps.Copy(req.Header, c.headers)
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err == nil && (resp.StatusCode != http.StatusOK || !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream")) {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxMessageBytes)
	}
	return resp, err
}
