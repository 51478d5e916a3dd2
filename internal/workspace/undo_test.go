//go:build unix

package workspace

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// history returns the one that another process would have.
func (f *fixture) history() *History {
	h := NewHistory(filepath.Join(f.top, "undo"), f.origin, nil)
	h.maxCopied = 0 // as in a large project
	return h
}

// A turn is a prompt that is running.
type turn struct {
	*Recorder
	f *fixture
}

func (f *fixture) prompt(h *History, text string) turn {
	return turn{h.Record(Prompt{Conversation: text, Text: text, Started: time.Now()}, func(err error) { f.t.Fatalf("%v", err) }), f}
}

func (t turn) run(script string) turn {
	defer t.Command(ctx)()
	t.f.sh(t.f.origin, script)
	return t
}

func (t turn) write(rel, content string) turn {
	path := filepath.Join(t.f.origin, rel)
	defer t.Write(path)()
	check(t.f.t, os.MkdirAll(filepath.Dir(path), 0o777))
	check(t.f.t, os.WriteFile(path, []byte(content), 0o666))
	return t
}

// user works at a time that the file system's clock can tell from that of any call.
func (f *fixture) user(script string) { f.sh(f.origin, "sleep 0.03; "+script+"; sleep 0.03") }

func (f *fixture) undo(o UndoOptions) string {
	f.t.Helper()
	outcome, err := f.history().Undo(ctx, o)
	check(f.t, err)
	if outcome == nil {
		return "nothing"
	}
	var said []string
	for _, file := range outcome.Files {
		said = append(said, string(file.Effect)+" "+file.Path)
	}
	return strings.Join(said, ", ")
}

func (f *fixture) expectUndo(o UndoOptions, said string, want files) {
	f.t.Helper()
	if got := f.undo(o); got != said {
		f.t.Fatalf("undo says %q, want %q", got, said)
	}
	f.expect(f.origin, want)
}

func (f *fixture) blobs() int {
	found, _ := filepath.Glob(filepath.Join(f.top, "undo", "content", "*", "*"))
	return len(found)
}

// indexed commits all, late enough for git's index to vouch for it.
const indexed = "; git init -q; sleep 0.03; commit"

func TestUndoOfCommands(t *testing.T) {
	for name, c := range map[string]struct {
		project, command, said string
		want                   files // nil for the project as it was
	}{
		"line ends":        {`printf 'a\r\n' > a; echo '* text=auto' > .gitattributes` + indexed, "rm a", "restored a", nil},
		"filter":           {"echo a > a; echo 'a filter=up' > .gitattributes; git init -q; git config filter.up.clean 'tr a b'" + indexed, "rm a", "restored a", nil},
		"sha256":           {"echo a > a; git init -q --object-format=sha256" + indexed, "rm a", "restored a", nil},
		"git is gone":      {"echo a > a; echo b > b" + indexed + "; echo c > b", "rm -rf .git a b", "left_out .git, left_out a, restored b", files{"b": "c\n"}},
		"moved folder":     {"mkdir d; echo a > d/a" + indexed, "mv d e", "restored d/a, removed e/a", nil},
		"now ignored":      {"echo a > a", "echo a > .gitignore; echo b >> a", "removed .gitignore, restored a", nil},
		"was ignored":      {"printf '.env\nd\n' > .gitignore; echo a > .env; mkdir d; echo a > d/a", "rm .gitignore; touch .env d/a", "restored .gitignore", nil},
		"moved ignored":    {"echo a.log > .gitignore; echo a > a.log", "mv a.log a", "left_out a, left_out a.log", files{".gitignore": "a.log\n", "a": "a\n"}},
		"ignored, by hand": {"printf '.env\nlocal\n' > .gitignore; echo a | tee .env > local" + indexed, "git clean -qfdx; echo b > local", "restored .env, restored local", nil},
		"ignored database": {`echo db > .gitignore; printf '\0' > db`, "echo b >> db", "nothing", files{".gitignore": "db\n", "db": "\x00b\n"}},
		"new and ignored":  {"true", "echo a | tee .gitignore > a", "removed .gitignore, left_out a", files{"a": "a\n"}},
		"new repository":   {"true", "git init -q d; echo a > d/a", "left_out d/.git, removed d/a", files{"d": "/"}},
		"user's filter":    {"echo a > a; git init -q; echo '?* filter=up' > ../all; git config core.attributesFile $TOP/all; git config filter.up.clean 'tr a b'" + indexed, "rm a", "restored a", nil},
		"filter below":     {"mkdir d; echo a > d/a.X; echo '*.X filter=up' > d/.gitattributes; git init -q; git config filter.up.clean 'tr a b'" + indexed, "rm d/a.X", "restored d/a.X", nil},
		"only staged":      {"echo a > a" + indexed + "; sleep 0.03; echo b > a; sleep 0.03; git add a", "git reset -q --hard; git gc -q --prune=now", "restored a", nil},
		"swapped folders":  {"mkdir d e; echo d > d/a; echo e > e/a; ln -s x d/l", "mv d t; mv e d; mv t e", "restored d/a, restored d/l, restored e/a, removed e/l", nil},
		"moved in":         {"mkdir -p ../d/e; echo a > ../d/e/a", "mv ../d .", "doubtful d/e/a", files{"d/e/a": "a\n"}},
		"only touched":     {"echo a > a" + indexed, "touch a; git commit -q --allow-empty -m x", "nothing", nil},
		"link outside":     {"mkdir d ../outside; echo a > d/a; echo b > ../outside/a", "rm -r d; ln -s ../outside d", "removed d, restored d/a", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, c.project+"; sleep 0.03")
			if c.want == nil {
				c.want = filesIn(t, f.origin)
			}
			f.prompt(f.history(), "p").run(c.command).Close()
			git := gitState(t, f.top)
			if f.expectUndo(UndoOptions{}, c.said, c.want); gitState(t, f.top) != git {
				t.Error(".git has changed")
			}
		})
	}
}

