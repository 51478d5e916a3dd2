// Package cli is cadre's command line. It reads flags and shows events, and holds no policy.
package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"cadre/internal/app"
	"cadre/internal/diag"
)

// Main runs a command line, less the program's name, and returns the exit code.
func Main(args []string) int {
	root := NewRoot()
	root.SetArgs(expandPrint(root, args))
	err := root.Execute()
	if err == nil {
		return 0
	}
	if strings.HasPrefix(err.Error(), "unknown command") && !strings.Contains(err.Error(), "Did you mean") {
		err = fmt.Errorf(`%w; to give it a task, write: cadre run "TASK"`, err)
	}
	code := exitUsage
	if !errors.As(err, &code) {
		printError(err)
	}
	return int(code)
}

// NewRoot returns the tree of commands.
func NewRoot() *cobra.Command {
	options := new(app.Options)
	root := &cobra.Command{
		Use:   "cadre",
		Short: "A terminal coding agent whose agents are files",
		Long:  "A terminal coding agent whose agents are files. With no command, it opens the interactive screen.",
		Example: `  cadre
  cadre run "Why does TestParse fail?"
  git diff | cadre -p --agent reviewer "Review this change"`,
		Version:       app.ThisBuild().String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringVarP(&options.Dir, "directory", "C", ".", "work in `DIR`")
	root.PersistentFlags().BoolVar(&options.Trust, "trust", false, "trust this project's config and agents, for this command")
	_ = root.MarkPersistentFlagDirname("directory")
	root.SetFlagErrorFunc(explainFlagError)
	addScreen(root, options)
	root.AddCommand(newRunCommand(options), newAgentCommand(options), newTeamCommand(options), newHistoryCommand(options), newUndoCommand(options), newModelsCommand(options),
		newPluginCommand(options), newMCPCommand(options), newServeCommand(options), newTrustCommand(options), newDoctorCommand(options))
	finishHelp(root)
	return root
}

// expandPrint turns "cadre -p ..." into "cadre run -p ...", so that a prompt
// is never mistaken for a command.
func expandPrint(root *cobra.Command, args []string) []string {
	i := slices.IndexFunc(args, func(arg string) bool { return arg == "-p" || arg == "--print" })
	if i < 0 {
		return args
	}
	if command, _, _ := root.Find(args[:i]); command != root {
		return args
	}
	return append([]string{"run"}, args...)
}

func explainFlagError(command *cobra.Command, err error) error {
	fix := fmt.Sprintf("`%s --help` lists the flags", command.CommandPath())
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		if run, _, _ := command.Root().Find([]string{"run"}); !command.HasParent() && run.Flag(unknown.GetSpecifiedName()) != nil {
			fix = "it belongs to `cadre run`, and means nothing on the screen"
		} else if name := diag.Suggest(unknown.GetSpecifiedName(), names); name != "" {
			fix = "did you mean --" + name + "?"
		}
	} else if _, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return err
	}
	return fmt.Errorf("%w; %s", err, fix)
}

// withApp makes the body of a command that needs the project and its config.
func withApp(o *app.Options, run func(*app.App, []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		setup, err := app.Open(*o)
		if err != nil {
			return err
		}
		return run(setup, args)
	}
}

// withRoster is withApp for a command that works on the agents.
func withRoster(o *app.Options, run func(*app.App, *app.Roster, []string) error) func(*cobra.Command, []string) error {
	return withApp(o, func(setup *app.App, args []string) error {
		roster, err := setup.Roster(personIsHere())
		if err != nil {
			return err
		}
		return run(setup, roster, args)
	})
}
