package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/coder/acp-go-sdk"

	"cadre/internal/agent"
	"cadre/internal/app"
	"cadre/internal/event"
	"cadre/internal/transcript"
)

// An editorServer holds an editor's sessions. A session is a conversation, and has its id.
type editorServer struct {
	life    context.Context
	options app.Options
	running sync.WaitGroup // the sessions that have not yet closed

	lines    int
	caughtUp chan struct{}

	mu       sync.Mutex
	client   *acp.AgentSideConnection
	sessions map[acp.SessionId]*session
}

// ACP serves until the editor goes or ctx ends, and returns once every agent has stopped.
func ACP(ctx context.Context, o app.Options, in io.Reader, out *os.File) error {
	s := &editorServer{options: o, sessions: map[acp.SessionId]*session{}, caughtUp: make(chan struct{}, 1)}
	ctx, link := connect(ctx, in, out, s.pace)
	s.life = ctx
	s.mu.Lock() // requests begin to arrive at once
	s.client = acp.NewAgentSideConnection(s, link, link)
	s.client.SetLogger(slog.New(slog.DiscardHandler))
	s.mu.Unlock()
	<-s.client.Done()
	link.hangUp()
	s.mu.Lock()
	clear(s.sessions) // and none opens after this
	s.mu.Unlock()
	s.running.Wait()
	return nil
}

const markerMethod = "_cadre/marker"

// pace keeps the SDK from hanging up, as it does once 1024 notifications are queued. Now and then it queues one more, and waits for that.
func (s *editorServer) pace(ctx context.Context, queue io.Writer) {
	if s.lines++; s.lines%256 == 0 {
		fmt.Fprintf(queue, `{"jsonrpc":"2.0","method":%q}`+"\n", markerMethod)
		select {
		case <-s.caughtUp:
		case <-ctx.Done():
		}
	}
}

func (s *editorServer) HandleExtensionMethod(_ context.Context, method string, _ json.RawMessage) (any, error) {
	if method == markerMethod {
		select {
		case s.caughtUp <- struct{}{}:
		default:
		}
	}
	return nil, acp.NewMethodNotFound(method)
}

// The SDK would hide an ordinary error's words in its data, where editors do not show them.
func invalid(format string, args ...any) error {
	return acp.NewRequestError(-32602, fmt.Sprintf(format, args...), nil)
}

func failed(err error) error { return acp.NewRequestError(-32603, err.Error(), nil) }

func (s *editorServer) Initialize(context.Context, acp.InitializeRequest) (acp.InitializeResponse, error) {
	return acp.InitializeResponse{
		ProtocolVersion: acp.ProtocolVersionNumber,
		AgentInfo:       &acp.Implementation{Name: "cadre", Version: app.ThisBuild().Version},
		AgentCapabilities: acp.AgentCapabilities{
			LoadSession:        true,
			McpCapabilities:    acp.McpCapabilities{Http: true, Sse: true},
			PromptCapabilities: acp.PromptCapabilities{Image: true, EmbeddedContext: true},
			SessionCapabilities: acp.SessionCapabilities{
				List: &acp.SessionListCapabilities{}, Resume: &acp.SessionResumeCapabilities{}, Close: &acp.SessionCloseCapabilities{},
			},
		},
	}, nil
}

func (s *editorServer) NewSession(ctx context.Context, r acp.NewSessionRequest) (acp.NewSessionResponse, error) {
	id := acp.SessionId(transcript.NewID())
	terms, err := s.open(ctx, id, r.Cwd, r.McpServers, nil)
	return acp.NewSessionResponse{SessionId: id, Modes: terms.modes(), ConfigOptions: terms.options()}, err
}

func (s *editorServer) LoadSession(ctx context.Context, r acp.LoadSessionRequest) (acp.LoadSessionResponse, error) {
	terms, err := s.open(ctx, r.SessionId, r.Cwd, r.McpServers, (*thread).replay)
	return acp.LoadSessionResponse{Modes: terms.modes(), ConfigOptions: terms.options()}, err
}

func (s *editorServer) ResumeSession(ctx context.Context, r acp.ResumeSessionRequest) (acp.ResumeSessionResponse, error) {
	terms, err := s.open(ctx, r.SessionId, r.Cwd, r.McpServers, func(*thread, *transcript.Store, []event.Event) {})
	return acp.ResumeSessionResponse{Modes: terms.modes(), ConfigOptions: terms.options()}, err
}

