//go:build unix

package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/charlievieth/fastwalk"

	"cadre/internal/fsutil"
	"cadre/internal/policy"
)

// A layout is a confinement in terms of this machine's files.
type layout struct {
	readOnly, noNetwork bool
	project             string
	// writable paths are free of links. Some may not exist.
	writable []string
	// blocked paths can be neither read nor written, even inside writable ones.
	blocked []string
	// sealed trees can be read and not changed, even inside writable or blocked ones.
	// opened trees are writable even inside sealed or blocked ones. Only a copy has those.
	sealed, opened []string
	// On Linux, covered paths are blocked by a mount, and pinned ones cannot be renamed.
	covered, pinned []string
	// mounted says that mounts keep the sealed trees, too.
	mounted bool
	// env holds the variables that lead the command to what it may use.
	env []string
	// sources are the files whose content shaped the layout.
	sources []string
}

// A planner makes layouts.
type planner struct {
	scratch string
	temps   []string

	mu         sync.Mutex
	workspaces map[string]workspace
}

// A workspace is a project, and all that an ordinary command in it may write. It
// is resolved once, so that a link which one command plants cannot mislead the next.
type workspace struct {
	project  string
	writable func() []string
}

func newPlanner(scratch string) *planner {
	return &planner{scratch: scratch, temps: []string{"/tmp", "/var/tmp", filepath.Dir(scratch)}, workspaces: map[string]workspace{}}
}

// listHidden returns c with what it hides among its private paths. That must be
// looked for anew for each command.
func (p *planner) listHidden(c *policy.Confinement) (*policy.Confinement, error) {
	if c.Hides == nil {
		return c, nil
	}
	var hidden []string
	for _, tree := range append([]string{p.workspace(c).project}, c.Origins...) {
		found, err := findHidden(tree, c.Hides)
		if err != nil {
			return nil, err
		}
		hidden = append(hidden, found...)
	}
	slices.Sort(hidden)
	listed := *c
	listed.Private, listed.Hides = slices.Concat(c.Private, hidden), nil
	return &listed, nil
}

// plan takes a confinement that listHidden returned.
func (p *planner) plan(c *policy.Confinement) (layout, error) {
	w := p.workspace(c)
	l := layout{readOnly: c.ReadOnly, noNetwork: c.NoNetwork || c.ReadOnly, project: w.project}
	for _, path := range c.Private {
		l.blocked = append(l.blocked, spellings(path)...)
	}
	slices.Sort(l.blocked)
	l.blocked = slices.Compact(l.blocked)

	temp := filepath.Join(p.scratch, "readonly")
	if !c.ReadOnly {
		l.writable, temp = w.writable(), filepath.Dir(p.scratch)
		// Landlock alone lets nothing be created in a folder above a blocked path.
		if len(c.Origins) > 0 || !slices.Contains(l.writable, temp) || slices.ContainsFunc(l.blocked, func(path string) bool { return fsutil.Within(temp, path) }) {
			temp = filepath.Join(p.scratch, "tmp")
		}
	}
	l.writable, l.env = append(slices.Clip(l.writable), temp), []string{"TMPDIR=" + temp}
	if c.ReadOnly { // go needs to write its cache even to list packages
		l.env = append(l.env, "GOCACHE="+filepath.Join(temp, "go-build"))
	}
	if l.sealed = slices.Concat(c.Origins, c.Borrowed); len(c.Origins) > 0 {
		l.opened = []string{w.project, temp}
		for _, dir := range append(gitDirectories(c.Origins[0]), resolve(filepath.Join(c.Origins[0], ".git"))) {
			if accessAt(l.zones(l.blocked), dir) == usual {
				l.sealed = append(l.sealed, dir)
			}
		}
	}
	err := os.MkdirAll(temp, 0o700)
	if err == nil && c.Npmrc != "" {
		err = l.shareNpmSettings(c.Npmrc, p.scratch)
	}
	return l, err
}

// spellings returns what must be blocked for path to be. A link must stay what
// it is, and what it leads to is private too.
func spellings(path string) []string {
	return []string{filepath.Clean(path), filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path)), resolve(path)}
}

func (p *planner) workspace(c *policy.Confinement) workspace {
	p.mu.Lock()
	defer p.mu.Unlock()
	w, ok := p.workspaces[c.Project]
	if !ok {
		root := resolve(c.Project)
		w = workspace{root, sync.OnceValue(func() []string { return writablePaths(root, c.Origins, p.temps) })}
		p.workspaces[c.Project] = w
	}
	return w
}

func writablePaths(project string, origins, temps []string) []string {
	paths := append(gitDirectories(project), project)
	home, _ := os.UserHomeDir()
	home = resolve(cmp.Or(home, "/"))
	add := func(path string) {
		// A variable such as TMPDIR or GOCACHE may name the home folder itself.
		if path = resolve(path); path != "/" && path != home {
			paths = append(paths, path)
		}
	}
	for _, temp := range temps {
		add(temp)
	}
	usersTree := append(slices.Clip(origins), project)[0]
	for _, cache := range buildCaches(usersTree) {
		// One in a writable folder needs no rule, and could be a link that a command left.
		if !fsutil.Within(usersTree, cache) && !slices.ContainsFunc(paths, func(dir string) bool { return fsutil.Within(dir, cache) }) {
			add(cache)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// findHidden returns the paths in project that hides reports, and the folders
// that it could not look into.
func findHidden(project string, hides func(string) bool) ([]string, error) {
	var mu sync.Mutex
	var hidden []string
	err := fastwalk.Walk(nil, project, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (path == project || !hides(path)) {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		hidden = append(hidden, path)
		if err == nil && entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return hidden, err
}

// foldersAbove returns, in order, every folder that has one of paths below it.
func foldersAbove(paths []string) []string {
	seen := map[string]bool{}
	var folders []string
	for _, path := range paths {
		for dir := filepath.Dir(path); !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir] = true
			folders = append(folders, dir)
		}
	}
	slices.Sort(folders)
	return folders
}
