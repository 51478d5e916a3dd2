//go:build unix

package workspace

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"cadre/internal/fsutil"
)

func TestResumedCopyBringsOnlyNewWork(t *testing.T) {
	f := newFixture(t, "echo 1 | tee a b")
	c := f.open("../a b")
	f.sh(c.dir, "echo 2 >a")
	f.merge(c)
	f.sh(c.dir, "echo 2 >b; echo 3 >$ORIGIN/a")
	f.close(c, true)
	f.restart()
	f.close(f.open("other"), false)
	c = f.open("../a b")
	f.expect(f.store.Dir("../a b"), files{"a": "2\n", "b": "2\n"})
	f.merge(c)
	f.expect(f.origin, files{"a": "3\n", "b": "2\n"})
	f.close(c, false)
	if _, err := c.Merge(ctx); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("Merge after Close: %v", err)
	}
}

func TestRemovedCopyIsNoDeletion(t *testing.T) {
	f := newFixture(t, "echo 1 >a")
	c := f.open("a")
	check(t, os.RemoveAll(c.dir))
	if _, err := c.Merge(ctx); err == nil {
		t.Error("merged a folder that is gone")
	}
	_, _ = c.Close()
	f.expect(f.open("a").dir, files{"a": "1\n"})
}

func TestMergeThatIsDeniedCanBeRepeated(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root is denied nothing")
	}
	f := newFixture(t, "mkdir d closed; echo 1 | tee a d/a secret; chmod 0 secret closed")
	c := f.open("a")
	f.sh(c.dir, "echo 2 | tee a d/b; chmod 0 d; chmod 555 $ORIGIN/d")
	for _, mend := range []string{"chmod 755 d", "chmod 755 $ORIGIN/d"} {
		if _, err := c.Merge(ctx); !errors.Is(err, fs.ErrPermission) {
			t.Fatalf("Merge before %s: %v", mend, err)
		}
		f.sh(c.dir, mend)
	}
	f.merge(c)
	f.sh(f.origin, "chmod 644 secret; chmod 755 closed")
	f.expect(f.origin, files{"a": "2\n", "d/a": "1\n", "d/b": "2\n", "secret": "1\n", "closed": "/"})
}

func TestKeptCopyOutlivesTheUsersHistory(t *testing.T) {
	f := newFixture(t, "git init -q; echo 1 >a; commit")
	c := f.open("a")
	f.sh(c.dir, "echo 1 >b")
	f.close(c, true)
	f.sh(f.origin, "rm -rf .git; git init -q; echo 2 >a; commit; git gc -q")
	f.close(f.open("b"), false)
	c = f.open("a")
	if got := f.sh(c.dir, "git show HEAD:a"); got != "1\n" {
		t.Errorf("git show: %q", got)
	}
	f.merge(c)
	f.close(c, false)
	f.close(f.open("b"), false)
	if loose, _ := filepath.Glob(f.store.copies + "/objects-*/??/*"); len(loose) > 0 {
		t.Errorf("left on disk: %q", loose)
	}
}

func TestCopyOfACopy(t *testing.T) {
	f := newFixture(t, "git init -q; echo 1 >a; echo .env >.gitignore; echo key >.env; commit")
	before, parent := gitState(t, f.origin), f.open("parent")
	f.sh(parent.dir, "echo 2 >a; commit")
	child, err := f.store.Open(ctx, parent.dir, "child")
	check(t, err)
	f.sh(child.dir, "cat a .env >b; commit")
	f.merge(child)
	f.sh(f.origin, "test ! -e b")
	f.merge(parent)
	f.close(parent, false)
	if got := f.sh(child.dir, "git fsck; git rev-list --count HEAD; cat $ORIGIN/b"); got != "3\n2\nkey\n" || gitState(t, f.origin) != before {
		t.Errorf("got %q, or the user's .git changed", got)
	}
}

