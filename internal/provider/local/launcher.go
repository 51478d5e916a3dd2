package local

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"cadre/internal/fsutil"
	"cadre/internal/llm"
	"cadre/internal/sandbox"
)

// A Launcher starts one llama-server for each model that is asked for, and
// stops them once nobody holds it, or cadre dies. It is safe for concurrent use.
type Launcher struct {
	// Dir is where the relative path of a model starts.
	Dir    string
	Getenv func(string) string
	// Hidden returns the variables that no server gets.
	Hidden func() []string
	// Window, MaxOutput and IdleTimeout are the user's settings, or zero.
	Window, MaxOutput int
	IdleTimeout       time.Duration
	Client            *http.Client

	mu      sync.Mutex
	holders int
	runner  *sandbox.Runner
	slots   map[source]*slot
}

// A source is where a model comes from. One of its fields is set.
type source struct{ file, repository string }

// A slot holds the server of one model. Whoever has its turn may use the other fields.
type slot struct {
	turn     chan struct{}
	runner   *sandbox.Runner
	server   *launched
	err      error
	failedAt time.Time
}

// Hold keeps the servers running until release is called.
func (l *Launcher) Hold() (release func() error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.holders++
	return sync.OnceValue(func() error {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.holders--; l.holders > 0 || l.runner == nil {
			return nil
		}
		runner := l.runner
		l.runner, l.slots = nil, nil
		return runner.Close()
	})
}

// Model returns the model in a GGUF file or a Hugging Face repository. Nothing starts until it is loaded or asked.
func (l *Launcher) Model(id string) (llm.Provider, llm.Loader, error) {
	from, err := l.locate(id)
	if err != nil {
		return nil, nil, err
	}
	m := &launchedModel{l, from, id}
	return m, m.load, nil
}

func (l *Launcher) locate(id string) (source, error) {
	if !strings.EqualFold(filepath.Ext(id), ".gguf") {
		if !regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*(:[\w.-]+)?$`).MatchString(id) {
			return source{}, fmt.Errorf("%q is neither a .gguf file nor a Hugging Face repository; write local/PATH.gguf or local/USER/REPO[:QUANT]", id)
		}
		return source{repository: id}, nil
	}
	if rest, ok := strings.CutPrefix(id, "~/"); ok {
		home, _ := os.UserHomeDir()
		id = filepath.Join(home, rest)
	}
	file := fsutil.Abs(l.Dir, id)
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return source{}, fmt.Errorf("there is no file %s; an absolute path is written local//PATH.gguf, with two slashes", file)
	}
	return source{file: file}, nil
}

func (l *Launcher) slot(from source) *slot {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.runner == nil {
		l.runner, l.slots = sandbox.NewRunner(l.Hidden()), map[source]*slot{}
	}
	if l.slots[from] == nil {
		l.slots[from] = &slot{turn: make(chan struct{}, 1), runner: l.runner}
	}
	return l.slots[from]
}

type launchedModel struct {
	*Launcher
	from source
	id   string
}

// server returns the model's server, which it starts if none is running. Those who waited for a start share its failure.
func (m *launchedModel) server(ctx context.Context, progress func(string)) (*launched, error) {
	s, arrived := m.slot(m.from), time.Now()
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s.server != nil && !s.server.ended() {
		return s.server, nil
	} else if s.failedAt.After(arrived) {
		return nil, s.err
	}
	server, err := m.start(ctx, s.runner, progress)
	if ctx.Err() != nil && err != nil {
		return nil, ctx.Err()
	} else if err != nil {
		s.err, s.failedAt = &llm.Error{Message: "local/" + m.id + ": " + err.Error()}, time.Now()
		return nil, s.err
	}
	s.server = server
	return server, nil
}

func (m *launchedModel) load(ctx context.Context, progress func(string)) (int, error) {
	server, err := m.server(ctx, progress)
	if err != nil {
		return 0, err
	}
	return server.window, nil
}

// Complete implements llm.Provider. A server that has died is started again.
func (m *launchedModel) Complete(ctx context.Context, req *llm.Request, onDelta func(llm.Delta)) (*llm.Reply, error) {
	server, err := m.server(ctx, func(string) {})
	if err != nil {
		return nil, err
	}
	return server.provider.Complete(ctx, req, onDelta)
}
