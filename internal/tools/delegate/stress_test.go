package delegate

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"cadre/internal/agent"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/llm"
	"cadre/internal/policy"
	"cadre/internal/transcript"
)

// oneAgent is a directory whose only agent may call itself.
type oneAgent struct{ def *agent.Definition }

func (d oneAgent) Agents() []*agent.Definition                { return []*agent.Definition{d.def} }
func (d oneAgent) Lookup(string) *agent.Definition            { return d.def }
func (d oneAgent) Callable(string) (*agent.Definition, error) { return d.def, nil }
func (d oneAgent) Resume(*agent.Definition) (engine.Launch, error) {
	return engine.Launch{Definition: d.def}, nil
}

// A rig runs trees of agents on one provider, and keeps all their events.
type rig struct {
	t      *testing.T
	store  *transcript.Store
	def    *agent.Definition
	events []event.Event
}

type providerFunc func(context.Context, *llm.Request) (*llm.Reply, error)

func (f providerFunc) Complete(ctx context.Context, req *llm.Request, _ func(llm.Delta)) (*llm.Reply, error) {
	return f(ctx, req)
}

func newRig(t *testing.T, limits agent.Limits) *rig {
	def := &agent.Definition{Name: "general", Mode: agent.All, Profile: policy.Profile{Trust: policy.Supervised}, Limits: limits}
	return &rig{t: t, store: transcript.NewStore(t.TempDir()), def: def}
}

func (r *rig) run(ctx context.Context, provider providerFunc, past *engine.Past) engine.Outcome {
	roster := NewFactory(oneAgent{r.def})
	session := &engine.Session{
		Place: engine.Place{Project: "/p", Dir: "/p", Gate: policy.NewGate(policy.Setting{Project: "/p"})},
		Mode:  policy.Auto, Store: r.store, Observe: func(e event.Event) { r.events = append(r.events, e) },
		Equip: func(_ context.Context, a *engine.Agent) (engine.Kit, error) {
			return engine.Kit{Models: []*llm.Model{{Provider: provider, ProviderName: "p", ID: "m", MaxRetries: 2}}, Tools: roster.New(a)}, nil
		},
	}
	root, err := session.Root(context.Background(), engine.Launch{Definition: r.def, Past: past}, policy.Bounds{}, agent.Limits{})
	if err != nil {
		r.t.Fatal(err)
	}
	defer r.store.Wait()
	return root.Run(ctx, &event.Prompt{Text: "lead"})
}

func answer(blocks ...llm.Block) *llm.Reply {
	return &llm.Reply{Message: &llm.Message{Role: llm.Assistant, Blocks: blocks}, Stop: llm.Finished, Usage: llm.Usage{Input: 10, Output: 1}}
}

func call(id, name string, args any) llm.Block {
	encoded, _ := json.Marshal(args)
	return llm.Block{Call: &llm.Call{ID: id, Name: name, Args: encoded}}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// A chaos is a model that delegates, messages, waits, stops and fails at random.
type chaos struct {
	t       *testing.T
	mu      sync.Mutex
	random  *rand.Rand
	replies int
	calls   int
}

func (c *chaos) complete(ctx context.Context, req *llm.Request) (*llm.Reply, error) {
	checkHistory(c.t, req.Messages)
	c.mu.Lock()
	delay := time.Duration(c.random.IntN(4)) * time.Second // so few values that many things happen at once
	c.mu.Unlock()
	if err := sleep(ctx, delay); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch c.random.IntN(30) {
	case 0:
		return nil, &llm.Error{Kind: llm.Permanent, Message: "refused"}
	case 1, 2:
		return nil, &llm.Error{Kind: llm.Transient, Message: "busy", RateLimited: c.random.IntN(2) == 0}
	}
	c.replies++
	history, _ := json.Marshal(req.Messages)
	known := append(regexp.MustCompile(`agentId: (\w+)`).FindAllStringSubmatch(string(history), -1), []string{"", ""})
	blocks := []llm.Block{{Text: "words"}}
	for range c.random.IntN(5) {
		if c.calls++; c.calls > 200 || len(req.Messages) > 10 {
			break
		}
		id, child := fmt.Sprint("call-", c.calls), known[c.random.IntN(len(known))][1]
		blocks = append(blocks, []llm.Block{
			call(id, "task", taskArgs{Prompt: "work"}),
			call(id, "task", taskArgs{Prompt: "work", Background: true}),
			call(id, "task", taskArgs{Prompt: "work", Background: true}),
			call(id, "task", taskArgs{Prompt: "more", Resume: child, Background: c.calls%2 == 0}),
			call(id, "agents", agentsArgs{ID: child, Message: id}),
			call(id, "agents", agentsArgs{ID: child, Action: "wait", Timeout: float64(c.calls % 3)}),
			call(id, "agents", agentsArgs{ID: child, Action: "stop"}),
		}[c.random.IntN(7)])
	}
	return answer(blocks...), nil
}

// checkHistory holds a request to what the APIs accept: roles alternate, and results follow their calls.
func checkHistory(t *testing.T, messages []*llm.Message) {
	var open []llm.Call
	for i, m := range messages {
		valid := (m.Role == llm.User) == (i%2 == 0) && len(m.Blocks) >= max(len(open), 1) && len(messages)%2 == 1
		for j, block := range m.Blocks {
			valid = valid && (block.Result != nil) == (j < len(open)) && (block.Result == nil || block.Result.CallID == open[j].ID)
		}
		if open = m.Calls(); !valid {
			t.Errorf("message %d of %d is out of order", i, len(messages))
		}
	}
}

// The clock is simulated, and a goroutine that is left over fails the test.
func TestRandomTrees(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				model := &chaos{t: t, random: rand.New(rand.NewPCG(seed, 1))}
				r := newRig(t, []agent.Limits{{}, {MaxConcurrentChildren: 1}, {MaxTime: 9 * time.Second}, {MaxToolCalls: 12}}[seed%4])
				ctx, interrupt := context.WithCancel(context.Background())
				defer interrupt()
				if seed%3 == 0 {
					defer time.AfterFunc(time.Duration(seed%20)*time.Second, interrupt).Stop()
				}
				r.run(ctx, model.complete, nil)
				ids := r.check(model.replies)

				r.def = &agent.Definition{Name: "general"}
				for _, id := range ids {
					past, err := engine.Reopen(r.store, id)
					if err != nil {
						t.Fatal(err)
					}
					if outcome := r.run(context.Background(), func(_ context.Context, req *llm.Request) (*llm.Reply, error) {
						checkHistory(t, req.Messages)
						return answer(llm.Block{Text: "resumed"}), nil
					}, past); outcome.Answer != "resumed" {
						t.Errorf("%s resumed with %+v", id, outcome)
					}
				}
			})
		})
	}
}

