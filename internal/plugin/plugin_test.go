package plugin

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	for rel, text := range files {
		path := filepath.Join(dir, rel)
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if target, isLink := strings.CutPrefix(text, "-> "); isLink && runtime.GOOS == "windows" {
			t.Skip("it needs links")
		} else if isLink && err == nil {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(text), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func runGit(t *testing.T, dir string, args ...string) string {
	t.Helper()
	out, err := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %s: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func commit(t *testing.T, dir string) string {
	runGit(t, dir, "init", "-q")
	runGit(t, dir, "add", ".")
	runGit(t, dir, "commit", "-qm", "next")
	return runGit(t, dir, "rev-parse", "HEAD")
}

func install(t *testing.T, s Store, url, name string) (*Candidate, error) {
	d, err := s.Fetch(t.Context(), Source{URL: url})
	if err != nil {
		return nil, err
	}
	defer d.Close()
	c, err := d.Prepare(t.Context(), name)
	if err != nil {
		return nil, err
	}
	return c, s.Commit(t.Context(), c)
}

// contents fails on anything but plain files and folders.
func contents(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	if err := fs.WalkDir(os.DirFS(dir), ".", func(rel string, e fs.DirEntry, err error) error {
		if err == nil && e.Type().IsRegular() {
			files[rel] = string(must(os.ReadFile(filepath.Join(dir, rel))))
		} else if err == nil && !e.IsDir() {
			t.Errorf("%s is no plain file", rel)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return files
}

func TestVersion1StillOpens(t *testing.T) {
	text := string(must(os.ReadFile("testdata/version1.json")))
	home := write(t, t.TempDir(), map[string]string{"plugins/installed.json": text, "plugins/files/guardian/abcdefghijkl/agents/a.md": ""})
	s, ask := NewStore(home), "Guardian runs a command outside the sandbox, on stop: ./check"
	in := must(s.Find("guardian"))
	want := Installed{
		Name: "Guardian", Source: Source{"https://user:token@example.com/kit.git", "v2"}, Commit: "0123456789abcdef0123456789abcdef01234567",
		Content: "c0", Programs: "b0", Folder: "abcdefghijkl", Asks: []string{ask}, Agreed: true,
	}
	if !reflect.DeepEqual(in, want) || in.String() != "https://example.com/kit.git" {
		t.Errorf("got %#v, shown as %s", in, in)
	}
	if p := must(s.Open(in)); !p.Grants(ask) || p.Grants(ask, "more") {
		t.Error("it must grant what was agreed to, and no more")
	}
	for _, c := range [][3]string{{`"version": 1`, `"version": 2`, "update cadre"}, {"abcdefghijkl", "../..", "not valid"}, {"]\n}", "", "cannot read"}} {
		write(t, home, map[string]string{"plugins/installed.json": strings.Replace(text, c[0], c[1], 1)})
		if err := s.Remove(t.Context(), in); !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("with %q: %v", c[1], err)
		}
	}
}

func TestFetchRunsNothing(t *testing.T) {
	outside := t.TempDir()
	ran := filepath.ToSlash(filepath.Join(outside, "ran"))
	repo := write(t, filepath.Join(outside, "kit"), map[string]string{"agents/a.md": "$Id$\n", ".gitattributes": "* filter=x ident export-ignore"})
	first := commit(t, repo)
	runGit(t, repo, "update-index", "--add", "--cacheinfo", "160000,"+first+",sub")
	runGit(t, repo, "commit", "-qm", "submodule")
	hooks := filepath.Join(outside, "hooks")
	for _, name := range []string{"post-checkout", "reference-transaction"} {
		write(t, hooks, map[string]string{name: "#!/bin/sh\ntouch " + ran})
		_ = os.Chmod(filepath.Join(hooks, name), 0o700)
	}
	write(t, outside, map[string]string{"config": fmt.Sprintf("[core]\nhooksPath = %s\nautocrlf = true\nattributesFile = %s\n[filter \"x\"]\nsmudge = touch %s\n[submodule]\nrecurse = true",
		filepath.ToSlash(hooks), filepath.ToSlash(filepath.Join(repo, ".gitattributes")), ran)})
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(outside, "config"))

	s := NewStore(t.TempDir())
	c := must(install(t, s, repo, ""))
	if got := contents(t, s.Dir(c.Installed)); len(got) != 2 || got["agents/a.md"] != "$Id$\n" {
		t.Errorf("got %q", got)
	}
	if _, err := os.Stat(ran); err == nil {
		t.Error("a hook or a filter ran")
	}
	runGit(t, outside, "clone", "-q", repo, "clone")
	if _, err := os.Stat(ran); err != nil {
		t.Error("a plain clone runs nothing either, so this test shows nothing")
	}
}

func TestCommitMayBeAbbreviated(t *testing.T) {
	repo := write(t, t.TempDir(), map[string]string{"a.md": "first", "run": ""})
	if err := os.Chmod(filepath.Join(repo, "run"), 0o700); err != nil {
		t.Fatal(err)
	}
	first := commit(t, repo)
	commit(t, write(t, repo, map[string]string{"a.md": "second"}))
	s := NewStore(t.TempDir())
	d := must(s.Fetch(t.Context(), Source{repo, first[:12]}))
	defer d.Close()
	c := must(d.Prepare(t.Context(), ""))
	if c.Commit != first || c.Ref != first || contents(t, c.Plugin.Dir)["a.md"] != "first" {
		t.Errorf("got %+v", c.Installed)
	}
	if mode := must(os.Stat(filepath.Join(c.Plugin.Dir, "run"))).Mode(); mode != 0o700 && runtime.GOOS != "windows" {
		t.Errorf("a program has the mode %s", mode)
	}
	if _, err := s.Fetch(t.Context(), Source{repo, "0000000"}); !strings.Contains(fmt.Sprint(err), "no commit 0000000") {
		t.Error(err)
	}
}

func TestNoLinkLeadsOut(t *testing.T) {
	for _, inGit := range []bool{false, true} {
		outside := write(t, t.TempDir(), map[string]string{"secret": "hunter2"})
		repo := write(t, filepath.Join(outside, "market"), map[string]string{
			marketplaceFile: `{"plugins": [{"name":"kit","source":"./kit"}, {"name": "away", "source": "./kit/up"}]}`, "shared/b.md": "shared",
			"kit/agents": "-> ../shared", "kit/relative": "-> ../../secret", "kit/absolute": "-> " + filepath.Join(outside, "secret"), "kit/up": "-> ../..", "kit/loop": "-> .",
		})
		if inGit {
			commit(t, repo)
		}
		s := NewStore(t.TempDir())
		c := must(install(t, s, repo, "kit"))
		if got := contents(t, s.Dir(c.Installed)); len(got) != 2 || got["agents/b.md"] != "shared" || fmt.Sprint(c.LeftOut) != "[absolute loop relative up]" {
			t.Errorf("got %q, and left out %q", got, c.LeftOut)
		}
		if _, err := install(t, s, repo, "away"); !strings.Contains(fmt.Sprint(err), "no folder") {
			t.Errorf("a source that is a link out: %v", err)
		}
	}
}

func TestMarketplacePinsAnotherRepository(t *testing.T) {
	other := write(t, t.TempDir(), map[string]string{"tools/kit/commands/a.md": "first"})
	first := commit(t, other)
	commit(t, write(t, other, map[string]string{"tools/kit/commands/a.md": "second"}))
	market := write(t, t.TempDir(), map[string]string{marketplaceFile: fmt.Sprintf(
		`{"plugins": [{"name": "kit", "source": {"source": "git-subdir", "url": "file://%s", "path": "tools/kit", "sha": %q}}]}`, filepath.ToSlash(other), first)})
	s := NewStore(t.TempDir())
	if c := must(install(t, s, market, "kit")); c.Commit != first || contents(t, s.Dir(c.Installed))["commands/a.md"] != "first" {
		t.Errorf("got %+v", c.Installed)
	}

	d := must(s.Fetch(t.Context(), Source{URL: market}))
	defer d.Close()
	d.source.URL = "https://example.com/market.git"
	if _, _, _, err := d.locate("kit"); !strings.Contains(fmt.Sprint(err), "not a git URL that this marketplace may name") {
		t.Errorf("a remote marketplace named a local repository: %v", err)
	}
}

func TestInstallsAtOnce(t *testing.T) {
	s, sources := NewStore(t.TempDir()), t.TempDir()
	var wg sync.WaitGroup
	for i := range 24 {
		dir := filepath.Join(sources, fmt.Sprint("kit", i/3))
		if i%3 == 0 {
			write(t, dir, map[string]string{"a.md": dir})
		}
		wg.Go(func() {
			if _, err := install(t, s, dir, ""); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	all := must(s.List())
	for _, in := range all {
		if got := contents(t, s.Dir(in)); got["a.md"] != in.URL {
			t.Errorf("%s has %q", in.Name, got)
		}
	}
	if len(all) != 8 || len(contents(t, s.Files())) != 8 || len(contents(t, filepath.Join(s.dir, "staging"))) != 0 {
		t.Errorf("got %d plugins, and the files %q", len(all), contents(t, s.dir))
	}
}

func TestOnlyURLsAreRemote(t *testing.T) {
	for text, want := range map[string]bool{
		"https://example.com/a/b.git": true, "git@example.com:a/b.git": true, "ssh://git@example.com:22/a": true, "example.com:a": true,
		"": false, "-u:x": false, "--upload-pack=x:y": false, "ssh://-oProxyCommand=x/a": false, "git@-oX:a": false, "example.com:-x": false,
		"ext::sh -c x": false, "fd::3": false, "other://example.com/a": false, "a/b": false, `C:\a`: false, "https://example.com/a\nb": false,
	} {
		if isRemote(text) != want {
			t.Errorf("isRemote(%q) is not %v", text, want)
		}
	}
}
