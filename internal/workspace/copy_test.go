//go:build unix

package workspace

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestCopyIsTheOriginAsItStands(t *testing.T) {
	const dirty = "echo 1 >a; echo 1 >staged; echo 1 >gone; commit; echo 2 >a; echo 2 >staged; git add staged; echo 3 >staged; rm gone; echo 1 >new\n"
	const other = "git init -q $TOP/other; (cd $TOP/other; echo 1 >inner; commit)\n"
	for name, script := range map[string]string{
		"no repository":      "mkdir -p d/empty; echo 1 >d/a",
		"empty folder":       "",
		"empty repository":   "git init -q",
		"uncommitted":        "git init -q;" + dirty,
		"packed":             "git init -q;" + dirty + "git tag v1; git gc -q",
		"split index":        "git init -q; git config core.splitIndex true;" + dirty,
		"sha256":             "git init -q --object-format=sha256;" + dirty,
		"detached":           "git init -q;" + dirty + "git checkout -q --detach",
		"amid a merge":       "git init -q; echo 1 >a; commit; git branch b; echo 2 >a; commit; git checkout -q b; echo 3 >a; commit; git merge -q @{-1} || :",
		"linked worktree":    other + "git -C $TOP/other worktree add -q $ORIGIN;" + dirty,
		"borrowed objects":   other + "git clone -qs $TOP/other .;" + dirty,
		"shallow":            other + "(cd $TOP/other; echo 2 >inner; commit); git clone -q --depth 1 file://$TOP/other .;" + dirty,
		"set work tree":      "git init -q; git config core.worktree $ORIGIN;" + dirty,
		"submodule":          other + "git init -q; git -c protocol.file.allow=always submodule -q add $TOP/other sub;" + dirty + "echo 2 >sub/inner",
		"nested repository":  other + "git init -q;" + dirty + "mv $TOP/other nested",
		"modes and links":    "git init -q; echo 1 >x; chmod 755 x; echo 1 >r; chmod 400 r; ln -s x l; ln -s nowhere dangling; ln -s . loop; commit",
		"odd names":          `git init -q; for n in 'a b' '-n' '*' '"' "$(printf 'x\ny')"; do echo 1 >"./$n"; done; commit; echo 1 >"$(printf '\377')" || :`,
		"tracked if ignored": "git init -q; mkdir build; echo 1 >build/a.o; commit; echo build >.gitignore",
		"conversions": `git init -q; git config core.autocrlf true; git config core.safecrlf false; git config filter.up.clean 'tr a-z A-Z'
			printf '* text ident\n*.up filter=up\n' >.gitattributes; printf 'a\r\nb\n$Id: x $\n' >t; echo low >f.up; commit`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, script)
			const show = "export GIT_OPTIONAL_LOCKS=0; git status -sb; git diff; git diff --cached; git log --all --stat"
			isRepository, shown := strings.Contains(script, "git "), ""
			if isRepository {
				shown = f.sh(f.origin, show)
			}
			want, before := filesIn(t, f.origin), gitState(t, f.top)
			for _, id := range []string{"first", "from the pool"} {
				c := f.open(id)
				dir := f.store.Dir(id)
				f.expect(dir, want)
				f.sh(dir, "printf '%s\\r\\n' '"+id+"' >made")
				want["made"] = id + "\r\n"
				if isRepository && id == "first" {
					if got := f.sh(dir, "mv made $TOP;"+show+"; mv $TOP/made ."); got != shown {
						t.Errorf("git shows\n%s\nwant\n%s", got, shown)
					}
					f.sh(dir, "commit; git fsck --no-dangling")
				}
				if r := f.merge(c); len(r.Changed) != 1 {
					t.Errorf("report: %q", r)
				}
				f.close(c, false)
				f.expect(f.origin, want)
			}
			if gitState(t, f.top) != before {
				t.Error("the user's .git changed")
			}
		})
	}
}