// check balances the books of one run, and returns the id of every agent.
func (r *rig) check(replies int) (ids []string) {
	var tally event.Tally
	owed := map[string]int{}
	for _, e := range r.events {
		tally.Add(e)
		switch e := e.(type) {
		case *event.Start:
			ids = append(ids, e.AgentID)
		case *event.Run:
			owed["an end of "+e.AgentID]++
		case *event.Reply:
			for _, c := range e.Message.Calls() {
				owed["a result of "+c.ID]++
			}
		case *event.Result:
			if owed["a result of "+e.CallID]--; strings.Contains(e.Text, "will read the message") {
				owed["the message "+e.CallID]++
			}
		case *event.Message:
			owed["the message "+e.Text]--
		case *event.End:
			owed["an end of "+e.AgentID]--
			for _, remark := range e.Remarks {
				if text, unread := strings.CutPrefix(remark, "It ended before it read this message: "); unread {
					owed["the message "+text]--
				}
			}
		case *event.Spawn:
			if e.Background {
				owed[fmt.Sprint("a report on ", e.ChildRun)]++
			}
		case *event.Report:
			owed[fmt.Sprint("a report on ", e.ChildRun)]--
		}
	}
	for what, n := range owed {
		if n != 0 {
			r.t.Errorf("%s is owed %d times", what, n)
		}
	}
	if tally.Turns != replies || tally.Usage.Output != replies {
		r.t.Errorf("the totals are %+v, and the model gave %d replies", tally.Totals, replies)
	}
	return ids
}

// fanOut is a model whose root starts some children, who get their replies from child.
func fanOut(children int, child providerFunc) providerFunc {
	return func(ctx context.Context, req *llm.Request) (*llm.Reply, error) {
		if req.Messages[0].Text() != "lead" {
			return child(ctx, req)
		}
		blocks := []llm.Block{{Text: "done"}}
		for i := 0; i < children && len(req.Messages) == 1; i++ {
			blocks = append(blocks, call(fmt.Sprint(i), "task", taskArgs{Prompt: fmt.Sprint(i)}))
		}
		return answer(blocks...), nil
	}
}

func (r *rig) checkAllCompleted() {
	for _, e := range r.events {
		if end, ok := e.(*event.End); ok && end.Status != event.Completed {
			r.t.Errorf("an agent ended with %+v", end.Ending)
		}
	}
}

func TestAllBackOffTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, r := time.Now(), newRig(t, agent.Limits{})
		r.run(context.Background(), fanOut(8, func(ctx context.Context, req *llm.Request) (*llm.Reply, error) {
			switch since := time.Since(start); {
			case since == 0 && req.Messages[0].Text() == "0":
				_ = sleep(ctx, time.Second)
				return nil, &llm.Error{Kind: llm.Transient, RateLimited: true, RetryAfter: time.Minute}
			case since == 0:
				return answer(call("c", "agents", agentsArgs{})), sleep(ctx, 2*time.Second)
			case since <= time.Minute:
				t.Errorf("a request was sent after %s", since)
			}
			return answer(llm.Block{Text: "done"}), nil
		}), nil)
		r.checkAllCompleted()
	})
}

// A provider that serves two at a time refuses each child far more often than it may retry.
func TestAQueueForTheProviderFailsNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		seats, r := make(chan struct{}, 2), newRig(t, agent.Limits{})
		r.run(context.Background(), fanOut(32, func(ctx context.Context, _ *llm.Request) (*llm.Reply, error) {
			select {
			case seats <- struct{}{}:
				defer func() { <-seats }()
				return answer(llm.Block{Text: "done"}), sleep(ctx, 20*time.Second)
			default:
				return nil, &llm.Error{Kind: llm.Transient, RateLimited: true}
			}
		}), nil)
		r.checkAllCompleted()
	})
}

func TestCapsOnChildrenAtOnce(t *testing.T) {
	for limit, want := range map[int]int{0: 64, 3: 3} {
		synctest.Test(t, func(t *testing.T) {
			var mu sync.Mutex
			running, most, r := 0, 0, newRig(t, agent.Limits{MaxConcurrentChildren: limit})
			count := func(n int) {
				mu.Lock()
				defer mu.Unlock()
				running += n
				most = max(most, running)
			}
			r.run(context.Background(), fanOut(100, func(ctx context.Context, _ *llm.Request) (*llm.Reply, error) {
				count(1)
				defer count(-1)
				return answer(llm.Block{Text: "done"}), sleep(ctx, time.Second)
			}), nil)
			if r.checkAllCompleted(); most != want {
				t.Errorf("%d children ran at once, want %d", most, want)
			}
		})
	}
}
