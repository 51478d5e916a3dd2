package provider_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"image"
	"image/png"
	"os"
	"strings"
	"testing"

	"cadre/internal/llm"
	"cadre/internal/provider"
	"cadre/internal/scripted"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line is parsed later, and wins
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

func eachFormat(t *testing.T, test func(t *testing.T, api string)) {
	for _, api := range provider.APIs() {
		t.Run(api, func(t *testing.T) { test(t, api) })
	}
}

// connect returns the model with the given id at a provider named after its API.
func connect(t testing.TB, s provider.Settings, id, key string) *llm.Model {
	t.Helper()
	s.APIKeyEnv = "TEST_KEY"
	m, _, err := provider.NewRegistry(provider.Options{
		Providers: map[string]provider.Settings{"my-" + s.API: s},
		Getenv:    env{"TEST_KEY": key}.get,
	}).Resolve("my-"+s.API+"/"+id, nil)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

type env map[string]string

func (e env) get(name string) string { return e[name] }

// A talk is a conversation with a scripted server, whose faults are counted at the end.
type talk struct {
	*testing.T
	llm.Request
	server     *scripted.Server
	wantFaults int
}

func newTalk(t *testing.T, api string, replies ...scripted.Reply) *talk {
	c := &talk{T: t, server: scripted.Start(script(replies...))}
	t.Cleanup(func() {
		c.server.Close()
		if faults := c.server.Faults(); len(faults) != c.wantFaults {
			t.Errorf("want %d faults, got %q", c.wantFaults, faults)
		}
	})
	c.use(api, "m")
	c.System = []string{"You are an agent.", " ", "Be brief."}
	c.Tools = []llm.ToolSpec{{Name: "read", Description: "Reads <files>.", Schema: json.RawMessage("{\n \"type\": \"object\"\n}")}}
	c.Messages = []*llm.Message{user(llm.Block{Text: "Go."})}
	return c
}

func script(replies ...scripted.Reply) scripted.Script {
	return scripted.Script{Conversations: []scripted.Conversation{{Replies: replies}}}
}

func (c *talk) use(api, id string) {
	c.Model = connect(c, provider.Settings{API: api, BaseURL: c.server.URL}, id, scripted.Key)
}

func (c *talk) try() (*llm.Reply, error) {
	return c.Model.Provider.Complete(c.Context(), &c.Request, nil)
}

// turn gets a reply, and adds it to the history with an answer from the user.
func (c *talk) turn() *llm.Reply {
	c.Helper()
	reply, err := c.try()
	if err != nil {
		c.Fatal(err)
	}
	c.Messages = append(c.Messages, reply.Message, answer(reply.Message))
	return reply
}

func (c *talk) lastRequest() string {
	requests := c.server.Requests()
	return string(requests[len(requests)-1])
}

func answer(m *llm.Message) *llm.Message {
	next := user()
	for _, call := range m.Calls() {
		next.Blocks = append(next.Blocks, llm.Block{Result: &llm.Result{CallID: call.ID, Text: "ok"}})
	}
	if len(next.Blocks) == 0 {
		return user(llm.Block{Text: "Go on."})
	}
	return next
}

func user(blocks ...llm.Block) *llm.Message { return &llm.Message{Role: llm.User, Blocks: blocks} }

func picture() llm.Image {
	var data bytes.Buffer
	_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, 2, 2)))
	return llm.Image{MediaType: "image/png", Data: data.Bytes()}
}

// outline shows a message's blocks, without ids and signatures.
func outline(m *llm.Message) string {
	var parts []string
	for _, b := range m.Blocks {
		switch {
		case b.Thinking != nil:
			parts = append(parts, "~"+b.Thinking.Text)
		case b.Call != nil && b.Call.Fault != "":
			parts = append(parts, fmt.Sprintf("%s%s!", b.Call.Name, b.Call.Args))
		case b.Call != nil:
			parts = append(parts, b.Call.Name+string(b.Call.Args))
		default:
			parts = append(parts, b.Text)
		}
	}
	return strings.Join(parts, " | ")
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// holds checks that text has each part, or lacks it if the part starts with "!".
func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if bare, absent := strings.CutPrefix(part, "!"); strings.Contains(text, bare) == absent {
			t.Errorf("%q does not hold of:\n%s", part, text)
		}
	}
}

func fails(t testing.TB, err error, kind llm.ErrorKind, parts ...string) {
	t.Helper()
	e, ok := errors.AsType[*llm.Error](err)
	if !ok || e.Kind != kind {
		t.Fatalf("got %#v, want an error of kind %d", err, kind)
	}
	holds(t, e.Message, parts...)
}
