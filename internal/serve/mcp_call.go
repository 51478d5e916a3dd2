package serve

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"cadre/internal/app"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/view"
)

const (
	// From this version on a server sends no requests: it ends the call with a question, and the client calls again.
	roundTripVersion = "2026-07-28"
	approvalKey      = "approval"
	// maxParked is how long an agent waits for that, since such a client has no way to say that it has given up.
	maxParked = 30 * time.Minute
)

// A call is one agent's work on one task, which may span several requests.
type call struct {
	stop    context.CancelFunc
	request atomic.Pointer[mcp.CallToolRequest] // nil between requests
	asks    chan *approval
	tally   event.Tally
	// unapproved says what would have allowed the calls that the client's user was asked about in vain.
	unapproved []string

	done   chan struct{}
	result *mcp.CallToolResult
	err    error
}

type approval struct {
	call     *call
	question *mcp.ElicitParams
	answer   chan *mcp.ElicitResult
}

func (s *toolServer) start(request *mcp.CallToolRequest, args arguments) *call {
	ctx, stop := context.WithCancel(s.life)
	c := &call{stop: stop, asks: make(chan *approval), done: make(chan struct{})}
	c.request.Store(request)
	face := app.Face{Observe: c.observer(ctx)}
	if can := request.ClientCapabilities(); can != nil && can.Elicitation != nil && (can.Elicitation.Form != nil || can.Elicitation.URL == nil) {
		face.Approve = func(ctx context.Context, asked engine.Approval) app.Answer { return c.approve(ctx, request, asked) }
	}
	s.running.Go(func() {
		defer stop()
		o := s.options
		o.Resume = strings.TrimSpace(args.Resume)
		var outcome engine.Outcome
		setup, err := s.setup.With(o)
		if err == nil {
			conversation := setup.NewConversation(face)
			defer func() { report(conversation.Close()) }()
			outcome, err = conversation.Call(ctx, request.Params.Name, args.Prompt)
		}
		switch {
		case errors.Is(err, app.ErrNotOffered):
			c.err = &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error()}
		case err != nil:
			c.result = failure(err)
		default:
			c.result = c.conclude(outcome)
		}
		close(c.done)
	})
	return c
}

// follow answers a request with the call's result, or with its next question.
func (s *toolServer) follow(ctx context.Context, c *call) (*mcp.CallToolResult, error) {
	defer context.AfterFunc(ctx, c.stop)()
	defer c.request.Store(nil)
	select {
	case <-c.done:
		return c.result, c.err
	case asked := <-c.asks:
		state := rand.Text()
		s.parked.Store(state, asked)
		time.AfterFunc(maxParked, func() {
			if _, abandoned := s.parked.LoadAndDelete(state); abandoned {
				c.stop()
			}
		})
		return &mcp.CallToolResult{RequestState: state, InputRequests: mcp.InputRequestMap{approvalKey: asked.question}}, nil
	}
}

func (c *call) observer(ctx context.Context) func(event.Event) {
	progress, count := view.NewProgress(&c.tally), 0.0
	return func(e event.Event) {
		c.tally.Add(e)
		if line, request := progress.Line(e), c.request.Load(); line != "" && request != nil && request.Params.GetProgressToken() != nil && ctx.Err() == nil {
			count++
			_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: request.Params.GetProgressToken(), Progress: count, Message: line}) // a dead link stops the call
		}
	}
}

// approve offers no "always": a caller gets no say beyond its own call.
func (c *call) approve(ctx context.Context, first *mcp.CallToolRequest, asked engine.Approval) app.Answer {
	question := &mcp.ElicitParams{Mode: "form", Message: view.Approval(asked), RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`)}
	var answer *mcp.ElicitResult
	if first.ProtocolVersion() < roundTripVersion {
		answer, _ = first.Session.Elicit(ctx, question) // a fault is a no
	} else {
		pending := &approval{c, question, make(chan *mcp.ElicitResult, 1)}
		select {
		case c.asks <- pending:
		case <-ctx.Done():
		}
		select {
		case answer = <-pending.answer:
		case <-ctx.Done():
		}
	}
	yes := answer != nil && answer.Action == "accept"
	if !yes && asked.Decision.Remedy != "" {
		c.unapproved = append(c.unapproved, view.Unapproved(asked.Plan.Action.Tool, asked.Plan.Summary, asked.Decision.Remedy))
	}
	return app.Answer{Yes: yes}
}

func (c *call) conclude(outcome engine.Outcome) *mcp.CallToolResult {
	for _, d := range c.tally.Denials {
		if d.Unanswered {
			c.unapproved = append(c.unapproved, view.Unapproved(d.Tool, d.Summary, d.Remedy))
		}
	}
	for _, line := range slices.Compact(slices.Sorted(slices.Values(c.unapproved))) {
		outcome.Remarks = append(outcome.Remarks, "cadre serve mcp: "+line)
	}
	text := outcome.Report() + "\nstatus: " + string(outcome.Status) + "\ncost: " + view.Spending(c.tally.Totals)
	result := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: outcome.Status != event.Completed}
	if !result.IsError && outcome.Structured != nil {
		result.StructuredContent = structured{outcome.Structured, outcome.AgentID, string(outcome.Status), view.Cost(c.tally.CostUSD, c.tally.Unpriced), outcome.Remarks}
	}
	return result
}
