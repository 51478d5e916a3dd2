package catalog

import (
	"cmp"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"cadre/internal/agent"
	"cadre/internal/catalog/dialect"
	"cadre/internal/diag"
	"cadre/internal/document"
	"cadre/internal/fsutil"
	"cadre/internal/provider"
)

const (
	skillFile = "SKILL.md"
	// maxSkillDepth allows for folders that sort skills into kinds.
	maxSkillDepth = 3
)

// A Template is a skill or a slash command: a text that joins a conversation when it is called for.
type Template struct {
	dialect.Template
	// Name is the one that finds it. A plugin's has the plugin's name and a colon before it.
	Name   string
	Source agent.Source
	Path   string
	// Dir is a skill's folder, with links resolved. It is empty for a command.
	Dir string
	// Err says why it was refused, if it was. It still shadows.
	Err         error
	Diagnostics []diag.Diagnostic

	file    *file
	library *Library
}

// IsSkill tells a skill from a command.
func (t *Template) IsSkill() bool { return t.Dir != "" }

// Granted reports whether its snippets may go to the gate, and its allowed-tools and its model have effect.
// Trust records hold digests of these sentences, so rewording one makes every user's trust lapse.
func (t *Template) Granted() bool {
	var asks []string
	if len(t.Allow) > 0 {
		asks = append(asks, fmt.Sprintf("/%s, when you type it, approves these calls in advance: %s", t.Name, strings.Join(t.Allow, ", ")))
	}
	for _, model := range t.Models {
		if provider.StartsServer(model) {
			asks = append(asks, fmt.Sprintf("/%s starts llama-server outside the sandbox, and downloads the model if need be: %s", t.Name, model))
		}
	}
	for _, p := range divide(t.Text) {
		if p.isShell {
			asks = append(asks, fmt.Sprintf("/%s, when you type it, runs this if your rules let it: %s", t.Name, p.text))
		}
	}
	switch {
	case len(asks) > 0 && t.Source == agent.Project:
		return t.library.options.Trusts(t.Path, asks...)
	case t.Source == agent.Plugin:
		return t.file.plugin.Grants(asks...)
	}
	return true
}

func (l *Library) read(f *file) *Template {
	text := document.Read(f.path)
	t := &Template{Name: f.templateName(), Source: f.source, Path: f.path, Dir: f.skillDir, file: f, library: l}
	t.Template = dialect.ReadTemplate(text, t.IsSkill(), f.countsFromOne)
	if t.Err, t.Diagnostics = text.Err(), text.Diagnostics; !text.Missing() {
		if d := f.leak(l.options, t.Name, t.Bare); d != nil {
			t.Template, t.Err, t.Diagnostics = dialect.Template{}, *d, []diag.Diagnostic{*d}
		}
	}
	return t
}

// unshadowed yields the templates that no other shadows, refused ones too. It reads each only as it comes to it.
func (l *Library) unshadowed(withCommands bool) iter.Seq[*Template] {
	return func(yield func(*Template) bool) {
		taken := map[string]bool{}
		for f := range l.templateFiles(withCommands) {
			key := nameKey(f.templateName())
			if !taken[key] && !yield(l.read(f)) {
				return
			}
			taken[key] = true
		}
	}
}

// MayHaveSkills reports whether there is a folder for skills. It lists none.
func (l *Library) MayHaveSkills() bool {
	return slices.ContainsFunc(l.shelves(false), func(s shelf) bool { _, err := os.Lstat(s.place); return err == nil })
}

// Skills yields the skills in order of precedence, refused ones too.
func (l *Library) Skills() iter.Seq[*Template] { return l.unshadowed(false) }

// Commands is Skills with the commands among them.
func (l *Library) Commands() iter.Seq[*Template] { return l.unshadowed(true) }

// Skill returns the skill of a name, which may have been refused, or nil.
func (l *Library) Skill(name string) *Template { return l.skill(name) }

// SkillOf is Skill for a name in an agent's file. A plugin's agent means its own plugin's skill before another's.
func (l *Library) SkillOf(def *agent.Definition, name string) *Template {
	t := l.Skill(name)
	for _, p := range l.plugins {
		if t != nil && t.Source == agent.Plugin && fsutil.Within(p.Dir, def.Path) {
			t = cmp.Or(l.Skill(p.Name+":"+name), t)
		}
	}
	return t
}

// Command is Skill for a name that may be a command's too.
func (l *Library) Command(name string) *Template { return l.search(true)(name) }

// search returns a function that takes a whole name, else the last part of one, else the name that
// a skill gives itself. It lists the folders at its first call, and reads every skill only for that last resort.
// A short name that fits two at one level is refused.
func (l *Library) search(withCommands bool) func(name string) *Template {
	files := sync.OnceValue(func() []*file { return slices.Collect(l.templateFiles(withCommands)) })
	index := func(nameOf func(*file) string) func() map[string][]*file {
		return sync.OnceValue(func() map[string][]*file {
			byName := map[string][]*file{}
			for _, f := range files() {
				key := nameKey(nameOf(f))
				byName[key] = append(byName[key], f)
			}
			delete(byName, "")
			return byName
		})
	}
	label := func(f *file) string {
		if f.skillDir == "" {
			return ""
		}
		return l.read(f).Label
	}
	indexes := []func() map[string][]*file{index((*file).templateName), index(func(f *file) string { return ShortName(f.templateName()) }), index(label)}
	return func(name string) *Template {
		for _, byName := range indexes {
			found := byName()[nameKey(strings.ReplaceAll(name, "/", ":"))]
			if len(found) == 0 {
				continue
			}
			t := l.read(found[0])
			if i := slices.IndexFunc(found, func(f *file) bool { return f.source == t.Source && nameKey(f.templateName()) != nameKey(t.Name) }); i >= 0 {
				t.Err = fmt.Errorf("%q could be %s or %s; give the whole name", name, t.Name, found[i].templateName())
			}
			return t
		}
		return nil
	}
}

// ShortName returns the last part of a template's name.
func ShortName(name string) string { return name[strings.LastIndex(name, ":")+1:] }

// Folders returns the resolved folders, outside the project's own, that hold the files of skills: the user's, the plugins', and
// those of a plugin to which the given texts, or its skills, point. A project's links add none.
func (l *Library) Folders(texts ...string) (folders []string) {
	for f := range l.templateFiles(false) {
		switch {
		case f.source == agent.Project:
		case fsutil.Within(f.configDir, f.skillDir) && (f.plugin == nil || f.configDir != f.plugin.Dir):
			folders = append(folders, f.configDir)
		case f.source == agent.User || fsutil.Within(f.plugin.Dir, f.skillDir):
			folders = append(folders, f.skillDir)
		}
		if f.plugin != nil {
			texts = append(texts, fill(l.read(f).Text, f.plugin.variables().lookup))
		}
	}
	for _, p := range l.plugins {
		for _, text := range texts {
			for _, after := range strings.Split(text, p.Dir)[1:] {
				name := strings.TrimLeft(after, `"/`)
				name = name[:strings.IndexAny(name+"/", "/\"'`) \n")]
				if info, err := os.Lstat(filepath.Join(p.Dir, name)); err == nil && info.IsDir() && name != "" && name[0] != '.' {
					folders = append(folders, filepath.Join(p.Dir, name))
				}
			}
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}
