package processor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"cadre/internal/agent"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/fsutil"
	"cadre/internal/llm"
	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/sandbox"
	"cadre/internal/tool"
	"cadre/internal/trust"
)

const (
	defaultTimeout = time.Minute
	maxObjections  = 8
	maxHookOutput  = 1 << 20
	maxHookMessage = 10_000
)

// A command is a processor that runs the user's own program, outside the
// sandbox. It can only restrict: a command that fails in any way blocks.
type command struct {
	agent.Processor
	runner     *sandbox.Runner
	match      *regexp.Regexp
	objections int
}

func newCommand(p agent.Processor, runner *sandbox.Runner) (engine.Processor, error) {
	match, err := regexp.Compile(p.Match)
	c := &command{Processor: p, runner: runner, match: match}
	return map[agent.Hook]engine.Processor{
		agent.OnPrompt:   {Prompt: c.onPrompt},
		agent.OnPreTool:  {PreTool: c.preTool},
		agent.OnPostTool: {PostTool: c.postTool},
		agent.OnStop:     {Stop: c.onStop},
	}[p.On], err
}

func (c *command) onPrompt(ctx context.Context, a *engine.Agent, prompt *event.Prompt) error {
	input := newHookInput(a, "UserPromptSubmit")
	input.Prompt = prompt.Text
	answer := c.run(ctx, a, input)
	if answer.Verdict != policy.Allow {
		return fmt.Errorf("the prompt was refused: %s", answer.Reason)
	}
	if added := cmp.Or(answer.context, answer.text); added != "" {
		prompt.Attachments = append(prompt.Attachments, llm.Block{Text: added})
	}
	return nil
}

func (c *command) preTool(ctx context.Context, a *engine.Agent, callID string, plan tool.Plan) policy.Decision {
	input := newHookInput(a, "PreToolUse")
	if !c.describeCall(input, callID, plan) {
		return policy.Decision{Verdict: policy.Allow}
	}
	return c.run(ctx, a, input).Decision
}

func (c *command) postTool(ctx context.Context, a *engine.Agent, callID string, plan tool.Plan, output *tool.Output) {
	input := newHookInput(a, "PostToolUse")
	if output.Failed || !c.describeCall(input, callID, plan) {
		return
	}
	input.ToolResponse = &toolResponse{Success: true, Stdout: output.Text}
	if answer := c.run(ctx, a, input); answer.Verdict != policy.Allow {
		output.Text, output.Failed = "The call ran, but "+answer.Reason+"\n\n"+output.Text, true
	} else if answer.context != "" {
		output.Text += "\n\n" + answer.context
	}
}

func (c *command) onStop(ctx context.Context, a *engine.Agent, lastWords string) (string, error) {
	input := newHookInput(a, "Stop")
	if a.Parent != nil {
		input.Event = "SubagentStop"
	}
	input.LastMessage, input.StopHookActive = lastWords, new(c.objections > 0)
	answer := c.run(ctx, a, input)
	if answer.Verdict == policy.Allow || answer.halts {
		return "", nil
	}
	if answer.stale {
		return "", errors.New(answer.Reason + "; " + answer.Remedy)
	}
	if c.objections++; c.objections > maxObjections {
		return "", fmt.Errorf("after %d more tries, %s", maxObjections, answer.Reason)
	}
	a.Notify("%s", plain.Line(answer.Reason, 300))
	return "You cannot stop yet: " + answer.Reason, nil
}

// describeCall adds a call to the input, if the command applies to it. A guard
// on bash sees another interpreter's call as the command that would do the same.
func (c *command) describeCall(input *hookInput, callID string, plan tool.Plan) bool {
	if !c.match.MatchString(plan.Action.Tool) {
		if plan.Action.Kind != policy.Execute || !c.match.MatchString("bash") {
			return false
		}
		plan = asShellCommand(plan)
	}
	input.setCall(callID, plan)
	return true
}

// scriptsFor holds the scripts in an isolated agent's copy to the digests of the originals.
// The command may name either.
func (c *command) scriptsFor(a *engine.Agent) []agent.Script {
	if len(a.Origins) == 0 {
		return c.Scripts
	}
	scripts := slices.Clip(c.Scripts)
	for _, script := range c.Scripts {
		if rel, inside := fsutil.Rel(a.Origins[0], script.Path); inside {
			scripts = append(scripts, agent.Script{Path: filepath.Join(a.Project, rel), Digest: script.Digest})
		}
	}
	return scripts
}

func (c *command) run(ctx context.Context, a *engine.Agent, input *hookInput) hookAnswer {
	if changed := trust.Changed(c.scriptsFor(a)); changed != "" {
		return hookAnswer{stale: true, Decision: policy.Decision{
			Reason: fmt.Sprintf("the processor at %s did not run, as %s has changed since this prompt began", c.Origin, changed),
			Remedy: "check that change, then trust it and give another prompt",
		}}
	}
	timeout := cmp.Or(c.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	dir := a.Dir
	if c.Dir != "" {
		dir = filepath.Join(a.Project, c.Dir)
	}
	stdin, _ := json.Marshal(input) // plain data
	var stdout, stderr boundedBuffer
	var exit sandbox.Exit
	process, err := c.runner.Start(sandbox.Command{
		Args: []string{sandbox.Shell(), "-c", c.Command}, Dir: dir, Stdin: stdin, Stdout: &stdout, Stderr: &stderr,
		Env: []string{"CADRE_PROJECT_DIR=" + a.Project, "CLAUDE_PROJECT_DIR=" + a.Project},
	})
	if err == nil {
		exit, err = process.Wait(ctx)
	}

	var answer hookAnswer
	switch said := strings.TrimSpace(stderr.String()); {
	case ctx.Err() != nil:
		answer.Reason = fmt.Sprintf("did not finish within %s", timeout)
	case err != nil:
		answer.Reason = "could not run: " + err.Error()
	case exit.Code == 2:
		answer.Reason = "objects: " + cmp.Or(said, noReason)
	case exit.Code != 0:
		answer.Reason = plain.Detailed("failed with "+exit.String(), said)
	default:
		answer = readHookOutput(stdout.String())
	}
	answer.Reason = plain.Clip(fmt.Sprintf("the processor at %s %s", c.Origin, answer.Reason), maxHookMessage)
	answer.context, answer.text = plain.Clip(answer.context, maxHookMessage), plain.Clip(answer.text, maxHookMessage)
	return answer
}

// A boundedBuffer drops what is past maxHookOutput.
type boundedBuffer struct{ kept bytes.Buffer }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	b.kept.Write(p[:min(len(p), maxHookOutput-b.kept.Len())])
	return len(p), nil
}

func (b *boundedBuffer) String() string { return b.kept.String() }
