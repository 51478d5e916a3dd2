package search

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cadre/internal/fsutil"
)

const maxIgnoreFile = 4 << 20

type verdict int

const (
	kept verdict = iota
	ignored
	// rescued marks what an ignore rule matches but git tracks, or a folder that holds such a file.
	rescued
)

// A scope holds the ignore rules in force in one folder. One goroutine uses it at a time.
type scope struct {
	repo   *repository // nil outside a repository
	folder []string    // its path below the top, with room for one more name
	// Any rule from an .ignore file outranks all of git's.
	own, git    *ruleFile
	onlyTracked bool
	onlyGit     bool
}

// A ruleFile's rules outrank those of the files that it is chained to.
type ruleFile struct {
	rules []rule
	depth int // of the folder that they are relative to
	outer *ruleFile
}

// scopeAbove returns the rules that root inherits. It drops those which ignore
// root or a folder above it, since root was asked for by name.
func scopeAbove(root, project string, onlyGit bool) scope {
	dir := topOf(root, project)
	s := scope{onlyGit: onlyGit}
	if dir == root {
		return s
	}
	rel, _ := fsutil.Rel(dir, root)
	for name := range strings.SplitSeq(rel, string(filepath.Separator)) {
		s = s.load(dir, func(string) bool { return true })
		if s.judge(name, true) != kept {
			s.own, s.git = nil, nil
		}
		s, dir = s.into(name, kept), filepath.Join(dir, name)
	}
	return s
}

func topOf(root, project string) string {
	for dir := root; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	if _, inside := fsutil.Rel(project, root); inside && project != "" {
		return project
	}
	return root
}

// load adds the rules found in dir, the scope's own folder. A repository starts afresh.
func (s scope) load(dir string, mayHold func(name string) bool) scope {
	if mayHold(".git") {
		if repo := openRepository(dir); repo != nil {
			s = scope{repo: repo, onlyGit: s.onlyGit}
			for _, path := range repo.excludeFiles {
				s.git = s.chain(s.git, readLinked(path, maxIgnoreFile))
			}
		}
	}
	add := func(outer *ruleFile, name string) *ruleFile {
		if !mayHold(name) {
			return outer
		}
		text, _ := fsutil.ReadFile(filepath.Join(dir, name), maxIgnoreFile) // git too goes on without it
		return s.chain(outer, string(text))
	}
	if s.git = add(s.git, ".gitignore"); !s.onlyGit {
		s.own = add(s.own, ".ignore")
	}
	return s
}

func (s scope) chain(outer *ruleFile, text string) *ruleFile {
	rules := parseRules(text, s.repo != nil && s.repo.ignoreCase)
	if len(rules) == 0 {
		return outer
	}
	return &ruleFile{rules: rules, depth: len(s.folder), outer: outer}
}

// into returns the scope of a subfolder, before its own rules are loaded.
func (s scope) into(name string, v verdict) scope {
	s.folder = append(append(make([]string, 0, len(s.folder)+2), s.folder...), name)
	s.onlyTracked = v == rescued
	return s
}

func (s scope) judge(name string, isDir bool) verdict {
	if s.own == nil && s.git == nil {
		return kept
	}
	path := append(s.folder, name) //nolint:gocritic // borrows the spare room
	if r := s.own.decisive(path, isDir); r != nil {
		if r.negated {
			return kept
		}
		return ignored
	}
	if r := s.git.decisive(path, isDir); !s.onlyTracked && (r == nil || r.negated) {
		return kept
	}
	if s.repo != nil && s.repo.tracks(strings.Join(path, "/")) {
		return rescued
	}
	return ignored
}

// hidesAll reports whether the rules leave nothing in the folder but placeholders
// such as .gitkeep, which is another way to ignore the folder itself.
func (s scope) hidesAll(entries []*item) bool {
	return !slices.ContainsFunc(entries, func(e *item) bool {
		return !strings.HasPrefix(e.name, ".") && s.judge(e.name, e.kind.IsDir()) != ignored
	})
}

// decisive returns the highest-ranking rule that matches path, or nil.
func (f *ruleFile) decisive(path []string, isDir bool) *rule {
	if f == nil {
		return nil
	}
	var inName, inPath uint64
	for _, name := range path {
		inName = sketch(name)
		inPath |= inName
	}
	for ; f != nil; f = f.outer {
		for i := len(f.rules) - 1; i >= 0; i-- {
			r := &f.rules[i]
			if (r.needs&^inName == 0 || r.anchored && r.needs&^inPath == 0) && r.matches(path[f.depth:], isDir) {
				return r
			}
		}
	}
	return nil
}
