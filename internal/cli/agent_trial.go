package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"cadre/internal/app"
	"cadre/internal/event"
	"cadre/internal/fsutil"
	"cadre/internal/plain"
	"cadre/internal/trace"
	"cadre/internal/trial"
	"cadre/internal/view"
)

// trialFlags are those of the commands that give one task to an agent in a shadow.
type trialFlags struct {
	task string
	ask  bool
	// output is the file for the trace, if there is one.
	output string
}

func (f *trialFlags) add(command *cobra.Command, o *app.Options) {
	command.ValidArgsFunction = completeOneAgent(o, app.CanPick)
	command.Flags().StringVarP(&f.task, "task", "t", "", "what the agent is to do; - reads the `TASK` from stdin")
	addLimitFlags(command, o)
	addAskFlag(command, &f.ask)
}

func addAskFlag(command *cobra.Command, ask *bool) {
	command.Flags().BoolVar(ask, "ask", false, "ask at the terminal about a call that needs approval, and do not refuse it")
}

// run has an agent do the task, and hands the result to show, unless it was interrupted.
func (f *trialFlags) run(command *cobra.Command, o app.Options, args []string, record bool, show func(*trace.Trace) error) error {
	if len(args) != 1 || strings.TrimSpace(f.task) == "" {
		return fmt.Errorf(`name one agent and give it a task: %s NAME --task "TASK"`, command.CommandPath())
	}
	prompt := &event.Prompt{Text: strings.TrimSpace(f.task)}
	setup, err := app.Open(o)
	if err == nil && f.task == "-" {
		prompt, err = readPrompt([]string{"-"}, os.Stdin, nil)
	}
	if err != nil {
		return err
	}
	o.Agent = args[0]
	subject, err := setup.Subject(o, "")
	if err != nil {
		return err
	}
	face, status, err := newTrialFace(f.ask)
	if err != nil {
		return err
	}
	ctx, stop := interruptible()
	defer stop()
	result, err := trial.Trial{Subject: subject, Task: prompt.Text, Face: face, Record: record, Hide: traceFile(&o, f.output)}.Run(ctx)
	if status.set(""); ctx.Err() != nil {
		return interrupted()
	} else if err != nil {
		return err
	}
	if err := show(result.Trace); err != nil {
		printError(err)
		return exitFailed
	}
	return exitFor(result.Outcome, false)
}

func interrupted() error {
	fmt.Fprintln(os.Stderr, "cadre: interrupted; the project is as it was")
	return exitInterrupted
}

// newTrialFace shows what the agents are doing on one passing line, and keeps only notices.
func newTrialFace(ask bool) (app.Face, *statusLine, error) {
	face, stderr, err := newFace(formatJSON, ask)
	status := newStatusLine(stderr, !ask)
	var tally event.Tally
	progress := newProgress(stderr, &tally)
	face.Observe = func(e event.Event) {
		tally.Add(e)
		if denial, ok := e.(*event.Denial); ok && denial.Unanswered {
			status.note(view.Unapproved(denial.Tool, denial.Summary, denial.Remedy))
		} else if notice, ok := e.(*event.Notice); ok {
			status.note(notice.Text)
		} else if account := tally.Account(e.Head().AgentID); account != nil && status.shown {
			if text := progress.Describe(e, account); text != "" {
				status.set(fmt.Sprintf("%s · %s · %s", account.Agent, plain.Count(tally.Turns, "turn"), text))
			}
		}
	}
	return face, status, err
}

// printReport prints a value as JSON, or else with print.
func printReport(value any, asJSON bool, write func(io.Writer, view.Page)) error {
	if asJSON {
		return printJSON(os.Stdout, value)
	}
	out := bufio.NewWriter(os.Stdout)
	write(out, view.PageOf(os.Stdout))
	return out.Flush()
}

// argumentPath returns the path that an argument names, which starts from -C.
func argumentPath(o *app.Options, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(o.Dir, path)
}

func resolveArgument(o *app.Options, path string) (string, error) {
	path, err := filepath.Abs(argumentPath(o, path))
	if err != nil {
		return "", err
	}
	return fsutil.Resolve(path)
}

// traceFile returns the path that an argument names, or "". An agent is not to find an earlier run's answers there.
func traceFile(o *app.Options, path string) string {
	if path != "" {
		path, _ = resolveArgument(o, path) // reading or writing it tells of a fault
	}
	return path
}

