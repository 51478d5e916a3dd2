package search

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cadre/internal/fsutil"
)

// newHome keeps the user's own git settings out of a test.
func newHome(t *testing.T) string {
	home := tempDir(t)
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	for _, name := range []string{"XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"} {
		t.Setenv(name, "")
		os.Unsetenv(name)
	}
	return home
}

func git(t fataler, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir = dir
	out, err := cmd.Output()
	if err != nil {
		t.Fatal("git", args, err)
	}
	return string(out)
}

func gitFiles(t fataler, dir string) []string {
	names := strings.FieldsFunc(git(t, dir, "ls-files", "-zco", "--exclude-standard"), func(r rune) bool { return r == 0 })
	slices.Sort(names)
	return names
}

func files(tree Tree) []string {
	var names []string
	for e := range tree.Walk(context.Background()) {
		if rel, _ := fsutil.Rel(tree.Root, e.Path); !e.Type.IsDir() {
			names = append(names, filepath.ToSlash(rel))
		}
	}
	slices.Sort(names)
	return names
}

func wantFiles(t fataler, tree Tree, want ...string) {
	t.Helper()
	if got := files(tree); !slices.Equal(got, want) {
		t.Fatal(fmt.Sprintf("in %s\n got %q\nwant %q", tree.Root, got, want))
	}
}

