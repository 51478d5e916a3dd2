// Package mcp is the client of MCP servers. A [Hub] holds one conversation's connections, which all its agents share.
//
// Servers connect in the background, and an agent's start waits only briefly for them. What a server
// offered last time is kept on disk and stands in meanwhile, so that a slow start changes no request.
package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"cadre/internal/agent"
	"cadre/internal/sandbox"
)

const (
	// An agent's start waits this long for a server that has never been tried, and for any other.
	firstPatience, usualPatience = 3 * time.Second, time.Second
	connectTime                  = 30 * time.Second
	defaultCallTime              = 5 * time.Minute
)

// Options say where a hub's servers run.
type Options struct {
	// Folder keeps logins and listings.
	Folder, Project string
	Getenv          func(string) string
	// Version is asked only when a server is reached.
	Version func() string
}

// A Site is where commands run.
type Site struct {
	Runner *sandbox.Runner
	// Tree is the project, or a copy that stands in for it.
	Tree string
}

// A Hub is safe for concurrent use.
type Hub struct {
	Options
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
	servers sync.Map // by key
}

// NewHub starts nothing.
func NewHub(o Options) *Hub {
	h := &Hub{Options: o}
	h.life, h.end = context.WithCancel(context.Background())
	return h
}

// Outside returns the Dir for a server that may not run in the project.
func (h *Hub) Outside() string { return filepath.Join(h.Folder, "outside-"+digest(h.Project)) }

// Close ends every connection, and gives each server a moment to end by itself.
func (h *Hub) Close() {
	h.end()
	h.running.Wait()
}

// A Server is one entry's connection, which is made again when a call finds it broken.
type Server struct {
	agent.MCPServer
	hub  *Hub
	file string // of its listing
	keys func() []string

	mu       sync.Mutex
	site     Site
	link     *link     // the latest attempt, or nil
	patience time.Time // when agents stop waiting for the first
	// known is the latest listing, live or stored. shown is the one that models get: once that is live, it stays.
	known, shown *listing
}

// A link is one attempt to connect, and the connection that comes of it.
type link struct {
	// ready is closed when the attempt is over. With no session, it has failed.
	ready   chan struct{}
	session *sdk.ClientSession
	// life ends with the connection, and its cause says why.
	life context.Context
	end  context.CancelCauseFunc
}

// Server returns the one server for an entry, wherever that was written. It starts nothing.
func (h *Hub) Server(entry agent.MCPServer) *Server {
	same := entry
	same.Origin = ""
	key := digest([]any{same, h.Project})
	s, _ := h.servers.LoadOrStore(key, sync.OnceValue(func() *Server {
		s := &Server{MCPServer: entry, hub: h, file: filepath.Join(h.Folder, "listing-"+key+".json")}
		s.known, s.keys = loadListing(s.file), sync.OnceValue(s.credentials)
		return s
	}))
	return s.(func() *Server)()
}

func digest(value any) string {
	encoded, _ := json.Marshal(value) // plain data
	sum := sha256.Sum256(encoded)
	return fmt.Sprintf("%x", sum[:12])
}

// Start begins to connect, unless that has been tried. One that lacked a login is tried again.
func (s *Server) Start(site Site) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link == nil {
		if s.site, s.patience = site, time.Now().Add(usualPatience); s.known == nil {
			s.patience = time.Now().Add(firstPatience)
		}
		s.reconnect()
	} else if errors.Is(context.Cause(s.link.life), ErrLogin) {
		s.patience = time.Now().Add(usualPatience)
		s.reconnect()
	}
}

// reconnect is called with mu held.
func (s *Server) reconnect() {
	l := &link{ready: make(chan struct{})}
	l.life, l.end = context.WithCancelCause(s.hub.life)
	s.link = l
	s.hub.running.Go(func() {
		limit := max(connectTime, s.CallTimeout)
		slow := time.AfterFunc(limit, func() { l.end(noAnswer(limit)) })
		session, err := s.connect(l, nil)
		if err == nil {
			err = s.learn(l.life, session)
		}
		if slow.Stop(); err == nil {
			l.session = session
			go func() { l.end(errors.Join(errors.New("the connection was lost"), session.Wait())) }()
		} else {
			l.end(err)
		}
		close(l.ready)
		<-l.life.Done()
		if session != nil {
			hangUp(session)
		}
	})
}

// learn asks the server what it offers, and keeps that.
func (s *Server) learn(ctx context.Context, session *sdk.ClientSession) error {
	found, err := list(ctx, session)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if digest(found) != digest(s.known) {
		found.store(s.file)
	}
	s.known = found
	return nil
}

