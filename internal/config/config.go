package config

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cadre/internal/agent"
	"cadre/internal/diag"
	"cadre/internal/document"
	"cadre/internal/fsutil"
	"cadre/internal/policy"
	"cadre/internal/provider"
)

// version is the newest format of config.yaml that this program reads.
const version = 1

// Config is the user's settings with the project's laid over them.
type Config struct {
	// Models holds the default model and then its fallbacks.
	Models       []string
	ModelAliases map[string]string
	Providers    map[string]provider.Settings
	Permissions  policy.Permissions
	Search       Search
	// Servers also holds those of an untrusted project, marked as such.
	Servers []agent.MCPServer
	// Withheld holds the paths of the project's files that ask for what the user has not trusted.
	Withheld []string
	// UnreadHooks holds the paths of Claude Code's settings files that have hooks.
	UnreadHooks []string
	Warnings    []diag.Diagnostic
}

// A Trust reports whether the user has agreed to all that one of the project's files asks for.
type Trust func(path string, asks ...string) bool

// Load reads the user's config.yaml and then the project's, from its root down, each with the .mcp.json and Claude Code's settings of its folder. Any may be missing.
// Of an untrusted project's, only the ask and deny rules count. An error is a diag.Diagnostic.
func Load(p Paths, trusts Trust) (*Config, error) {
	c := newConfig()
	if err := c.read(p.CadreHome, "", ".", func(string, ...string) bool { return true }); err != nil {
		return nil, err
	}
	if p.Home != "" && !slices.Contains(p.Folders(), p.Home) {
		if err := c.readClaudeSettings(p.Home, ".", "settings.json"); err != nil {
			return nil, err
		}
	}
	for _, dir := range slices.Backward(p.Folders()) {
		below, _ := fsutil.Rel(p.Project, dir)
		if err := c.readClaudeSettings(dir, filepath.ToSlash(below), "settings.json", "settings.local.json"); err != nil {
			return nil, err
		}
		c.readServerFile(p.Project, below, trusts)
		if folder := filepath.Join(dir, ".cadre"); !sameFolder(folder, p.CadreHome) {
			if err := c.read(folder, p.Project, filepath.ToSlash(below), trusts); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

func newConfig() *Config {
	return &Config{ModelAliases: map[string]string{}, Providers: map[string]provider.Settings{}}
}

func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// read reads the config in a folder. below is the part of the project that it belongs to. The user's has no project.
func (c *Config) read(folder, project, below string, trusts Trust) error {
	f := document.Read(filepath.Join(folder, "config.yaml"))
	if f.Missing() {
		// Passing over this spelling would drop its deny rules without a word.
		if f = document.Read(filepath.Join(folder, "config.yml")); f.Missing() {
			return nil
		}
	}
	root := f.YAML()
	root.CheckVersion(version)
	// What needs trust is read all the same, for its faults, but goes nowhere without it.
	granted, asks := c, asksOf(root)
	var servers []agent.MCPServer
	if n := root.Get("mcp_servers"); n != nil {
		var denials []policy.Rule
		servers, denials = readServers(n, failUnknown)
		if c.Permissions.Deny = append(c.Permissions.Deny, denials...); project != "" {
			asks = append(asks, pinServers(servers, project, below)...)
		}
	}
	if len(asks) > 0 && !trusts(f.Path, asks...) {
		granted, c.Withheld = newConfig(), append(c.Withheld, f.Path)
	}
	c.addServers(servers, granted == c)
	root.Fields([]string{"version", "model", "model_aliases", "providers", "permissions", "mcp_servers", "web_search"}, func(key string, value *document.Node) {
		switch key {
		case "model":
			if models := value.Words(); len(models) > 0 {
				granted.Models = models
			}
		case "model_aliases":
			granted.readAliases(value)
		case "providers":
			granted.readProviders(value)
		case "web_search":
			granted.Search = readSearch(value)
		case "permissions":
			c.readPermissions(value, granted, below)
		}
	})
	return c.keepFaults(f)
}

// keepFaults adds a file's diagnostics to the warnings, and returns its first error.
func (c *Config) keepFaults(f *document.File) error {
	for _, d := range f.Diagnostics {
		c.Warnings = append(c.Warnings, withoutSecret(d))
	}
	return failureOf(f)
}

func failureOf(f *document.File) error {
	if d, ok := errors.AsType[diag.Diagnostic](f.Err()); ok {
		return withoutSecret(d)
	}
	return nil
}

// asksOf spells out each setting that does more than restrict.
func asksOf(root *document.Node) []string {
	var asks []string
	var spell func(name string, n *document.Node)
	spell = func(name string, n *document.Node) {
		switch {
		case n == nil || n.Kind != document.Scalar && len(n.Children) == 0:
		case n.Kind == document.Map:
			for _, child := range n.Children {
				spell(name+"."+child.Key.Text, child)
			}
		default:
			asks = append(asks, "sets "+name+": "+strings.Join(n.Words(), ", "))
		}
	}
	for _, key := range []string{"model", "model_aliases", "providers", "web_search"} {
		spell(key, root.Get(key))
	}
	if permissions := root.Get("permissions"); permissions != nil {
		spell("permissions.allow", permissions.Get("allow"))
	}
	return asks
}

// withoutSecret drops the quoted line if it may hold a key, since errors end up in logs.
func withoutSecret(d diag.Diagnostic) diag.Diagnostic {
	line := strings.ReplaceAll(document.Fold(d.Source), "tokens", "")
	for _, sign := range []string{"key", "token", "secret", "password", "bearer", "authorization", "cookie", "@"} {
		if strings.Contains(line, sign) {
			d.Source = ""
		}
	}
	return d
}

func (c *Config) readAliases(n *document.Node) {
	for _, alias := range n.Entries() {
		if c.ModelAliases[alias.Key.Word()] = alias.Word(); alias.Word() == "" {
			alias.Fail(alias.Name()+" has no value", "name the model that it stands for")
		}
	}
}

func (c *Config) readPermissions(n *document.Node, granted *Config, below string) {
	n.Fields([]string{"allow", "ask", "deny"}, func(key string, value *document.Node) {
		switch key {
		case "allow":
			granted.Permissions.Allow = append(granted.Permissions.Allow, readRules(value, agent.ParseRule)...)
		case "ask":
			c.Permissions.Ask = append(c.Permissions.Ask, alsoFrom(below, readRules(value, agent.ParseRestriction))...)
		case "deny":
			c.Permissions.Deny = append(c.Permissions.Deny, alsoFrom(below, readRules(value, agent.ParseRestriction))...)
		}
	})
}

// alsoFrom adds what the paths in some restrictions mean from a folder below the project's root.
func alsoFrom(below string, rules []policy.Rule) []policy.Rule {
	for _, rule := range rules {
		fromRoot := strings.Contains(strings.TrimRight(rule.Pattern, "/"), "/") &&
			!strings.ContainsAny(rule.Pattern[:1], "/~") && !strings.HasPrefix(rule.Pattern, "**/")
		if below != "." && agent.TakesPath(rule.Tool) && fromRoot {
			rule.Pattern = "./" + path.Join(below, rule.Pattern)
			rules = append(rules, rule)
		}
	}
	return rules
}

func readRules(n *document.Node, parse func(text, origin string) ([]policy.Rule, error)) []policy.Rule {
	var all []policy.Rule
	for _, item := range n.Items() {
		rules, err := parse(item.Word(), item.Origin())
		if err != nil {
			item.Fail(agent.Explain(err))
		} else if len(rules) == 0 {
			item.Warn(fmt.Sprintf("cadre has no tool like %q, so this rule has no effect", item.Word()), "remove it")
		}
		all = append(all, rules...)
	}
	return all
}