func TestASmallProjectOutlivesItsRepository(t *testing.T) {
	f := newFixture(t, `printf 'a\r\nb\n' > a; echo '* text=auto' > .gitattributes`+indexed)
	want := filesIn(t, f.origin)
	f.prompt(NewHistory(filepath.Join(f.top, "undo"), f.origin, nil), "p").run("rm -rf .git a").Close()
	f.expectUndo(UndoOptions{}, "left_out .git, restored a", want)
}

func TestUndoOfAFoldersMode(t *testing.T) {
	f := newFixture(t, "mkdir -m 2750 d")
	f.prompt(f.history(), "p").run("chmod o+rwx d").Close()
	for i, want := range []string{"drwxr-s---", "drwxr-srwx"} {
		if said, got := f.undo(UndoOptions{Redo: i == 1}), f.sh(f.origin, "ls -ld d"); said != "restored d" || !strings.HasPrefix(got, want) {
			t.Errorf("%s: %s", said, got)
		}
	}
}

func TestAPipeInAFilesPlaceIsAConflict(t *testing.T) {
	f := newFixture(t, "echo a > a; mkfifo old")
	f.prompt(f.history(), "p").run("rm a; mkfifo a new").Close()
	if said := f.undo(UndoOptions{}); said != "conflict a" {
		t.Error(said)
	}
}

func TestAPromptIsNotPassedOverBecauseTheUserSavedLast(t *testing.T) {
	f := newFixture(t, "")
	f.prompt(f.history(), "first").write("b", "b").Close()
	p := f.prompt(f.history(), "second").run("echo agent > a")
	f.user("echo user >> a")
	p.Close()
	f.expectUndo(UndoOptions{}, "doubtful a", files{"a": "agent\nuser\n", "b": "b"})
}

func TestUndoInATreeOfManyBatches(t *testing.T) {
	f := newFixture(t, "seq 2500 | xargs touch; echo 'a\tb' > \"$(printf 'z\nz')\""+indexed)
	want := filesIn(t, f.origin)
	f.prompt(f.history(), "p").run("rm 1 999 z*; echo x | tee 2000 > new").Close()
	f.expectUndo(UndoOptions{}, "restored 1, restored 2000, restored 999, removed new, restored z\nz", want)
}