func TestIgnoredFiles(t *testing.T) {
	f := newFixture(t, `git init -q; printf '%s\n' node_modules/ .env target/ '*.o' gen.h 'data/' __pycache__/ >.gitignore
		mkdir -p pkg node_modules/dep node_modules/build node_modules/@s/dep node_modules/.cache target __pycache__ data .venv/lib/site
		for f in pkg/a node_modules/dep/a node_modules/@s/dep/a node_modules/.cache/a .env target/a a.o gen.h data/small __pycache__/a .venv/pyvenv.cfg; do echo 1 >$f; done
		echo '*' >.venv/.gitignore; head -c 2000000 /dev/zero >data/large; ln -s ../../pkg node_modules/@s/own; commit`)
	want := filesIn(t, f.origin)
	c := f.open("a")
	lent := files{".gitignore": want[".gitignore"], "pkg/a": "1\n", "gen.h": "1\n", "data/small": "1\n",
		".venv/pyvenv.cfg": "1\n", ".venv/.gitignore": "*\n", "node_modules/@s/own": "-> ../../pkg"}
	for _, path := range []string{"node_modules/dep", "node_modules/build", "node_modules/@s/dep", ".env", "data/large", ".venv/lib/site"} {
		lent[path] = "-> " + filepath.Join(f.origin, path)
	}
	f.expect(c.dir, lent)
	if status := f.sh(c.dir, "git status -s"); status != "" {
		t.Errorf("git status: %s", status)
	}
	f.sh(c.dir, `mkdir target node_modules/.cache node_modules/new objects; echo 2 | tee target/a a.o node_modules/.cache/a node_modules/new/a objects/b.o .venv/pyvenv.cfg
		git add -f .env node_modules/dep; cp -P .env moved; rm -r data`)
	if r := f.merge(c); len(r.Changed) > 0 {
		t.Errorf("merged %q", r.Changed)
	}
	f.close(c, false)
	if got := strings.Join(c.Dropped(), " "); got != ".venv/pyvenv.cfg a.o data node_modules/new objects/b.o target" {
		t.Errorf("dropped %s", got)
	}
	f.expect(f.origin, want)
	f.expect(f.open("b").dir, lent)
}

func TestWorkInIgnoredPathsIsMerged(t *testing.T) {
	f := newFixture(t, `git init -q; printf '%s\n' notes/ .cadre/ dist/ '*.log' program >.gitignore; commit; mkdir notes; seq 5 >notes/old; echo 1 >notes/same`)
	want := filesIn(t, f.origin)
	c := f.open("a")
	f.sh(c.dir, `mkdir -p .cadre/specs dist; echo 1 | tee notes/new .cadre/specs/a dist/claimed dist/built a.log; echo 6 >>notes/old
		printf '\0' >program; chmod +x program; git branch fix`)
	check(t, errors.Join(c.Claim(c.dir+"/dist/claimed"), c.Claim(c.dir+"/a.log"), c.Claim(f.top+"/outside")))
	f.close(c, true)
	f.sh(f.origin, "seq 0 5 >notes/old; echo 2 >notes/same")
	f.restart()
	c = f.open("a")
	if r := f.merge(c); len(r.Conflicts) > 0 {
		t.Errorf("report: %q", r)
	}
	f.close(c, false)
	maps.Copy(want, files{"notes/old": "0\n1\n2\n3\n4\n5\n6\n", "notes/same": "2\n", "notes/new": "1\n", ".cadre/specs/a": "1\n", "dist/claimed": "1\n", "a.log": "1\n"})
	f.expect(f.origin, want)
	if got := strings.Join(c.Dropped(), " "); got != ".git dist/built program" {
		t.Errorf("dropped %s", got)
	}
}

