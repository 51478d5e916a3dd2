package processor

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/llm"
	"cadre/internal/plain"
)

//go:embed compaction.txt
var summaryInstructions string

// Shares of the window, as divisors.
const (
	keptShare     = 6 // the latest messages, which stay as they are
	promptShare   = 6 // the current prompt, which is repeated word for word
	summaryShare  = 8
	childrenShare = 10
	logShare      = 2 // the log that is sent to be summarised
	// leastGain is the smallest history that is worth summarising unforced. Without it,
	// a system prompt that fills the window would bring a compaction on every turn.
	leastGain = 3
)

const (
	maxSummaryTokens = 8000
	// minLogBytes is the size below which a log says too little to be worth summarising.
	minLogBytes = 1000
	// minPromptBytes is kept of the prompt however small the window is.
	minPromptBytes = 2000
	maxResultBytes = 2000
)

// A compactor replaces the older part of a conversation with a summary.
type compactor struct {
	threshold float64
	// learned is the window, in tokens, as far as refusals have shown it, or zero.
	learned int
	// refusals counts those since the last request that went through.
	refusals int
}

func compaction(threshold float64) engine.Processor {
	c := &compactor{threshold: threshold}
	return engine.Processor{BeforeRequest: c.ifNearlyFull, Overflow: c.afterRefusal}
}

func (c *compactor) ifNearlyFull(ctx context.Context, a *engine.Agent) error {
	c.refusals = 0
	window := cmp.Or(c.learned, a.Model().Window)
	total, messages := a.Size()
	limit := int(c.threshold * float64(window))
	if window == 0 || total < limit || messages < limit/leastGain || len(a.Memory.Messages) == 1 {
		return nil
	}
	return compact(ctx, a, limit, limit/keptShare)
}

// afterRefusal aims at half the size with each refusal in a row.
func (c *compactor) afterRefusal(ctx context.Context, a *engine.Agent) error {
	total, messages := a.Size()
	if len(a.Memory.Messages) == 1 && !isSummary(a.Memory.Messages[0]) {
		return errors.New("the prompt alone does not fit; give less input, or use a model with a larger window")
	}
	c.learned = min(total, cmp.Or(a.Model().Window, total))
	c.refusals++
	room := min(c.learned, 2*messages) >> (c.refusals - 1)
	return compact(ctx, a, room, room/keptShare)
}

// Compact replaces the whole conversation with a summary, however small it is.
func Compact(ctx context.Context, a *engine.Agent) error {
	_, messages := a.Size()
	return compact(ctx, a, cmp.Or(a.Model().Window, logShare*messages), 0)
}

// compact brings the messages well below room tokens. The latest stay, as far as they fit in kept tokens.
func compact(ctx context.Context, a *engine.Agent, room, kept int) error {
	messages := a.Memory.Messages
	cut := keptFrom(messages, kept)
	summary, spend, err := summarise(ctx, a, messages[:cut], room)
	if err != nil {
		return fmt.Errorf("summarising the conversation: %w", err)
	}
	a.Emit(&event.Compaction{Summary: handover(a, summary, room), Kept: len(messages) - cut, Spend: spend})
	return nil
}

// keptFrom returns where the messages that fit in tokens begin. That is at one
// of the model's, so that calls stay with their results.
func keptFrom(messages []*llm.Message, tokens int) int {
	cut := len(messages)
	for i := len(messages) - 1; i > 0; i-- {
		if tokens -= messages[i].EstimateTokens(); tokens < 0 {
			break
		}
		if messages[i].Role == llm.Assistant {
			cut = i
		}
	}
	return cut
}

// summarise halves the log for as long as the API refuses its size. If no
// summary can be had, the two ends of the log itself stand in.
func summarise(ctx context.Context, a *engine.Agent, messages []*llm.Message, room int) (string, *event.Spend, error) {
	log := writeLog(messages)
	summaryTokens := min(room/summaryShare, maxSummaryTokens)
	var spend *event.Spend
	for size := max(minLogBytes, min(len(log), room/logShare*llm.BytesPerToken)); size >= minLogBytes; size /= 2 {
		request := fmt.Sprintf("<log>\n%s</log>\n\nSummarise this log as handover notes, in at most %d words.", plain.Clip(log, size), max(50, summaryTokens/2))
		reply, spent, err := a.Consult(ctx, &llm.Request{
			System:   []string{summaryInstructions},
			Messages: []*llm.Message{{Role: llm.User, Blocks: []llm.Block{{Text: request}}}},
		})
		var refusal *llm.Error
		if errors.As(err, &refusal) && refusal.Kind == llm.Overflow {
			continue
		} else if err != nil {
			return "", nil, err
		}
		spend, log = spent, cmp.Or(strings.TrimSpace(reply.Text()), log)
		break
	}
	return plain.Clip(log, max(minLogBytes, summaryTokens*llm.BytesPerToken)), spend, nil
}

// writeLog renders messages as text, which unlike calls and results can be cut anywhere.
func writeLog(messages []*llm.Message) string {
	var log strings.Builder
	for _, message := range messages {
		for _, block := range message.Blocks {
			switch {
			case block.Call != nil:
				fmt.Fprintf(&log, "[call] %s %s\n", block.Call.Name, plain.Clip(string(block.Call.Args), maxResultBytes))
			case block.Result != nil:
				fmt.Fprintf(&log, "[result] %s\n", plain.Clip(block.Result.Text, maxResultBytes))
			case block.Text != "":
				fmt.Fprintf(&log, "[%s] %s\n", message.Role, block.Text)
			}
		}
	}
	return log.String()
}

const handoverPreface = "<cadre-note>The earlier part of this conversation was replaced by the summary below, to fit the context window. " +
	"Go on from where it ends. Read a file again before you rely on its exact content.</cadre-note>"

func isSummary(m *llm.Message) bool { return strings.HasPrefix(m.Blocks[0].Text, handoverPreface) }

// handover adds to the summary what must not depend on a model's care.
func handover(a *engine.Agent, summary string, room int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\n<summary>\n%s\n</summary>\n", handoverPreface, summary)

	if children := a.Spawned(); len(children) > 0 {
		const tokensEach, fewest = 25, 20
		text.WriteString("\nSub-agents that can be resumed:\n")
		if earlier := len(children) - max(fewest, room/childrenShare/tokensEach); earlier > 0 {
			children = children[earlier:]
			fmt.Fprintf(&text, "- %d earlier ones, which the agents tool lists\n", earlier)
		}
		for _, child := range children {
			fmt.Fprintf(&text, "- %s, %s, agentId: %s\n", child.Agent, plain.Line(child.Title, 60), child.ChildID)
		}
	}

	prompt := llm.Message{Blocks: append([]llm.Block{{Text: a.Memory.Prompt.Text}}, a.Memory.Prompt.Attachments...)}
	fmt.Fprintf(&text, "\nThe request that you are working on:\n%s",
		plain.Clip(prompt.Text(), max(minPromptBytes, room/promptShare*llm.BytesPerToken)))
	return text.String()
}