func TestWhatGitHasIsNotCopied(t *testing.T) {
	f := newFixture(t, "for i in $(seq 20); do echo $i > f$i; done"+indexed+"; echo dirty > f1")
	f.prompt(f.history(), "p").run("true").Close()
	if n := f.blobs(); n != 1 {
		t.Errorf("%d files are stored, want only the dirty one", n)
	}
}

func TestAPromptThatChangesNothingLeavesNothingToPileUp(t *testing.T) {
	f := newFixture(t, "")
	for i := range 3 {
		f.sh(f.origin, fmt.Sprintf("echo %d > a", i))
		p := f.prompt(f.history(), "p")
		p.lookAhead()
		p.Close()
	}
	if left := names(filepath.Join(f.top, "undo"), runPrefix, ""); f.blobs() != 1 || len(left) > 0 {
		t.Errorf("%d files are stored, and %v", f.blobs(), left)
	}
}

func TestTheUsersChangesDuringAPromptStay(t *testing.T) {
	f := newFixture(t, "seq 5 > a; echo b > b; echo c > c")
	p := f.prompt(f.history(), "p").run("echo agent > c")
	f.user("echo 6 >> a; echo user > b; ln -s b link")
	p.write("a", "1\n2\nagent\n4\n5\n6\n")
	f.user("echo 7 >> a")
	p.run("true").Close()
	f.expectUndo(UndoOptions{}, "merged a, doubtful b, restored c, doubtful link", files{"link": "-> b", "a": "1\n2\n3\n4\n5\n6\n7\n", "b": "user\n", "c": "c\n"})
}

func TestAWriteAfterACommandGoesBackPastBoth(t *testing.T) {
	f := newFixture(t, "mkdir d m; echo a > a; echo b > b; echo c > m/c"+indexed)
	want := filesIn(t, f.origin)
	f.prompt(f.history(), "p").run("rmdir d; echo x | tee a > b; mv m n").write("d/new", "x").write("a", "a\n").write("b", "y").write("n/c", "y").Close()
	f.expectUndo(UndoOptions{}, "restored b, removed d/new, restored m/c, removed n/c", want)
}

func TestTwoPromptsAtOnce(t *testing.T) {
	f := newFixture(t, "echo a > a; echo b > b; echo c > c")
	one, two := f.prompt(f.history(), "one"), f.prompt(f.history(), "two")
	done := one.Command(ctx)
	two.write("b", "two\n").run("echo two > c").Close()
	f.sh(f.origin, "echo one > a")
	done()
	one.Close()
	f.expectUndo(UndoOptions{Conversation: "two", DryRun: true}, "restored b, restored c", files{"a": "one\n", "b": "two\n", "c": "two\n"})
	f.expectUndo(UndoOptions{}, "restored a", files{"a": "a\n", "b": "two\n", "c": "two\n"})
	f.expectUndo(UndoOptions{}, "restored b, restored c", files{"a": "a\n", "b": "b\n", "c": "c\n"})
}

func TestAKilledPrompt(t *testing.T) {
	f := newFixture(t, "mkdir d; echo a > a; echo b > b; echo c > c; echo d > d/d; seq 3 > e"+indexed)
	p := f.prompt(f.history(), "p").run("rm a; echo agent | tee b > c").write("e", "agent\n2\n3\n")
	check(t, p.owner.Close())
	f.user("echo user >> c; rm d/d; echo 4 >> e")
	f.expectUndo(UndoOptions{}, "restored a, restored b, doubtful c, doubtful d/d, merged e",
		files{"a": "a\n", "b": "b\n", "c": "agent\nuser\n", "d": "/", "e": "1\n2\n3\n4\n"})
}

func TestAnInterruptedUndoLosesNothing(t *testing.T) {
	for _, next := range []UndoOptions{{}, {Redo: true}} {
		f := newFixture(t, "seq 3 | tee a b > c")
		f.prompt(f.history(), "p").run("printf '1\\n3\\n' | tee a b > c").Close()
		f.sh(f.origin, "echo user | tee -a a >> c")
		before, h := filesIn(t, f.origin), f.history()
		interrupted, cancel := context.WithCancel(ctx)
		h.store.Watch = func(string) func() { return cancel }
		if _, err := h.Undo(interrupted, UndoOptions{}); err == nil || filesIn(t, f.origin)["c"] != before["c"] {
			t.Fatal("it was not interrupted")
		}
		if !next.Redo {
			f.expectUndo(next, "restored b, merged c", files{"a": "1\n2\n3\nuser\n", "b": "1\n2\n3\n", "c": "1\n2\n3\nuser\n"})
		}
		f.undo(UndoOptions{Redo: true})
		f.expect(f.origin, before)
	}
}