func TestBuildsWriteNothingToTheOrigin(t *testing.T) {
	if os.Getenv("CADRE_TEST_TOOLCHAINS") == "" {
		t.Skip("set CADRE_TEST_TOOLCHAINS=1 to run Cargo, make, npm and Python")
	}
	for name, tc := range map[string]struct{ setup, build string }{
		"cargo": {`cargo init -q --name p; echo 'fn main() { println!("old"); }' >src/main.rs`, "cargo run -q --offline"},
		"make": {`printf 'p\n*.o\nword.h\n' >.gitignore; echo '"old"' >word; printf 'p: p.o\np.o: word.h\nword.h: word\n\tcat word >$@\n' >Makefile
			printf '#include <stdio.h>\nint main() { puts(\n#include "word.h"\n); }\n' >p.c`, "make -s; ./p"},
		"npm": {`printf 'node_modules/\n' >.gitignore; echo '{"scripts": {"test": "tool"}}' >package.json; mkdir -p node_modules/.bin node_modules/tool own
			ln -s ../own node_modules/own; ln -s ../tool/cli.js node_modules/.bin/tool; echo 'console.log("old")' >own/index.js
			echo 'require("own"); fs = require("fs"); fs.mkdirSync("node_modules/.cache", {recursive: true}); fs.writeFileSync("node_modules/.cache/a", "")' >t.js
			printf '#!/usr/bin/env node\nrequire(process.cwd() + "/t.js")\n' >node_modules/tool/cli.js; chmod +x node_modules/tool/cli.js`, "npm test -s --offline --no-update-notifier"},
		"python": {`printf '.venv/\n__pycache__/\n' >.gitignore; python3 -m venv --without-pip .venv; echo 'show = print' >$(echo .venv/lib/*/site-packages)/dep.py
			echo 'import dep; dep.show("old")' >m.py`, ".venv/bin/python -c 'import m'"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "git init -q;"+tc.setup+"\n"+tc.build+"; commit")
			want := filesIn(t, f.origin)
			c := f.open("a")
			if got := f.sh(c.dir, `f=$(git grep -l '"old"'); text=$(sed s/old/newer/ $f); echo "$text" >$f;`+tc.build); got != "newer\n" {
				t.Errorf("the build gave %q", got)
			}
			f.expect(f.origin, want)
			// Nothing tells a generated header from one that was written.
			if r := f.merge(c); len(slices.DeleteFunc(r.Changed, func(path string) bool { return path == "word.h" })) != 1 {
				t.Errorf("merged %q", r.Changed)
			}
		})
	}
}

func TestLinksOutOfTheCopy(t *testing.T) {
	f := newFixture(t, "echo 1 >a; echo 1 >../outside; ln -s $ORIGIN/a absolute; ln -s ../project/a around; ln -s ../outside up; ln -s project ../alias; ln -s $TOP/alias/a aliased; ln -s $ORIGIN/a doomed")
	want := filesIn(t, f.origin)
	c := f.open("a")
	f.sh(c.dir, "cat up >>absolute; echo 2 >>around; echo 3 >>aliased; rm doomed; ln -s $PWD/a made")
	f.expect(f.origin, want)
	f.merge(c)
	delete(want, "doomed")
	want["a"], want["made"] = "1\n1\n2\n3\n", "-> "+f.origin+"/a"
	f.expect(f.origin, want)
	f.sh(c.dir, "rm made")
	f.merge(c)
	delete(want, "made")
	f.expect(f.origin, want)
}

func TestLeftOutPaths(t *testing.T) {
	f := newFixture(t, "mkdir .ssh; echo 1 >.ssh/key; echo 1 >a; echo token >.gitignore; echo 1 >token")
	f.store = NewStore(f.origin+"/records", f.origin+"/copies") // as when the project is a home folder
	f.store.LeaveOut = func(path string) bool { return path == f.origin+"/.ssh" || path == f.origin+"/token" }
	c := f.open("a")
	f.expect(c.dir, files{"a": "1\n", ".gitignore": "token\n", "copies": "/"})
	f.sh(c.dir, "mkdir .ssh records; echo 2 | tee .ssh/key records/snapshot")
	if r := f.merge(c); len(r.Changed) > 0 {
		t.Errorf("merged %q", r.Changed)
	}
}

func TestRefusals(t *testing.T) {
	for want, prepare := range map[string]func(*testing.T, *fixture){
		"more than 1 files":      func(_ *testing.T, f *fixture) { f.store.maxFiles = 1 },
		"work in a smaller":      func(_ *testing.T, f *fixture) { f.store.maxBytes = 3 },
		"no such file":           func(_ *testing.T, f *fixture) { f.origin += "-gone" },
		"is in use":              func(t *testing.T, f *fixture) { c := f.open("a"); t.Cleanup(func() { f.close(c, false) }) },
		"but its record is lost": func(t *testing.T, f *fixture) { check(t, os.MkdirAll(f.store.Dir("a"), 0o700)) },
		"holds work on": func(_ *testing.T, f *fixture) {
			c := f.open("a")
			f.sh(c.dir, "rm a; mkdir $ORIGIN-2")
			f.close(c, true)
			f.origin += "-2"
		},
	} {
		t.Run(want, func(t *testing.T) {
			f := newFixture(t, "echo 1 >a; echo 1 >b")
			prepare(t, f)
			if _, err := f.store.Open(ctx, f.origin, "a"); err == nil || !strings.Contains(strings.ReplaceAll(err.Error(), f.top, ""), want) {
				t.Errorf("Open: %v", err)
			}
		})
	}
}
