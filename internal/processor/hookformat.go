package processor

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"cadre/internal/agent"
	"cadre/internal/engine"
	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/tool"
)

const noReason = "it gave no reason"

// hookInput is what a command reads on stdin. It uses Claude Code's names, so
// that hooks written for that tool work unchanged.
type hookInput struct {
	SessionID      string `json:"session_id"`
	TranscriptPath string `json:"transcript_path"`
	Dir            string `json:"cwd"`
	PermissionMode string `json:"permission_mode"`
	Event          string `json:"hook_event_name"`
	AgentID        string `json:"agent_id"`
	AgentType      string `json:"agent_type"`

	Prompt         string          `json:"prompt,omitempty"`
	ToolName       string          `json:"tool_name,omitempty"`
	ToolUseID      string          `json:"tool_use_id,omitempty"`
	ToolInput      json.RawMessage `json:"tool_input,omitempty"`
	ToolResponse   *toolResponse   `json:"tool_response,omitempty"`
	LastMessage    string          `json:"last_assistant_message,omitempty"`
	StopHookActive *bool           `json:"stop_hook_active,omitempty"`
}

type toolResponse struct {
	Success bool   `json:"success"`
	Stdout  string `json:"stdout"`
}

func newHookInput(a *engine.Agent, hookEvent string) *hookInput {
	root := a
	for root.Parent != nil {
		root = root.Parent
	}
	mode := string(a.Authority.Mode)
	if a.Authority.Mode == policy.Normal {
		mode = "default"
	}
	return &hookInput{
		SessionID: root.ID, TranscriptPath: a.Session.Store.Path(a.ID), Dir: a.Dir,
		PermissionMode: mode, Event: hookEvent, AgentID: a.ID, AgentType: a.Definition.Name,
	}
}

// setCall gives the arguments as the tool understood them, and the path that it
// will open, so that no other spelling gets past a guard.
func (in *hookInput) setCall(id string, plan tool.Plan) {
	in.ToolUseID, in.ToolName = id, cmp.Or(agent.ClaudeToolName(plan.Action.Tool), plan.Action.Tool)
	args := map[string]json.RawMessage{}
	encoded, _ := json.Marshal(plan.Args) // a struct of plain fields
	_ = json.Unmarshal(encoded, &args)
	if path := plan.Action.Path; path != "" {
		args["path"] = gjson.AppendJSONString(nil, filepath.ToSlash(path))
		args["file_path"] = args["path"]
	}
	in.ToolInput, _ = json.Marshal(args)
}

func asShellCommand(plan tool.Plan) tool.Plan {
	program := map[string]string{"python": "python3 -c", "applescript": "osascript -e"}[plan.Action.Tool]
	plan.Action.Tool = "bash"
	plan.Args = struct {
		Command string `json:"command"`
	}{program + " " + plain.ShellWord(plan.Action.Command)}
	return plan
}

// A hookAnswer is what a command said. The zero value blocks.
type hookAnswer struct {
	// Decision.Reason completes "the processor at PLACE ...".
	policy.Decision
	// context is for the model, and text is output that was not JSON.
	context, text string
	// halts says that the command wants no more work done.
	halts bool
	// stale says that the command did not run, and will not for the rest of this prompt.
	stale bool
}

// readHookOutput reads what a command printed before it exited with 0.
func readHookOutput(stdout string) hookAnswer {
	stdout = strings.TrimSpace(stdout)
	allow := policy.Decision{Verdict: policy.Allow}
	if !strings.HasPrefix(stdout, "{") {
		return hookAnswer{Decision: allow, text: stdout}
	}
	if !gjson.Valid(stdout) {
		return hookAnswer{Decision: policy.Decision{Reason: "printed JSON that is not valid"}}
	}
	output := gjson.Parse(stdout)
	specific := output.Get("hookSpecificOutput")
	reason := cmp.Or(specific.Get("permissionDecisionReason").Str, output.Get("reason").Str, output.Get("stopReason").Str, noReason)
	answer := hookAnswer{Decision: allow, context: specific.Get("additionalContext").Str, halts: output.Get("continue").Type == gjson.False}
	switch permission := specific.Get("permissionDecision").Str; {
	case answer.halts, permission == "deny", output.Get("decision").Str == "block":
		answer.Decision = policy.Decision{Reason: "objects: " + reason}
	case specific.Get("updatedInput").Exists():
		answer.Decision = policy.Decision{Reason: "wants to change the call's arguments, which a processor cannot do"}
	case permission == "ask":
		answer.Decision = policy.Decision{Verdict: policy.Ask, Reason: "asks for approval: " + reason, Remedy: "change that processor"}
	}
	return answer
}
