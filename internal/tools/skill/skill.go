// Package skill lets an agent load skills, on demand or as it starts.
package skill

import (
	"cmp"
	"context"
	_ "embed" // for the description
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"cadre/internal/catalog"
	"cadre/internal/diag"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/tool"
)

//go:embed skill.txt
var description string

const (
	toolName = "skill"
	// listingBytes bounds the part of every request that lists skills.
	listingBytes = 8000
	// Descriptions in that list are cut at listedWidth.
	listedWidth   = 500
	maxSkillBytes = 100 << 10
)

// A Factory serves the agents that work on one prompt. It is safe for concurrent use.
type Factory struct {
	library *catalog.Library
	any     func() bool
	tools   sync.Map // by authority
}

// NewFactory does no work yet.
func NewFactory(library *catalog.Library) *Factory {
	return &Factory{library: library, any: sync.OnceValue(library.MayHaveSkills)}
}

type args struct {
	Name      string `json:"name,omitempty" alias:"skill,skill_name,command"`
	Arguments string `json:"arguments,omitempty" alias:"args" help:"Text for a skill that takes some"`
	Query     string `json:"query,omitempty" help:"Words to search for"`
}

// Tools returns the skill tool for an agent, which is unlisted or absent if it has no skills.
// Siblings share one, so that many children do not each read the skills.
func (f *Factory) Tools(gate *policy.Gate, a policy.Authority) []tool.Tool {
	if !f.any() {
		return nil
	}
	made, _ := f.tools.LoadOrStore(fmt.Sprint(a), sync.OnceValue(func() tool.Tool {
		usable := f.usable(gate, a)
		listing := list(usable)
		t := tool.New(toolName, policy.Internal, description+"\nSkills:\n"+listing, func(env tool.Env, args args) (tool.Plan, error) {
			return f.prepare(env, args, usable)
		})
		t.Unlisted = listing == ""
		return t
	}))
	return []tool.Tool{made.(func() tool.Tool)()}
}

// usable yields the skills that an agent may load.
func (f *Factory) usable(gate *policy.Gate, a policy.Authority) iter.Seq[*catalog.Template] {
	return func(yield func(*catalog.Template) bool) {
		if !gate.Offers(a, toolName, policy.Internal) {
			return
		}
		for t := range f.library.Skills() {
			if forModels(t) == nil && gate.Judge(a, loading(t)).Verdict != policy.Deny && !yield(t) {
				return
			}
		}
	}
}

func loading(t *catalog.Template) policy.Action { return policy.Action{Tool: toolName, Skill: t.Name} }

// forModels says why only a person may call for a skill, if that is so. Denials hold for a prompt, and so cannot begin within one.
func forModels(t *catalog.Template) error {
	if t.Err == nil && (t.NotForModels || len(t.Deny) > 0) {
		return fmt.Errorf("only the user can start the skill %s, by typing /%[1]s", t.Name)
	}
	return t.Err
}

// list describes as many skills as fit, and reads no others.
func list(skills iter.Seq[*catalog.Template]) string {
	var text strings.Builder
	for t := range skills {
		if text.Len() >= listingBytes {
			return text.String() + "There are more: find them with a query."
		}
		text.WriteString(describe(t, listedWidth))
	}
	return text.String()
}

func describe(t *catalog.Template, width int) string {
	return "- " + plain.Line(t.Name, 200) + ": " + plain.Line(t.Description, width) + "\n"
}

func (f *Factory) prepare(env tool.Env, a args, usable iter.Seq[*catalog.Template]) (tool.Plan, error) {
	answer := func(text string) func(context.Context, tool.Grant) (tool.Output, error) {
		return func(context.Context, tool.Grant) (tool.Output, error) { return tool.Output{Text: text}, nil }
	}
	if a.Name == "" && a.Query == "" {
		return tool.Plan{}, errors.New("give the name of a skill, or a query")
	} else if a.Name == "" {
		return tool.Plan{Summary: a.Query, Run: answer(search(slices.Collect(usable), a.Query))}, nil
	}
	t := f.library.Skill(strings.TrimPrefix(a.Name, "/"))
	if t == nil {
		var names []string
		for t := range usable {
			names = append(names, t.Name)
		}
		if near := diag.Suggest(a.Name, names); near != "" {
			return tool.Plan{}, fmt.Errorf("there is no skill %q; did you mean %q?", a.Name, near)
		}
		return tool.Plan{}, fmt.Errorf("there is no skill %q; search with a query", a.Name)
	}
	text, err := load(catalog.Use{Template: t, Arguments: a.Arguments, Project: env.Project, SessionID: env.AgentID})
	return tool.Plan{Action: loading(t), Summary: t.Name, Run: answer(text)}, err
}

func load(use catalog.Use) (string, error) {
	if err := forModels(use.Template); err != nil {
		return "", err
	}
	text, err := use.Unrun()
	if len(text) > maxSkillBytes {
		text = strings.ToValidUTF8(text[:maxSkillBytes], "") + "\n[The skill is cut here. Read " + use.Path + " for the rest.]"
	}
	return text, err
}

func search(skills []*catalog.Template, query string) string {
	words := func(t *catalog.Template) (string, string) { return t.Name, t.Description }
	return cmp.Or(tool.Best(skills, query, words, describe), "No skill matches. Try other words.")
}

// Preload puts the skills that an agent's file names in its system prompt. For that
// it needs no skill tool, but the rules that refuse a skill, or ask about it, still bind.
func (f *Factory) Preload(_ context.Context, a *engine.Agent, _ *event.Prompt) error {
	var texts []string
	authority := a.Authority
	authority.Profile.Tools.Restricted = false
	for _, name := range a.Definition.Skills {
		text, err := "", errors.New("there is no such skill")
		if t := f.library.SkillOf(a.Definition, name); t != nil {
			text, err = load(catalog.Use{Template: t, Project: a.Project, SessionID: a.ID})
			if decision := a.Gate.Judge(authority, loading(t)); decision.Verdict != policy.Allow {
				err = errors.New(decision.Reason)
			}
		}
		if err != nil {
			a.Notify("%s starts without the skill %s: %s", a.Definition.Name, name, plain.Line(err.Error(), 300))
		} else {
			texts = append(texts, text)
		}
	}
	a.SetSection("skills", strings.Join(texts, "\n\n"))
	return nil
}
