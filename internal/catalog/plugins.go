package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"cadre/internal/agent"
	"cadre/internal/catalog/dialect"
	"cadre/internal/fsutil"
	"cadre/internal/plugin"
	"cadre/internal/policy"
)

// A Library is the plugins as they were at one moment, and the means to find skills and
// commands. Those are read only when they are asked for. It is safe for concurrent use.
type Library struct {
	options Options
	plugins []*loadedPlugin
	skill   func(name string) *Template
}

type loadedPlugin struct {
	*plugin.Plugin
	// root and child are what it adds to the root agent, and to any other.
	root, child agent.Spec
	// shared holds what its opencode.json says, which is for its own agents only.
	shared []*dialect.Agent
	// withheld says that it would do more if the user agreed.
	withheld bool
}

// OpenLibrary reads the manifests of the plugins. One that is broken is an error, since it may have held guards.
func OpenLibrary(o Options) (*Library, error) {
	if o.Trusts == nil {
		o.Trusts = func(string, ...string) bool { return false }
	}
	plugins, err := findPlugins(o)
	if err != nil {
		return nil, err
	}
	l := &Library{options: o}
	l.skill = l.search(false)
	for _, found := range plugins {
		p := &loadedPlugin{Plugin: found}
		if p.root, p.child = dialect.ReadPlugin(p.Name, p.Hooks, p.Servers); p.Err() != nil {
			return nil, p.Err()
		}
		for _, spec := range []*agent.Spec{&p.root, &p.child} {
			if p.admit(spec, agent.Default(), o.Paths.Project); spec.Untrusted {
				*spec = agent.Spec{}
			}
		}
		l.plugins = append(l.plugins, p)
	}
	return l, nil
}

// findPlugins returns those of --plugin-dir, and then the installed ones of other names.
func findPlugins(o Options) (plugins []*plugin.Plugin, err error) {
	if o.only != nil {
		return []*plugin.Plugin{o.only}, nil
	}
	store := plugin.NewStore(o.Paths.CadreHome)
	for _, named := range o.PluginDirs {
		dir, err := filepath.EvalSymlinks(fsutil.Abs(o.Paths.Dir, named))
		if info, statErr := os.Stat(dir); err != nil || statErr != nil || !info.IsDir() {
			return nil, fmt.Errorf("there is no plugin folder at %s", filepath.Clean(fsutil.Abs(o.Paths.Dir, named)))
		}
		plugins = append(plugins, store.Read(dir, filepath.Base(dir)))
	}
	if o.Paths.CadreHome == "" {
		return plugins, nil
	}
	installed, err := store.List()
	for _, in := range installed {
		if !slices.ContainsFunc(plugins[:len(o.PluginDirs)], func(p *plugin.Plugin) bool { return nameKey(p.Name) == nameKey(in.Name) }) {
			p, err := store.Open(in)
			if err != nil {
				return nil, err
			}
			plugins = append(plugins, p)
		}
	}
	return plugins, err
}

// admit marks a spec as untrusted unless the user has agreed to what it asks for, and then fills in the plugin's
// paths. The asks come first, so that they read the same wherever the plugin lies.
func (p *loadedPlugin) admit(spec *agent.Spec, base *agent.Definition, project string) {
	if spec.Untrusted = !p.Grants(asksOf(spec, base, agent.Remix(base, spec), project)...); spec.Untrusted {
		p.withheld = true
	}
	variables := p.variables()
	spec.Prompt = fill(spec.Prompt, variables.lookup)
	for i, hook := range spec.AddProcessors {
		if hook.Command != "" {
			if filled, err := fillShell(hook.Command, variables.lookup); err == nil { // else the variables serve
				hook.Command = filled
			}
			spec.AddProcessors[i].Command = fmt.Sprintf("export CLAUDE_PLUGIN_ROOT=%s CLAUDE_PLUGIN_DATA=%s; %s", quote(p.Dir), quote(p.Data), hook.Command)
		}
	}
	variables["CLAUDE_PROJECT_DIR"] = project
	for i := range spec.MCPServers {
		s := &spec.MCPServers[i]
		s.Command, s.URL = fill(s.Command, variables.lookup), fill(s.URL, variables.lookup)
		for i, arg := range s.Args {
			s.Args[i] = fill(arg, variables.lookup)
		}
		for _, pairs := range []map[string]string{s.Env, s.Headers} {
			for name, value := range pairs {
				pairs[name] = fill(value, variables.lookup)
			}
		}
		if s.Command != "" {
			env := maps.Clone(variables)
			maps.Copy(env, s.Env)
			s.Env = env
		}
	}
}

// keepReadonly holds a plugin's agent to reading if it takes the name of a built-in that only reads, until
// the user agrees: their remixes, commands and habits rely on that name.
func (c *Catalog) keepReadonly(it *item, base *agent.Definition) {
	builtin := it
	for builtin.below != nil {
		builtin = builtin.below
	}
	if builtin.Source != agent.Builtin || it.Disabled {
		return
	}
	c.resolve(builtin, nil)
	p, spec := it.file.plugin, &it.read.Spec
	if cmp.Or(builtin.unbound, builtin.Definition).Profile.Trust == policy.Readonly && len(writers(policy.NewGate(policy.Setting{Resolve: fsutil.Resolve}), agent.Remix(base, spec))) > 0 &&
		!p.Grants(it.Name+" can change files, in place of the built-in agent that cannot") {
		spec.Trust, p.withheld = policy.Readonly, true
	}
}

func (p *loadedPlugin) variables() variables {
	return variables{"CLAUDE_PLUGIN_ROOT": p.Dir, "CLAUDE_PLUGIN_DATA": p.Data}
}

// Hooks returns the commands that plugins add to the pipeline of the root agent, or of any other.
func (l *Library) Hooks(isRoot bool) (hooks []agent.Processor) {
	for _, p := range l.plugins {
		if isRoot {
			hooks = append(hooks, p.root.AddProcessors...)
		} else {
			hooks = append(hooks, p.child.AddProcessors...)
		}
	}
	return hooks
}

// Servers returns the plugins' MCP servers that the user has agreed to, and what their entries deny.
func (l *Library) Servers() (servers []agent.MCPServer, denials []policy.Rule) {
	for _, p := range l.plugins {
		servers, denials = append(servers, p.root.MCPServers...), append(denials, p.root.Tools.Deny...)
	}
	return servers, denials
}

// SamePluginFile reports whether two paths are those of one installed file, in any versions of its plugin.
func (l *Library) SamePluginFile(a, b string) bool {
	store := plugin.NewStore(l.options.Paths.CadreHome)
	return store.Identify(a) != "" && store.Identify(a) == store.Identify(b)
}

func (l *Library) notices() []string {
	var names []string
	for _, p := range l.plugins {
		if p.withheld {
			names = append(names, p.Name)
		}
	}
	if names == nil {
		return nil
	}
	return []string{"you have not agreed to what some plugins ask for (" + some(names) + "), so that has no effect; `cadre plugin update NAME` shows it and asks"}
}
