// Package shell has the tools that run code: bash with its background jobs,
// python and applescript. They differ only in the interpreter that they start.
package shell

import (
	"context"
	_ "embed"
	"os/exec"
	"runtime"
	"sync"

	"cadre/internal/policy"
	"cadre/internal/sandbox"
	"cadre/internal/tool"
)

var (
	//go:embed bash.txt
	bashDescription string
	//go:embed job.txt
	jobDescription string
	//go:embed python.txt
	pythonDescription string
	//go:embed applescript.txt
	appleScriptDescription string
)

type bashArgs struct {
	Command    string  `json:"command" alias:"cmd"`
	Timeout    float64 `json:"timeout,omitempty" help:"Seconds. Default 120, at most 600, unless in the background."`
	Background bool    `json:"background,omitempty" alias:"run_in_background,is_background" help:"Return a job id at once. For servers and long runs."`
	Unconfined bool    `json:"unconfined,omitempty" help:"Ask the user to run it outside the sandbox. Only after the sandbox has blocked it."`
}

type pythonArgs struct {
	Code    string  `json:"code"`
	Timeout float64 `json:"timeout,omitempty" help:"Seconds"`
}

type appleScriptArgs struct {
	Script     string  `json:"script"`
	Timeout    float64 `json:"timeout,omitempty" help:"Seconds"`
	Unconfined bool    `json:"unconfined,omitempty" help:"Ask the user to run it outside the sandbox."`
}

// New returns bash, and job, which follows what bash left in the background.
func New(r *sandbox.Runner) []tool.Tool {
	sh := newShell(r)
	bash := tool.New("bash", policy.Execute, bashDescription, func(env tool.Env, a bashArgs) (tool.Plan, error) {
		return sh.plan(env, call{source: a.Command, timeout: a.Timeout, background: a.Background, unconfined: a.Unconfined})
	})
	return []tool.Tool{bash, tool.New("job", policy.Internal, jobDescription, sh.jobs.plan)}
}

// Run does what a call of bash would, for a command that no model asked for. A timeout of zero seconds is the default.
func Run(ctx context.Context, r *sandbox.Runner, dir, command string, timeout float64, grant tool.Grant) (tool.Output, error) {
	plan, err := newShell(r).plan(tool.Env{Dir: dir}, call{source: command, timeout: timeout})
	if err != nil {
		return tool.Output{}, err
	}
	return plan.Run(ctx, grant)
}

func newShell(r *sandbox.Runner) *interpreter {
	return &interpreter{runner: r, find: sync.OnceValue(sandbox.Shell), flags: []string{"-c", "--"}, argument: "command", jobs: &jobs{}, canUnconfine: true}
}

// Python returns the python tool, and whether Python is installed.
func Python(r *sandbox.Runner) (tool.Tool, bool) {
	names := []string{"python3", "python"}
	if runtime.GOOS == "windows" {
		names = []string{"py", "python"} // python3 there only opens the Store
	}
	python, ok := installed(r, "-c", "code", names...)
	return tool.New("python", policy.Execute, pythonDescription, func(env tool.Env, a pythonArgs) (tool.Plan, error) {
		return python.plan(env, call{source: a.Code, timeout: a.Timeout})
	}), ok
}

// AppleScript returns the applescript tool, and whether this is a Mac that can run it.
func AppleScript(r *sandbox.Runner) (tool.Tool, bool) {
	if runtime.GOOS != "darwin" {
		return tool.Tool{}, false
	}
	osascript, ok := installed(r, "-e", "script", "/usr/bin/osascript")
	osascript.canUnconfine = true
	return tool.New("applescript", policy.Execute, appleScriptDescription, func(env tool.Env, a appleScriptArgs) (tool.Plan, error) {
		return osascript.plan(env, call{source: a.Script, timeout: a.Timeout, unconfined: a.Unconfined})
	}), ok
}

func installed(r *sandbox.Runner, flag, argument string, names ...string) (*interpreter, bool) {
	var path string
	for _, name := range names {
		if found, err := exec.LookPath(name); err == nil {
			path = found
			break
		}
	}
	return &interpreter{runner: r, find: func() string { return path }, flags: []string{flag}, argument: argument}, path != ""
}
