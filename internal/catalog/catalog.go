// Package catalog finds agent files, reads them in any dialect, and resolves their
// precedence and remixes.
package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"cadre/internal/agent"
	"cadre/internal/catalog/dialect"
	"cadre/internal/config"
	"cadre/internal/diag"
	"cadre/internal/plugin"
)

// ErrUnknown is wrapped by the error for a name that no agent has.
var ErrUnknown = errors.New("unknown agent")

// Options say where to look for agents.
type Options struct {
	Paths config.Paths
	// AgentsJSON is the value of --agents.
	AgentsJSON string
	PluginDirs []string
	// Trusts may be called from several goroutines at once. Without it, nothing is trusted.
	Trusts config.Trust
	// Output, if set, is a file that is about to be written, and is passed over.
	Output fs.FileInfo

	// only, if set, stands for all the plugins.
	only *plugin.Plugin
}

// A Catalog is the agents as they were at one moment. It is immutable, and so is all that it returns.
type Catalog struct {
	*Library
	items  []*item // from the highest precedence down
	agents []*agent.Definition
	index
	// outside leaves out the project's agents.
	outside index
	strays  func() []diag.Diagnostic
	// shared holds what opencode.json files say of all OpenCode agents, the user's first.
	shared []*dialect.Agent
	files  []*file
	// scripts holds those of each command so far, by its folder and its text.
	scripts map[[2]string][]agent.Script
}

// An index finds definitions by nameKey. A nickname counts only if no agent has that name.
type index struct{ winners, nicknames map[string]*item }

// An Entry is one definition of an agent, whether or not it can be used.
type Entry struct {
	Name   string
	Source agent.Source
	// Path is empty for an agent with no file on disk.
	Path    string
	Dialect string
	// Definition is nil if the file was refused, and then Err, a diag.Diagnostic, says why.
	Definition *agent.Definition
	Err        error
	Disabled   bool
	// ParentFile is the file of the definition that this one starts from, if there is one.
	ParentFile string
	// ShadowedBy is the path of the definition that wins over this one, or --agents.
	ShadowedBy  string
	Diagnostics []diag.Diagnostic
}

func (e *Entry) usable() bool { return e.Err == nil && !e.Disabled }

// An item is an entry and what its resolution needs.
type item struct {
	Entry
	read *dialect.Agent
	file *file
	// below is the next definition of the same name.
	below *item
	// unbound is a built-in's definition without the restrictions of opencode.json, if it has those.
	unbound *agent.Definition
	// refusedParent is set if the item was refused only because its parent was.
	refusedParent *item
	// withheld says that it would do more if the project were trusted.
	withheld bool
	// depth counts its ancestors, and resolving marks it while they are found.
	depth     int
	resolving bool
}

// Load reads every agent. A broken file is an Entry with an error: Load itself fails
// only for bad --agents JSON or a plugin that is missing or broken.
func Load(o Options) (*Catalog, error) { return load(o, nil) }

func load(o Options, extraPaths []string) (*Catalog, error) {
	library, err := OpenLibrary(o)
	if err != nil {
		return nil, err
	}
	files := library.findFiles(extraPaths)
	if o.Output != nil {
		files = slices.DeleteFunc(files, func(f *file) bool {
			info, err := os.Stat(f.target)
			return err == nil && os.SameFile(info, o.Output)
		})
	}
	readFiles(library.options, files)
	c := &Catalog{Library: library, scripts: map[[2]string][]agent.Script{}, files: files}
	c.strays = sync.OnceValue(func() []diag.Diagnostic { return findStrays(o.Paths) })
	for _, f := range files {
		if f.source == agent.CLI {
			if err := f.firstError(); err != nil {
				return nil, err
			}
		}
		if f.Shared != nil && f.plugin != nil {
			f.plugin.shared = slices.Insert(f.plugin.shared, 0, f.Shared)
		} else if f.Shared != nil {
			c.shared = slices.Insert(c.shared, 0, f.Shared)
		}
		for _, a := range f.Agents {
			c.items = append(c.items, &item{read: a, file: f, Entry: Entry{
				Name: a.Name, Source: f.source, Path: a.Path, Dialect: f.dialect.Name,
				Err: a.Err, Disabled: a.Disabled, Diagnostics: a.Diagnostics,
			}})
		}
	}
	c.rank()
	for _, it := range c.items {
		if c.resolve(it, nil); it.ShadowedBy == "" && it.usable() {
			c.agents = append(c.agents, it.Definition)
		}
	}
	return c, nil
}

// nameKey returns the form in which names are compared.
func nameKey(name string) string {
	return strings.ReplaceAll(norm.NFKC.String(strings.ToLower(strings.TrimSpace(name))), " ", "-")
}

