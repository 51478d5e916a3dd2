package engine

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"cadre/internal/agent"
	"cadre/internal/event"
	"cadre/internal/llm"
	"cadre/internal/policy"
	"cadre/internal/tool"
	"cadre/internal/transcript"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line is parsed later, and wins
	os.Exit(m.Run())
}

type providerFunc func(*llm.Request) *llm.Reply

func (f providerFunc) Complete(_ context.Context, req *llm.Request, _ func(llm.Delta)) (*llm.Reply, error) {
	return f(req), nil
}

func reply(blocks ...llm.Block) *llm.Reply {
	return &llm.Reply{Message: &llm.Message{Role: llm.Assistant, Blocks: blocks}, Stop: llm.Finished}
}

func callOf(name, id string) llm.Block {
	return llm.Block{Call: &llm.Call{ID: id, Name: name, Args: fmt.Appendf(nil, `{"id":%q}`, id)}}
}

func newSession(home string, provider providerFunc, tools ...tool.Tool) *Session {
	return &Session{
		Mode: policy.Normal, Store: transcript.NewStore(home),
		Place:   Place{Project: "/project", Dir: "/project", Gate: policy.NewGate(policy.Setting{Project: "/project", Home: "/home", CadreHome: home, Resolve: func(p string) (string, error) { return p, nil }})},
		Observe: func(event.Event) {},
		Equip: func(context.Context, *Agent) (Kit, error) {
			return Kit{Models: []*llm.Model{{Provider: provider, ProviderName: "test", ID: "model"}}, Tools: tools}, nil
		},
	}
}

func testTool(name string, kind policy.Kind, run func(id string)) tool.Tool {
	return tool.New(name, kind, name, func(env tool.Env, _ struct{}) (tool.Plan, error) {
		return tool.Plan{Action: policy.Action{Path: "/project/file"}, Run: func(context.Context, tool.Grant) (tool.Output, error) {
			run(env.CallID)
			return tool.Output{Text: "ran \xff " + env.CallID}, nil
		}}, nil
	})
}

type fataler interface{ Fatalf(string, ...any) }

func runRoot(t fataler, s *Session, past *Past, limits agent.Limits) Outcome {
	def := &agent.Definition{Name: "tester", Profile: policy.Profile{Trust: policy.Supervised}}
	root, err := s.Root(context.Background(), Launch{Definition: def, Past: past}, policy.Bounds{}, limits)
	if err != nil {
		t.Fatalf("%v", err)
	}
	defer s.Store.Wait()
	return root.Run(context.Background(), &event.Prompt{Text: "go"})
}

// checkHistory holds a request to the contract of llm.Message.
func checkHistory(t fataler, messages []*llm.Message) {
	var open []llm.Call
	for i, m := range messages {
		if (m.Role == llm.User) != (i%2 == 0) || len(m.Blocks) == 0 {
			t.Fatalf("message %d is the %s's, with %d blocks", i, m.Role, len(m.Blocks))
		}
		for j, block := range m.Blocks {
			if (block.Result != nil) != (j < len(open)) || block.Result != nil && block.Result.CallID != open[j].ID {
				t.Fatalf("block %d of message %d does not answer the calls %v", j, i, open)
			}
		}
		if len(m.Blocks) < len(open) {
			t.Fatalf("message %d leaves calls unanswered", i)
		}
		open = m.Calls()
	}
	if len(messages)%2 == 0 {
		t.Fatalf("the request ends with the model's own message")
	}
}

// A process can be killed after any event. The resumed conversation must be
// valid, extend what was sent before, and run no call again.
func TestResumeAfterAnyEvent(t *testing.T) {
	home := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		var script []*llm.Reply
		for turn := range rapid.IntRange(1, 5).Draw(t, "turns") {
			var blocks []llm.Block
			for i, name := range rapid.SliceOfN(rapid.SampledFrom([]string{"serial", "concurrent", "write", "unknown"}), 0, 4).Draw(t, "calls") {
				blocks = append(blocks, callOf(name, fmt.Sprint(turn, "-", i)))
			}
			script = append(script, reply(blocks...))
		}
		var requests [][]string
		provider := func(req *llm.Request) *llm.Reply {
			checkHistory(t, req.Messages)
			var blocks []string
			for _, m := range req.Messages {
				for _, block := range m.Blocks {
					encoded, _ := json.Marshal(block)
					blocks = append(blocks, string(encoded))
				}
			}
			if requests = append(requests, blocks); len(requests) > len(script) {
				return reply(llm.Block{Text: "done"})
			}
			return script[len(requests)-1]
		}
		ran := make(chan string, 100)
		record := func(id string) { ran <- id }
		concurrent := testTool("concurrent", policy.Internal, record)
		concurrent.Concurrent = true
		start := func() *Session {
			return newSession(home, provider, testTool("serial", policy.Internal, record), testTool("write", policy.Write, record), concurrent)
		}

		s := start()
		id := runRoot(t, s, nil, agent.Limits{}).AgentID
		stored, _ := os.ReadFile(s.Store.Path(id))
		lines := slices.Collect(strings.Lines(string(stored)))
		kept := strings.Join(lines[:rapid.IntRange(2, len(lines)).Draw(t, "kept")], "")
		_ = os.WriteFile(s.Store.Path(id), []byte(kept), 0o600)

		var answered []string
		if replies := strings.Count(kept, `{"type":"reply"`); replies > 0 {
			answered = requests[replies-1]
		}
		script, requests = nil, nil
		ranBefore := len(ran)
		past, err := Reopen(s.Store, id)
		if err != nil {
			t.Fatal(err)
		}
		if outcome := runRoot(t, start(), past, agent.Limits{}); outcome.Answer != "done" || len(ran) != ranBefore {
			t.Fatalf("the outcome is %+v, and %d calls ran again", outcome, len(ran)-ranBefore)
		}
		if !slices.Equal(answered, requests[0][:len(answered)]) {
			t.Fatalf("the prefix changed from %q to %q", answered, requests[0])
		}
	})
}