func TestKeptCopyOutlivesItsParent(t *testing.T) {
	f := newFixture(t, "git init -q; echo 1 >a; echo .env >.gitignore; echo key >.env; commit")
	want, parent := filesIn(t, f.origin), f.open("parent")
	child, err := f.store.Open(ctx, parent.dir, "child")
	check(t, err)
	f.sh(child.dir, "echo 2 >a")
	f.close(child, true)
	f.close(parent, false)
	child = f.open("child")
	f.sh(child.dir, "cat .env >b; git fsck")
	f.merge(child)
	f.close(child, false)
	want["a"], want["b"] = "2\n", "key\n"
	f.expect(f.origin, want)
}

func TestChangesThatKeepSizeAndTimeAreSeen(t *testing.T) {
	f := newFixture(t, "")
	write := func(dir string, n int) {
		check(t, os.WriteFile(dir+"/a", fmt.Appendf(nil, "%03d", n), 0o644))
		check(t, os.Chtimes(dir+"/a", time.Time{}, time.Unix(1e9, 0)))
		time.Sleep(time.Duration(n%3/2) * 30 * time.Millisecond) // so that some stamps are relied on
	}
	for n := 0; n < 40; n += 2 {
		write(f.origin, n)
		c := f.open("a")
		f.expect(c.dir, files{"a": fmt.Sprintf("%03d", n)})
		if n%4 == 0 {
			write(c.dir, n+1)
			f.merge(c)
			f.expect(f.origin, files{"a": fmt.Sprintf("%03d", n+1)})
		}
		f.close(c, false)
	}
}

// A kernel with fine timestamps never shows this race, so the rule is tested by itself.
func TestRecentStampsVouchForNothing(t *testing.T) {
	const ms = time.Millisecond
	read := time.Unix(100, int64(500*ms))
	for age, want := range map[time.Duration]bool{-ms: false, 10 * ms: false, 30 * ms: true, 1500 * ms: false, 3500 * ms: true} {
		e := entry{Mode: 0o644, Stamp: fsutil.Stamp{Changed: read.Add(-age).UnixNano(), Inode: 1}}
		if got := e.settled(read).vouchesFor(e); got != want {
			t.Errorf("changed %v before it was read: vouches = %v", age, got)
		}
	}
}

