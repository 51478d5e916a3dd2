package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"cadre/internal/agent"
	"cadre/internal/fsutil"
	"cadre/internal/plain"
	"cadre/internal/sandbox"
	"cadre/internal/tool"
	"cadre/internal/trust"
)

// overStdio starts the server's command, outside the sandbox. It ends when the link does, and the link when it does.
func (s *Server) overStdio(entry agent.MCPServer, l *link) (sdk.Transport, error) {
	for _, script := range entry.Scripts {
		if rel, inside := fsutil.Rel(s.hub.Project, script.Path); inside {
			script.Path = filepath.Join(s.site.Tree, rel)
		}
		if path := trust.Changed([]agent.Script{script}); path != "" {
			return nil, fmt.Errorf("%s has changed since it was trusted; read it, and run `cadre trust`", path)
		}
	}
	if entry.Dir != s.hub.Outside() {
		entry.Dir = filepath.Join(s.site.Tree, entry.Dir)
	} else if err := os.MkdirAll(entry.Dir, 0o700); err != nil {
		return nil, err
	}
	theirInput, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirInput.Close()
	output, theirOutput := io.Pipe()
	log := &sandbox.Tail{Keep: 1000}
	command := sandbox.Command{
		Args: append([]string{entry.Command}, entry.Args...), Dir: entry.Dir,
		Input: theirInput, Stdout: theirOutput, Stderr: log,
	}
	for name, value := range entry.Env {
		command.Given = append(command.Given, name+"="+value)
	}
	process, err := s.site.Runner.Start(command)
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	overdue, stop := context.WithCancel(context.Background())
	context.AfterFunc(l.life, func() {
		input.Close()
		output.Close()
		time.AfterFunc(partingTime, stop)
	})
	s.hub.running.Go(func() {
		exit, _ := process.Wait(overdue)
		said, _ := log.Last()
		l.end(errors.New(plain.Detailed(fmt.Sprintf("it ended (%s)", exit), said)))
		if s.hub.life.Err() == nil { // or else the runner is about to end what it left
			process.Stop()
		}
	})
	return newPipes(l, input, output), nil
}

// pipes is the stdio transport. Unlike the SDK's, it passes over the banners and logs that servers
// print among their messages, gives up on a server that has stopped reading, and can be connected twice.
type pipes struct {
	link     *link
	input    *os.File
	messages chan jsonrpc.Message
}

func newPipes(l *link, input *os.File, output io.Reader) *pipes {
	p := &pipes{l, input, make(chan jsonrpc.Message)}
	go func() {
		lines := bufio.NewScanner(output)
		for lines.Buffer(nil, maxMessageBytes); lines.Scan(); {
			if !isMessage(lines.Bytes()) {
				continue
			}
			message, err := jsonrpc.DecodeMessage(slices.Clone(lines.Bytes()))
			if err != nil {
				l.end(fmt.Errorf("it sent a broken message: %w", err))
			}
			select {
			case p.messages <- message:
			case <-l.life.Done():
			}
		}
		l.end(fmt.Errorf("it sent a message over the limit of %d MB", maxMessageBytes>>20)) // or else the link has ended already
	}()
	return p
}

// isMessage is false for a log that quotes a message, and for an answer to no request, as some servers give a notification.
func isMessage(line []byte) bool {
	has := func(field string) bool { return gjson.GetBytes(line, field).Type != gjson.Null }
	return bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) && has("jsonrpc") && (has("id") || has("method"))
}

func (p *pipes) Connect(context.Context) (sdk.Connection, error) {
	c := &pipeConnection{pipes: p}
	c.open, c.close = context.WithCancel(p.link.life)
	return c, nil
}

type pipeConnection struct {
	*pipes
	open  context.Context
	close context.CancelFunc
}

func (c *pipeConnection) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-c.messages:
		if message != nil {
			return message, nil
		}
	case <-c.open.Done():
	}
	return nil, io.EOF
}

func (c *pipeConnection) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	// A file takes one write at a time. One that fails has met a server that is ending, and the link will say how.
	_, err = tool.Await(ctx, func() (any, error) {
		_, _ = c.input.Write(append(line, '\n'))
		return nil, nil
	})
	return err
}

func (c *pipeConnection) Close() error {
	c.close()
	return nil
}

func (c *pipeConnection) SessionID() string { return "" }
