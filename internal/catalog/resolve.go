package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cadre/internal/agent"
	"cadre/internal/catalog/dialect"
	"cadre/internal/diag"
	"cadre/internal/policy"
)

// Limits on remixes, far above real use.
const (
	maxRemixDepth  = 256
	maxPromptBytes = 2 << 20
)

// resolve gives an item its Definition or an error. The chain holds the remixes that wait for it.
func (c *Catalog) resolve(it *item, chain []*item) {
	if it.Definition != nil || it.Err != nil {
		return
	}
	it.resolving = true
	base := c.base(it, append(chain, it))
	if it.resolving = false; base == nil {
		return
	}
	if it.Dialect == dialect.OpenCode && (base.Name == "" || base.Source == agent.Builtin) {
		if base = c.withShared(it, base); base == nil {
			return
		}
	}
	if strings.Count(it.read.Prompt, agent.ParentPrompt)*len(base.Prompt) > maxPromptBytes {
		it.fail(fmt.Sprintf("with its parents' text, the prompt is longer than the limit of %d MiB", maxPromptBytes>>20), "include {{parent}} once")
		return
	}
	it.Definition = c.define(it, base)
	c.nameChildren(it.Definition)
	if it.Source == agent.Builtin && dialect.IsOpenCodeBuiltin(it.Name) {
		c.bind(it)
	}
}

// bind puts the restrictions of opencode.json, and nothing that it grants, on a built-in that OpenCode has too.
func (c *Catalog) bind(it *item) {
	it.unbound = it.Definition
	for _, shared := range c.shared {
		if shared.Err != nil {
			it.Definition = nil
			it.refuse(asDiagnostic(shared.Err))
			return
		}
		tools := agent.ToolChanges{Ask: shared.Tools.Ask, Deny: shared.Tools.Deny}
		if shared.Tools.Replace {
			rest := policy.Rule{Tool: "*", Except: slices.Concat(shared.Tools.Allow, shared.Tools.Add), Origin: shared.File}
			tools.Deny = append(slices.Clip(tools.Deny), rest)
		}
		it.Definition = agent.Remix(it.Definition, &agent.Spec{Name: it.Name, Source: it.Source, File: shared.File, Tools: tools})
		it.Definition.RemixOf = it.unbound.RemixOf
	}
}

// withShared lays the rules of opencode.json under one of OpenCode's agents. It refuses
// the item, and returns nil, if they are broken.
func (c *Catalog) withShared(it *item, base *agent.Definition) *agent.Definition {
	all := c.shared
	if it.file.plugin != nil {
		all = slices.Concat(all, it.file.plugin.shared)
	}
	for _, shared := range all {
		if shared.Err != nil {
			it.refuse(asDiagnostic(shared.Err))
			return nil
		}
		base = agent.Remix(base, &agent.Spec{Name: base.Name, File: shared.File, Tools: shared.Tools})
	}
	return base
}

// base returns the definition that an item starts from, or nil if it has refused the item.
func (c *Catalog) base(it *item, chain []*item) *agent.Definition {
	parent := c.parent(it)
	switch {
	case parent == nil && it.read.RemixOf == "" && strings.Contains(it.read.Prompt, agent.ParentPrompt):
		it.fail("the prompt includes a parent's, but the agent has no parent", "name one with remix_of, or remove {{parent}}")
		return nil
	case parent == nil && it.read.RemixOf == "":
		return it.read.Defaults
	case parent == nil:
		it.fail("there is no agent to remix in "+trail([]*item{it}, it.read.RemixOf), c.suggestParent(it))
		return nil
	case parent.resolving:
		cycle := chain[slices.Index(chain, parent):]
		twice := slices.Concat(cycle, cycle)
		for i, member := range cycle {
			member.fail("these remixes form a cycle: "+trail(twice[i:i+len(cycle)], member.Name), "make one of them start from another agent")
		}
		return nil
	}
	c.resolve(parent, chain)
	it.ParentFile = parent.read.File
	switch it.depth = parent.depth + 1; {
	case it.Err != nil:
	case it.depth > maxRemixDepth:
		it.fail(fmt.Sprintf("remixes are nested deeper than the limit of %d", maxRemixDepth), "start from an agent nearer the root")
	case parent.unbound != nil && (it.Source == agent.Builtin || it.Dialect == dialect.OpenCode):
		return parent.unbound // the one is not OpenCode's, and the other gets all of opencode.json under its own rules
	case parent.Err != nil:
		it.failWithParent(parent)
	default:
		return parent.Definition
	}
	return nil
}