func TestManyAtOnce(t *testing.T) {
	const agents = 32
	lines := func(edited func(int) bool) (text string) {
		for i := range agents {
			text += fmt.Sprintln(i, edited(i), "\n-", i)
		}
		return text
	}
	f := newFixture(t, "git init -q; printf %s '"+lines(func(int) bool { return false })+"' >a; commit")
	var opened, done sync.WaitGroup
	opened.Add(agents)
	for i := range agents {
		done.Go(func() {
			store := f.store
			if i%2 == 0 { // as in another process
				store = NewStore(f.top+"/records", f.top+"/copies")
			}
			c, err := store.Open(ctx, f.origin, fmt.Sprint(i))
			opened.Done()
			if opened.Wait(); err == nil {
				err = os.WriteFile(c.dir+"/a", []byte(lines(func(j int) bool { return j == i })), 0)
				_, merged := c.Merge(ctx)
				_, closed := c.Close()
				err = errors.Join(err, merged, closed)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	done.Wait()
	f.expect(f.origin, files{"a": lines(func(int) bool { return true })})
	content, _ := filepath.Glob(f.top + "/records/content/*/*")
	folders, records := names(f.store.copies, "", ""), names(f.store.records, "", "")
	if len(content) != 1 || len(folders) != maxSpares+1 || len(records) != maxSpares+3 {
		t.Errorf("left on disk: %q, %q, %q", content, folders, records)
	}
}

// TestKilled kills a process that has three copies open, part of the way through a merge.
func TestKilled(t *testing.T) {
	if top := os.Getenv("KILLED_IN"); top != "" {
		f := &fixture{t: t, top: top, origin: top + "/project"}
		f.restart()
		idle, busy, merging := f.open("idle"), f.open("busy"), f.open("merging")
		f.sh(busy.dir, "echo 1 >busy")
		f.sh(merging.dir, "for f in *; do echo theirs >>$f; echo ours >>$ORIGIN/$f; done")
		fmt.Println("merging")
		f.merge(merging)
		_, _ = os.Stdin.Read(make([]byte, 1))
		f.close(idle, false)
		f.close(busy, true)
	}
	f := newFixture(t, "for n in $(seq 10 49); do echo 1 >$n; done")
	cmd := exec.Command(os.Args[0], "-test.run=^TestKilled$")
	cmd.Env = append(os.Environ(), "KILLED_IN="+f.top)
	_, err := cmd.StdinPipe()
	check(t, err)
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	line, _ := bufio.NewReader(out).ReadString('\n')
	for tries := 0; line == "merging\n" && tries < 30_000; tries++ {
		if data, _ := os.ReadFile(f.origin + "/20"); strings.Contains(string(data), "theirs") {
			break
		}
		time.Sleep(time.Millisecond)
	}
	check(t, cmd.Process.Kill())
	_ = cmd.Wait()

	for _, id := range []string{"merging", "busy"} {
		c := f.open(id)
		f.merge(c)
		f.close(c, false)
	}
	want := files{"busy": "1\n"}
	for n := 10; n < 50; n++ {
		want[fmt.Sprint(n)] = "1\n<<<<<<< project\nours\n=======\ntheirs\n>>>>>>> agent-merging\n"
	}
	f.expect(f.origin, want)
	if left := names(f.store.copies, inUse, ""); len(left) > 0 {
		t.Errorf("left on disk: %q", left)
	}
}

// BenchmarkStandardLibrary times a copy's life on one and ten times Go's source.
func BenchmarkStandardLibrary(b *testing.B) {
	for _, times := range []int{1, 10} {
		for _, kind := range []string{"folder", "repository"} {
			b.Run(fmt.Sprintf("%s/x%d", kind, times), func(b *testing.B) {
				f := newFixture(b, fmt.Sprintf(`for n in $(seq %d); do cp -RL "$(go env GOROOT)/src" $n; done; chmod -R u+w .`, times))
				total := map[string]time.Duration{}
				timed := func(name string, step func()) {
					f.sh(f.top, "sync")
					start := time.Now()
					step()
					total[name] += time.Since(start)
				}
				if kind == "repository" {
					f.sh(f.origin, "git init -q; git config gc.auto 0; commit; git gc -q")
				}
				for b.Loop() {
					dir := b.TempDir()
					f.store = NewStore(dir+"/records", dir+"/copies")
					var first, second *Copy
					timed("first", func() { first = f.open("first") })
					timed("alongside", func() { second = f.open("alongside") })
					f.sh(first.dir, `for f in 1/fmt/*.go; do echo >>$f; done; sed -i.old 1d $ORIGIN/1/fmt/print.go`)
					timed("merge", func() { f.merge(first) })
					timed("close", func() { f.close(first, false) })
					timed("after", func() { first = f.open("after") })
					if kind == "repository" {
						timed("git-worktree", func() { f.sh(f.origin, "git worktree add -q --detach "+dir+"/worktree") })
					}
					f.close(first, false)
					f.close(second, false)
				}
				b.ReportMetric(0, "ns/op")
				for name, d := range total {
					b.ReportMetric(float64(d.Milliseconds())/float64(b.N), name+"-ms")
				}
			})
		}
	}
}

func BenchmarkThirtyTwoAtOnce(b *testing.B) {
	f := newFixture(b, "git init -q; for n in $(seq 50); do echo $n >$n; done; commit")
	for b.Loop() {
		f.store = NewStore(b.TempDir(), b.TempDir())
		errs := make([]error, 32)
		var done sync.WaitGroup
		for i := range errs {
			done.Go(func() { _, errs[i] = f.store.Open(ctx, f.origin, fmt.Sprint(i)) })
		}
		done.Wait()
		check(b, errors.Join(errs...))
	}
}
