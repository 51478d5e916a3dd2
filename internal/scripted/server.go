package scripted

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Server plays a script on a loopback port. It is safe for concurrent use.
type Server struct {
	// URL is the base URL for every format, with or without the usual version after it.
	URL string

	http    *httptest.Server
	closing context.Context
	close   context.CancelFunc

	mu       sync.Mutex
	script   Script
	progress []progress // one for each conversation
	requests [][]byte
	billed   []Usage
	faults   []string
	captured map[string]string
	cache    promptCache
	waiting  []chan struct{} // the requests at the barrier
}

// A format is one of the APIs that the server speaks.
type format interface {
	// read checks a request as the real API would.
	read(r *http.Request, body []byte) (*request, *rejection)
	tooLong(tokens, window int) *rejection
	errorBody(r *rejection) object
	stream(req *request, a *answer) stream
}

// A rejection is an error as an API gives it.
type rejection struct {
	status        int
	message, code string
}

func invalid(message string, args ...any) *rejection {
	return &rejection{status: http.StatusBadRequest, message: fmt.Sprintf(message, args...)}
}

// Start starts a server, which the caller must close.
func Start(script Script) *Server {
	s := &Server{captured: map[string]string{}, cache: promptCache{}}
	s.closing, s.close = context.WithCancel(context.Background())
	s.Load(script)
	s.http = httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = s.http.URL
	return s
}

// NoLocalServers returns the variables that aim the search for local servers at this
// server, away from any that the machine really has. It finds none here.
func (s *Server) NoLocalServers() []string {
	return []string{"OLLAMA_HOST=" + s.URL + nowhere, "LMSTUDIO_HOST=" + s.URL + nowhere, "LLAMACPP_HOST=" + s.URL + nowhere}
}

// nowhere is a path below which every request is hung up on, and none is counted.
const nowhere = "/nowhere"

// Close ends the requests in flight and stops the server.
func (s *Server) Close() {
	s.close()
	s.http.Close()
}

// Load replaces the script. The requests, faults, captures and prompt cache stay.
func (s *Server) Load(script Script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script, s.progress = script, make([]progress, len(script.Conversations))
}

// Requests returns the body of every request so far.
func (s *Server) Requests() [][]byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Billed returns the usage of every request that was answered.
func (s *Server) Billed() []Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.billed)
}

// Faults returns what the client did wrong: requests that were rejected, other
// than for the window or by the script, that failed an expectation, or that had no reply left.
func (s *Server) Faults() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.faults)
}

// Unused counts the replies not yet given. One that repeats for ever counts until its first use.
func (s *Server) Unused() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	unused := 0
	for i, c := range s.script.Conversations {
		at := s.progress[i]
		for _, r := range c.Replies[at.reply:] {
			unused += max(max(r.Times, 1)-at.uses, 0)
			at.uses = 0
		}
	}
	return unused
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, nowhere) {
		panic(http.ErrAbortHandler)
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client left
	}
	f, known := formatAt(r.URL.Path)
	var req *request
	rejected := &rejection{status: http.StatusNotFound, message: "Invalid URL (" + r.Method + " " + r.URL.Path + ")"}
	if known && r.Method == http.MethodPost {
		req, rejected = f.read(r, body)
	}
	a, rejected := s.answer(f, body, req, rejected)
	if rejected != nil {
		writeError(w, f, rejected)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.closing, cancel)()
	s.meet(ctx, a.Barrier)
	play(ctx, w, f, req, a)
}

func formatAt(path string) (f format, known bool) {
	switch path {
	case "/v1/messages":
		return anthropicFormat{}, true
	case "/v1/responses", "/responses", "/openai/v1/responses":
		return responsesFormat{}, true
	}
	if (strings.HasPrefix(path, "/v1beta/models/") || strings.HasPrefix(path, "/v1/models/")) && strings.HasSuffix(path, geminiMethod) {
		return geminiFormat{}, true
	}
	return chatFormat{}, path == "/v1/chat/completions" || path == "/chat/completions"
}

// answer logs a request and picks its answer.
func (s *Server) answer(f format, body []byte, req *request, rejected *rejection) (*answer, *rejection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, body)
	if rejected == nil {
		if window := s.script.Window; window > 0 && req.tokens() > window {
			return nil, f.tooLong(req.tokens(), window)
		}
		a, err := s.next(req, string(body))
		if err == nil {
			s.billed = append(s.billed, a.usage)
			return a, nil
		}
		s.faults = append(s.faults, fmt.Sprintf("request %d: %v", len(s.requests), err))
		return nil, invalid("the script has no answer to this request")
	}
	s.faults = append(s.faults, fmt.Sprintf("request %d: %d %s", len(s.requests), rejected.status, rejected.message))
	return nil, rejected
}

// meet waits until size requests are waiting.
func (s *Server) meet(ctx context.Context, size int) {
	if size == 0 {
		return
	}
	const patience = 20 * time.Second // only to report what would otherwise be a hang
	released := make(chan struct{})
	s.mu.Lock()
	if s.waiting = append(s.waiting, released); len(s.waiting) >= size {
		for _, c := range s.waiting {
			close(c)
		}
		s.waiting = nil
	}
	s.mu.Unlock()
	select {
	case <-released:
		return
	case <-ctx.Done():
	case <-time.After(patience):
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() == nil {
		s.faults = append(s.faults, fmt.Sprintf("only %d of %d requests reached the barrier", len(s.waiting), size))
	}
	s.waiting = slices.DeleteFunc(s.waiting, func(c chan struct{}) bool { return c == released })
}

func play(ctx context.Context, w http.ResponseWriter, f format, req *request, a *answer) {
	w.Header().Set("Content-Type", "text/event-stream")
	for name, value := range a.Headers {
		w.Header().Set(name, value)
	}
	switch {
	case a.Raw != "":
		w.WriteHeader(cmp.Or(a.Status, http.StatusOK))
		send(w, a.Raw)
	case a.Status > http.StatusOK:
		writeError(w, f, &rejection{status: a.Status, message: cmp.Or(a.Error, http.StatusText(a.Status), "Overloaded")})
	case a.Error != "":
		st := f.stream(req, a)
		send(w, append(st.frames[:st.lastPiece], st.failure)...)
	case a.Cut:
		st := f.stream(req, a)
		send(w, st.frames[:st.lastPiece]...)
	case !a.Hang:
		send(w, f.stream(req, a).frames...)
	}
	if a.Hang {
		<-ctx.Done()
	}
}

func send(w http.ResponseWriter, frames ...string) {
	for _, frame := range frames {
		_, _ = io.WriteString(w, frame)
		_ = http.NewResponseController(w).Flush()
	}
}

func writeError(w http.ResponseWriter, f format, r *rejection) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	_, _ = io.WriteString(w, encode(f.errorBody(r)))
}

func bearer(header http.Header) string {
	token, _ := strings.CutPrefix(header.Get("Authorization"), "Bearer ")
	return token
}
