//go:build unix

package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func (f *fixture) shadow() *Shadow {
	f.t.Helper()
	s, err := f.store.Shadow(ctx, f.origin)
	check(f.t, err)
	return s
}

func (f *fixture) changes(s *Shadow) (summary, patch string) {
	f.t.Helper()
	changes, err := s.Changes(ctx)
	check(f.t, err)
	for _, c := range changes {
		summary += fmt.Sprintf("%s %s +%d -%d\n", c.Kind, c.Path, c.Added, c.Removed)
		patch += c.Patch
	}
	return summary, patch
}

// expectNoTrace fails if a name or content in the store holds the word SECRET.
func (f *fixture) expectNoTrace() {
	f.t.Helper()
	check(f.t, filepath.WalkDir(f.top, func(path string, e fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		var data []byte
		if e.Type().IsRegular() {
			data, err = os.ReadFile(path)
		}
		if strings.Contains(path+string(data), "SECRET") || strings.Contains(path, shadowPrefix) {
			f.t.Fatalf("%s is left", path)
		}
		return err
	}))
}

func TestGitAppliesAShadowsPatch(t *testing.T) {
	f := newFixture(t, `git init -q; seq 30 > long; printf x > bare; echo a > gone; echo a > run; echo a > 'to link'; ln -s long link
		ln -s "$ORIGIN/long" absolute; echo a > emptied; mkdir folder; echo a > folder/a; commit; echo dirty > untracked`)
	before := gitState(t, f.top)
	s := f.shadow()
	f.sh(s.Dir(), `seq 30 | sed -e 2d -e 's/^25$/x/' > long; echo x > bare; rm gone; chmod +x run; ln -sf long 'to link'; ln -sf bare link
		ln -sf run absolute; : > emptied; : > 'new "empty'; rm -r folder; printf b > folder; echo more >> untracked; mkdir void
		echo x > "$(printf 'a\tb é')"; commit`)
	summary, patch := f.changes(s)
	want := "added a\tb é +1 -0\nmodified absolute +1 -1\nmodified bare +1 -1\nmodified emptied +0 -1\nadded folder +1 -0\ndeleted folder/a +0 -1\n" +
		"deleted gone +0 -1\nmodified link +1 -1\nmodified long +1 -2\nadded new \"empty +0 -0\nmodified run +0 -0\nmodified to link +1 -1\nmodified untracked +1 -0\n"
	if summary != want || strings.Contains(patch, s.Dir()) || gitState(t, f.top) != before {
		t.Fatalf("got\n%s\n%s", summary, patch)
	}
	result := filesIn(t, s.Dir())
	delete(result, "void")
	check(t, os.WriteFile(filepath.Join(f.top, "patch"), []byte(patch), 0o600))
	f.sh(f.origin, "git apply ../patch")
	f.expect(f.origin, result)
	check(t, s.Discard())
}

func TestShadowsOfEveryKindOfProject(t *testing.T) {
	const other = "git init -q ../other; (cd ../other; echo x > x; commit); "
	for name, script := range map[string]string{
		"no git":           "echo a > a",
		"empty repository": "git init -q",
		"linked worktree":  other + `git -C ../other worktree add -q "$ORIGIN"`,
		"submodule":        other + "git init -q; git -c protocol.file.allow=always submodule -q add ../other sub; commit; echo y >> sub/x",
		"venv":             "git init -q; echo .venv > .gitignore; mkdir -p .venv/lib/p; touch .venv/pyvenv.cfg; echo p > .venv/lib/p/p.py",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, script)
			const look = "git --no-optional-locks status --short 2>/dev/null || ls; cat .venv/lib/p/p.py 2>/dev/null || true"
			want, git, origin := f.sh(f.origin, look), gitState(t, f.top), filesIn(t, f.origin)
			for range 2 { // the second is made of a spare
				s := f.shadow()
				got := f.sh(s.Dir(), look+"; echo new > new; commit 2>/dev/null || true")
				if summary, _ := f.changes(s); got != want || summary != "added new +1 -0\n" {
					t.Errorf("it shows %q, want %q; its changes are %q", got, want, summary)
				}
				check(t, s.Discard())
			}
			if f.expect(f.origin, origin); gitState(t, f.top) != git {
				t.Error("the origin's .git has changed")
			}
		})
	}
}

