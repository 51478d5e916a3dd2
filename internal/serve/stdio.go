// Package serve offers cadre to other programs, over stdio: to editors by the Agent Client
// Protocol, and to other agents by MCP. Both are views of events, and hold no policy.
package serve

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"
)

const (
	// maxMessageBytes is just under the lower of the two SDKs' limits.
	maxMessageBytes = 10_000_000
	// lastWords is how long a client that has hung up has to read what is left.
	lastWords = 2 * time.Second
)

// A link carries lines of JSON-RPC. Either SDK would hang up on some faulty lines, or leave
// them unanswered, so it answers those itself and passes on only the rest.
type link struct {
	*io.PipeReader
	out    *os.File // whose writes never interleave
	hangUp context.CancelFunc
	deaf   chan struct{} // closed once nothing more is to be written

	owed     sync.Map // the ids of the quick requests that have no answer yet
	answered chan struct{}
}

// connect returns a link, and a context that also ends once the client has gone.
// After each line it calls pace, which may add a line of its own, or wait.
func connect(ctx context.Context, in io.Reader, out *os.File, pace func(context.Context, io.Writer)) (context.Context, *link) {
	ctx, hangUp := context.WithCancel(ctx)
	reader, sound := io.Pipe()
	l := &link{PipeReader: reader, out: out, hangUp: hangUp, deaf: make(chan struct{}), answered: make(chan struct{}, 1)}
	context.AfterFunc(ctx, func() {
		sound.Close()
		time.AfterFunc(lastWords, func() { close(l.deaf) })
	})
	go func() {
		defer hangUp()
		for lines := bufio.NewReader(in); ; {
			line, err := readLine(lines)
			if len(line) > 0 {
				l.sift(line, sound)
				pace(ctx, sound)
			}
			if err != nil {
				l.settle()
				return
			}
		}
	}()
	return ctx, l
}

// readLine keeps little more of a line than shows that it is over the limit, and its end, where some clients put the id. Any other, it trims.
func readLine(lines *bufio.Reader) (line []byte, err error) {
	const tail = 256
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		if len(line) > maxMessageBytes+tail {
			line = append(line[:maxMessageBytes], line[len(line)-tail:]...)
		}
		piece, err = lines.ReadSlice('\n')
		line = append(line, bytes.TrimSuffix(piece, []byte("\n"))...)
	}
	if len(line) > maxMessageBytes {
		return line, err
	}
	return bytes.TrimSpace(line), err
}

// settle waits for the answers that are owed, since a script may close its end as soon as it has asked.
func (l *link) settle() {
	for timeUp := time.After(lastWords); ; {
		owes := false
		if l.owed.Range(func(_, _ any) bool { owes = true; return false }); !owes {
			return
		}
		select {
		case <-l.answered:
		case <-timeUp:
			return
		}
	}
}

func (l *link) sift(line []byte, sound io.Writer) {
	code, fault := jsonrpc.CodeInvalidRequest, ""
	if len(line) > maxMessageBytes {
		fault = fmt.Sprintf("the message is over the limit of %d MB; send less at once", maxMessageBytes/1_000_000)
	} else if !json.Valid(line) {
		code, fault = jsonrpc.CodeParseError, "the line is not JSON; send one message a line"
	} else if _, err := jsonrpc.DecodeMessage(line); err != nil {
		fault = "the line is not one JSON-RPC 2.0 request, notification or response"
	} else {
		// An agent's work is not waited for: it stops with its client.
		if id, method := gjson.GetBytes(line, "id"), gjson.GetBytes(line, "method").Str; id.Exists() && !slices.Contains([]string{"", "tools/call", "session/prompt"}, method) {
			l.owed.Store(id.String(), true)
		}
		_, _ = sound.Write(append(line, '\n')) // it fails only once the link is down
		return
	}
	to, id := io.Writer(l), "null"
	given := gjson.GetBytes(line, "id")
	if last := bytes.LastIndex(line, []byte(`"id"`)); !given.Exists() && last > maxMessageBytes { // the middle is gone
		given = gjson.Get("{"+string(line[last:]), "id")
	}
	switch given.Type {
	case gjson.String:
		id = string(gjson.AppendJSONString(nil, given.Str))
	case gjson.Number:
		id = fmt.Sprint(given.Int())
	}
	if id != "null" && (gjson.GetBytes(line, "result").Exists() || gjson.GetBytes(line, "error").Exists()) {
		to = sound // it answers a request of cadre's, which must not wait for ever
	}
	fmt.Fprintf(to, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`+"\n", id, code, fault)
}

// Write can give up on a full pipe, which would otherwise keep the agents from ending.
func (l *link) Write(message []byte) (int, error) {
	written := make(chan error, 1)
	go func() { _, err := l.out.Write(message); written <- err }()
	select {
	case err := <-written:
		if err == nil {
			l.noteAnswer(message)
			return len(message), nil
		}
	case <-l.deaf:
	}
	l.hangUp()
	return 0, io.ErrClosedPipe
}

func (l *link) noteAnswer(message []byte) {
	if !gjson.GetBytes(message, "method").Exists() {
		l.owed.Delete(gjson.GetBytes(message, "id").String())
		select {
		case l.answered <- struct{}{}:
		default:
		}
	}
}

// report gives a fault that no request is left to carry.
func report(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "cadre:", err)
	}
}
