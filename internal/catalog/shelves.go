package catalog

import (
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cadre/internal/agent"
)

// A shelf is a place that may hold skills, or else commands.
type shelf struct {
	root
	place  string
	skills bool
}

// shelves returns them from the highest precedence down. At each level, skills come first.
func (l *Library) shelves(withCommands bool) []shelf {
	var all []shelf
	add := func(r root, skills bool, dirs []string, folders ...string) {
		for _, folder := range folders {
			r.countsFromOne = strings.Contains(folder, "opencode/")
			for _, dir := range dirs {
				if dir != "" && (skills || withCommands) {
					all = append(all, shelf{r, filepath.Join(dir, folder), skills})
				}
			}
		}
	}
	addProject := func(r root, dirs ...string) {
		add(r, true, dirs, ".cadre/skills", ".claude/skills", ".agents/skills")
		add(r, false, dirs, ".cadre/commands", ".claude/commands", ".opencode/command", ".opencode/commands")
	}
	paths := l.options.Paths
	if paths.Project != "" {
		// The user's folders stay the user's when the project holds them too.
		addProject(root{source: agent.Project}, slices.DeleteFunc(paths.Folders(), func(dir string) bool { return dir == paths.Home })...)
	}
	user, own, home := root{source: agent.User}, []string{paths.CadreHome}, []string{paths.Home}
	add(user, true, own, "skills")
	add(user, true, home, ".claude/skills", ".agents/skills")
	add(user, false, own, "commands")
	add(user, false, home, ".claude/commands", ".config/opencode/command", ".config/opencode/commands")
	for _, p := range l.plugins {
		r := root{source: agent.Plugin, plugin: p}
		add(r, true, p.Skills, ".")
		if add(r, false, p.Commands, "."); p.IsCollection {
			addProject(r, p.Dir)
			add(r, true, []string{p.Dir}, ".")
		}
	}
	return all
}

// templateFiles yields the files in order of precedence, and then any others at the extra
// places that Lint is given. It looks no further than its caller does.
func (l *Library) templateFiles(withCommands bool, extra ...string) iter.Seq[*file] {
	return func(yield func(*file) bool) {
		f := finder{seen: map[string]bool{}}
		shelves := l.shelves(withCommands)
		for _, place := range extra {
			shelves = append(shelves, shelf{root{source: agent.CLI}, strings.TrimSuffix(place, skillFile), isSkillPlace(place)})
		}
		for _, s := range shelves {
			s.configDir, f.budget = s.place, maxEntries
			if top := (&file{root: &s.root, path: s.place}); s.skills {
				if _, err := os.Lstat(s.place); err == nil && top.follow() && !f.walkSkills(top, maxSkillDepth, yield) {
					return
				}
				continue
			}
			for _, found := range f.level(func() { f.find(s.root, s.place) }) {
				if strings.EqualFold(path.Ext(found.rel), ".md") && !yield(found) {
					return
				}
			}
		}
	}
}

// walkSkills yields the skill that a folder is, or those below it, and reports whether to go on.
func (f *finder) walkSkills(dir *file, depth int, yield func(*file) bool) bool {
	if f.budget--; f.seen[dir.target] || f.budget < 0 {
		return true
	}
	f.seen[dir.target] = true
	for _, name := range []string{skillFile, "skill.md"} {
		if info, err := os.Lstat(filepath.Join(dir.target, name)); err == nil && (depth < maxSkillDepth || dir.source == agent.Plugin || dir.source == agent.CLI) {
			found := &file{root: dir.root, path: filepath.Join(dir.path, name), target: filepath.Join(dir.target, name), skillDir: dir.target}
			if info.Mode()&fs.ModeSymlink != 0 {
				found.follow()
			}
			return yield(found)
		}
	}
	entries, _ := os.ReadDir(dir.target) // a folder that cannot be listed holds nothing that could be used
	for _, entry := range entries {
		if below, isDir := dir.below(entry); isDir && depth > 0 && !f.walkSkills(below, depth-1, yield) {
			return false
		}
	}
	return true
}

// templateName returns the name that a file's place gives it: a skill's folder, or a command's path.
func (f *file) templateName() string {
	name := strings.ReplaceAll(strings.TrimSuffix(f.rel, path.Ext(f.rel)), "/", ":")
	switch {
	case f.plugin != nil && f.skillDir == f.plugin.Dir:
		name = f.plugin.Name
	case f.skillDir != "":
		name = filepath.Base(filepath.Dir(f.path))
	}
	if f.plugin != nil {
		name = f.plugin.Name + ":" + name
	}
	return strings.ReplaceAll(name, " ", "-")
}
