package agent

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/match"

	"cadre/internal/policy"
)

// ParentPrompt stands for the parent's prompt within a remix's.
const ParentPrompt = "{{parent}}"

// Remix returns the agent that a spec makes of its parent, and changes neither.
// What an untrusted project has a hand in is never autonomous.
func Remix(parent *Definition, s *Spec) *Definition {
	d := *parent
	d.Name, d.Source, d.Path, d.RemixOf = s.Name, s.Source, s.Path, parent.Name
	d.Untrusted = parent.Untrusted || s.Untrusted
	d.SetBy = slices.Clone(parent.SetBy)
	r := remixer{&d, s}
	// Being hidden goes with a name, so a hidden base has visible remixes.
	if !strings.EqualFold(parent.Name, s.Name) {
		d.Hidden = false
		r.forget("hidden")
	}

	replace(r, "description", &d.Description, s.Description)
	if s.Prompt != "" && !strings.Contains(s.Prompt, ParentPrompt) {
		r.forget("prompt")
	}
	if r.adds("prompt", s.Prompt != "") {
		d.Prompt = strings.TrimSpace(strings.ReplaceAll(s.Prompt, ParentPrompt, parent.Prompt))
	}
	replace(r, "mode", &d.Mode, s.Mode)
	replaceIfSet(r, "hidden", &d.Hidden, s.Hidden)
	replaceList(r, "model", &d.Models, s.Models)
	replace(r, "temperature", &d.Sampling.Temperature, s.Sampling.Temperature)
	replace(r, "max_output_tokens", &d.Sampling.MaxOutputTokens, s.Sampling.MaxOutputTokens)
	replace(r, "effort", &d.Sampling.Effort, s.Sampling.Effort)

	replace(r, "limits.max_turns", &d.Limits.MaxTurns, s.Limits.MaxTurns)
	replace(r, "limits.max_tokens", &d.Limits.MaxTokens, s.Limits.MaxTokens)
	replace(r, "limits.max_tool_calls", &d.Limits.MaxToolCalls, s.Limits.MaxToolCalls)
	replace(r, "limits.max_time", &d.Limits.MaxTime, s.Limits.MaxTime)
	replace(r, "limits.max_cost_usd", &d.Limits.MaxCostUSD, s.Limits.MaxCostUSD)
	replace(r, "limits.max_concurrent_children", &d.Limits.MaxConcurrentChildren, s.Limits.MaxConcurrentChildren)

	replace(r, "isolation", &d.Isolation, s.Isolation)
	replaceList(r, "output_schema", &d.OutputSchema, s.OutputSchema)
	replaceList(r, "skills", &d.Skills, s.Skills)
	replaceIfSet(r, "memory", &d.Memory, s.Memory)
	replace(r, "color", &d.Color, s.Color)
	replace(r, "version", &d.Version, s.Version)
	replaceList(r, "tags", &d.Tags, s.Tags)
	if r.adds("metadata", len(s.Metadata) > 0) {
		d.Metadata = map[string]json.RawMessage{}
		maps.Copy(d.Metadata, parent.Metadata)
		maps.Copy(d.Metadata, s.Metadata)
	}
	r.authority()
	r.processors()
	r.servers()
	return &d
}

// Distrust returns a project's agent as it would have been read without trust.
func Distrust(d *Definition) *Definition {
	less := *d
	less.Untrusted, less.Processors = true, slices.Clone(d.Processors)
	for i, p := range less.Processors {
		less.Processors[i].Untrusted = p.Command != ""
	}
	if less.Profile.Trust == policy.Autonomous {
		less.Profile.Trust = policy.Supervised
	}
	return &less
}

// TrustedAs returns a stored agent with the commands and servers that its file has now.
// It stays autonomous only if the file still is, with the same tools.
func (d *Definition) TrustedAs(now *Definition) *Definition {
	next := *d
	isCommand := func(p Processor) bool { return p.Command != "" }
	next.Processors = slices.Concat(slices.DeleteFunc(slices.Clone(d.Processors), isCommand),
		slices.DeleteFunc(slices.Clone(now.Processors), func(p Processor) bool { return !isCommand(p) }))
	next.MCPServers, next.Untrusted = now.MCPServers, now.Untrusted
	if d.Untrusted && !now.Untrusted { // a model can start a server, and the stored ones were never agreed to
		next.Models = now.Models
	}
	was, is := d.Profile, now.Profile
	sameTools := was.Tools.Restricted == is.Tools.Restricted && slices.Equal(policy.Spell(was.Tools.Allow), policy.Spell(is.Tools.Allow))
	if was.Trust == policy.Autonomous && (is.Trust != policy.Autonomous || !sameTools) {
		next.Profile.Trust = policy.Supervised
	}
	return &next
}

// A remixer applies a spec to a copy of its parent.
type remixer struct {
	d *Definition
	s *Spec
}

// sets records that the spec replaces a field, if it does.
func (r remixer) sets(field string, does bool) bool {
	if does {
		r.forget(field)
	}
	return r.adds(field, does)
}

// adds records that the spec adds to a field, if it does.
func (r remixer) adds(field string, does bool) bool {
	if does {
		r.d.SetBy = append(r.d.SetBy, Setter{field, r.s.File})
	}
	return does
}

func (r remixer) forget(field string) {
	r.d.SetBy = slices.DeleteFunc(r.d.SetBy, func(by Setter) bool { return by.Field == field })
}

