package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"cadre/internal/policy"
	"cadre/internal/sandbox"
	"cadre/internal/tool"
)

const (
	defaultTimeout, maxTimeout = 120, 600 // seconds
	// maxSource is just under what Linux takes as one argument.
	maxSource = 128<<10 - 1
)

// An interpreter is a program that takes source code after some flags.
type interpreter struct {
	runner *sandbox.Runner
	find   func() string
	flags  []string
	// argument is the tool's name for the source.
	argument     string
	canUnconfine bool
	jobs         *jobs
	logs         logs
}

// A call is what the model asked of an interpreter.
type call struct {
	source                 string
	timeout                float64
	background, unconfined bool
}

func (in *interpreter) plan(env tool.Env, c call) (tool.Plan, error) {
	switch {
	case strings.TrimSpace(c.source) == "":
		return tool.Plan{}, fmt.Errorf("%s is empty", in.argument)
	case strings.Contains(c.source, "\x00"):
		return tool.Plan{}, fmt.Errorf("%s holds a NUL byte: write it as an escape", in.argument)
	case len(c.source) > maxSource:
		return tool.Plan{}, fmt.Errorf("%s is over 128 KB: write it to a file, and run that", in.argument)
	}
	limit, err := timeLimit(c.timeout, c.background)
	if err != nil {
		return tool.Plan{}, err
	}
	return tool.Plan{
		Action:  policy.Action{Command: c.source, Dir: env.Dir, Unconfined: c.unconfined},
		Summary: c.source,
		Lasts:   c.background,
		Run: func(ctx context.Context, grant tool.Grant) (tool.Output, error) {
			if err := ctx.Err(); err != nil {
				return tool.Output{}, err
			}
			start := func() (*execution, error) { return in.start(c.source, env.Dir, limit, grant) }
			if c.background {
				return in.jobs.add(env.AgentID, start)
			}
			e, err := start()
			if err != nil {
				return tool.Output{}, err
			}
			output := e.report(e.wait(ctx))
			output.Text += noteOnOrigin(env, c.source)
			return output, nil
		},
	}, nil
}

// noteOnOrigin keeps an isolated agent from taking a test of the original tree for one of its own work.
func noteOnOrigin(env tool.Env, source string) string {
	for _, origin := range slices.Backward(env.Origins) {
		if strings.Contains(strings.ReplaceAll(source, env.Project, ""), origin) {
			return "\n[" + origin + " is the original, without your changes. In commands, use your copy: " + env.Project + "]"
		}
	}
	return ""
}

// timeLimit cuts a timeout down instead of refusing it, since models that are
// used to milliseconds ask for far too much.
func timeLimit(seconds float64, background bool) (time.Duration, error) {
	usual, most := float64(defaultTimeout), float64(maxTimeout)
	if background {
		usual, most = math.MaxInt32, math.MaxInt32
	}
	if seconds < 0 {
		return 0, errors.New("timeout must be a positive number of seconds")
	}
	return time.Duration(min(cmp.Or(seconds, usual), most) * float64(time.Second)), nil
}

// An execution is a call that was started.
type execution struct {
	interpreter *interpreter
	process     *sandbox.Process
	output      *capture
	dir         string
	limit       time.Duration
	confinement *policy.Confinement
}

// An outcome is the state of an execution, in words for the model. A success needs none.
type outcome struct {
	status string
	failed bool
}

func (in *interpreter) start(source, dir string, limit time.Duration, grant tool.Grant) (*execution, error) {
	output := &capture{echo: grant.Echo, openLog: func() (*os.File, error) { return in.logs.create(in.runner) }}
	process, err := in.runner.Start(sandbox.Command{
		Args: slices.Concat([]string{in.find()}, in.flags, []string{source}), Dir: dir, Stdout: output, Stderr: output, Confinement: grant.Confinement,
	})
	return &execution{interpreter: in, process: process, output: output, dir: dir, limit: limit, confinement: grant.Confinement}, err
}

func (e *execution) wait(ctx context.Context) outcome {
	limited, cancel := context.WithTimeout(ctx, e.limit)
	defer cancel()
	exit, err := e.process.Wait(limited)
	e.output.end()
	switch {
	case err == nil && exit.Code == 0:
		return outcome{}
	case err == nil:
		return outcome{exit.String(), true}
	case ctx.Err() != nil:
		return outcome{"interrupted", true}
	case limited.Err() == nil:
		return outcome{err.Error(), true}
	}
	status := fmt.Sprintf("timed out after %g s, and was stopped", e.limit.Seconds())
	if e.interpreter.jobs != nil {
		status += "; if it needs longer, raise timeout or set background"
	}
	return outcome{status, true}
}

// report returns the output since the last report, and then the outcome.
func (e *execution) report(o outcome) tool.Output {
	var lines []string
	text := strings.TrimRight(e.output.take(), "\r\n")
	if text != "" {
		lines = append(lines, text)
	}
	if o.status != "" {
		lines = append(lines, "["+o.status+"]")
	}
	var hint string
	if e.confinement != nil && gitWasStopped(text) { // perhaps in a pipe, which succeeded
		hint = e.explainGit()
	}
	if hint == "" && o.failed && e.confinement != nil && looksRefused(text, e.confinement) {
		hint = explainRefusal(e.confinement, e.interpreter.canUnconfine)
	}
	if hint != "" {
		lines = append(lines, "["+hint+"]")
	}
	return tool.Output{Text: cmp.Or(strings.Join(lines, "\n"), "[no output]"), Failed: o.failed}
}
