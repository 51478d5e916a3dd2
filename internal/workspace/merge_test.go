//go:build unix

package workspace

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMerge(t *testing.T) {
	const marked = "<<<<<<< project\nours\n=======\ntheirs\n>>>>>>> agent-a\n"
	long := strings.Repeat("n", 255)
	for name, tc := range map[string]struct {
		base, ours, theirs string
		want               files
		conflicts          string
	}{
		"separate files":      {"echo 1 | tee a b c d", "echo 2 >a; rm b", "echo 3 >c; rm d; mkdir -p e/f g; echo 4 >e/f/h", files{"a": "2\n", "c": "3\n", "e/f/h": "4\n", "g": "/"}, ""},
		"separate hunks":      {`printf '1\n2\n3\n' >a`, `printf 'x\n2\n3\n' >a`, `printf '1\n2\ny' >a`, files{"a": "x\n2\ny"}, ""},
		"CRLF":                {`printf '1\r\n2\r\n3\r\n' >a`, `printf 'x\r\n2\r\n3\r\n' >a`, `printf '1\r\n2\r\ny\r\n' >a`, files{"a": "x\r\n2\r\ny\r\n"}, ""},
		"same change":         {"echo 1 | tee a b", "echo 2 | tee a c; rm b", "echo 2 | tee a c; rm b", files{"a": "2\n", "c": "2\n"}, ""},
		"same lines":          {"echo 1 >a", "echo ours >a", "echo theirs >a", files{"a": marked}, "a"},
		"both add":            {"", "echo ours >a", "echo theirs >a", files{"a": marked}, "a"},
		"mode and text":       {"echo 1 | tee a b", "chmod 755 a; echo 2 >b", "echo 2 >a; chmod 755 b", files{"a": "755 2\n", "b": "755 2\n"}, ""},
		"read-only":           {"echo 1 >a; chmod 444 a", "", "chmod 644 a; echo 2 >a; chmod 444 a", files{"a": "444 2\n"}, ""},
		"binary":              {`printf '\0a' >a`, `printf '\0b' >a; echo 1 >a.agent-a`, `printf '\0c' >a`, files{"a": "\x00b", "a.agent-a": "1\n", "a.agent-a-2": "\x00c"}, "a"},
		"long name":           {"", `printf '\0b' >` + long, `printf '\0c' >` + long, files{long: "\x00b", long[:160] + ".agent-a": "\x00c"}, long},
		"ours deleted":        {"mkdir d; echo 1 >d/a", "rm -r d", "echo 2 >d/a", files{"d/a.agent-a": "2\n"}, "d/a"},
		"theirs deleted":      {"mkdir d; echo 1 | tee d/a d/b", "echo 2 >d/a", "rm -r d", files{"d/a": "2\n"}, "d/a"},
		"types swap":          {"mkdir d; echo 1 | tee d/a f g; ln -s f l", "", "rm -r d f g l; mkdir f; echo 2 | tee d f/a l; ln -s d g", files{"d": "2\n", "f/a": "2\n", "l": "2\n", "g": "-> d"}, ""},
		"file on folder":      {"mkdir d; echo 1 >d/a", "echo 2 >d/b", "rm -r d; echo 3 >d", files{"d/b": "2\n", "d.agent-a": "3\n"}, "d"},
		"folder on file":      {"echo 1 >d", "echo 2 >d", "rm d; mkdir -p d/e; echo 3 >d/e/a", files{"d": "2\n", "d.agent-a/e/a": "3\n"}, "d"},
		"put aside twice":     {"mkdir d.agent-a; echo 1 >d.agent-a/a", "echo 2 >d", "mkdir d; echo 3 >d/a", files{"d": "2\n", "d.agent-a/a": "1\n", "d.agent-a/a.agent-a": "3\n"}, "d d.agent-a/a"},
		"link on file":        {"echo 1 >a", "echo 2 >a", "ln -sf b a", files{"a": "2\n", "a.agent-a": "-> b"}, "a"},
		"two links":           {"ln -s x a", "ln -sf y a", "ln -sf z a", files{"a": "-> y", "a.agent-a": "-> z"}, "a"},
		"newly ignored":       {"mkdir d; echo 1 | tee d/a d/b", "", "echo d >.gitignore; echo 2 >d/b", files{".gitignore": "d\n", "d/a": "1\n", "d/b": "2\n"}, ""},
		"time set back":       {"echo 1 >a; touch -t 200101010000 a", "", "echo 2 >a; touch -t 200101010000 a", files{"a": "2\n"}, ""},
		"link to a lent file": {"echo .env | tee .env .gitignore", "", "ln -s .env l", files{".env": ".env\n", ".gitignore": ".env\n", "l": "-> .env"}, ""},
		"hidden from search":  {"git init -q; mkdir out; echo out >.ignore; echo 1 >out/a; commit", "", "cat out/a >out/b", files{".ignore": "out\n", "out/a": "1\n", "out/b": "1\n"}, ""},
		"pipe":                {"", "", "mkfifo p", files{}, ""},

		"origin's folder is now a link": {"mkdir d; echo 1 | tee d/a d/b", "rm -r d; ln -s ../outside d", "echo 2 >d/a; rm d/b", files{"d": "-> ../outside", "d.agent-a/a": "2\n"}, "d"},
		"origin's file is now a link":   {"echo 1 >a", "ln -sf ../outside/a a", "echo 2 >a", files{"a": "-> ../outside/a", "a.agent-a": "2\n"}, "a"},
		"copy's folder is now a link":   {"mkdir d; echo 2 >d/a", "", "rm -r d; ln -s ../outside d", files{"d": "-> ../outside"}, ""},
		"link to .git becomes a folder": {"git init -q; ln -s .git d", "", "rm d; mkdir d; echo 2 >d/config", files{"d/config": "2\n"}, ""},
		"hard link":                     {"ln ../outside/a a", "", "echo 2 >a", files{"a": "2\n"}, ""},
		"new repositories":              {"git init -q", "", "rm -rf .git; git init -q d; mkdir -p e/.GIT; echo 1 | tee d/a e/.GIT/config .git", files{"d/a": "1\n"}, ""},
		"the copy's git settings": {`git init -q; printf '1\n2\n3\n' >a; commit`, `printf 'x\n2\n3\n' >a`,
			`printf '1\n2\ny\n' >a; echo '* filter=f merge=f' >.git/info/attributes; for k in core.fsmonitor filter.f.clean merge.f.driver; do git config $k "touch $TOP/outside/ran"; done`,
			files{"a": "x\n2\ny\n"}, ""},
	} {
		// A merge that is killed at the last moment has done all but store the new base.
		for _, killed := range []bool{false, true} {
			t.Run(fmt.Sprint(name, "/", killed), func(t *testing.T) {
				t.Parallel()
				f := newFixture(t, "mkdir ../outside; echo 1 | tee ../outside/a ../outside/b;"+tc.base)
				c := f.open("a")
				f.sh(f.origin, tc.ours)
				f.sh(c.dir, tc.theirs)
				before := gitState(t, f.origin)
				if killed {
					f.mergeAndDie(c)
					c = f.open("a")
				}
				if got := conflicted(f.merge(c)); got != tc.conflicts {
					t.Errorf("conflicts in %q, want %q", got, tc.conflicts)
				}
				if again := f.merge(c); len(again.Changed)+len(again.Conflicts) > 0 {
					t.Errorf("a second merge: %q", again)
				}
				f.close(c, false)
				f.expect(f.origin, tc.want)
				f.expect(f.top+"/outside", files{"a": "1\n", "b": "1\n"})
				if gitState(t, f.origin) != before {
					t.Error("the user's .git changed")
				}
			})
		}
	}
}

