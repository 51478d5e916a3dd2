package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"cadre/internal/app"
	"cadre/internal/trace"
	"cadre/internal/trial"
)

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
