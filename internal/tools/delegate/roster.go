package delegate

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"cadre/internal/agent"
	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/tool"
)

const (
	// rosterBytes bounds the part of every request that lists agents other than the built-in ones.
	rosterBytes = 4000
	// Descriptions in that list are cut at listedWidth.
	listedWidth = 400
)

// Children yields the agents that one with the given authority may start, the most local first.
func Children(gate *policy.Gate, parent policy.Authority, directory Directory) iter.Seq[*agent.Definition] {
	return func(yield func(*agent.Definition) bool) {
		if !gate.Offers(parent, "task", policy.Delegate) {
			return
		}
		for _, def := range candidates(parent.Profile.Spawn, directory) {
			if def.Mode != agent.Primary && gate.Judge(parent, Starting(def)).Verdict != policy.Deny && !yield(def) {
				return
			}
		}
	}
}

// candidates spares an agent that names its children a walk of the whole directory.
func candidates(spawn policy.Spawn, directory Directory) []*agent.Definition {
	if !spawn.Restricted || slices.ContainsFunc(spawn.Names, func(name string) bool { return strings.Contains(name, "*") }) {
		return directory.Agents()
	}
	var named []*agent.Definition
	for _, name := range spawn.Names {
		if def := directory.Lookup(name); def != nil && !slices.Contains(named, def) {
			named = append(named, def)
		}
	}
	return named
}

// A Factory makes the tools of the agents that work on one prompt. It is safe for concurrent use.
type Factory struct {
	directory Directory
	listings  sync.Map // by authority
}

// NewFactory does no work yet.
func NewFactory(directory Directory) *Factory { return &Factory{directory: directory} }

// listing returns listRoster for an agent's children, or "" if it has none. Siblings
// share one, so that many children do not each walk a long directory.
func (r *Factory) listing(a policy.Authority, children iter.Seq[*agent.Definition]) string {
	list, _ := r.listings.LoadOrStore(fmt.Sprint(a), sync.OnceValue(func() string {
		if callable := slices.Collect(children); len(callable) > 0 {
			return listRoster(callable)
		}
		return ""
	}))
	return list.(func() string)()
}

// listRoster describes as many agents as fit.
// Those that ask to be used unprompted come first, as no search would find them.
func listRoster(callable []*agent.Definition) string {
	var proactive, others []*agent.Definition
	for _, def := range callable {
		if isProactive(def) {
			proactive = append(proactive, def)
		} else {
			others = append(others, def)
		}
	}
	var text strings.Builder
	text.WriteString("\nAgents:\n")
	room, leftOut := rosterBytes, 0
	for _, def := range append(proactive, others...) {
		if def.Source != agent.Builtin && room <= 0 {
			leftOut++
			continue
		}
		line := describe(def, listedWidth)
		if def.Source != agent.Builtin {
			room -= len(line)
		}
		text.WriteString(line)
	}
	if leftOut > 0 {
		fmt.Fprintf(&text, "There are %d more: find them with the agents tool.", leftOut)
	}
	return text.String()
}

func isProactive(def *agent.Definition) bool {
	description := strings.ToLower(def.Description)
	return strings.Contains(description, "proactively") || strings.Contains(description, "must be used") ||
		strings.Contains(description, "automatically invoke")
}

func describe(def *agent.Definition, width int) string {
	return "- " + def.Name + ": " + plain.Line(def.Description, width) + "\n"
}

func find(callable []*agent.Definition, query string) string {
	words := func(def *agent.Definition) (string, string) { return def.Name, def.Description }
	return cmp.Or(tool.Best(callable, query, words, describe), "No agent matches. Try other words.")
}