// rank links the definitions of each name, and marks all but the first as shadowed.
func (c *Catalog) rank() {
	c.index = index{make(map[string]*item, len(c.items)), map[string]*item{}}
	for _, it := range slices.Backward(c.items) {
		if it.Source == agent.Project && c.outside.winners == nil {
			c.outside = index{maps.Clone(c.winners), maps.Clone(c.nicknames)}
		}
		key := nameKey(it.Name)
		it.below, c.winners[key] = c.winners[key], it
		if it.read.Nickname != it.Name {
			c.nicknames[nameKey(it.read.Nickname)] = it
		}
		if it.file.plugin != nil {
			c.nicknames[nameKey(it.file.plugin.Name+":"+it.Name)] = it
		}
	}
	for _, winner := range c.winners {
		for loser := winner.below; loser != nil; loser = loser.below {
			loser.ShadowedBy = winner.read.File
		}
	}
}

// lookup returns the definition that wins a name, an alias or a nickname, or nil.
func (c index) lookup(name string) *item {
	key := nameKey(name)
	if it := c.winners[key]; it != nil {
		return it
	}
	if it := c.winners[agent.AliasOf(key)]; it != nil {
		return it
	}
	if it := c.nicknames[key]; it != nil {
		winner := c.winners[nameKey(it.Name)]
		if winner.Source == agent.Plugin && winner.file.plugin != it.file.plugin && strings.Contains(key, ":") {
			return it // many plugins have an agent of one name
		}
		return winner
	}
	return nil
}

// Entry returns the definition that wins a name or alias, in any case, whether or not it can be used.
func (c *Catalog) Entry(name string) (Entry, error) {
	if it := c.lookup(name); it != nil {
		return it.Entry, nil
	}
	return Entry{}, fmt.Errorf("%w %q: %s", ErrUnknown, name, c.suggest(name))
}

// Find is Entry for an agent that is to run. If the file that wins the name was
// refused, the error is its diag.Diagnostic.
func (c *Catalog) Find(name string) (*agent.Definition, error) {
	switch e, err := c.Entry(name); {
	case err != nil || e.Err != nil:
		return nil, cmp.Or(err, e.Err)
	case e.Disabled && e.Source == agent.Builtin:
		return nil, fmt.Errorf("the agent %q is only a base for others: remix it", e.Name)
	case e.Disabled:
		return nil, fmt.Errorf("the agent %q is disabled: to use it, remove disable from %s", e.Name, cmp.Or(e.Path, "--agents"))
	default:
		return e.Definition, nil
	}
}

// Lookup is Find with nil for an error, whose wording can take a search of every name.
func (c *Catalog) Lookup(name string) *agent.Definition {
	if it := c.lookup(name); it != nil && it.usable() {
		return it.Definition
	}
	return nil
}

func (c *Catalog) suggest(name string) string {
	for _, stray := range c.strays() {
		if stem, _, _ := strings.Cut(filepath.Base(stray.Path), "."); nameKey(stem) == nameKey(name) {
			return stray.Path + " is not read; " + stray.Fix
		}
	}
	var names []string
	for _, it := range c.items {
		if !it.Disabled {
			names = append(names, it.Name)
		}
	}
	if near := diag.Suggest(name, names); near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	}
	return `"cadre agent list" shows them all`
}

// Agents returns the agents that can be used, hidden ones too, in order of precedence and then of path.
func (c *Catalog) Agents() []*agent.Definition { return slices.Clip(c.agents) }

// Entries returns every definition, in the order of Agents.
func (c *Catalog) Entries() []Entry {
	entries := make([]Entry, len(c.items))
	for i, it := range c.items {
		entries[i] = it.Entry
	}
	return entries
}

// Notices returns the few lines that a user should see at the start of a run.
func (c *Catalog) Notices() []string {
	var refused, withheld []string
	notices := c.notices()
	for _, it := range c.items {
		switch {
		case it.Source == agent.CLI && it.ShadowedBy != "":
			notices = append(notices, fmt.Sprintf("the agent %q in --agents is shadowed by %s", it.Name, it.ShadowedBy))
		case it.Err != nil:
			refused = append(refused, it.Name)
		case it.ShadowedBy == "" && !it.Disabled && it.withheld:
			withheld = append(withheld, it.Name)
		}
	}
	if len(withheld) > 0 {
		notices = append(notices, "some agents are not trusted as they stand ("+some(withheld)+"), so their hooks, MCP servers and autonomy have no effect; "+
			"`cadre trust` shows those and allows them, as --trust does for one run")
	}
	if len(refused) == 1 {
		notices = append(notices, `1 agent was refused (`+some(refused)+`); "cadre agent lint" says why`)
	} else if len(refused) > 1 {
		notices = append(notices, fmt.Sprintf(`%d agents were refused (%s); "cadre agent lint" says why`, len(refused), some(refused)))
	}
	return notices
}

// some lists the first few names.
func some(names []string) string {
	const few = 3
	if len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}
