package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"cadre/internal/agent"
	"cadre/internal/app"
	"cadre/internal/document"
	"cadre/internal/policy"
)

// addDefinitionFlags adds the flags that choose which agents exist.
func addDefinitionFlags(command *cobra.Command, o *app.Options) {
	flags := command.PersistentFlags()
	flags.StringVar(&o.AgentsJSON, "agents", "", "define agents for this command, as `JSON`: {\"NAME\": {\"prompt\": ...}}")
	flags.StringArrayVar(&o.PluginDirs, "plugin-dir", nil, "also load the plugin in `DIR`, with its hooks and MCP servers")
	_ = command.MarkPersistentFlagDirname("plugin-dir")
}

// addAuthorityFlags adds the flags that choose the model, and what agents may do.
func addAuthorityFlags(command *cobra.Command, o *app.Options) {
	flags := command.PersistentFlags()
	flags.StringSliceVar(&o.Models, "model", nil, "use the model `PROVIDER/ID`; any more, after commas, are fallbacks")
	_ = command.RegisterFlagCompletionFunc("model", completeModels(o))
	addChoice(command, &o.Mode, "mode", "normal asks before changes, auto does not, plan changes nothing", policy.Normal, policy.Auto, policy.Plan)
	flags.Func("allow", "approve the calls that match `RULE`, such as edit or 'bash(go test *)'", addRules(&o.Allow, "--allow", agent.ParseRule))
	flags.Func("deny", "refuse the calls that match `RULE`, in every agent", addRules(&o.Deny, "--deny", agent.ParseRestriction))
}

func addAgentFlag(command *cobra.Command, o *app.Options) {
	command.Flags().StringVar(&o.Agent, "agent", "", "give the task to the agent `NAME` (default build)")
	_ = command.RegisterFlagCompletionFunc("agent", completeAgents(o))
}

func addResumeFlags(command *cobra.Command, o *app.Options) {
	command.Flags().StringVar(&o.Resume, "resume", "", "continue the conversation or sub-agent `ID`")
	command.Flags().BoolVarP(&o.Continue, "continue", "c", false, "continue this project's latest conversation")
}

func addLimitFlags(command *cobra.Command, o *app.Options) {
	flags := command.Flags()
	flags.Func("max-turns", "stop after `N` requests to models", positive(&o.Limits.MaxTurns, strconv.Atoi, "a whole number above zero, such as 20"))
	flags.Func("max-tokens", "stop after `N` tokens, each counted once", positive(&o.Limits.MaxTokens, strconv.Atoi, "a whole number above zero, such as 100000"))
	flags.Func("max-time", "stop after `DURATION`, such as 90s or 10m", positive(&o.Limits.MaxTime, time.ParseDuration, "a time with its unit, such as 90s or 10m"))
	flags.Func("max-cost", "stop after spending `USD`", positive(&o.Limits.MaxCostUSD, parseDollars, "US dollars above zero, such as 0.50"))
}

// addChoice adds a flag that takes one of a few words.
func addChoice[T ~string](command *cobra.Command, target *T, name, usage string, choices ...T) {
	words := make([]string, len(choices))
	for i, choice := range choices {
		words[i] = string(choice)
	}
	command.PersistentFlags().Func(name, fmt.Sprintf("`%s`: %s", strings.Join(words, "|"), usage), func(value string) error {
		i := slices.Index(words, strings.ToLower(strings.TrimSpace(value)))
		if i < 0 {
			return errors.New("use one of " + strings.Join(words, ", "))
		}
		*target = choices[i]
		return nil
	})
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

// addRules reads a flag's value as one rule, or several with commas between them.
func addRules(rules *[]policy.Rule, flag string, parse func(text, origin string) ([]policy.Rule, error)) func(string) error {
	return func(list string) error {
		texts := document.New(flag, "").Scalar(list, 0, 0).Words()
		if len(texts) == 0 {
			return errors.New("give a rule, such as edit or 'bash(go test *)'")
		}
		for _, text := range texts {
			parsed, err := parse(text, flag)
			if err != nil {
				return err
			} else if len(parsed) == 0 {
				return fmt.Errorf("cadre has no tool like %q", text)
			}
			*rules = append(*rules, parsed...)
		}
		return nil
	}
}

func positive[T ~int | ~int64 | ~float64](target *T, parse func(string) (T, error), expected string) func(string) error {
	return func(text string) (err error) {
		if *target, err = parse(strings.TrimSpace(text)); err != nil || *target <= 0 {
			return errors.New("give " + expected)
		}
		return nil
	}
}

func parseDollars(text string) (float64, error) {
	amount, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	if math.IsNaN(amount) || math.IsInf(amount, 0) {
		return 0, strconv.ErrRange
	}
	return amount, err
}

func addJSONFlag(command *cobra.Command, asJSON *bool) {
	command.Flags().BoolVar(asJSON, "json", false, "print JSON")
}

func addAskFlag(command *cobra.Command, ask *bool) {
	command.Flags().BoolVar(ask, "ask", false, "ask at the terminal about a call that needs approval, and do not refuse it")
}

func upTo(target *int, most int) func(string) error {
	return func(text string) (err error) {
		if *target, err = strconv.Atoi(strings.TrimSpace(text)); err != nil || *target < 1 || *target > most {
			return fmt.Errorf("give a whole number from 1 to %d", most)
		}
		return nil
	}
}

func checkRunFlags(command *cobra.Command, o app.Options) error {
	if err := refuseEmpty(command, "resume", "agent", "model"); err != nil {
		return err
	}
	if o.Resume != "" && o.Continue {
		return errors.New("--resume and --continue each choose a conversation; give only one")
	}
	return nil
}

// refuseEmpty fails for any of the named flags that was given an empty value, as an unset variable would give it.
func refuseEmpty(command *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := command.Flag(name); flag != nil && flag.Changed && slices.Contains([]string{"", "[]"}, flag.Value.String()) {
			return errors.New("--" + name + " is empty; give it a value, or leave it out")
		}
	}
	return nil
}
