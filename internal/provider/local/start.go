package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"cadre/internal/llm"
	"cadre/internal/plain"
	"cadre/internal/provider/chat"
	"cadre/internal/provider/wire"
	"cadre/internal/sandbox"
)

// A launched server is a llama-server that cadre started.
type launched struct {
	service  *wire.Service
	provider llm.Provider
	window   int

	log  sandbox.Tail
	done chan struct{}
	exit sandbox.Exit // once done
}

func (s *launched) ended() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

// start returns a server that is ready, or leaves none running.
func (m *launchedModel) start(ctx context.Context, runner *sandbox.Runner, progress func(string)) (*launched, error) {
	s := &launched{log: sandbox.Tail{Keep: 8 << 10}, done: make(chan struct{})}
	command, err := m.prepare(s, runner)
	if err != nil {
		return nil, err
	}
	download := m.watchDownload()
	process, err := runner.Start(command)
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("llama-server is not on the PATH; install llama.cpp, as with `brew install llama.cpp` or `conda install -c conda-forge llama.cpp`")
	} else if err != nil {
		return nil, err
	}
	go func() {
		s.exit, _ = process.Wait(context.Background())
		close(s.done)
	}()
	progress("starting llama-server for " + m.id)
	if err := m.await(ctx, s, download, progress); err != nil {
		process.Stop()
		return nil, err
	}
	WarnIfNarrow(m.id, s.window, "set providers.local.context_window in config.yaml", progress)
	s.provider = wire.NewProvider(s.service, chat.Format{DefaultLimit: m.MaxOutput}, false)
	return s, nil
}

// prepare gives the server a free loopback port, and a key that keeps other users and web pages out.
func (m *launchedModel) prepare(s *launched, runner *sandbox.Runner) (sandbox.Command, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return sandbox.Command{}, err
	}
	listener.Close()
	address := listener.Addr().(*net.TCPAddr)
	s.service = &wire.Service{
		Name: "local", BaseURL: &url.URL{Scheme: "http", Host: address.String(), Path: "/v1"},
		Key: rand.Text(), IdleTimeout: m.IdleTimeout, Client: m.Client,
	}
	keyFile, err := runner.CreateTemp("key")
	if err != nil {
		return sandbox.Command{}, err
	}
	_, err = keyFile.WriteString(s.service.Key + "\n")
	args := []string{"llama-server", "--host", "127.0.0.1", "--port", strconv.Itoa(address.Port), "--api-key-file", keyFile.Name(), "--jinja"}
	if m.from.file != "" {
		args = append(args, "--model", m.from.file)
	} else {
		args = append(args, "--hf-repo", m.from.repository)
	}
	if m.Window > 0 {
		args = append(args, "--ctx-size", strconv.Itoa(m.Window))
	}
	// It must not run in the project, since llama.cpp loads libraries from its working directory.
	return sandbox.Command{Args: args, Dir: filepath.Dir(keyFile.Name()), Stdout: &s.log, Stderr: &s.log}, errors.Join(err, keyFile.Close())
}

// await reports progress until the server answers. It gives up on one that neither writes nor downloads.
func (m *launchedModel) await(ctx context.Context, s *launched, download *download, progress func(string)) error {
	const reminder = 10 * time.Second
	began, activity := time.Now(), int64(0)
	active, told := began, began
	for {
		props, err := s.service.Query(ctx, prompt(s.service), "/props", nil, "default_generation_settings")
		if s.ended() {
			return fmt.Errorf("llama-server ended (%s): %s", s.exit, s.complaint())
		} else if s.window = windowIn(props); err == nil || ctx.Err() != nil {
			return err
		}
		now := time.Now()
		fetched, report := download.look(ctx)
		if _, logged := s.log.Last(); fetched+logged != activity {
			activity, active = fetched+logged, now
		}
		switch {
		case now.Sub(active) > s.service.Patience():
			return fmt.Errorf("llama-server made no progress for %s: %s; if it needs longer, raise providers.local.idle_timeout in config.yaml",
				s.service.Patience(), s.complaint())
		case report != "":
			progress(report)
			told = now
		case fetched == 0 && now.Sub(told) > reminder:
			progress(fmt.Sprintf("loading %s, for %s so far", m.id, now.Sub(began).Round(time.Second)))
			told = now
		}
		time.Sleep(pollInterval)
	}
}

// complaint returns the first line that tells of an error, since the later ones only follow from it, or else the last line.
func (s *launched) complaint() string {
	log, _ := s.log.Last()
	last := "it said nothing"
	for line := range strings.Lines(strings.TrimSpace(log)) {
		if _, message, isError := strings.Cut(line, " E "); isError {
			last = message
			break
		}
		if last = line; strings.HasPrefix(line, "error") {
			break
		}
	}
	return plain.Line(strings.TrimSpace(last), 300)
}