// parent returns the item that another is a remix of, or nil.
func (c *Catalog) parent(it *item) *item {
	if it.read.RemixOf == "" {
		return c.amended(it)
	}
	key := nameKey(it.read.RemixOf)
	among := c.index
	// A project that is not trusted must not change the user's agents by taking their parent's name.
	if it.Source != agent.Project && c.outside.lookup(key) != nil && !c.options.Trusts(c.options.Paths.Project) {
		among = c.outside
	}
	parent := among.lookup(key)
	if parent != nil && nameKey(parent.Name) == nameKey(it.Name) {
		if parent = it.below; parent == nil && agent.AliasOf(key) != nameKey(it.Name) {
			parent = among.winners[agent.AliasOf(key)]
		}
	}
	// A built-in builds only on built-ins, so that shadowing one changes no other.
	for it.Source == agent.Builtin && parent != nil && parent.Source != agent.Builtin {
		parent = parent.below
	}
	return parent
}

// amended returns the definition that an OpenCode agent changes without saying so, or nil.
// OpenCode joins a file with the entry of the same name in opencode.json.
func (c *Catalog) amended(it *item) *item {
	below := it.below
	if below == nil || it.read.Overlay {
		return below
	}
	if it.Dialect == dialect.OpenCode && below.Dialect == dialect.OpenCode && below.Source == it.Source && below.file.isJSON() && !it.file.isJSON() {
		return below
	}
	return nil
}

func (c *Catalog) suggestParent(it *item) string {
	if nameKey(it.read.RemixOf) == nameKey(it.Name) {
		return "an agent's own name means the one that it shadows, and it shadows none"
	}
	return c.suggest(it.read.RemixOf)
}

// trail shows the first links and the last of a chain of remixes.
func trail(chain []*item, last string) string {
	const shown = 8
	var names []string
	for _, it := range chain[:min(len(chain), shown)] {
		names = append(names, it.Name)
	}
	if len(chain) > shown {
		names = append(names, "...")
	}
	return strings.Join(append(names, last), " -> ")
}

// failWithParent refuses a remix of a refused agent, and names the fault at the root.
func (it *item) failWithParent(parent *item) {
	it.refusedParent = parent
	chain := []*item{it}
	for parent.refusedParent != nil {
		chain, parent = append(chain, parent), parent.refusedParent
	}
	cause := asDiagnostic(parent.Err)
	it.fail(fmt.Sprintf("this remix needs an agent that was refused: %s: %s", trail(chain, parent.Name), cause.Message), "mend "+cause.Path)
}

func asDiagnostic(err error) diag.Diagnostic {
	d, _ := errors.AsType[diag.Diagnostic](err)
	return d
}

func (it *item) fail(message, fix string) {
	it.refuse(it.read.ParentAt.Saying(diag.Error, message, fix))
}

func (it *item) refuse(d diag.Diagnostic) {
	it.Err, it.Diagnostics = d, append(slices.Clip(it.Diagnostics), d)
}

// nameChildren adds the real names of the agents that spawn lists by another, since the gate knows only those.
func (c *Catalog) nameChildren(d *agent.Definition) {
	spawn := &d.Profile.Spawn
	for _, name := range spawn.Names {
		if child := c.lookup(name); child != nil && !strings.EqualFold(child.Name, name) && !slices.Contains(spawn.Names, child.Name) {
			spawn.Names = append(slices.Clip(spawn.Names), child.Name)
		}
	}
}