func TestAShadowFollowsTheOriginAndNotItsSpare(t *testing.T) {
	for name, c := range map[string]struct{ origin, spare string }{
		"origin's files":   {"echo 2 > d/a; rm d/e/b; echo 3 > d/e/c; chmod 755 top", ""},
		"origin's folders": {"rm -r d/e top; echo 2 > d/e; mkdir top", ""},
		"folder's mode":    {"chmod 700 d", ""},
		"added":            {"", "echo 2 > d/e/new"},
		"removed":          {"", "rm d/a"},
		"added at the top": {"", "echo 2 > new"},
		"top is replaced":  {"", "rm top; mkdir top"},
		"top is written":   {"", "echo 2 > top"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, "mkdir -p d/e; echo 1 | tee top d/a d/e/b; ln -s a d/l")
			s := f.shadow()
			f.sh(f.top, "sleep 0.03") // so that its files are known by their stamps
			f.changes(s)
			check(t, s.Discard())
			f.sh(f.origin, "sleep 0.03;"+c.origin)
			f.sh(f.top, "cd copies/*/spare-*;"+c.spare)
			s = f.shadow()
			if summary, _ := f.changes(s); summary != "" {
				t.Errorf("it starts with changes: %s", summary)
			}
			f.expect(s.Dir(), filesIn(t, f.origin))
		})
	}
}

func TestShadowsLeaveNoOldContent(t *testing.T) {
	f := newFixture(t, "echo 1 > a; echo SECRET > b")
	for _, script := range []string{"", "sleep 0.03", "rm b"} {
		f.sh(f.origin, script)
		one, two := f.shadow(), f.shadow()
		check(t, errors.Join(one.Discard(), two.Discard()))
	}
	f.expectNoTrace()
}

func TestBinaryAndLargeFilesGetOneLine(t *testing.T) {
	f := newFixture(t, "")
	s, seen := f.shadow(), map[string]bool{}
	for _, script := range []string{`printf 'a\0' > f`, `printf 'b\0' > f`, "seq 300000 > f", "seq 300001 > f"} {
		f.sh(s.Dir(), script)
		_, patch := f.changes(s)
		if seen[patch] || strings.Count(patch, "\n") != 3 {
			t.Fatalf("%s gives %.300s", script, patch)
		}
		seen[patch] = true
	}
}

func TestPlant(t *testing.T) {
	f := newFixture(t, `git init -q; echo node_modules/ > .gitignore; mkdir -p node_modules/pkg/lib ../outside; echo a > node_modules/pkg/lib/a.js
		echo b > node_modules/pkg/b.js; echo out > ../outside/f; ln -s ../outside out; ln -s ../outside/f link; echo a > a`)
	origin := filesIn(t, f.origin)
	s := f.shadow()
	for _, path := range []string{"../x", "/x", ".git/config", "sub/.GIT/x", "", "a/b", "node_modules"} {
		if s.Plant(ctx, map[string]string{path: "x"}) == nil {
			t.Errorf("%q is planted", path)
		}
	}
	check(t, s.Plant(ctx, map[string]string{"node_modules/pkg/lib/a.js": "new\n", "out/f": "new\n", "link": "new\n", "bin/run": "#!/bin/sh\necho ran\n"}))
	if out := f.sh(s.Dir(), "cat node_modules/pkg/lib/a.js node_modules/pkg/b.js out/f link; bin/run"); out != "new\nb\nnew\nnew\nran\n" {
		t.Errorf("the shadow holds %q", out)
	}
	f.sh(s.Dir(), `echo x >> link; echo x >> node_modules/pkg/lib/a.js; ln -s "$PWD/a" bin/a`)
	if summary, patch := f.changes(s); summary != "added bin/a +1 -0\nmodified link +1 -0\nmodified node_modules/pkg/lib/a.js +1 -0\n" || !strings.Contains(patch, "+../a\n") {
		t.Errorf("got\n%s%s", summary, patch)
	}
	check(t, s.Plant(ctx, nil))
	if summary, _ := f.changes(s); summary != "" {
		t.Errorf("after the base has moved: %s", summary)
	}
	check(t, s.Discard())
	f.expect(f.origin, origin)
	f.expect(filepath.Join(f.top, "outside"), files{"f": "out\n"})
}

