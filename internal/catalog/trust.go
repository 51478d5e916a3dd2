package catalog

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cadre/internal/agent"
	"cadre/internal/fsutil"
	"cadre/internal/policy"
	"cadre/internal/provider"
	"cadre/internal/trust"
)

// define applies an item to its base. A project's file has its full effect only if the
// user trusts all that it asks for. Its prompt and its restrictions apply either way.
func (c *Catalog) define(it *item, base *agent.Definition) *agent.Definition {
	spec, paths := &it.read.Spec, c.options.Paths
	if it.file.plugin != nil {
		it.file.plugin.admit(spec, base, paths.Project)
		c.keepReadonly(it, base)
	}
	for i := range spec.AddProcessors {
		c.pin(&spec.AddProcessors[i], it)
	}
	for i := range spec.MCPServers {
		if it.Source == agent.Project {
			trust.PinServer(&spec.MCPServers[i], paths.Project, paths.Project)
		}
	}
	d := agent.Remix(base, spec)
	if it.Source != agent.Project {
		it.withheld = spec.Trust == policy.Autonomous && d.Untrusted && !spec.Untrusted
		return d
	}
	asks := asksOf(spec, base, d, paths.Project)
	if c.options.Trusts(it.Path, asks...) {
		return d
	}
	if it.withheld = len(asks) > 0; it.withheld {
		spec.Untrusted = true
		return agent.Remix(base, spec)
	}
	d.Untrusted = true
	return d
}

// pin fixes where a command runs, and the scripts that it runs. A project's runs beside its
// agents folder, so that it means the same, and is trusted the same, from every folder below.
func (c *Catalog) pin(p *agent.Processor, it *item) {
	if p.Command == "" {
		return
	}
	dir, project := c.options.Paths.Dir, c.options.Paths.Project
	if it.Source == agent.Project {
		for !fsutil.Within(dir, it.Path) && dir != project && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
		p.Dir, _ = fsutil.Rel(project, dir)
	}
	key := [2]string{dir, p.Command} // many agents may share one large program
	if _, known := c.scripts[key]; !known {
		c.scripts[key] = trust.Scripts(p.Command, dir, project)
	}
	p.Scripts = c.scripts[key]
}

// asksOf spells out all that a spec does beyond prompting and restricting. d is what it makes of base.
// Trust records hold digests of these sentences, so rewording one makes every user's trust lapse.
func asksOf(spec *agent.Spec, base, d *agent.Definition, project string) []string {
	var asks []string
	ask := func(format string, args ...any) { asks = append(asks, d.Name+" "+fmt.Sprintf(format, args...)) }
	if d.Profile.Trust == policy.Autonomous {
		ask("acts without asking, with %s", describeTools(d.Profile))
	}
	for _, model := range d.Models {
		if provider.StartsServer(model) {
			ask("starts llama-server outside the sandbox, and downloads the model if need be: %s", model)
		}
	}
	for _, p := range spec.AddProcessors {
		if p.Command == "" {
			continue
		}
		ask("runs a command outside the sandbox, on %s: %s%s", strings.TrimSpace(string(p.On)+" "+p.Match), p.Command, trust.DescribeScripts(p.Scripts, project))
	}
	for _, p := range base.Processors {
		replaced := slices.ContainsFunc(spec.AddProcessors, func(q agent.Processor) bool { return q.Name == p.Name && q.Command != "" })
		if p.IsGuard() && (replaced || slices.Contains(spec.RemoveProcessors, p.Name)) {
			ask("runs without the processor %s", p.Name)
		}
	}
	for _, s := range spec.MCPServers {
		for _, what := range trust.ServerAsks(s, project) {
			ask("%s", what)
		}
	}
	return asks
}

func describeTools(p policy.Profile) string {
	text := "all tools"
	if p.Tools.Restricted {
		text = "the tools [" + strings.Join(policy.Spell(p.Tools.Allow), ", ") + "]"
	}
	if held := slices.Concat(p.Tools.Deny, p.Tools.Ask); len(held) > 0 {
		text += ", but not [" + strings.Join(policy.Spell(held), ", ") + "]"
	}
	if p.NoNetwork {
		text += ", and no network"
	}
	return text
}