func TestAHistoryIsBounded(t *testing.T) {
	f := newFixture(t, "echo 0 > a; seq 1000 > large")
	h := f.history()
	h.maxSteps, h.maxFile = 3, 100
	for i := range 10 {
		f.prompt(h, "p").run(fmt.Sprintf("echo %d > a", i+1)).Close()
	}
	if steps, _ := h.Steps(ctx); len(steps) != 3 || f.blobs() != 4 {
		t.Errorf("%d steps and %d files are kept", len(steps), f.blobs())
	}
	h.maxBytes = 1
	f.prompt(h, "p").run("rm a large").Close()
	f.expectUndo(UndoOptions{}, "restored a, left_out large", files{"a": "10\n"})
	f.expectUndo(UndoOptions{}, "nothing", files{"a": "10\n"})
	if open := f.sh(f.top, "find undo -perm -004 -o -perm -040"); open != "" {
		t.Errorf("others can read %s", open)
	}
}

func TestAFileThatGrowsTooLargeKeepsItsEarlierContent(t *testing.T) {
	f := newFixture(t, "echo small > a")
	h := f.history()
	h.maxFile = 100
	f.prompt(h, "p").run("seq 1000 > a").Close()
	outcome, err := h.Undo(ctx, UndoOptions{})
	check(t, err)
	if file := outcome.Files[0]; file.Effect != Conflicted || readLine(file.Content) != "small" {
		t.Errorf("%+v", file)
	}
}

func TestAHugeFolderCostsOneNotice(t *testing.T) {
	f := newFixture(t, "touch a b c")
	h, notices := f.history(), 0
	h.maxLoose = 2
	turn{h.Record(Prompt{}, func(error) { notices++ }), f}.run("rm a").run("rm b").write("c", "x").Close()
	if f.expectUndo(UndoOptions{}, "left_out ., restored c", files{"c": ""}); notices != 1 {
		t.Errorf("%d notices", notices)
	}
}

// The stored text is frozen: what an earlier cadre wrote must keep working.
func TestFormat1OfAHistory(t *testing.T) {
	f := newFixture(t, "echo new > a; echo new > b")
	h := f.history()
	check(t, h.store.prepare())
	const old, changed = "01d09d19c2139a46aebfb577780d123d7396e97201bc7ead210a2ebff8239dee", "7aa7a5359173d05b63cfd682e3c38487f3cb4f7f1d60659fe59fab1505977d4c"
	for name, text := range map[string]string{
		"content/0/" + old: "old\n", "content/7/" + changed: "new\n",
		"step-1700000000000000000-AAAAAAAA": "cadre undo 1\nprompt\t\"id\"\t\"First\"\t1700000000000000000\n" +
			"before\t\"a\"\t\"" + old + "\"\t420\t4\t1\t0\t0\t0\nafter\t\"a\"\t\"" + changed + "\"\t420\t4\t2\t0\t0\t0\n" +
			"left\t\"big\"\t\"why\"\nend\t\"done\"\t\"\"\t0\n",
		"run-BBBBBBBB+lock": "",
		"run-BBBBBBBB": "cadre undo 1\nprompt\t\"id\"\t\"Killed\"\t1700000001000000000\nfound\t\"b\"\t\"\"\t0\t0\t0\t0\t0\t0\n" +
			"put\t\"b\"\t\"" + changed + "\"\t420\t4\t2\t0\t0\t0\nat\t\"\"\t\"\"\t1700000002000000000\nfound\t\"cut",
	} {
		check(t, os.MkdirAll(filepath.Dir(h.store.path(name)), 0o700))
		check(t, os.WriteFile(h.store.path(name), []byte(text), 0o600))
	}
	f.expectUndo(UndoOptions{}, "removed b", files{"a": "new\n"})
	f.expectUndo(UndoOptions{}, "restored a, left_out big", files{"a": "old\n"})
	check(t, os.WriteFile(h.store.path("step-1800000000000000000-C"), []byte("cadre undo 2\n"), 0o600))
	if _, err := h.Undo(ctx, UndoOptions{}); err == nil || !strings.Contains(err.Error(), "not in a format") {
		t.Errorf("a newer step gives %v", err)
	}
}