// saveFile replaces a file that the user named, whole or not at all.
func saveFile(o *app.Options, path string, data []byte) error {
	resolved, err := resolveArgument(o, path)
	if err == nil {
		err = fsutil.Replace(resolved, data)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

func newAgentTestCommand(o *app.Options) *cobra.Command {
	var flags trialFlags
	var asJSON bool
	command := &cobra.Command{
		Use:   "test NAME --task TASK",
		Short: "Try an agent in a throw-away copy of the project",
		Long: `Try an agent in a shadow: a throw-away copy of the project as it stands, in Auto mode.
It prints the phases of the run as a tree, the answer, and the diff that the agent
would have made. The exit codes are those of cadre run.`,
		Example: `  cadre agent test reviewer --task "Review the uncommitted change"`,
		RunE: func(command *cobra.Command, args []string) error {
			return flags.run(command, *o, args, asJSON, func(t *trace.Trace) error { return printReport(t, asJSON, t.Print) })
		},
	}
	flags.add(command, o)
	addJSONFlag(command, &asJSON)
	return command
}

func newAgentRecordCommand(o *app.Options) *cobra.Command {
	var flags trialFlags
	command := &cobra.Command{
		Use:   "record NAME --task TASK",
		Short: "Run an agent in a throw-away copy, and print a trace to replay",
		Long: `Run an agent in a shadow, and print its trace: the resolved agents, every reply, call
and result, and the final diff. A trace holds no key and no path of this machine.`,
		Example: `  cadre agent record reviewer --task "Review the uncommitted change" > trace.json`,
		RunE: func(command *cobra.Command, args []string) error {
			return flags.run(command, *o, args, true, func(t *trace.Trace) error {
				var encoded bytes.Buffer
				err := printJSON(&encoded, t)
				if flags.output == "" {
					_, err = encoded.WriteTo(os.Stdout)
				} else if err == nil {
					err = saveFile(o, flags.output, encoded.Bytes())
				}
				if f := t.Figures(); err == nil {
					fmt.Fprintf(os.Stderr, "recorded %s · %s · %s · %s changed\n", plain.Line(strings.TrimSuffix(string(f.Status)+": "+t.Run.Reason, ": "), 4*lineWidth),
						view.Spending(t.Totals(t.Run)), plain.Count(f.Calls, "call"), plain.Count(f.Files, "file"))
				}
				return err
			})
		},
	}
	flags.add(command, o)
	command.Flags().StringVarP(&flags.output, "output", "o", "", "write the trace to `FILE`, which stays as it was if the run is interrupted")
	return command
}

func newAgentReplayCommand(o *app.Options) *cobra.Command {
	var asJSON, offline, ask bool
	command := &cobra.Command{
		Use:   "replay TRACE",
		Short: "Check that an agent still behaves as it did in a trace",
		Long: `Play a trace's replies and results through today's rules, limits and processors. That
needs no key and no network, and runs none of the trace's commands. If the prompt, model
or tools have changed, the task is run live in a shadow, and the two runs are compared.

Exit codes: 0 the same behaviour; 1 a divergence; 2 bad usage, trace or agent file.`,
		Example: `  cadre agent replay trace.json
  cadre agent replay --offline --json trace.json`,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one trace: cadre agent replay trace.json")
			}
			recording, err := trace.Read(argumentPath(o, args[0]))
			if err != nil {
				return err
			}
			face, status, err := newTrialFace(ask)
			if err != nil {
				return err
			}
			ctx, stop := interruptible()
			defer stop()
			report, err := trial.Replay{Recording: recording, File: traceFile(o, args[0]), Options: *o, Offline: offline, Face: face, Notify: status.note, GoingLive: func(changes []trace.Change) {
				status.note("running the task live, after the change to " + trace.Told(changes) + "; --offline would not")
			}}.Run(ctx)
			if status.set(""); errors.Is(err, context.Canceled) {
				return interrupted()
			} else if err != nil {
				return err
			}
			if err := printReport(report, asJSON, report.Print); err != nil || report.Same {
				return err
			}
			return exitFailed
		},
	}
	command.Flags().BoolVar(&offline, "offline", false, "never call a model; a changed prompt, model or tools count as a divergence")
	addLimitFlags(command, o)
	addAskFlag(command, &ask)
	addJSONFlag(command, &asJSON)
	return command
}
