// Package plugin installs plugins, and reads what their manifests say. It runs nothing of theirs.
package plugin

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"cadre/internal/diag"
	"cadre/internal/document"
)

// The files that describe plugins. listingFile is cadre's own: it holds what a marketplace said of the plugin.
const (
	manifestDir     = ".claude-plugin"
	manifestFile    = manifestDir + "/plugin.json"
	marketplaceFile = manifestDir + "/marketplace.json"
	listingFile     = manifestDir + "/cadre-listing.json"
)

// A Plugin is a folder of agents, skills, commands, hooks and MCP servers.
type Plugin struct {
	Name, Version, Description string
	// Dir has its links resolved. Data is a folder, which may not exist yet, that outlasts updates.
	Dir, Data string
	// Agents, Commands and Skills list files and folders, which need not exist.
	Agents, Commands, Skills []string
	// IsCollection says that it has no manifest and no agents folder. Folders such as a project has then count
	// too, and Agents is for want of those.
	IsCollection bool
	// Hooks holds maps of events, and Servers maps of MCP servers, in Claude Code's form.
	Hooks, Servers []*document.Node
	// Grants reports whether the user has agreed to some things that the plugin asks for.
	Grants func(asks ...string) bool

	files []*document.File
}

// Read reads the plugin in a resolved folder, and calls it name if it gives itself none. Its faults are in Err.
func (s Store) Read(dir, name string) *Plugin {
	p := &Plugin{Dir: dir, Grants: func(...string) bool { return true }}
	var manifests []*document.Node
	for _, rel := range []string{manifestFile, listingFile} {
		if n := p.open(filepath.Join(dir, rel)); n != nil {
			manifests = append(manifests, n)
		}
	}
	hooks, servers := []string{filepath.Join(dir, "hooks", "hooks.json")}, []string{filepath.Join(dir, ".mcp.json")}
	p.Name = name
	for _, manifest := range manifests {
		for _, value := range manifest.Entries() {
			switch key := document.Fold(value.Key.Text); key {
			case "name":
				p.Name = readName(value)
			case "version":
				p.Version = value.Word()
			case "description":
				p.Description = value.Prose()
			case "agents":
				p.Agents = append(p.Agents, p.paths(value, nil)...)
			case "commands":
				p.Commands = append(p.Commands, p.paths(value, nil)...)
			case "skills":
				p.Skills = append(p.Skills, p.paths(value, nil)...)
			case "hooks":
				hooks = append(hooks, p.paths(value, &p.Hooks)...)
			case "mcpservers":
				servers = append(servers, p.paths(value, &p.Servers)...)
			case "lspservers", "outputstyles", "userconfig", "dependencies", "channels", "monitors", "workflows":
				value.Key.Warn(value.Name()+" has no effect in cadre", "")
			default:
				if diag.Within(key, "hooks", 1) {
					value.Key.Fail(fmt.Sprintf("unknown key %q, which may have been meant to hold guards", value.Name()), `did you mean "hooks"?`)
				}
			}
		}
	}
	p.Hooks, p.Servers = p.gather(p.Hooks, hooks, "hooks"), p.gather(p.Servers, servers, "mcpServers")
	p.addUsualPlaces(len(manifests) > 0)
	p.Data = filepath.Join(s.dir, "data", strings.ToLower(p.Name))
	return p
}

// addUsualPlaces follows Claude Code: listed agents and commands replace their folders, and listed skills add to
// theirs, unless the plugins of a marketplace share it.
func (p *Plugin) addUsualPlaces(hasManifest bool) {
	in := func(rel string) string { return filepath.Join(p.Dir, rel) }
	has := func(rel string) bool { _, err := os.Stat(in(rel)); return err == nil }
	isOneSkill := has("SKILL.md") && !has("skills") && p.Skills == nil
	if isOneSkill {
		p.Skills = []string{p.Dir}
	} else if p.Skills == nil || !has(marketplaceFile) {
		p.Skills = append(p.Skills, in("skills"))
	}
	if p.IsCollection = !hasManifest && !isOneSkill && !has("agents"); p.IsCollection {
		p.Agents = []string{p.Dir}
		if market := p.open(in(marketplaceFile)); market != nil && !has("skills") && !has("commands") {
			market.Fail("this is a marketplace, and not one plugin", "name the folder of one of its plugins, or use `cadre plugin install`")
		}
	}
	if p.Agents == nil {
		p.Agents = []string{in("agents")}
	}
	if p.Commands == nil {
		p.Commands = []string{in("commands")}
	}
}

// open returns nil if there is no such file.
func (p *Plugin) open(path string) *document.Node {
	file := document.Read(path)
	if file.Missing() {
		return nil
	}
	p.files = append(p.files, file)
	return file.JSON()
}

// paths reads one path or a list of them. Settings that are written in their place go to inline.
func (p *Plugin) paths(n *document.Node, inline *[]*document.Node) (paths []string) {
	items := []*document.Node{n}
	if n.Kind == document.List || n.Kind == document.Null {
		items = n.Children
	}
	for _, item := range items {
		if item.Kind == document.Map && inline != nil {
			*inline = append(*inline, item)
			continue
		}
		path := filepath.Join(p.Dir, readLocalPath(item))
		switch _, err := os.Stat(path); {
		case err != nil && inline != nil:
			item.Fail("the plugin has no "+item.Text, "correct the path, or remove it")
		case err != nil:
			item.Warn("the plugin has no "+item.Text, "correct the path, or remove it")
		}
		paths = append(paths, path)
	}
	return paths
}

// gather adds what some files hold, which may be under a key or at the top.
func (p *Plugin) gather(maps []*document.Node, paths []string, key string) []*document.Node {
	for i, path := range paths {
		if slices.Index(paths, path) == i {
			if n := p.open(path); n != nil {
				maps = append(maps, n)
			}
		}
	}
	for i, n := range maps {
		maps[i] = cmp.Or(n.Get(key), n)
	}
	return maps
}

func readLocalPath(n *document.Node) string {
	path := filepath.Clean(strings.TrimPrefix(strings.ReplaceAll(n.Prose(), `\`, "/"), "${CLAUDE_PLUGIN_ROOT}/"))
	if !filepath.IsLocal(path) {
		n.Fail(fmt.Sprintf("the path %q leads out of the plugin", n.Text), `start it with "./", and use no ".."`)
		return "."
	}
	return path
}

func readName(n *document.Node) string {
	name := strings.ReplaceAll(n.Word(), " ", "-")
	if !isName(name) {
		n.Fail(fmt.Sprintf("%q cannot be a plugin's name", n.Text), "use letters, digits, dots and hyphens, such as my-tools")
	}
	return name
}

// isName reports whether a name is fit for a folder, and to stand before a colon.
func isName(name string) bool {
	odd := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune("._-", r)
	}
	return filepath.IsLocal(name) && len(name) <= 128 && !strings.ContainsAny(name[:1], ".-") && !strings.ContainsFunc(name, odd)
}

// Err returns the first error in the plugin's manifests, among them any that a reader of its Hooks or Servers has found.
func (p *Plugin) Err() error {
	for _, file := range p.files {
		if err := file.Err(); err != nil {
			return err
		}
	}
	return nil
}

// Diagnostics returns every remark on those files.
func (p *Plugin) Diagnostics() (found []diag.Diagnostic) {
	for _, file := range p.files {
		found = append(found, file.Diagnostics...)
	}
	return found
}