// mergeAndDie merges while the copy's record cannot be replaced, and then drops the lock.
func (f *fixture) mergeAndDie(c *Copy) {
	record := f.store.path(c.name)
	check(f.t, os.Rename(record, record+".aside"))
	check(f.t, os.Mkdir(record, 0o700))
	_, _ = c.Merge(ctx)
	check(f.t, os.Remove(record))
	check(f.t, os.Rename(record+".aside", record))
	check(f.t, c.owner.Close())
	f.restart()
}

func TestAMergeNeedsNoGit(t *testing.T) {
	f := newFixture(t, "seq 2 >a")
	t.Setenv("PATH", f.top)
	c := f.open("a")
	check(t, os.WriteFile(c.dir+"/a", []byte("theirs\n2\n"), 0o666))
	check(t, os.WriteFile(f.origin+"/a", []byte("1\nours\n"), 0o666))
	f.merge(c)
	f.expect(f.origin, files{"a": "theirs\nours\n"})
}

// edit makes random changes in dir. Each line or target that it writes is unique.
func edit(t *rapid.T, dir, side string) {
	for i := range rapid.IntRange(0, 7).Draw(t, side) {
		parts := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "-b c", "d\n"}), 1, 2).Draw(t, "path")
		path, word := filepath.Join(dir, filepath.Join(parts...)), fmt.Sprintf("<%s%d>", side, i)
		if info, err := os.Lstat(filepath.Dir(path)); err != nil || !info.IsDir() {
			check(t, os.RemoveAll(filepath.Dir(path)))
			check(t, os.Mkdir(filepath.Dir(path), 0o777))
		}
		info, err := os.Lstat(path)
		op := rapid.SampledFrom([]string{"insert", "insert", "insert", "chmod", "text", "binary", "link", "remove"}).Draw(t, "op")
		if isFile := err == nil && info.Mode().IsRegular(); isFile && op == "chmod" {
			check(t, os.Chmod(path, info.Mode()^0o111))
			continue
		} else if isFile && op == "insert" {
			data, err := os.ReadFile(path)
			check(t, err)
			lines := slices.Collect(strings.Lines(string(data)))
			lines = slices.Insert(lines, rapid.IntRange(0, len(lines)).Draw(t, "line"), word+"\n")
			check(t, os.WriteFile(path, []byte(strings.Join(lines, "")), 0))
			continue
		}
		switch check(t, os.RemoveAll(path)); op {
		case "remove":
		case "link":
			check(t, os.Symlink(word, path))
		case "binary":
			check(t, os.WriteFile(path, []byte("\x00"+word), 0o644))
		default:
			check(t, os.WriteFile(path, []byte(word+"\n1\r\n2\n3\n"), 0o644))
		}
	}
}