func TestAShadowLeavesNothing(t *testing.T) {
	for _, end := range []string{"discard", "crash, shadow", "crash, open", "empty"} {
		t.Run(end, func(t *testing.T) {
			f := newFixture(t, "git init -q; echo a > a; echo b > b; commit")
			other, origin := f.open("other"), f.origin // while it is open, no content is collected
			if end == "empty" {
				origin = ""
			}
			s, err := f.store.Shadow(ctx, origin)
			check(t, err)
			check(t, s.Plant(ctx, map[string]string{"SECRET/planted": "SECRET 1"}))
			f.sh(s.Dir(), "echo SECRET 2 > a; echo SECRET > "+s.Private()+"/notes")
			open := func(origin, id, script string) *Copy {
				f.restart()
				c, err := f.store.Open(ctx, origin, id)
				check(t, err)
				f.sh(c.dir, script)
				return c
			}
			kept, merged := open(s.Dir(), "kept", "echo SECRET 3 > b"), open(s.Dir(), "merged", "echo SECRET 4 > c")
			f.close(open(kept.dir, "below", "echo SECRET 5 > d"), true)
			f.close(kept, true)
			f.merge(merged)
			f.close(merged, false)
			if _, patch := f.changes(s); !strings.Contains(patch, "+SECRET 4") {
				t.Fatalf("the child's work is missing from\n%s", patch)
			}
			if strings.HasPrefix(end, "crash") {
				check(t, s.copy.owner.Close())
			}
			switch end {
			case "crash, shadow":
				check(t, f.shadow().Discard())
			case "crash, open":
				f.open("next")
			default:
				check(t, s.Discard())
			}
			f.expectNoTrace()
			f.close(other, false)
			f.expect(f.shadow().Dir(), files{"a": "a\n", "b": "b\n"})
		})
	}
}

func TestManyShadowsAtOnce(t *testing.T) {
	f := newFixture(t, "git init -q; for i in $(seq 40); do echo $i > f$i; done; commit")
	origin := filesIn(t, f.origin)
	var all sync.WaitGroup
	for i := range 8 {
		store := NewStore(filepath.Join(f.top, "records"), filepath.Join(f.top, "copies"))
		all.Go(func() {
			for range 5 {
				s, err := store.Shadow(ctx, f.origin)
				if err != nil {
					t.Error(err)
					return
				}
				same := maps.Equal(filesIn(t, s.Dir()), origin)
				_ = os.WriteFile(filepath.Join(s.Dir(), fmt.Sprint("f", i+1)), []byte("SECRET"), 0o600)
				if changes, err := s.Changes(ctx); !same || err != nil || len(changes) != 1 || s.Discard() != nil {
					t.Errorf("starts as the origin: %v; changes: %v, %v", same, changes, err)
				}
			}
		})
	}
	all.Wait()
	f.expectNoTrace()
	if n := len(names(filepath.Join(f.top, "copies", digest(filepath.Join(f.top, "records"))[:12]), spare, "")); n == 0 || n > maxSpares {
		t.Errorf("%d spares are left", n)
	}
}