func replace[T comparable](r remixer, field string, old *T, value T) {
	if r.sets(field, value != *new(T)) {
		*old = value
	}
}

func replaceIfSet[T any](r remixer, field string, old, value *T) {
	if r.sets(field, value != nil) {
		*old = *value
	}
}

func replaceList[S ~[]E, E any](r remixer, field string, old *S, value S) {
	if r.sets(field, value != nil) {
		*old = value
	}
}

func (r remixer) authority() {
	p, changes := &r.d.Profile, r.s.Tools
	replace(r, "trust", &p.Trust, r.s.Trust)
	if r.d.Untrusted && p.Trust == policy.Autonomous {
		p.Trust = policy.Supervised
	}
	replaceIfSet(r, "spawn", &p.Spawn, r.s.Spawn)
	if r.sets("network", r.s.Network != nil) {
		p.NoNetwork = !*r.s.Network
	}

	named := slices.Concat(changes.Allow, changes.Add)
	if r.sets("tools.allow", changes.Replace) {
		p.Tools.Restricted, p.Tools.Allow = true, nil
		r.forget("tools.add")
	}
	r.adds("tools.add", len(changes.Add) > 0)
	for _, rule := range named {
		if rule.String() == "*" {
			p.Tools.Restricted = false
		} else {
			p.Tools.Allow = append(slices.Clip(p.Tools.Allow), rule)
		}
	}
	// Naming the tool frees it from a parent's spawn: false, as from any other denial.
	childless := p.Spawn.Restricted && len(p.Spawn.Names) == 0 && r.s.Spawn == nil && r.d.RemixOf != ""
	if r.sets("spawn", childless && slices.ContainsFunc(named, func(rule policy.Rule) bool { return rule.Tool == "task" })) {
		p.Spawn = policy.Spawn{}
	}
	if r.adds("tools.ask", len(changes.Ask) > 0) {
		p.Tools.Ask = slices.Concat(p.Tools.Ask, changes.Ask)
	}
	r.adds("tools.deny", len(changes.Deny) > 0)
	p.Tools.Deny = append(free(p.Tools.Deny, named), changes.Deny...)
	if p.Trust == policy.Readonly && !p.Tools.Restricted {
		p.Tools.Deny = append(p.Tools.Deny, narrowShell(p.Tools)...)
	}
}

// narrowShell keeps a readonly agent with no list of tools to the commands that its
// files name. Without a list, a pattern would give it the whole shell.
func narrowShell(tools policy.Toolset) []policy.Rule {
	whole := func(rule policy.Rule) bool { return rule.String() == "bash" }
	commands := slices.DeleteFunc(slices.Clone(tools.Allow), func(rule policy.Rule) bool { return rule.Tool != "bash" })
	if len(commands) == 0 || slices.ContainsFunc(commands, whole) || slices.ContainsFunc(tools.Deny, whole) {
		return nil
	}
	return []policy.Rule{{Tool: "bash", Except: commands, Origin: commands[0].Origin}}
}

// free returns what is left of a parent's denials once a remix has named some tools.
// Only a denial of all that was named gives way: naming read leaves read(secrets/**) denied.
func free(denials, named []policy.Rule) []policy.Rule {
	var left []policy.Rule
	for _, denial := range denials {
		freed := false
		for _, rule := range named {
			switch {
			case rule.String() == denial.String():
				freed = true
			case match.Match(rule.Tool, denial.Tool) && (denial.Pattern == "" || rule.Pattern != "" && match.Match(rule.Pattern, denial.Pattern)):
				denial.Except = append(slices.Clip(denial.Except), rule)
			}
		}
		if !freed {
			left = append(left, denial)
		}
	}
	return left
}

func (r remixer) processors() {
	if !r.adds("processors", len(r.s.AddProcessors)+len(r.s.RemoveProcessors) > 0) {
		return
	}
	list := slices.DeleteFunc(slices.Clone(r.d.Processors), func(p Processor) bool {
		return slices.Contains(r.s.RemoveProcessors, p.Name) && (!p.IsGuard() || !r.s.Untrusted)
	})
	for _, p := range r.s.AddProcessors {
		p.Untrusted = r.s.Untrusted && p.Command != ""
		named := func(q Processor) bool { return q.Name == p.Name }
		if i := slices.IndexFunc(list, named); i >= 0 && p.Untrusted && list[i].IsGuard() {
			list = append(list, p) // it cannot run, so it must not take the guard's place
		} else if i >= 0 {
			list[i] = p.over(list[i])
		} else if i := slices.IndexFunc(DefaultProcessors(), named); i >= 0 {
			list = append(list, p.over(DefaultProcessors()[i]))
		} else {
			list = append(list, p)
		}
	}
	r.d.Processors = list
}

// over fills the settings that p leaves out from the processor that it replaces.
func (p Processor) over(old Processor) Processor {
	p.Threshold = cmp.Or(p.Threshold, old.Threshold)
	p.Timeout = cmp.Or(p.Timeout, old.Timeout)
	return p
}

func (r remixer) servers() {
	if !r.adds("mcp_servers", len(r.s.MCPServers) > 0) {
		return
	}
	list := slices.Clone(r.d.MCPServers)
	for _, server := range r.s.MCPServers {
		server.Untrusted = r.s.Untrusted && (server.Command != "" || server.URL != "")
		list = append(slices.DeleteFunc(list, func(old MCPServer) bool { return old.Name == server.Name }), server)
	}
	r.d.MCPServers = list
}
