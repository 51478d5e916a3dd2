package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"cadre/internal/agent"
	"cadre/internal/app"
	"cadre/internal/config"
	"cadre/internal/plain"
	"cadre/internal/view"
)

// valueWidth keeps a field, its value and its file on one line of an ordinary terminal.
const valueWidth = 48

func newAgentShowCommand(o *app.Options) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "show NAME",
		Short:   "Show an agent as it will run, and the file that set each field",
		Example: "  cadre agent show reviewer\n  cadre agent show build --mode plan --json",
		Args:    oneAgent, ValidArgsFunction: completeOneAgent(o, app.CanPick),
		RunE: withRoster(o, func(setup *app.App, roster *app.Roster, args []string) error {
			sheet, err := roster.Sheet(args[0])
			if err != nil {
				return err
			}
			defer printNotices(slices.Concat(setup.Notices(), roster.Notices()))
			if asJSON {
				return printJSON(os.Stdout, sheet)
			}
			return showAgent(os.Stdout, setup.Paths, sheet)
		}),
	}
	addJSONFlag(command, &asJSON)
	return command
}

func showAgent(w io.Writer, paths config.Paths, s *app.Sheet) error {
	setBy := func(keys ...string) []string {
		var files []string
		for _, key := range keys {
			for _, file := range s.SetBy[key] {
				files = append(files, view.ShortPath(paths, file))
			}
		}
		return slices.Compact(files)
	}
	title := []string{s.Name, string(s.Source)}
	if s.Path != "" {
		title = append(title, view.ShortPath(paths, s.Path)+" ("+s.Dialect+" format)")
	}
	if s.ParentFile != "" {
		title = append(title, "remix of "+s.RemixOf+" ("+view.ShortPath(paths, s.ParentFile)+")")
	}
	summary := fmt.Sprintf("%s%s\n\n%s\nTools: %s\n", strings.Join(title, " · "), view.Standing(paths, s.Card), s.Effect, cmp.Or(strings.Join(s.Tools, ", "), "none"))
	if len(s.Missing) > 0 {
		summary += "Not available here: " + strings.Join(s.Missing, ", ") + "\n"
	}
	fmt.Fprintln(w, plain.Visible(summary))

	list := view.NewTable(w, "FIELD", "VALUE", "SET BY")
	for _, f := range fieldsOf(paths, s) {
		files := setBy(f.key)
		if f.key == "tools.allow" {
			files = setBy(f.key, "tools.add")
		}
		if len(files) == 0 {
			files = []string{"default"}
		}
		lines := view.Wrap(f.value, valueWidth)
		for i := range max(len(lines), len(files)) {
			list.Row(item([]string{f.key}, i), item(lines, i), item(files, i))
		}
	}
	if err := list.Flush(); err != nil {
		return err
	}
	prompt := "\nNo prompt."
	if s.Prompt != "" {
		prompt = fmt.Sprintf("\nPrompt, set by %s:\n\n%s", strings.Join(setBy("prompt"), " and "), s.Prompt)
	}
	_, err := fmt.Fprintln(w, plain.Visible(prompt))
	return err
}

// A field is one key of an agent file, with its value as people read it.
type field struct{ key, value string }

// fieldsOf leaves out the fields that have no value and no default.
func fieldsOf(paths config.Paths, s *app.Sheet) []field {
	commas := func(items []string) string { return strings.Join(items, ", ") }
	model := commas(append([]string{s.Model}, s.Fallbacks...))
	if s.RunsOn != "" && s.RunsOn != s.Model {
		model += " (here " + s.RunsOn + ")"
	}
	allow := "all"
	if s.Rules.Allow != nil {
		allow = cmp.Or(commas(s.Rules.Allow), "none")
	}
	var temperature string
	if s.Temperature != nil {
		temperature = fmt.Sprint(*s.Temperature)
	}
	memory := "false"
	if s.MemoryFile != "" {
		memory = view.ShortPath(paths, s.MemoryFile)
	}
	var metadata []byte
	if len(s.Metadata) > 0 {
		metadata, _ = json.Marshal(s.Metadata) // each value is JSON already
	}
	fields := []field{
		{"description", cmp.Or(s.Description, "none")},
		{"mode", string(s.Mode)},
		{"hidden", ifSet(s.Hidden)},
		{"model", model},
		{"temperature", temperature},
		{"max_output_tokens", ifSet(s.MaxOutputTokens)},
		{"effort", s.Effort},
		{"trust", string(s.Trust)},
		{"tools.allow", allow},
		{"tools.add", commas(s.Rules.Add)},
		{"tools.ask", commas(s.Rules.Ask)},
		{"tools.deny", commas(s.Rules.Deny)},
		{"spawn", cmp.Or(strings.Replace(commas(s.Spawn), "*", "any", 1), "none")},
		{"network", fmt.Sprint(s.Network)},
		{"isolation", string(s.Isolation)},
		{"memory", memory},
		{"limits.max_turns", ifSet(s.Limits.MaxTurns)},
		{"limits.max_tokens", ifSet(s.Limits.MaxTokens)},
		{"limits.max_tool_calls", ifSet(s.Limits.MaxToolCalls)},
		{"limits.max_time", ifSet(time.Duration(s.Limits.MaxTimeMS) * time.Millisecond)},
		{"limits.max_cost_usd", ifSet(s.Limits.MaxCostUSD)},
		{"limits.max_concurrent_children", ifSet(s.Limits.MaxConcurrentChildren)},
		{"processors", cmp.Or(commas(processorTexts(s.Processors)), "none")},
		{"output_schema", string(s.OutputSchema)},
		{"skills", commas(s.Skills)},
		{"mcp_servers", commas(s.MCPServers)},
		{"color", s.Color},
		{"version", s.Version},
		{"tags", commas(s.Tags)},
		{"metadata", string(metadata)},
	}
	return slices.DeleteFunc(fields, func(f field) bool { return f.value == "" })
}

func processorTexts(processors []agent.Processor) []string {
	texts := make([]string, len(processors))
	for i, p := range processors {
		switch texts[i] = p.Name; {
		case p.Untrusted:
			texts[i] += fmt.Sprintf(" (on %s, not trusted: %s)", p.On, p.Command)
		case p.Command != "":
			texts[i] += fmt.Sprintf(" (on %s: %s)", p.On, p.Command)
		case p.Threshold != 0:
			texts[i] += fmt.Sprintf("(%v)", p.Threshold)
		}
	}
	return texts
}

func ifSet[T comparable](value T) string {
	if value == *new(T) {
		return ""
	}
	return fmt.Sprint(value)
}

func item(items []string, i int) string {
	if i < len(items) {
		return items[i]
	}
	return ""
}