// await returns the latest attempt, once it is over or ctx is. It returns nil for a server that was never started.
func (s *Server) await(ctx context.Context) *link {
	s.mu.Lock()
	l := s.link
	s.mu.Unlock()
	if l != nil {
		select {
		case <-l.ready:
		case <-ctx.Done():
		}
	}
	return l
}

// A State says how a connection stands.
type State string

// The states.
const (
	Idle       State = "idle"
	Starting   State = "starting"
	Connected  State = "connected"
	NeedsLogin State = "needs login"
	Failed     State = "failed"
)

// A Status is what is known of a server.
type Status struct {
	State State `json:"state"`
	// Error says why it is not connected.
	Error string `json:"error,omitempty"`
	// Tools and Prompts are named as rules and commands name them.
	Tools   []string `json:"tools"`
	Prompts []string `json:"prompts"`
	// Notices are about the tools that cannot be offered.
	Notices []string `json:"notices,omitempty"`
}

// state waits for an attempt that is under way, while ctx lasts. The error is for a server that cannot be used.
func (s *Server) state(ctx context.Context) (State, error) {
	l := s.await(ctx)
	if l == nil {
		return Idle, nil
	}
	switch err := context.Cause(l.life); {
	case errors.Is(err, ErrLogin):
		return NeedsLogin, s.explain(err)
	case err != nil:
		return Failed, s.explain(err)
	}
	select {
	case <-l.ready:
		return Connected, nil
	default:
		return Starting, nil
	}
}

// Status waits for the server to connect, while ctx lasts.
func (s *Server) Status(ctx context.Context) Status {
	status := Status{Tools: []string{}, Prompts: []string{}}
	var err error
	if status.State, err = s.state(ctx); err != nil {
		status.Error = err.Error()
	} else if status.State == Connected {
		known := s.latest()
		for _, t := range s.toolsOf(known) {
			status.Tools = append(status.Tools, t.RealName)
		}
		for _, p := range s.Prompts() {
			status.Prompts = append(status.Prompts, p.Command)
		}
		status.Notices = s.dropped(known)
	}
	return status
}

func (s *Server) isIdle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.link == nil
}

// latest does no I/O, and is never nil.
func (s *Server) latest() *listing {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known == nil {
		return new(listing)
	}
	return s.known
}

// settle returns the listing that a model is to be shown, and what the user should know.
func (s *Server) settle(parent context.Context) (*listing, []string) {
	s.mu.Lock()
	ctx, cancel := context.WithDeadline(parent, s.patience)
	s.mu.Unlock()
	defer cancel()
	state, err := s.state(ctx)

	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.shown != nil:
	case err != nil:
		return new(listing), []string{err.Error()}
	case state == Connected:
		s.shown = s.known
	case s.known == nil && (state == Idle || parent.Err() != nil):
		return new(listing), nil
	case s.known == nil:
		s.known = new(listing)
		s.known.store(s.file) // so that the next run waits less
		fallthrough
	case state == Starting && s.known.isEmpty():
		return s.known, []string{fmt.Sprintf("the MCP server %s has not answered yet, so work starts without it; `cadre mcp list` shows its state", s.Name)}
	default:
		return s.known, nil
	}
	return s.shown, s.dropped(s.shown)
}

func noAnswer(limit time.Duration) error {
	return fmt.Errorf("it gave no answer within %s; if it needs longer, raise call_timeout in its entry", limit)
}

// do makes a request, within the server's time for one. It connects again first if need be.
func (s *Server) do(ctx context.Context, request func(context.Context, *sdk.ClientSession) error) error {
	limit := cmp.Or(s.CallTimeout, defaultCallTime)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, noAnswer(limit))
	defer cancel()
	err := s.try(ctx, request)
	if errors.Is(err, sdk.ErrSessionMissing) { // the server has forgotten us, and so did nothing
		err = s.try(ctx, request)
	}
	return s.explain(err)
}

func (s *Server) try(ctx context.Context, request func(context.Context, *sdk.ClientSession) error) error {
	s.mu.Lock()
	if s.link != nil && s.link.life.Err() != nil && s.hub.life.Err() == nil {
		s.reconnect()
	}
	s.mu.Unlock()
	l := s.await(ctx)
	switch {
	case l == nil:
		return errors.New("it has not been started")
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case l.session == nil:
		return context.Cause(l.life)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(l.life, func() { cancel(context.Cause(l.life)) })()
	err := request(ctx, l.session)
	switch {
	case err == nil:
	case errors.Is(err, sdk.ErrSessionMissing):
		l.end(err)
	case l.life.Err() != nil:
		return context.Cause(l.life)
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case hasBroken(ctx, l.session, err):
		l.end(err)
	}
	return err
}
