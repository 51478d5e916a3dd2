package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"cadre/internal/app"
	"cadre/internal/document"
	"cadre/internal/eval"
)

// Limits far above real use.
const (
	maxRepeat   = 1000
	maxParallel = 64
)

type evalFlags struct {
	suite, against, junit, html string
	repeat, parallel            int
	shard                       eval.Shard
	minPassRate                 float64
	asJSON, merge               bool
}

func newAgentEvalCommand(o *app.Options) *cobra.Command {
	f := evalFlags{repeat: 1, parallel: 4, shard: eval.Shard{Index: 1, Of: 1}, minPassRate: 1}
	command := &cobra.Command{
		Use:   "eval NAME",
		Short: "Measure an agent on its eval cases, alone or against another",
		Long: `Run the cases of NAME.eval.yaml, beside the agent's file, each in a shadow of its own.
Each built-in agent comes with a suite. The limits apply to each run.

Exit codes: 0 the agent passed; 1 it did not; 2 bad usage, eval file or agent file.`,
		Example: `  cadre agent eval reviewer
  cadre agent eval api-reviewer --repeat 10 --against HEAD --html eval.html
  cadre agent eval api-reviewer --shard 1/4 --json > shard-1.json
  cadre agent eval --merge shard-*.json --junit eval.xml`,
		ValidArgsFunction: completeOneAgent(o, app.CanPick),
		RunE: func(command *cobra.Command, args []string) error {
			report, err := f.measure(command, o, args)
			if report == nil {
				return err
			}
			if err := f.publish(o, report); err != nil {
				return failed(err)
			}
			switch {
			case errors.Is(err, context.Canceled):
				return interrupted()
			case err != nil:
				printError(err)
			case report.Passes(f.minPassRate):
				return nil
			}
			return exitFailed
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.Func("repeat", "run each case `N` times (default 1)", upTo(&f.repeat, maxRepeat))
	flags.StringVar(&f.against, "against", "", "also measure `OTHER`: an agent, a model, or this agent at a git revision")
	flags.StringVar(&f.suite, "suite", "", "run the cases of this `FILE`, or of this other agent")
	flags.Func("jobs", "run `N` cases at once (default 4)", upTo(&f.parallel, maxParallel))
	flags.Func("min-pass-rate", "pass at this `RATE`, such as 90% (default 100%)", f.readRate)
	flags.Func("shard", "run only part `I/N` of the cases, counting from 1", f.readShard)
	flags.BoolVar(&f.merge, "merge", false, "run nothing, and join the --json files of all the shards")
	flags.StringVar(&f.junit, "junit", "", "also write JUnit XML to `FILE`")
	flags.StringVar(&f.html, "html", "", "also write a page with every run's trace to `FILE`")
	addJSONFlag(command, &f.asJSON)
	addLimitFlags(command, o)
	return command
}

func (f *evalFlags) readShard(text string) error {
	const most = 100_000
	index, of, _ := strings.Cut(text, "/")
	if upTo(&f.shard.Of, most)(of) != nil || upTo(&f.shard.Index, f.shard.Of)(index) != nil {
		return errors.New("give I/N, with I from 1 to N, such as 2/4")
	}
	return nil
}

func (f *evalFlags) readRate(text string) (err error) {
	number, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	if f.minPassRate, err = strconv.ParseFloat(number, 64); isPercent {
		f.minPassRate /= 100
	}
	if inRange := f.minPassRate >= 0 && f.minPassRate <= 1; err != nil || !inRange {
		return errors.New("give a rate such as 90% or 0.9")
	}
	return nil
}

// measure may return both the report of what finished, and why the rest did not.
func (f *evalFlags) measure(command *cobra.Command, o *app.Options, args []string) (*eval.Report, error) {
	if f.merge {
		for _, name := range []string{"repeat", "against", "suite", "shard", "model"} {
			if command.Flag(name).Changed {
				return nil, errors.New("--merge runs nothing, so --" + name + " belongs with each shard")
			}
		}
		if len(args) == 0 {
			return nil, errors.New("name the shards' files: cadre agent eval --merge shard-*.json")
		}
		for i, path := range args {
			args[i] = argumentPath(o, path)
		}
		return eval.Merge(args)
	}
	if err := cmp.Or(oneAgent(command, args), refuseEmpty(command, "against")); err != nil {
		return nil, err
	}
	ctx, stop := interruptible()
	defer stop()
	job, err := f.plan(ctx, *o, args[0])
	if err != nil {
		return nil, err
	}
	status := newStatusLine(os.Stderr, true)
	job.Notify, job.Progress = status.note, progressBar(status)
	report, err := job.Run(ctx)
	status.set("")
	if ctx.Err() != nil {
		err = context.Canceled
	} else if err != nil && report != nil && report.Subjects[0].Tally == (eval.Tally{}) {
		report = nil // nothing was measured
	}
	return report, err
}

func (f *evalFlags) plan(ctx context.Context, o app.Options, name string) (*eval.Job, error) {
	job := &eval.Job{Repeat: f.repeat, Parallel: f.parallel, Shard: f.shard, KeepTraces: f.asJSON || f.html != ""}
	setup, err := app.Open(o)
	if err != nil {
		return nil, err
	}
	if job.Suite, err = f.findSuite(setup, o, name); err != nil {
		return nil, err
	}
	o.Agent = name
	subject, err := setup.Subject(o, "")
	if err != nil {
		return nil, err
	}
	job.Contenders = []eval.Contender{{Label: subject.Definition.Name, Subject: subject}}
	if f.against != "" {
		rival, err := eval.Rival(ctx, setup, subject, f.against)
		if err != nil {
			return nil, err
		}
		if rival.Label == subject.Definition.Name {
			rival.Label += " again"
		}
		job.Contenders = append(job.Contenders, rival)
	}
	for i, c := range job.Contenders {
		job.Contenders[i].Subject = c.In(job.Suite.Home(setup.Paths))
	}
	return job, nil
}

func (f *evalFlags) findSuite(setup *app.App, o app.Options, name string) (*eval.Suite, error) {
	if strings.ContainsAny(f.suite, `./\`) {
		path, err := resolveArgument(&o, f.suite)
		if err != nil {
			return nil, err
		}
		return eval.Read(document.ReadLarge(path))
	}
	o.Agent = cmp.Or(f.suite, name)
	owner, err := setup.Subject(o, "")
	if err != nil {
		return nil, err
	}
	return eval.Find(owner.Definition, setup.Paths)
}

// progressBar draws on a terminal. A log gets a line at each tenth of a long eval.
func progressBar(status *statusLine) func(done, failed, total int) {
	const cells, long = 24, 20
	return func(done, failed, total int) {
		text := fmt.Sprintf("%d of %d runs · %d failed", done, total, failed)
		if full := done * cells / max(total, 1); status.shown {
			status.set(strings.Repeat("█", full) + strings.Repeat("░", cells-full) + " " + text)
		} else if total >= long && done > 0 && done*10/total > (done-1)*10/total {
			fmt.Fprintln(os.Stderr, text)
		}
	}
}

// publish writes the files first, since a closed pipe ends the program. A bad path loses no other result.
func (f *evalFlags) publish(o *app.Options, report *eval.Report) error {
	save := func(path string, render func() ([]byte, error)) error {
		if path == "" {
			return nil
		}
		data, err := render()
		if err != nil {
			return err
		}
		return saveFile(o, path, data)
	}
	return errors.Join(save(f.junit, report.JUnit), save(f.html, report.HTML), printReport(report, f.asJSON, report.Print))
}