func ignoreFile() *rapid.Generator[string] {
	segment := rapid.SampledFrom([]string{
		"a", "b", "ab", "c", "*", "*", "**", "**", "***", "?", "??", "*.c", "*.C", "a*", "*b*", "a.?", "x**c", "[ab]", "[!a]", "[^b]*",
		"[a-c].c", "[c-a]", "[]a]", "[a-]", "[a/]", "[[:alpha:]]", "[[:digit:]a]*", "[[:nope:]]", "[a", `\a`, `\#x`, "#x", `\!x`, `\[a\]`, `a\`,
		"a b", "é", "[é]", "{a,b}", ".*", "",
	})
	line := rapid.Custom(func(t *rapid.T) string {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "part") }
		return pick("", "", "!") + pick("", "", "/") + strings.Join(rapid.SliceOfN(segment, 1, 3).Draw(t, "segments"), "/") +
			pick("", "", "", "/") + pick("\n", "\n", "\r\n", "  \n", "\\ \n", "\t\n")
	})
	return rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", fsutil.BOM}).Draw(t, "bom") + strings.Join(rapid.SliceOfN(line, 0, 6).Draw(t, "lines"), "")
	})
}

func TestIgnoresWhatGitIgnores(t *testing.T) {
	home, repo := newHome(t), tempDir(t)
	git(t, repo, "init", "-q")
	put(t, repo, "top/kept", "")
	for _, dir := range []string{"", "a", "a/b", "a/b/c", "c", "c/a", "top", "top/a", "top/a/b"} {
		for _, name := range []string{"ab", "a.c", "x.c", "B.C", "#x", "!x", "[a]", "]", "a b", "é", ".hidden", "1", "{a,b}"} {
			put(t, repo, filepath.Join(dir, name), "")
		}
	}
	put(t, repo, "c/b", "")
	git(t, repo, "add", "a/b/c/x.c", "ab", "top/kept")
	rapid.Check(t, func(t *rapid.T) {
		for _, name := range []string{".gitignore", "a/.gitignore", "top/a/.gitignore", ".git/info/exclude"} {
			put(t, repo, name, ignoreFile().Draw(t, name))
		}
		put(t, home, ".config/git/ignore", ignoreFile().Draw(t, "global"))
		put(t, repo, ".git/config", fmt.Sprintln("[core]\nignoreCase =", rapid.Bool().Draw(t, "ignoreCase")))
		wantFiles(t, Tree{Root: repo}, gitFiles(t, repo)...)

		// Unless it is ignored itself, a subfolder is walked as it is from above.
		top := filepath.Join(repo, "top")
		if want := gitFiles(t, top); len(want) > 1 {
			wantFiles(t, Tree{Root: top}, want...)
		}
	})
}

func TestTrackedFilesAreNeverIgnored(t *testing.T) {
	newHome(t)
	for _, format := range []string{"sha1", "sha256"} {
		repo := tempDir(t)
		git(t, repo, "init", "-q", "--object-format="+format)
		long := "out/" + strings.Repeat("n", 150)
		for _, name := range []string{long, "out/junk", "out/sub/kept", "out-2/junk", "z.log", "y.log"} {
			put(t, repo, name, "")
		}
		put(t, repo, ".gitignore", "out*/\n*.log")
		git(t, repo, "add", "-f", long, "z.log")
		git(t, repo, "add", "-fN", "out/sub/kept")
		for _, version := range []string{"3", "4"} {
			git(t, repo, "update-index", "--index-version", version)
			wantFiles(t, Tree{Root: repo}, ".gitignore", long, "out/sub/kept", "z.log")
		}
		index, err := os.ReadFile(filepath.Join(repo, ".git", "index"))
		check(t, err)
		for size := range index {
			put(t, repo, "cut", string(index[:size]))
			if names := indexNames(filepath.Join(repo, "cut"), 20); len(names) > 3 {
				t.Fatalf("a cut index gave %q", names)
			}
		}
	}
}

func TestGitConfigNamesTheExcludesFile(t *testing.T) {
	home := newHome(t)
	repo := filepath.Join(home, "work", "repo")
	for _, name := range []string{"one", "two"} {
		put(t, repo, name, "")
		put(t, home, "not "+name, name)
	}
	git(t, repo, "init", "-q")
	put(t, home, "extra", "[core] excludesfile = ~/not two ; why\n")
	for config, want := range map[string]string{
		"[Core]\r\n\texcludesFile = \"~/not one\" # why\r\n":                                 "two",
		"[core]\nexcludesfile=~/not one\n[include]\npath = extra":                            "one",
		"[core]\nexcludesfile=~/not one\n[includeIf \"gitdir:~/work/\"]\npath = extra":       "one",
		"[core]\nexcludesfile=~/not one\n[includeIf \"gitdir:somewhere/else/\"]\npath=extra": "two",
	} {
		put(t, home, ".gitconfig", config)
		wantFiles(t, Tree{Root: repo}, want)
		wantFiles(t, Tree{Root: repo}, gitFiles(t, repo)...)
	}
}

func TestLinkedWorkTreeAndNestedRepository(t *testing.T) {
	newHome(t)
	repo, linked := tempDir(t), tempDir(t)
	git(t, repo, "init", "-q")
	git(t, repo, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "start", "--allow-empty")
	git(t, repo, "worktree", "add", "-q", "--detach", linked)
	put(t, repo, ".git/info/exclude", "*.log")
	put(t, linked, "a.log", "")
	put(t, linked, "inner/b.log", "")
	git(t, filepath.Join(linked, "inner"), "init", "-q")
	wantFiles(t, Tree{Root: linked}, "inner/b.log")
}

func TestNamedFolderIsWalkedEvenIfIgnored(t *testing.T) {
	dir := tempDir(t)
	put(t, dir, ".gitignore", "modules/\ndist/\nlogs/*\n!.gitkeep\n*.tmp")
	put(t, dir, ".ignore", "!wanted.tmp\nnoise")
	put(t, dir, "env/.gitignore", "*")
	for _, name := range []string{"modules/x/dist/a", "logs/.gitkeep", "logs/b", "env/lib/c", "src/d", "src/e.tmp", "src/wanted.tmp", "src/noise"} {
		put(t, dir, name, "")
	}
	in := func(name string) Tree { return Tree{Root: filepath.Join(dir, name), Project: dir} }
	wantFiles(t, in("."), ".gitignore", ".ignore", "logs/.gitkeep", "src/d", "src/wanted.tmp")
	wantFiles(t, in("src"), "d", "wanted.tmp")
	wantFiles(t, in("modules/x"), "dist/a")
	wantFiles(t, in("logs"), ".gitkeep", "b")
	wantFiles(t, in("env"), ".gitignore", "lib/c")
	wantFiles(t, in("env/lib"), "c")
}

func TestWalkFiltersAndFollowsNoLink(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
	dir, outside := tempDir(t), tempDir(t)
	put(t, outside, "far", "")
	for _, name := range []string{"a/secret", "a/open", "secret/b", "top"} {
		put(t, dir, name, "")
	}
	check(t, os.Symlink(outside, filepath.Join(dir, "link")))
	wantFiles(t, Tree{Root: dir, MayRead: func(path string) bool { return filepath.Base(path) != "secret" }}, "a/open", "link", "top")
	wantFiles(t, Tree{Root: dir, Depth: 1}, "link", "top")
}
