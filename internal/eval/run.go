package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"cadre/internal/app"
	"cadre/internal/event"
	"cadre/internal/fsutil"
	"cadre/internal/llm"
	"cadre/internal/plain"
	"cadre/internal/trace"
	"cadre/internal/trial"
)

// hopeless is how many runs may fail to reach a model, while none has, before the rest are given up.
const hopeless = 5

// A Contender is an agent to be measured, under a label that tells it from the other.
type Contender struct {
	Label string
	*app.Subject
	// revision, if set, is a temporary folder that holds its files.
	revision string
}

// A Job is one shard of an eval.
type Job struct {
	Suite *Suite
	// Contenders holds the agent, and then any that it is held against.
	Contenders       []Contender
	Repeat, Parallel int
	Shard            Shard
	// KeepTraces puts each run's trace in the report.
	KeepTraces bool
	// Progress and Notify are called one at a time.
	Progress func(done, failed, total int)
	Notify   func(string)
}

// Run also returns a report with an error, of the runs that finished. It uses the contenders up.
func (j Job) Run(ctx context.Context) (*Report, error) {
	for _, c := range j.Contenders {
		defer os.RemoveAll(c.revision)
	}
	report, err := j.newReport()
	if err != nil {
		return nil, err
	}
	defer j.Contenders[0].Hold()() //nolint:errcheck // the results stand, however the server ends
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var mu sync.Mutex
	var done, failed, errored int
	total := len(report.Cases) * len(j.Contenders) * j.Repeat
	face := app.Face{Observe: func(e event.Event) {
		if notice, ok := e.(*event.Notice); ok {
			mu.Lock()
			defer mu.Unlock()
			j.Notify(notice.Text)
		}
	}}
	j.Progress(0, 0, total)
	var running sync.WaitGroup
	places := make(chan struct{}, j.Parallel)
	// Contenders take turns, so that a provider's bad minute falls on both.
	for i := 0; i < total && ctx.Err() == nil; i++ {
		c, which := report.Cases[i/len(j.Contenders)%len(report.Cases)], i%len(j.Contenders)
		places <- struct{}{}
		running.Go(func() {
			defer func() { <-places }()
			run, err := j.attempt(ctx, j.Suite.Cases[c.Index], j.Contenders[which].Subject, face)
			if err != nil {
				stop(fmt.Errorf("%s: %w", c.Name, err))
			}
			if ctx.Err() != nil {
				return
			}
			mu.Lock()
			defer mu.Unlock()
			c.Results[which].Runs = append(c.Results[which].Runs, run)
			if done++; !run.Passed {
				failed++
			}
			if run.Error != "" {
				errored++
			}
			if j.Progress(done, failed, total); errored == done && done >= hopeless && done < total {
				stop(fmt.Errorf("the first %d runs could not reach the model, so the rest are given up", done))
			}
		})
	}
	running.Wait()
	report.Unfinished = total - done
	report.sumUp()
	return report, context.Cause(ctx)
}

func (j Job) newReport() (*Report, error) {
	r := &Report{
		Format: reportName, Version: reportVersion, Suite: filepath.Base(j.Suite.Path), Digest: j.Suite.Digest,
		Repeat: j.Repeat, Shard: j.Shard, Cases: []*CaseReport{},
	}
	for _, c := range j.Contenders {
		model, err := c.Model()
		if err != nil {
			return nil, err
		}
		portable := trial.Portable(c.Paths) // a local model is named by its path
		r.Subjects = append(r.Subjects, &Summary{Identity: Identity{
			Label: trace.Relative(portable(c.Label)), Agent: c.Definition.Name, Model: trace.Relative(portable(model.Name())), Digest: trial.Digest(c.Subject),
		}})
	}
	for i, c := range j.Suite.Cases {
		if i%j.Shard.Of == j.Shard.Index-1 {
			r.Cases = append(r.Cases, &CaseReport{Index: i, Name: c.Name, Results: make([]Result, len(j.Contenders))})
		}
	}
	return r, nil
}

// attempt runs a case once. An error means that it could not be tried.
func (j Job) attempt(ctx context.Context, c *Case, subject *app.Subject, face app.Face) (*Run, error) {
	home := "."
	if c.Project == nil {
		home, _ = fsutil.Rel(subject.Paths.Project, subject.Paths.Dir)
	}
	planted := map[string]string{}
	for name, content := range c.Files {
		planted[path.Join(filepath.ToSlash(home), name)] = content
	}
	run := new(Run)
	var unchecked error
	result, err := trial.Trial{Subject: subject, Task: c.Task, Project: c.Project, Files: planted, Hide: j.Suite.Path, Face: face, Inspect: func(shadow *app.Shadow, result *trial.Result) {
		if _, isProviders := errors.AsType[*llm.Error](result.Outcome.Err); isProviders {
			run.Error = result.Trace.Run.Reason
			return
		}
		found := evidence{trace: result.Trace, answer: strings.TrimSpace(result.Outcome.Answer), describes: shadow.Gate().Describes}
		for _, f := range result.Trace.Files {
			rel, _ := filepath.Rel(home, f.Path)
			found.changed = append(found.changed, filepath.ToSlash(rel))
		}
		for _, failure := range c.Expect.unmet(found) {
			run.Failures = append(run.Failures, Failure{Message: trace.Relative(failure)})
		}
		for _, command := range c.Expect.Commands {
			output, err := shadow.Check(ctx, command, c.Expect.Timeout.Seconds())
			if unchecked = cmp.Or(unchecked, err); output.Failed {
				run.Failures = append(run.Failures, Failure{"command failed: " + plain.Line(strings.SplitN(command, "\n", 2)[0], 200), trace.Text(trace.Relative(result.Scrub(output.Text)))})
			}
		}
	}}.Run(ctx)
	if err = cmp.Or(err, unchecked); err != nil {
		return nil, err
	}
	run.Passed, run.Figures = run.Error == "" && len(run.Failures) == 0, result.Trace.Figures()
	if j.KeepTraces {
		run.Trace = result.Trace
	}
	return run, nil
}
