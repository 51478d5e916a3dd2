package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cadre/internal/agent"
	"cadre/internal/catalog/dialect"
	"cadre/internal/config"
)

// maxEntries bounds the walk of one agents folder, in case a link in it leads to a whole disk.
const maxEntries = 100_000

// A root is a folder of agents, or one file.
type root struct {
	dialect *dialect.Dialect
	source  agent.Source
	plugin  *loadedPlugin // nil outside one
	// countsFromOne says that its commands number their arguments as OpenCode does.
	countsFromOne bool
	// isLoose says that it is a whole plugin, whose folders for other things hold no agents.
	isLoose bool
	// configDir is the part of the user's own configuration that holds it.
	configDir string
}

// A file is one that may hold agents.
type file struct {
	*root
	// path is as the user knows it, and target is where that leads. Both are labels for files not on disk.
	path, target string
	// rel is the path below the root, with slashes.
	rel string
	// skillDir is the resolved folder of a skill.
	skillDir string
	// fault says why a folder could not be listed.
	fault error
	dialect.Contents
}

func (f *file) isJSON() bool { return strings.Contains(path.Ext(f.rel), "json") }

// A finder lists files. It enters no folder twice, however many links lead to it.
type finder struct {
	dialects []dialect.Dialect
	seen     map[string]bool
	files    []*file
	budget   int
}

// findFiles returns the files of every level, from the highest precedence down.
// Extra paths, which Lint is given, come first if no level holds them.
func (l *Library) findFiles(extraPaths []string) []*file {
	o := l.options
	f := finder{dialects: dialect.All(), seen: map[string]bool{}}
	// The user's folders go first, so that they stay the user's when the project holds them too.
	user := f.level(func() { f.findUser(o.Paths) })
	project := f.level(func() { f.findProject(o.Paths) })
	plugins := f.level(func() {
		for _, p := range l.plugins {
			f.findPlugin(p)
		}
	})
	extra := f.level(func() {
		for _, p := range extraPaths {
			f.findExtra(p)
		}
	})
	var cli []*file
	if strings.TrimSpace(o.AgentsJSON) != "" {
		cli = []*file{{root: &root{dialect: f.dialect(dialect.Claude), source: agent.CLI}, path: "--agents"}}
	}
	return slices.Concat(extra, project, cli, user, plugins, builtinFiles(f.dialect(dialect.Cadre)))
}

func (f *finder) level(find func()) []*file {
	f.files = nil
	find()
	return f.files
}

func (f *finder) dialect(name string) *dialect.Dialect {
	return &f.dialects[slices.IndexFunc(f.dialects, func(d dialect.Dialect) bool { return d.Name == name })]
}

func (f *finder) findUser(p config.Paths) {
	if p.CadreHome != "" {
		dir := filepath.Join(p.CadreHome, "agents")
		f.find(root{dialect: f.dialect(dialect.Cadre), source: agent.User, configDir: dir}, dir)
	}
	if p.Home == "" {
		return
	}
	for i, d := range f.dialects {
		for _, place := range d.User {
			place = filepath.Join(p.Home, place)
			f.find(root{dialect: &f.dialects[i], source: agent.User, configDir: filepath.Dir(place)}, place)
		}
	}
}

func (f *finder) findProject(p config.Paths) {
	if p.Project == "" {
		return
	}
	dirs := p.Folders()
	for i, d := range f.dialects {
		for _, dir := range dirs {
			for _, place := range d.Project {
				f.find(root{dialect: &f.dialects[i], source: agent.Project}, filepath.Join(dir, place))
			}
		}
	}
}

func (f *finder) findPlugin(p *loadedPlugin) {
	r, before := root{source: agent.Plugin, plugin: p, configDir: p.Dir}, len(f.files)
	for i := 0; p.IsCollection && i < len(f.dialects); i++ {
		r.dialect = &f.dialects[i]
		for _, place := range r.dialect.Project {
			f.find(r, filepath.Join(p.Dir, place))
		}
	}
	if r.dialect = f.dialect(dialect.Claude); len(f.files) == before {
		for _, place := range p.Agents {
			r.isLoose = place == p.Dir
			f.find(r, place)
		}
	}
}