func TestMergeLosesNothing(t *testing.T) {
	template := newFixture(t, "git init -q --template=; git commit -q --allow-empty -m start").origin
	top := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(top, "")
		check(t, err)
		defer os.RemoveAll(dir)
		f := fixtureIn(t, dir, "")
		check(t, os.CopyFS(f.origin, os.DirFS(template)))
		before := gitState(t, f.origin)
		for round := range 2 { // the second copy is the first, used again
			edit(t, f.origin, fmt.Sprint("base", round))
			base, c := filesIn(t, f.origin), f.open("a")
			f.expect(c.dir, base)
			edit(t, f.origin, fmt.Sprint("ours", round))
			edit(t, c.dir, fmt.Sprint("theirs", round))
			ours, theirs := filesIn(t, f.origin), filesIn(t, c.dir)
			report := f.merge(c)
			f.close(c, false)
			checkMerged(t, round, base, ours, theirs, filesIn(t, f.origin), report)
		}
		if gitState(t, f.origin) != before {
			t.Fatalf("the user's .git changed")
		}
	})
}

func checkMerged(t *rapid.T, round int, base, ours, theirs, got files, report Report) {
	all := strings.Join(slices.Collect(maps.Values(got)), "")
	for name, side := range map[string]files{"ours": ours, "theirs": theirs} {
		for i := range 7 {
			word := fmt.Sprintf("<%s%d%d>", name, round, i)
			if strings.Contains(strings.Join(slices.Collect(maps.Values(side)), ""), word) && !strings.Contains(all, word) {
				t.Fatalf("%s is lost: %q", word, got)
			}
		}
	}
	// untouched reports whether a side left alone path, and all above and below it.
	untouched := func(side files, path string) bool {
		for _, other := range slices.Concat(slices.Collect(maps.Keys(base)), slices.Collect(maps.Keys(side))) {
			if (strings.HasPrefix(other+"/", path+"/") || strings.HasPrefix(path, other+"/")) && side[other] != base[other] {
				return false
			}
		}
		return true
	}
	for _, side := range []files{base, ours, theirs} {
		for path := range side {
			for _, pair := range [][2]files{{ours, theirs}, {theirs, ours}} {
				want := strings.TrimPrefix(pair[0][path], "/") // whether a folder is empty depends on both sides
				if untouched(pair[1], path) && strings.TrimPrefix(got[path], "/") != want {
					t.Fatalf("%q is %q, want %q", path, got[path], want)
				}
			}
		}
	}
	for path, content := range got {
		_, had := ours[path]
		if (strings.Contains(path, ".agent-a") && !had || strings.Count(content, "<<<<<<<") > strings.Count(ours[path]+theirs[path], "<<<<<<<")) && len(report.Conflicts) == 0 {
			t.Fatalf("the conflict in %q is not reported", path)
		}
		if content != ours[path] && content != "/" && !slices.Contains(report.Changed, path) {
			t.Fatalf("the change to %q is not reported", path)
		}
	}
}
