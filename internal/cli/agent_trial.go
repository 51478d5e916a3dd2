package cli

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"cadre/internal/app"
	"cadre/internal/event"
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
		return failed(err)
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
					fmt.Fprintf(os.Stderr, "recorded %s · %s · %s · %s changed\n", plain.Line(plain.Detailed(f.Status, t.Run.Reason), 4*lineWidth),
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
