//go:build linux

package main

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"cadre/internal/scripted"
)

const done = "All-done."

// A model gives its replies in order, and after them says that it is done. It looks only at the
// end of a request: the strict server checks and keeps each one whole, and would be the slow part.
type model struct {
	*httptest.Server
	readers sync.Pool

	mu       sync.Mutex
	replies  []scripted.Reply
	endless  bool // whether a request beyond the replies gets words for as long as it listens
	requests int
	received int64
	tail     string // of the latest request
}

func startModel() *model {
	m := &model{readers: sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 256<<10) }}}
	m.Server = httptest.NewServer(m)
	return m
}

func (m *model) load(replies ...scripted.Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.replies, m.requests, m.received, m.tail = replies, 0, 0, ""
}

// expect fails unless there were so many requests, and the last had some text near its end.
func (m *model) expect(requests int, text string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.requests != requests || !strings.Contains(m.tail, text) {
		fail("want %d requests and then %q; got %d and then %s", requests, text, m.requests, ending(m.tail))
	}
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	body := m.readers.Get().(*bufio.Reader)
	body.Reset(r.Body)
	_, _ = body.Discard(max(int(r.ContentLength)-4096, 0))
	tail, _ := io.ReadAll(body)
	m.readers.Put(body)

	m.mu.Lock()
	reply, endless := scripted.Reply{Text: done}, m.endless
	if m.requests < len(m.replies) {
		reply, endless = m.replies[m.requests], false
	}
	m.requests, m.received, m.tail = m.requests+1, m.received+r.ContentLength, string(tail)
	m.mu.Unlock()

	w.Header().Set("Content-Type", "text/event-stream")
	if endless {
		talk(w, r)
		return
	}
	_, _ = io.WriteString(w, strings.Join(scripted.Frames(r.URL.Path, reply, int(r.ContentLength)), ""))
}

// talk sends a line every 10 ms.
func talk(w http.ResponseWriter, r *http.Request) {
	frames := scripted.Frames(r.URL.Path, scripted.Reply{Text: strings.Repeat("some **more** words\n", 3)}, 0)
	piece := slices.IndexFunc(frames, func(frame string) bool { return strings.Contains(frame, "words") })
	for next := strings.Join(frames[:piece], ""); r.Context().Err() == nil; next = frames[piece] {
		_, _ = io.WriteString(w, next)
		_ = http.NewResponseController(w).Flush()
		time.Sleep(10 * time.Millisecond)
	}
}

type args = map[string]any

// calls is a reply that makes one call n times.
func calls(n int, tool string, a args) scripted.Reply {
	return scripted.Reply{Calls: slices.Repeat([]scripted.Call{{Name: tool, Args: a}}, n)}
}

func ending(text string) string { return text[max(len(text)-1500, 0):] }
