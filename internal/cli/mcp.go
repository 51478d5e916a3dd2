package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"cadre/internal/app"
	"cadre/internal/plain"
	"cadre/internal/tools/mcp"
	"cadre/internal/view"
)

const loginTime = 10 * time.Minute

func newMCPCommand(o *app.Options) *cobra.Command {
	var asJSON bool
	var timeout time.Duration
	list := &cobra.Command{
		Use:     "list",
		Short:   "Connect to each trusted MCP server, and show its state",
		Example: "  cadre mcp list\n  cadre mcp list --timeout 30s --json",
		Args:    cobra.NoArgs,
		RunE:    withApp(o, func(setup *app.App, _ []string) error { return listServers(setup, timeout, asJSON) }),
	}
	addJSONFlag(list, &asJSON)
	list.Flags().DurationVar(&timeout, "timeout", 10*time.Second, "wait for answers for this `DURATION`")

	command := &cobra.Command{Use: "mcp", Short: "List the MCP servers, and log in to them"}
	command.AddCommand(list,
		serverCommand(o, "login", "Log in to an MCP server with OAuth, in a browser", logIn),
		serverCommand(o, "logout", "Forget an MCP server's tokens", logOut))
	for _, sub := range command.Commands() {
		addDefinitionFlags(sub, o)
	}
	return command
}

func listServers(setup *app.App, timeout time.Duration, asJSON bool) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	cards, err := setup.Servers(ctx)
	if err != nil {
		return err
	}
	printNotices(setup.Notices())
	if asJSON {
		return printJSON(os.Stdout, cards)
	}
	if len(cards) == 0 {
		_, err := fmt.Println("There are no MCP servers. Add them under mcp_servers in config.yaml, or in the project's .mcp.json.")
		return err
	}
	table := view.NewTable(os.Stdout, "NAME", "STATE", "TOOLS", "PROMPTS", "TARGET", "FROM")
	var notices []string
	for _, c := range cards {
		table.Row(c.Name, string(c.State), strconv.Itoa(len(c.Tools)), strconv.Itoa(len(c.Prompts)), c.Target, strings.TrimPrefix(c.Origin, setup.Paths.Project+string(os.PathSeparator)))
		if notices = append(notices, c.Notices...); c.State == mcp.Starting {
			notices = append(notices, fmt.Sprintf("the MCP server %s gave no answer within %s; --timeout waits longer", c.Name, timeout))
		} else if c.Error != "" && (c.State != app.Untrusted || c.Agent != "") { // or else its file has a notice
			notices = append(notices, c.Error)
		}
	}
	defer printNotices(notices)
	return table.Flush()
}

func serverCommand(o *app.Options, name, short string, run func(*mcp.Server) error) *cobra.Command {
	return &cobra.Command{
		Use: name + " SERVER", Short: short, Example: "  cadre mcp " + name + " tracker", Args: cobra.ExactArgs(1),
		RunE: withApp(o, func(setup *app.App, args []string) error {
			server, err := setup.Server(args[0])
			if err != nil {
				return err
			}
			if err := run(server); err != nil {
				return failed(err)
			}
			return nil
		}),
	}
}

func logIn(server *mcp.Server) error {
	ctx, stop := untilSignal()
	defer stop()
	ctx, cancel := context.WithTimeoutCause(ctx, loginTime, fmt.Errorf("the login was not finished within %s", loginTime))
	defer cancel()
	err := server.Login(ctx, func(address string) {
		fmt.Fprintf(os.Stderr, "To log in, open this address in a browser on this machine:\n\n  %s\n\n", plain.Visible(address))
		opener := map[string]string{"darwin": "open", "windows": "rundll32 url.dll,FileProtocolHandler"}[runtime.GOOS]
		words := strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("BROWSER")), opener, "xdg-open"))
		if strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://") {
			_ = exec.Command(words[0], append(words[1:], address)...).Start() // the user has the address
		}
	})
	if err == nil {
		fmt.Fprintf(os.Stderr, "Logged in to %s.\n", plain.Visible(server.Name))
	}
	return err
}

func logOut(server *mcp.Server) error {
	was, err := server.Logout()
	if was {
		fmt.Fprintf(os.Stderr, "Logged out of %s.\n", plain.Visible(server.Name))
	} else if err == nil {
		fmt.Fprintf(os.Stderr, "You were not logged in to %s.\n", plain.Visible(server.Name))
	}
	return err
}