// findExtra takes a path's dialect from the folders above it. A folder that holds
// dialects' folders, as a project does, stands for those.
func (f *finder) findExtra(place string) {
	slashed := filepath.ToSlash(place) + "/"
	chosen, isProject := f.dialect(dialect.Cadre), false
	for i, d := range f.dialects {
		for _, folder := range slices.Concat(d.Project, d.User) {
			if strings.Contains(slashed, "/"+folder+"/") {
				chosen = &f.dialects[i]
			}
			base := filepath.FromSlash(strings.TrimSuffix(slashed, "/"+path.Dir(folder)+"/"))
			if _, err := os.Stat(filepath.Join(base, folder)); err == nil {
				isProject = true
				f.find(root{dialect: &f.dialects[i], source: agent.Project, configDir: base}, filepath.Join(base, folder))
			}
		}
	}
	if !isProject {
		f.find(root{dialect: chosen, source: agent.Project, configDir: filepath.Dir(place)}, place)
	}
}

// find adds the files at a place, if there is anything there.
func (f *finder) find(r root, place string) {
	if _, err := os.Lstat(place); err != nil && !errors.Is(err, fs.ErrPermission) {
		return
	}
	f.budget = maxEntries
	rel := filepath.Base(place)
	if dialect.IsManifest(rel) {
		rel = filepath.Base(filepath.Dir(place)) + "/" + rel
	}
	if found := (&file{root: &r, path: place, rel: rel}); found.follow() {
		found.rel = ""
		f.walk(found)
	} else if path.Ext(rel) != "" {
		f.add(found)
	}
}

// follow finds where the path leads, and reports whether that is a folder.
func (f *file) follow() bool {
	f.target = f.path
	if target, err := filepath.EvalSymlinks(f.path); err == nil {
		f.target = target
	}
	info, err := os.Stat(f.target)
	return err == nil && info.IsDir()
}

// add keeps a file, unless its folder's walk has it already.
func (f *finder) add(found *file) {
	dir, err := filepath.EvalSymlinks(filepath.Dir(found.path))
	if err != nil || !f.seen[dir] && !f.seen[found.target] {
		f.seen[found.target], f.files = true, append(f.files, found)
	}
}

func (f *finder) walk(dir *file) {
	if f.seen[dir.target] || f.budget < 0 {
		return
	}
	f.seen[dir.target] = true
	entries, err := os.ReadDir(dir.target)
	if f.budget -= len(entries); f.budget < 0 {
		err = fmt.Errorf("the agents folder holds more than the limit of %d files", maxEntries)
	}
	if err != nil {
		// The folder may have been one agent, which must still shadow.
		dir.fault, dir.rel, f.files = err, filepath.Base(dir.path)+"/agent.yaml", append(f.files, dir)
		return
	}
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return dialect.IsManifest(e.Name()) }); i >= 0 && dir.rel != "" {
		entries = entries[i : i+1]
	}
	if dir.plugin != nil && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == skillFile }) {
		return // a collection may hold skills beside its agents
	}
	for _, entry := range entries {
		if dir.isLoose && slices.Contains([]string{"commands", "hooks", "skills"}, entry.Name()) {
			continue
		}
		if found, isDir := dir.below(entry); isDir {
			f.walk(found)
		} else if found != nil && dialect.IsAgentFile(entry.Name()) {
			f.files = append(f.files, found)
		}
	}
}

// below returns one entry of a folder, or nil for one that is never read.
func (f *file) below(entry fs.DirEntry) (found *file, isDir bool) {
	const separator = string(filepath.Separator)
	name := entry.Name()
	if name[0] == '.' || name == "node_modules" {
		return nil, false
	}
	found = &file{root: f.root, path: f.path + separator + name, rel: path.Join(f.rel, name)}
	if found.target = found.path; f.target != f.path {
		found.target = f.target + separator + name
	}
	return found, entry.IsDir() || entry.Type()&fs.ModeSymlink != 0 && found.follow()
}
