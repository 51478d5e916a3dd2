package catalog

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cadre/internal/agent"
	"cadre/internal/catalog/dialect"
	"cadre/internal/diag"
	"cadre/internal/fsutil"
	"cadre/internal/policy"
)

// Lint returns the diagnostics of the agents, skills, commands and plugins in some files and folders or, given none,
// of all but the built-ins. They are in order of path and line.
func Lint(o Options, paths []string) ([]diag.Diagnostic, error) {
	var places, targets []string
	for _, p := range paths {
		place := filepath.Clean(fsutil.Abs(o.Paths.Dir, p))
		target, err := filepath.EvalSymlinks(place)
		if _, linkErr := os.Lstat(place); linkErr != nil {
			return nil, fmt.Errorf("cannot lint %s: %w", p, err)
		}
		places, targets = append(places, place), append(targets, cmp.Or(target, place))
	}
	c, err := load(o, slices.DeleteFunc(slices.Clone(places), holdsTemplates))
	if err != nil {
		return nil, err
	}
	named := slices.Concat(places, targets)
	isNamed := func(path string) bool {
		return len(paths) == 0 || slices.ContainsFunc(named, func(place string) bool { return fsutil.Within(place, path) })
	}
	wanted := func(f *file) bool { return f.source != agent.Builtin && (isNamed(f.path) || isNamed(f.target)) }
	var found []diag.Diagnostic
	for _, stray := range c.strays() {
		if isNamed(stray.Path) {
			found = append(found, stray)
		}
	}
	templates := slices.DeleteFunc(slices.Collect(c.templateFiles(true, slices.DeleteFunc(slices.Clone(places), func(place string) bool { return !holdsTemplates(place) })...)),
		func(f *file) bool { return !wanted(f) })
	found = append(found, c.lintTemplates(templates)...)
	for _, s := range c.shelves(false) {
		loose, _ := fs.Glob(os.DirFS(s.place), "*.md") // the pattern is valid
		for _, name := range loose {
			if path := filepath.Join(s.place, name); s.plugin == nil && dialect.IsAgentFile(name) && isNamed(path) {
				found = append(found, diag.Diagnostic{Path: path}.Saying(diag.Warning, "this file is not read, because a skill is a folder", "move it to NAME/"+skillFile))
			}
		}
	}
	for _, p := range c.plugins {
		found = append(found, slices.DeleteFunc(p.Diagnostics(), func(d diag.Diagnostic) bool { return !isNamed(d.Path) })...)
	}
	files, unread := slices.Concat(c.files, templates), diag.Error
	if slices.ContainsFunc(files, wanted) {
		unread = diag.Warning // a shell's * takes in a README too
	}
	for i, place := range places {
		if !slices.ContainsFunc(files, func(f *file) bool { return fsutil.Within(place, f.path) || fsutil.Within(targets[i], f.target) }) {
			found = append(found, diag.Diagnostic{Path: place}.Saying(unread, "no agent is read from here, so it was not checked",
				"name an agent's .md, .yaml, .toml or .json file, or a folder of them"))
		}
	}
	for _, f := range c.files {
		if wanted(f) {
			found = append(found, f.Diagnostics...)
		}
	}
	gate := policy.NewGate(policy.Setting{Project: o.Paths.Project, Home: o.Paths.Home, Resolve: fsutil.Resolve})
	for _, it := range c.items {
		if wanted(it.file) {
			found = append(append(found, it.Diagnostics...), c.review(it, gate)...)
		}
	}
	slices.SortFunc(found, func(a, b diag.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(found), nil
}

// holdsTemplates reports whether a path that Lint is given is meant as skills or commands, and not as agents.
func holdsTemplates(place string) bool { return isCommandPlace(place) || isSkillPlace(place) }

func isCommandPlace(place string) bool {
	return slices.ContainsFunc([]string{place, filepath.Dir(place)}, func(dir string) bool {
		return strings.TrimSuffix(filepath.Base(dir), "s") == "command" && filepath.Base(filepath.Dir(dir)) != "agents"
	})
}

func isSkillPlace(place string) bool {
	_, err := os.Lstat(filepath.Join(place, skillFile))
	return err == nil || filepath.Base(place) == skillFile || filepath.Base(place) == "skills"
}

// lintTemplates returns the faults of some skills and commands.
func (c *Catalog) lintTemplates(files []*file) (found []diag.Diagnostic) {
	taken := map[string]*Template{}
	for _, f := range files {
		t := c.read(f)
		found = append(found, t.Diagnostics...)
		warn := func(message, fix string) {
			found = append(found, diag.Diagnostic{Path: t.Path}.Saying(diag.Warning, message, fix))
		}
		if twin := taken[nameKey(t.Name)]; twin == nil {
			taken[nameKey(t.Name)] = t
		} else if twin.Source == t.Source && twin.Text != t.Text {
			warn(fmt.Sprintf("the name %q is used twice: %s shadows this file", t.Name, twin.Path), "rename or remove one of them")
		}
		if t.Agent != "" && c.lookup(t.Agent) == nil {
			warn(fmt.Sprintf("it is for the agent %q, but there is no such agent", t.Agent), c.suggest(t.Agent))
		}
	}
	return found
}

// review finds what is valid in an agent, and yet probably not meant.
func (c *Catalog) review(it *item, gate *policy.Gate) []diag.Diagnostic {
	var found []diag.Diagnostic
	warn := func(at diag.Diagnostic, message, fix string) {
		found = append(found, at.Saying(diag.Warning, message, fix))
	}
	a, d := it.read, it.Definition
	if twin := it.below; twin != nil && twin.Source == it.Source && c.parent(it) != twin {
		warn(a.NameAt, fmt.Sprintf("the name %q is used twice: this agent shadows the one in %s", it.Name, twin.read.File), "rename or remove one of them")
	}
	if d == nil || it.Disabled {
		return found
	}
	if d.Description == "" {
		warn(a.DescriptionAt, "the agent has no description", "add one that says when to use it: other agents choose by that")
	}
	if d.Prompt == "" {
		warn(a.NameAt, "the agent has no prompt", "write it below the front matter, or in system_prompt")
	}
	if tools := writers(gate, d); len(tools) > 0 && claimsReadOnly(d.Description) {
		warn(a.DescriptionAt, "the agent is described as read-only, but can change files with "+strings.Join(tools, ", "), "add trust: readonly")
	}
	for _, rule := range slices.Concat(a.Tools.Allow, a.Tools.Add) {
		if d.Profile.Trust == policy.Readonly && a.Trust == "" && d.RemixOf != "" && (rule.Tool == "write" || rule.Tool == "edit") {
			warn(a.ParentAt, "the agent names "+rule.Tool+", but cannot use it, since its parent is readonly", "add trust: supervised")
		}
	}
	inherited := a.Defaults.Processors
	if parent := c.parent(it); parent != nil {
		inherited = cmp.Or(parent.unbound, parent.Definition).Processors
	}
	for _, name := range a.RemoveProcessors {
		if !slices.ContainsFunc(inherited, func(p agent.Processor) bool { return p.Name == name }) {
			warn(a.NameAt, fmt.Sprintf("there is no processor named %q to remove", name), `"cadre agent show" lists an agent's processors`)
		}
	}
	for _, name := range a.Skills {
		if c.Skill(name) == nil {
			warn(a.NameAt, fmt.Sprintf("the agent starts with the skill %q, but there is no such skill", name), "add it, or remove it from skills")
		}
	}
	if a.Spawn != nil {
		for _, name := range a.Spawn.Names {
			if !strings.Contains(name, "*") && c.lookup(name) == nil {
				warn(a.NameAt, fmt.Sprintf("the agent may start %q, but there is no such agent", name), c.suggest(name))
			}
		}
	}
	return found
}

// writers returns the tools with which an agent can change files.
func writers(gate *policy.Gate, d *agent.Definition) []string {
	if d.Profile.Trust == policy.Readonly {
		return nil
	}
	var tools []string
	for tool, kind := range map[string]policy.Kind{"write": policy.Write, "edit": policy.Write, "bash": policy.Execute} {
		if gate.Offers(policy.Authority{Profile: d.Profile, Mode: policy.Normal}, tool, kind) {
			tools = append(tools, tool)
		}
	}
	slices.Sort(tools)
	return tools
}

func claimsReadOnly(description string) bool {
	text := strings.NewReplacer("-", " ", "’", "'").Replace(strings.ToLower(description))
	return strings.HasPrefix(text, "readonly") || slices.ContainsFunc([]string{
		"read only", "readonly agent", "is readonly", "never modifies", "never edits", "does not modify", "doesn't modify",
		"does not edit", "without modifying", "without making changes", "makes no changes",
	}, func(claim string) bool { return strings.Contains(text, claim) })
}
