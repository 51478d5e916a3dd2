package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"cadre/internal/agent"
	"cadre/internal/catalog"
	"cadre/internal/diag"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/llm"
	"cadre/internal/plain"
	"cadre/internal/tool"
	"cadre/internal/tools/delegate"
)

// An invocation is a command or a skill that the user has typed.
type invocation struct {
	catalog.Use
	// child is the agent that does the work, if that is not the root.
	child *agent.Definition
}

// invoked returns nil for a prompt that is just text, as one that starts with a path is.
func invoked(library *catalog.Library, prompt string) (*invocation, error) {
	rest, slashed := strings.CutPrefix(prompt, "/")
	if !slashed {
		return nil, nil
	}
	name := rest[:strings.IndexFunc(rest+" ", unicode.IsSpace)]
	_, noPath := os.Lstat("/" + name)
	if noPath == nil && strings.Contains(name, "/") {
		return nil, nil
	}
	switch t := library.Command(name); {
	case t == nil && (noPath == nil || strings.ContainsFunc(name, isNoPartOfName)):
		return nil, nil
	case t == nil:
		return nil, unknownCommand(library, name, name == rest)
	case t.Err != nil:
		return nil, t.Err
	case t.NotForPeople:
		return nil, fmt.Errorf("/%s is for models only; to type it, remove user-invocable from %s", name, t.Path)
	default:
		return &invocation{Use: catalog.Use{Template: t, Arguments: strings.TrimSpace(rest[len(name):])}}, nil
	}
}

func isNoPartOfName(r rune) bool {
	return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune("-_:", r)
}

// unknownCommand returns nil if the word may be a route, such as /health, that a sentence starts with.
func unknownCommand(library *catalog.Library, name string, isAlone bool) error {
	var names []string
	for t := range library.Commands() {
		names = append(names, t.Name, catalog.ShortName(t.Name))
	}
	const orText = "if it is just text, start the prompt with another word"
	outside := map[string]string{"team": "team run NAME TASK", "roles": "agent list", "agents": "agent list", "lint": "agent lint",
		"undo": "undo", "redo": "undo --redo", "history": "history", "models": "models", "trust": "trust", "help": "--help"}
	if command := outside[name]; command != "" && (isAlone || name == "team") {
		return fmt.Errorf("/%s works only on cadre's screen; elsewhere, run `cadre %s` (%s)", name, command, orText)
	}
	if near := diag.Suggest(name, names); near != "" && (isAlone || diag.Within(strings.ToLower(name), strings.ToLower(near), 1)) {
		return fmt.Errorf("there is no command /%s; did you mean /%s? (%s)", name, near, orText)
	} else if isAlone {
		return fmt.Errorf("there is no command /%s; write it in .cadre/commands/%[1]s.md, or %s", name, orText)
	}
	return nil
}

// bind applies the command to the root agent, for this prompt. An error means that it cannot start.
func (in *invocation) bind(root *engine.Agent, agents directory, kit *engine.Kit) error {
	in.Project, in.SessionID = root.Project, root.ID
	if _, err := in.Unrun(); err != nil {
		return err
	}
	if owner, _, _ := strings.Cut(in.Name, ":"); in.Source == agent.Plugin && agents.Lookup(owner+":"+in.Agent) != nil {
		in.Agent = owner + ":" + in.Agent // and not another plugin's of that name
	}
	if named := agents.Lookup(in.Agent); in.Fork || in.Agent != "" && (named == nil || named.Name != root.Definition.Name) {
		def, err := agents.Callable(cmp.Or(in.Agent, "general"))
		if err != nil {
			return fmt.Errorf("/%s is for another agent: %w", in.Name, err)
		}
		if in.child = new(*def); len(in.Models) > 0 && in.Granted() {
			in.child.Models = in.Models
		}
	} else if len(in.Models) > 0 {
		kit.Notices = append(kit.Notices, "/"+in.Name+" runs on the conversation's model; its own applies only in a child, as with context: fork")
	}
	root.Authority.Profile.Tools.Deny = slices.Concat(root.Authority.Profile.Tools.Deny, in.Deny)
	if in.child != nil { // even one that the root names in spawn
		in.child.Profile.Tools.Deny = slices.Concat(in.child.Profile.Tools.Deny, in.Deny)
	}
	if !in.Granted() {
		kit.Notices = append(kit.Notices, "/"+in.Name+" is not trusted as it stands, so its shell snippets, allowed-tools and model have no effect; "+
			"`cadre trust` shows those and allows them (for a plugin's, `cadre plugin update`)")
		return nil
	}
	root.Gate = root.Gate.Approving(in.Approvals())
	// Last, so that the prompt's guards have agreed, and an @ in the output attaches nothing.
	kit.Processors = append(kit.Processors, engine.Processor{Prompt: in.runSnippets})
	return nil
}

// runSnippets uses the agent's own shell, so the gate and the guards judge each snippet, and the kernel confines it.
func (in *invocation) runSnippets(ctx context.Context, a *engine.Agent, prompt *event.Prompt) (err error) {
	count := 0
	prompt.Text, err = in.Expand(func(command string) (string, error) {
		count++
		call := llm.Call{ID: "!" + strconv.Itoa(count), Name: "bash", Args: fmt.Appendf(nil, `{"command":%s}`, gjson.AppendJSONString(nil, command))}
		output := a.Use(ctx, call)
		a.Emit(&event.Result{Result: llm.Result{CallID: call.ID}, Tool: call.Name}) // only closes the call, for those who watch
		if output.Failed {
			a.Notify("in /%s, %s: %s", in.Name, plain.Line(command, 80), plain.Line(output.Text, 160))
		}
		return strings.TrimRight(output.Text, "\n"), ctx.Err()
	})
	return err
}

// perform has the root work on the command's text, or hand it to the child as a task call would.
func (in *invocation) perform(ctx context.Context, root *engine.Agent, prompt *event.Prompt) engine.Outcome {
	prompt.Typed = prompt.Text
	prompt.Text, _ = in.Unrun() // bind has tried it
	if in.child == nil {
		return root.Run(ctx, prompt)
	}
	prompt.To = in.child.Name
	attachments := prompt.Attachments
	return root.Lead(ctx, prompt, func(ctx context.Context) (engine.Outcome, error) {
		// The file chose the agent, and not the user, so the gate has a say.
		if err := root.Permit(ctx, tool.Plan{Action: delegate.Starting(in.child), Summary: in.child.Name}); err != nil {
			return engine.Outcome{}, fmt.Errorf("/%s cannot start %s: %w", in.Name, in.child.Name, err)
		}
		return handOver(ctx, root, engine.Launch{Definition: in.child, Title: prompt.Typed}, &event.Prompt{Text: prompt.Text, Attachments: attachments})
	})
}