// open begins a new conversation or, given a way to show its past, continues one.
func (s *editorServer) open(request context.Context, id acp.SessionId, dir string, servers []acp.McpServer,
	showPast func(*thread, *transcript.Store, []event.Event)) (_ settings, err error) {
	o := s.options
	o.NewID, o.Servers = string(id), serversOf(servers)
	setup, err := openIn(o, dir)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	opened := newSession(s.life, s.client, id, setup)
	s.mu.Unlock()
	defer func() {
		if err != nil {
			opened.end()
		}
	}()
	var past []event.Event
	if showPast != nil {
		if id == "" {
			return nil, invalid("sessionId is empty; session/list gives the ids")
		} else if past, err = opened.Resume(string(id)); err != nil {
			return nil, invalid("%v", err)
		}
		opened.Choose(app.Choice{Mode: o.Mode, Models: o.Models}) // flags win, as they do with --resume
	}
	setup.FindModels()
	terms, err := opened.settings()
	if err != nil {
		return nil, err
	}
	if showPast != nil {
		showPast(opened.thread, setup.Store, past)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.life.Err(); err != nil {
		return nil, err
	}
	if earlier := s.sessions[id]; earlier != nil {
		earlier.end()
	}
	s.sessions[id] = opened
	opened.Warm()
	s.running.Go(func() { opened.live(request.Done()) })
	return terms, nil
}

func openIn(o app.Options, dir string) (*app.App, error) {
	if o.Dir = dir; !filepath.IsAbs(dir) {
		return nil, invalid("cwd is %q; give an absolute path", dir)
	}
	setup, err := app.Open(o)
	if err != nil {
		return nil, failed(err)
	}
	return setup, nil
}

func serversOf(given []acp.McpServer) (servers []agent.MCPServer) {
	for _, server := range given {
		entry := agent.MCPServer{Origin: "the editor", Env: map[string]string{}, Headers: map[string]string{}}
		var headers []acp.HttpHeader
		switch {
		case server.Stdio != nil:
			entry.Name, entry.Command, entry.Args = server.Stdio.Name, server.Stdio.Command, server.Stdio.Args
			for _, variable := range server.Stdio.Env {
				entry.Env[variable.Name] = variable.Value
			}
		case server.Http != nil:
			entry.Name, entry.URL, headers = server.Http.Name, server.Http.Url, server.Http.Headers
		case server.Sse != nil:
			entry.Name, entry.URL, headers, entry.SSE = server.Sse.Name, server.Sse.Url, server.Sse.Headers, true
		}
		for _, header := range headers {
			entry.Headers[header.Name] = header.Value
		}
		servers = append(servers, entry)
	}
	return servers
}

// ListSessions lists the conversations of one project, the last used first. The cursor counts those already given.
func (s *editorServer) ListSessions(_ context.Context, r acp.ListSessionsRequest) (list acp.ListSessionsResponse, _ error) {
	const pageSize = 100
	skip, err := strconv.Atoi(*cmp.Or(r.Cursor, new("0")))
	if err != nil || skip < 0 {
		return list, invalid("the cursor is not one that cadre gave")
	}
	here, _ := filepath.Abs(s.options.Dir) // openIn refuses what is left on a fault
	dir := *cmp.Or(r.Cwd, &here)
	setup, err := openIn(s.options, dir)
	if err != nil {
		return list, err
	}
	seen := 0
	for entry, err := range setup.Store.Conversations() {
		if seen++; seen > skip+pageSize {
			list.NextCursor = new(strconv.Itoa(seen - 1))
			break
		} else if seen > skip && err == nil {
			list.Sessions = append(list.Sessions, acp.SessionInfo{
				SessionId: acp.SessionId(entry.AgentID), Cwd: dir, Title: &entry.Title, UpdatedAt: new(entry.Updated.UTC().Format(time.RFC3339)),
			})
		}
	}
	return list, nil
}

func (s *editorServer) session(id acp.SessionId) (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if open := s.sessions[id]; open != nil && open.life.Err() == nil {
		return open, nil
	}
	return nil, invalid("no session %q is open; start one, or load it first", id)
}

func (s *editorServer) Prompt(ctx context.Context, r acp.PromptRequest) (response acp.PromptResponse, _ error) {
	open, err := s.session(r.SessionId)
	if err == nil {
		response.StopReason, err = open.prompt(ctx, r.Prompt)
	}
	return response, err
}

func (s *editorServer) SetSessionMode(_ context.Context, r acp.SetSessionModeRequest) (response acp.SetSessionModeResponse, _ error) {
	open, err := s.session(r.SessionId)
	if err == nil {
		_, err = open.set(agentOption, acp.SessionConfigValueId(r.ModeId))
	}
	return response, err
}

func (s *editorServer) SetSessionConfigOption(_ context.Context, r acp.SetSessionConfigOptionRequest) (response acp.SetSessionConfigOptionResponse, _ error) {
	if r.ValueId == nil {
		return response, invalid("every option of cadre's takes the id of a value")
	}
	open, err := s.session(r.ValueId.SessionId)
	if err == nil {
		response.ConfigOptions, err = open.set(r.ValueId.ConfigId, r.ValueId.Value)
	}
	return response, err
}

func (s *editorServer) CloseSession(_ context.Context, r acp.CloseSessionRequest) (response acp.CloseSessionResponse, _ error) {
	open, err := s.session(r.SessionId)
	if err == nil {
		open.end()
		<-open.closed
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.sessions[r.SessionId] == open {
			delete(s.sessions, r.SessionId)
		}
	}
	return response, err
}

// Cancel has nothing left to do: the SDK has ended the prompt's context.
func (*editorServer) Cancel(context.Context, acp.CancelNotification) error { return nil }

// The SDK's interface has three more methods, which Initialize does not offer.

func (*editorServer) Authenticate(context.Context, acp.AuthenticateRequest) (acp.AuthenticateResponse, error) {
	return acp.AuthenticateResponse{}, acp.NewMethodNotFound(acp.AgentMethodAuthenticate)
}

func (*editorServer) Logout(context.Context, acp.LogoutRequest) (acp.LogoutResponse, error) {
	return acp.LogoutResponse{}, acp.NewMethodNotFound(acp.AgentMethodLogout)
}

func (*editorServer) DeleteSession(context.Context, acp.DeleteSessionRequest) (acp.DeleteSessionResponse, error) {
	return acp.DeleteSessionResponse{}, acp.NewMethodNotFound(acp.AgentMethodSessionDelete)
}
