package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/llm"
	"cadre/internal/plain"
	"cadre/internal/view"
)

type outputFormat string

const (
	formatText   outputFormat = "text"
	formatJSON   outputFormat = "json"
	formatStream outputFormat = "stream-json"
)

// output is the view of a run that goes to stdout.
type output struct {
	w      io.Writer
	format outputFormat
	json   *json.Encoder
}

func newOutput(w io.Writer, format outputFormat) *output {
	return &output{w: w, format: format, json: newJSONEncoder(w)}
}

func (o *output) event(e event.Event) {
	if o.format == formatStream {
		_ = o.json.Encode(e) // the encoder keeps the error, for finish
	}
}

func (o *output) finish(outcome engine.Outcome, tally *event.Tally, took time.Duration) (err error) {
	if o.format != formatText {
		err = o.json.Encode(newResult(outcome, tally, took))
	} else if outcome.Answer != "" {
		_, err = fmt.Fprintln(o.w, strings.TrimRight(plain.Visible(outcome.Answer), "\n"))
	}
	if err != nil {
		return fmt.Errorf("cannot print the answer: %w; `cadre history %s` shows it", err, outcome.AgentID)
	}
	return nil
}

// result is the object that ends the JSON formats. Its totals include every descendant.
type result struct {
	Type             string          `json:"type"`
	Status           event.Status    `json:"status"`
	IsError          bool            `json:"is_error"`
	Result           string          `json:"result"`
	Error            string          `json:"error,omitempty"`
	StructuredOutput json.RawMessage `json:"structured_output"`
	SessionID        string          `json:"session_id"`
	NumTurns         int             `json:"num_turns"`
	DurationMS       int64           `json:"duration_ms"`
	TotalCostUSD     float64         `json:"total_cost_usd"`
	Usage            llm.Usage       `json:"usage"`
	Denials          []denialResult  `json:"permission_denials"`
	Agents           []agentResult   `json:"agents"`
}

type denialResult struct {
	AgentID       string          `json:"agent_id"`
	Tool          string          `json:"tool_name"`
	CallID        string          `json:"tool_use_id"`
	Input         json.RawMessage `json:"tool_input"`
	Reason        string          `json:"reason"`
	Remedy        string          `json:"remedy,omitempty"`
	NeedsApproval bool            `json:"needs_approval"`
}

type agentResult struct {
	AgentID    string       `json:"agent_id"`
	Agent      string       `json:"agent"`
	Title      string       `json:"title,omitempty"`
	ParentID   *string      `json:"parent_id"`
	Model      string       `json:"model"`
	Status     event.Status `json:"status"`
	Usage      llm.Usage    `json:"usage"`
	CostUSD    float64      `json:"cost_usd"`
	NumTurns   int          `json:"num_turns"`
	DurationMS int64        `json:"duration_ms"`
}

func newResult(outcome engine.Outcome, tally *event.Tally, took time.Duration) result {
	r := result{
		Type: "result", Status: outcome.Status, IsError: outcome.Status != event.Completed,
		Result: cmp.Or(outcome.Answer, outcome.Reason), Error: outcome.Reason, SessionID: outcome.AgentID, StructuredOutput: outcome.Structured,
		NumTurns: tally.Turns, DurationMS: took.Milliseconds(), TotalCostUSD: tally.CostUSD, Usage: tally.Usage,
		Denials: []denialResult{}, Agents: agentResults(tally),
	}
	for _, d := range tally.Denials {
		r.Denials = append(r.Denials, denialResult{d.AgentID, d.Tool, d.CallID, d.Args, d.Reason, d.Remedy, d.Unanswered})
	}
	return r
}

func agentResults(tally *event.Tally) []agentResult {
	agents := make([]agentResult, len(tally.Accounts))
	for i, a := range tally.Accounts {
		agents[i] = agentResult{
			AgentID: a.ID, Agent: a.Agent, Title: a.Title, Model: a.Model, Status: cmp.Or(a.Status, view.Unfinished),
			Usage: a.Usage, CostUSD: a.CostUSD, NumTurns: a.Turns, DurationMS: a.Duration.Milliseconds(),
		}
		if a.ParentID != "" {
			agents[i].ParentID = &a.ParentID
		}
	}
	return agents
}
