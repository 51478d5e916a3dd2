package trial

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/llm"
	"cadre/internal/trace"
)

var errRecordingEnds = errors.New("the recording ends here, and today the agent would go on")

// A part is one recorded run as it is played. It is that agent's provider.
type part struct {
	*trace.Run
	player *player
	index  int // in the tree

	started atomic.Bool
	began   time.Duration
	steps   []*trace.Step // those not yet played
	opening []*trace.Call
	calls   []*trace.Call // of the latest reply
	// lostPostHook says that one of the recorded post_tool hooks has gone, or changed.
	hadPostHooks, lostPostHook bool
	// cue is what the agent is waiting for, and onBeat whether the recorded agent waited for that too.
	cue    engine.Cue
	onBeat bool
}

// model returns one of the recording's models, played by p.
func (p *part) model(name string) llm.Model {
	known := p.player.recording.Models[name]
	provider, id, _ := strings.Cut(name, "/")
	return llm.Model{Provider: p, ProviderName: provider, ID: id, Window: known.Window, MaxOutput: known.MaxOutput, Price: known.Price}
}

// Complete implements llm.Provider.
func (p *part) Complete(_ context.Context, req *llm.Request, _ func(llm.Delta)) (*llm.Reply, error) {
	next := slices.IndexFunc(p.steps, func(s *trace.Step) bool {
		return s.Type == trace.Reply || s.Type == trace.Compaction && p.cue == engine.OnAside
	})
	switch {
	case p.cue == engine.OnAside && (next < 0 || p.steps[next].Type != trace.Compaction):
		return &llm.Reply{Message: &llm.Message{Role: llm.Assistant, Blocks: []llm.Block{{Text: "No summary was recorded."}}}, Stop: llm.Finished}, nil
	case next < 0:
		return nil, p.lastRequest()
	}
	step := p.steps[next]
	p.steps, p.calls = p.steps[next+1:], step.Calls
	*req.Model = p.model(p.ModelOf(step)) // it may have fallen back
	message := &llm.Message{Role: llm.Assistant}
	if step.Text != "" {
		message.Blocks = append(message.Blocks, llm.Block{Text: p.player.restore(string(step.Text))})
	}
	for _, c := range step.Calls {
		message.Blocks = append(message.Blocks, llm.Block{Call: &llm.Call{ID: p.player.ids[c], Name: c.Tool, Args: p.player.restoreArgs(c), Fault: c.Fault}})
	}
	return &llm.Reply{Message: message, Stop: cmp.Or(step.Stop, llm.Finished), Usage: step.Usage}, nil
}

// lastRequest ends a request past the last reply as the recorded one ended, if there was one.
// One that ran out of time is left to today's limit.
func (p *part) lastRequest() error {
	switch {
	case p.onBeat && p.Status == event.Interrupted:
		return context.Canceled
	case p.onBeat && p.Status == event.Failed:
		return errors.New(p.Reason)
	}
	return errRecordingEnds
}

// objection stands in for the stop hooks that are as they were.
func (p *part) objection(context.Context, *engine.Agent, string) (string, error) {
	switch {
	case len(p.steps) > 0 && p.steps[0].Type == trace.Note:
		return string(p.steps[0].Text), nil
	case len(p.steps) == 0 && p.Status == event.Failed:
		return "", errors.New(p.Reason)
	}
	return "", nil
}
