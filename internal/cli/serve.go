package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"cadre/internal/app"
	"cadre/internal/serve"
)

func newServeCommand(o *app.Options) *cobra.Command {
	server := func(name, short string, run func(context.Context, app.Options, io.Reader, *os.File) error) *cobra.Command {
		command := &cobra.Command{
			Use: name, Short: short, Args: cobra.NoArgs,
			Example: fmt.Sprintf("  cadre serve %s\n  cadre serve %[1]s --mode auto --max-cost 1", name),
			Long:    short + ".\nThe other program starts this command, and talks to it on stdin and stdout. Limits count for each prompt.",
			RunE: func(command *cobra.Command, _ []string) error {
				if err := checkRunFlags(command, *o); err != nil {
					return err
				}
				if isTerminal(os.Stdin) {
					fmt.Fprintf(os.Stderr, "note: this waits for another program to speak %s on stdin; put `%s` in that program's settings\n", name, command.CommandPath())
				}
				signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a write to a client that has gone then fails, and agents stop in good order
				ctx, stop := interruptible()
				defer stop()
				return run(ctx, *o, os.Stdin, os.Stdout)
			},
		}
		addLimitFlags(command, o)
		return command
	}
	editor := server("acp", "Work inside an editor, by the Agent Client Protocol", serve.ACP)
	addAgentFlag(editor, o)
	editor.Flag("agent").Usage = "begin new sessions with the agent `NAME` (default build)"
	command := &cobra.Command{Use: "serve", Short: "Serve an editor (acp), or offer the agents as tools (mcp)"}
	command.AddCommand(editor, server("mcp", "Offer each callable agent as an MCP tool", serve.MCP))
	addAuthorityFlags(command, o)
	addDefinitionFlags(command, o)
	return command
}