// The test's clock is simulated, so its hours take no time.
func TestMaxTimeExcludesWaitingForAPerson(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns, writes := 0, 0
		s := newSession(t.TempDir(), func(*llm.Request) *llm.Reply {
			turns++
			return reply(callOf("write", fmt.Sprint(turns)))
		}, testTool("write", policy.Write, func(string) {
			writes++
			time.Sleep(25 * time.Second)
		}))
		s.Approve = func(context.Context, Approval) (bool, string) {
			time.Sleep(time.Hour)
			return turns != 2, ""
		}
		if outcome := runRoot(t, s, nil, agent.Limits{MaxTime: time.Minute}); outcome.Status != event.Limit || turns != 4 || writes != 3 {
			t.Fatalf("%+v after %d turns and %d writes", outcome, turns, writes)
		}
	})
}

func TestMaxToolCalls(t *testing.T) {
	for asked, want := range map[int]event.Status{2: event.Completed, 3: event.Limit} {
		ran := 0
		s := newSession(t.TempDir(), func(req *llm.Request) *llm.Reply {
			if len(req.Messages) > 1 {
				return reply(llm.Block{Text: "done"})
			}
			return reply([]llm.Block{callOf("t", "1"), callOf("t", "2"), callOf("t", "3")}[:asked]...)
		}, testTool("t", policy.Internal, func(string) { ran++ }))
		if outcome := runRoot(t, s, nil, agent.Limits{MaxToolCalls: 2}); outcome.Status != want || ran != 2 {
			t.Errorf("asking for %d calls: %+v, and %d ran", asked, outcome, ran)
		}
	}
}

func TestOneApprovalDoesNotStopTheClockOfOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		steps := 0
		s := newSession(t.TempDir(), func(req *llm.Request) *llm.Reply {
			return reply(callOf(req.Messages[0].Text(), fmt.Sprint(len(req.Messages))))
		}, testTool("write", policy.Write, nil), testTool("work", policy.Internal, func(string) {
			steps++
			time.Sleep(25 * time.Second)
		}))
		s.Approve = func(ctx context.Context, _ Approval) (bool, string) {
			<-ctx.Done()
			return false, ""
		}
		launch := Launch{Definition: agent.Default()}
		root, _ := s.Root(context.Background(), launch, policy.Bounds{}, agent.Limits{MaxTime: time.Minute, MaxTurns: 20})
		defer s.Store.Wait()
		root.Lead(context.Background(), &event.Prompt{Text: "go"}, func(ctx context.Context) (Outcome, error) {
			_, _ = root.Start(ctx, "", launch, &event.Prompt{Text: "write"})
			worker, _ := root.Start(ctx, "", launch, &event.Prompt{Text: "work"})
			return worker.Wait(), nil
		})
		if steps != 3 {
			t.Errorf("the worker took %d steps of 25 s within a limit of a minute", steps)
		}
	})
}

func TestCompactionChargesNoTokenAgain(t *testing.T) {
	turns := 0
	s := newSession(t.TempDir(), func(*llm.Request) *llm.Reply {
		turns++
		r := reply([]llm.Block{callOf("t", fmt.Sprint(turns)), {Text: "done"}}[turns/4])
		r.Usage = llm.Usage{Input: 10_000, Output: 1}
		return r
	}, testTool("t", policy.Internal, func(string) {}))
	equip := s.Equip
	s.Equip = func(ctx context.Context, a *Agent) (Kit, error) {
		kit, err := equip(ctx, a)
		kit.Processors = []Processor{{BeforeRequest: func(_ context.Context, a *Agent) error {
			if turns > 0 {
				a.Emit(&event.Compaction{Summary: "summary", Kept: 2})
			}
			return nil
		}}}
		return kit, err
	}
	if outcome := runRoot(t, s, nil, agent.Limits{MaxTokens: 11_000}); outcome.Status != event.Completed {
		t.Errorf("%+v after %d turns", outcome, turns)
	}
}
