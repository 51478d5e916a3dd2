package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"cadre/internal/app"
	"cadre/internal/event"
	"cadre/internal/plain"
	"cadre/internal/transcript"
	"cadre/internal/view"
)

func newHistoryCommand(o *app.Options) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "history [ID]",
		Short: "List this project's conversations, or show one with its agents",
		Example: `  cadre history
  cadre history 3f9a1c07b2e4`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: withApp(o, func(setup *app.App, args []string) (err error) {
			out := bufio.NewWriter(os.Stdout)
			if len(args) == 1 {
				err = showConversation(out, setup.Store, args[0], asJSON)
			} else {
				err = listConversations(out, setup.Store, asJSON)
			}
			return cmp.Or(err, out.Flush())
		}),
	}
	addJSONFlag(command, &asJSON)
	return command
}

type conversationRow struct {
	ID      string       `json:"session_id"`
	Agent   string       `json:"agent"`
	Status  event.Status `json:"status"`
	Started time.Time    `json:"started"`
	Updated time.Time    `json:"updated"`
	Title   string       `json:"title"`
}

func listConversations(w io.Writer, store *transcript.Store, asJSON bool) error {
	rows := []conversationRow{}
	for entry, err := range store.Conversations() {
		if err != nil {
			printError(err)
			continue
		}
		rows = append(rows, conversationRow{entry.AgentID, entry.Agent, cmp.Or(entry.Status, view.Unfinished), entry.Time, entry.Updated.UTC(), entry.Title})
	}
	if asJSON {
		return printJSON(w, rows)
	}
	if len(rows) == 0 {
		fmt.Fprintln(os.Stderr, "This project has no conversations yet. `cadre run` starts one.")
		return nil
	}
	list := view.NewTable(w, "ID", "UPDATED", "AGENT", "STATUS", "FIRST PROMPT")
	for _, row := range rows {
		list.Row(row.ID, view.Moment(row.Updated), row.Agent, string(row.Status), plain.Line(row.Title, 60))
	}
	return list.Flush()
}

func showConversation(w io.Writer, store *transcript.Store, id string, asJSON bool) error {
	events, err := store.Read(id)
	if err != nil {
		return err
	}
	var tally event.Tally
	if err := view.AddFamily(&tally, store, events); err != nil {
		printError(err)
	}
	if asJSON {
		return printJSON(w, struct {
			Agents []agentResult `json:"agents"`
			Events []event.Event `json:"events"`
		}{agentResults(&tally), events})
	}
	printExchange(w, events)
	view.PrintFamily(w, &tally)
	return nil
}

// printExchange prints one agent's prompts and answers, with its progress between them.
func printExchange(w io.Writer, events []event.Event) {
	var tally event.Tally
	progress := newProgress(w, &tally)
	for _, e := range events {
		tally.Add(e)
		progress.show(e)
		switch e := e.(type) {
		case *event.Prompt:
			fmt.Fprintf(w, "> %s\n", strings.ReplaceAll(plain.Visible(e.Text), "\n", "\n> "))
		case *event.Reply:
			if len(e.Message.Calls()) == 0 && e.Message.Text() != "" {
				fmt.Fprintln(w, plain.Visible(e.Message.Text()))
			}
		case *event.End:
			if e.Status != event.Completed {
				fmt.Fprintln(w, plain.Visible(plain.Detailed(e.Status, e.Reason)))
			}
			fmt.Fprintln(w)
		}
	}
}
