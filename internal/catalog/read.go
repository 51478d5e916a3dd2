package catalog

import (
	"embed"
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"cadre/internal/agent"
	"cadre/internal/catalog/dialect"
	"cadre/internal/diag"
	"cadre/internal/document"
	"cadre/internal/fsutil"
	"cadre/internal/policy"
)

//go:embed builtin/*.md
var builtins embed.FS

func builtinFiles(d *dialect.Dialect) []*file {
	entries, _ := builtins.ReadDir("builtin") // it is embedded, so it is there
	r := &root{dialect: d, source: agent.Builtin}
	files := make([]*file, len(entries))
	for i, entry := range entries {
		files[i] = &file{root: r, path: "builtin/" + entry.Name(), rel: entry.Name()}
	}
	return files
}

// readFiles fills in the contents of each file, on as many cores as are worth waking.
func readFiles(o Options, files []*file) {
	const filesPerWorker = 64
	keys := dialect.NewKeys()
	var next atomic.Int64
	work := func() {
		for i := next.Add(1); i <= int64(len(files)); i = next.Add(1) {
			files[i-1].read(o, keys)
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0)-1, len(files)/filesPerWorker) {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
}

func (f *file) read(o Options, keys *dialect.Keys) {
	in := dialect.Input{Dialect: f.dialect, File: f.open(o), Rel: f.rel, Include: func(name string) (string, error) { return f.include(o, name) }}
	if f.source == agent.CLI {
		f.Agents = keys.ReadNamed(in, in.File.JSON())
		f.Diagnostics = in.File.Diagnostics
	} else {
		f.Contents = keys.Read(in)
	}
	for _, a := range f.Agents {
		a.Source = f.source
		if f.target != "" {
			a.Path = f.path
		}
		if d := f.leak(o, a.Name, a.Bare); d != nil {
			a.Err, a.Diagnostics = *d, []diag.Diagnostic{*d}
		}
	}
}

// leak refuses a link that could send a private file to the model. Any text passes for a bare prompt.
func (f *file) leak(o Options, name string, bare bool) *diag.Diagnostic {
	refuse := func(message, fix string) *diag.Diagnostic {
		return new(diag.Diagnostic{Path: f.path}.Saying(diag.Error, message, fix))
	}
	if f.target == f.path || f.target == "" {
		return nil
	}
	isMarkdown := strings.EqualFold(filepath.Ext(f.target), ".md")
	gate := policy.NewGate(policy.Setting{Project: o.Paths.Project, Home: o.Paths.Home, CadreHome: o.Paths.CadreHome, Resolve: fsutil.Resolve})
	reader := policy.Authority{Profile: policy.Profile{Trust: policy.Supervised}, Mode: policy.Auto}
	cloned := f.source == agent.Project && fsutil.Within(o.Paths.Project, f.path)
	isNoSkill := f.skillDir != "" && !strings.EqualFold(filepath.Base(f.target), skillFile) // private notes have front matter too
	switch {
	case !isMarkdown && (bare || f.dialect == nil) && gate.Judge(reader, policy.Action{Tool: "read", Kind: policy.Read, Path: f.target}).Verdict != policy.Allow:
		return refuse("this link leads to a file that may hold secrets", "remove the link")
	case !cloned || !bare && !isNoSkill || fsutil.Within(o.Paths.Project, f.target) || o.Trusts(f.path, name+" takes its prompt from "+f.target):
		return nil
	case isNoSkill:
		return refuse("this link leaves a project that is not trusted, and leads to a file that is no "+skillFile, "copy the file here, or trust the project")
	default:
		return refuse("this link leaves a project that is not trusted, and leads to a file with no front matter", "add front matter, or trust the project")
	}
}

func (f *file) open(o Options) *document.File {
	switch {
	case f.fault != nil:
		unread := document.New(f.path, "")
		unread.At(0, 0).Fail("cannot list the folder: "+f.fault.Error(), "mend it, or move it out of the agents folder")
		return unread
	case f.source == agent.CLI:
		return document.New(f.path, o.AgentsJSON)
	case f.source == agent.Builtin:
		data, _ := builtins.ReadFile(f.path) // it was just listed
		return document.New(f.path, string(data))
	}
	return document.Read(f.path)
}

// firstError returns the first fault in the file or in any of its agents.
func (f *file) firstError() error {
	for _, a := range f.Agents {
		if a.Err != nil {
			return a.Err
		}
	}
	for _, d := range f.Diagnostics {
		if d.Severity == diag.Error {
			return d
		}
	}
	return nil
}

// include reads a file that a prompt names. It must be in the project or, for an
// agent of the user's, in the configuration that holds that agent; and it must be no secret.
func (f *file) include(o Options, name string) (string, error) {
	dir := o.Paths.Dir
	if f.target != "" {
		dir = filepath.Dir(f.path)
	}
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		dir, name = o.Paths.Home, rest
	}
	target, err := fsutil.Resolve(fsutil.Abs(dir, name))
	if err != nil {
		return "", err
	}
	places := []string{o.Paths.Project, f.configDir}
	if o.Paths.Home != "" {
		places = append(places, filepath.Join(o.Paths.Home, ".config", "opencode"))
	}
	for _, place := range places {
		root, err := filepath.EvalSymlinks(place)
		if place == "" || err != nil || !fsutil.Within(root, target) {
			continue
		}
		if f.source == agent.Project && place != o.Paths.Project && place != f.configDir && !o.Trusts(f.path, "takes a prompt from "+target) {
			return "", errors.New("it is outside the project, which is not trusted")
		}
		gate := policy.NewGate(policy.Setting{Project: root, Home: o.Paths.Home, Resolve: fsutil.Resolve})
		reader := policy.Authority{Profile: policy.Profile{Trust: policy.Supervised}, Mode: policy.Normal}
		if gate.Judge(reader, policy.Action{Tool: "read", Kind: policy.Read, Path: target}).Verdict != policy.Allow {
			return "", errors.New("it may hold secrets")
		}
		text := document.Read(target)
		if text.Missing() {
			return "", fs.ErrNotExist
		} else if text.Err() != nil {
			return "", errors.New(asDiagnostic(text.Err()).Message)
		}
		return text.Text, nil
	}
	return "", errors.New("it is outside the project and your configuration")
}