// randomScript changes files, links, folders and modes.
func randomScript(t *rapid.T) string {
	path := rapid.SampledFrom([]string{"a", "b", "d", "d/a", "d/e", "d/e/a"})
	script := "true"
	for range rapid.IntRange(0, 4).Draw(t, "changes") {
		change := rapid.SampledFrom([]string{"echo x >> P", "rm -rf P; echo y > P", "rm -rf P", "rm -rf P; mkdir -p P", "mkdir -p d/e; echo z > P",
			"rm -rf P; ln -s /nowhere/at/all P", "test -f P && chmod 755 P", "mv P Q"}).Draw(t, "change")
		script += "; (" + strings.NewReplacer("P", path.Draw(t, "p"), "Q", path.Draw(t, "q")).Replace(change) + ") 2>/dev/null || true"
	}
	return script
}

func TestUndoAndRedoWalkThroughEveryState(t *testing.T) {
	top := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(top, "")
		check(t, err)
		f := fixtureIn(t, dir, randomScript(t))
		states := []files{filesIn(t, f.origin)}
		for range rapid.IntRange(1, 3).Draw(t, "prompts") {
			p := f.prompt(f.history(), "p")
			for range rapid.IntRange(1, 3).Draw(t, "calls") {
				path := rapid.SampledFrom([]string{"", "a", "d/a", "d/e/a"}).Draw(t, "write")
				if now := filesIn(t, f.origin); path == "" || slices.ContainsFunc([]string{"d", "d/e"}, func(dir string) bool { return now[dir] != "" && now[dir] != "/" }) ||
					now[path] == "/" || strings.HasPrefix(now[path], "->") || len(names(filepath.Join(f.origin, path), "", "")) > 0 {
					p.run(randomScript(t))
				} else {
					p.write(path, rapid.StringMatching("[vw]").Draw(t, "text"))
				}
			}
			if p.Close(); !maps.Equal(filesIn(t, f.origin), states[len(states)-1]) {
				states = append(states, filesIn(t, f.origin))
			}
		}
		for _, state := range slices.Backward(states[:len(states)-1]) {
			f.undo(UndoOptions{})
			f.expect(f.origin, state)
		}
		f.expectUndo(UndoOptions{}, "nothing", states[0])
		for _, state := range states[1:] {
			f.undo(UndoOptions{Redo: true})
			f.expect(f.origin, state)
		}
	})
}

func TestUndoKeepsEveryLineOfTheUsers(t *testing.T) {
	top := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		var base, agent, both, user string
		clash := false
		for i := range rapid.IntRange(1, 8).Draw(t, "lines") {
			line := fmt.Sprintln(i)
			byAgent, byUser := rapid.Bool().Draw(t, "agent"), rapid.Bool().Draw(t, "user")
			a, u := line, line
			if byAgent {
				a = "agent " + line
			}
			last := a
			if byUser {
				u = "user " + line
				last = u
			}
			base, agent, both, user, clash = base+line, agent+a, both+last, user+u, clash || byAgent && byUser
		}
		dir, err := os.MkdirTemp(top, "")
		check(t, err)
		f := fixtureIn(t, dir, "")
		put := func(text string) { check(t, os.WriteFile(filepath.Join(f.origin, "f"), []byte(text), 0o666)) }
		put(base)
		f.prompt(f.history(), "p").write("f", agent).Close()
		put(both)
		if said := f.undo(UndoOptions{}); said != "conflict f" {
			f.expect(f.origin, files{"f": user})
			f.undo(UndoOptions{Redo: true})
		} else if !clash {
			t.Fatalf("a conflict, though no line was changed by both")
		}
		f.expect(f.origin, files{"f": both})
	})
}
