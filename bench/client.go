//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// A client speaks JSON-RPC to cadre serve.
type client struct {
	*site
	requests io.Writer
	answers  *bufio.Reader
	lastID   int
}

// serving starts a server for "acp" or "mcp", greets it, and ends it after use.
func (s *site) serving(protocol string, use func(*client)) (cost sample) {
	command, launched := s.command(s.binary, "serve", protocol), time.Now()
	requests := must(command.StdinPipe())
	c := &client{site: s, requests: requests, answers: bufio.NewReaderSize(must(command.StdoutPipe()), 64<<10)}
	check(command.Start())
	p := s.watch(command, launched)
	defer func() {
		requests.Close()
		cost, _ = p.finish()
	}()
	if protocol == "acp" {
		c.ask("protocolVersion", "initialize", `{"protocolVersion":1}`)
	} else {
		c.ask("protocolVersion", "initialize", `{"protocolVersion":"2025-11-25","clientInfo":{"name":"bench","version":"1"},"capabilities":{}}`)
		must(fmt.Fprintln(requests, `{"jsonrpc":"2.0","method":"notifications/initialized","params":{}}`))
	}
	use(c)
	return cost
}

// ask returns a request's result, which must have some text.
func (c *client) ask(want, method, params string, values ...any) gjson.Result {
	c.lastID++
	must(fmt.Fprintf(c.requests, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", c.lastID, method, fmt.Sprintf(params, values...)))
	for {
		line := must(c.answers.ReadString('\n'))
		if gjson.Get(line, "method").Exists() {
			continue
		}
		result := gjson.Get(line, "result")
		if !result.Exists() || !strings.Contains(result.Raw, want) {
			fail("%s: want %q; got %s", method, want, ending(line))
		}
		return result
	}
}

// promptByACP holds a new conversation.
func promptByACP(c *client) { c.prompt(1) }

func (c *client) prompt(times int) {
	session := c.ask("sessionId", "session/new", `{"cwd":%q,"mcpServers":[]}`, c.project).Get("sessionId").Str
	for range times {
		c.ask("end_turn", "session/prompt", `{"sessionId":%q,"prompt":[{"type":"text","text":"Work"}]}`, session)
	}
}

// promptByMCP holds a new conversation.
func promptByMCP(c *client) {
	c.ask(done, "tools/call", `{"name":"general","arguments":{"prompt":"Work"}}`)
}
