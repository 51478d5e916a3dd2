//go:build unix

package workspace

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"
)

// standardLibrary returns a repository that holds Go's.
func standardLibrary(b *testing.B) *fixture {
	return newFixture(b, `cp -R "$(go env GOROOT)/src/." .; chmod -R u+w .; git init -q; git config gc.auto 0; sleep 0.1; commit; git repack -adq`)
}

// A race times several things in turn, and reports their medians.
type race map[string][]time.Duration

func (r race) time(name string, f func()) {
	started, used := time.Now(), cpuTime()
	f()
	r[name] = append(r[name], time.Since(started))
	r[name+"-cpu"] = append(r[name+"-cpu"], cpuTime()-used)
}

func cpuTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage)
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

func (r race) report(b *testing.B) {
	for name, times := range r {
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2].Seconds()*1000, name+"-ms")
	}
}

func (f *fixture) git(args ...string) {
	check(f.t, exec.Command("git", append([]string{"-C", f.origin}, args...)...).Run())
}

func BenchmarkShadow(b *testing.B) {
	f, r := standardLibrary(b), race{}
	r.time("first", func() { check(b, f.shadow().Discard()) })
	for b.Loop() {
		var s *Shadow
		r.time("worktree", func() { f.git("worktree", "add", "--detach", "../worktree") })
		f.git("worktree", "remove", "../worktree")
		r.time("shadow", func() { s = f.shadow() })
		f.sh(s.Dir(), "echo x >> go.mod")
		r.time("changes", func() { f.changes(s) })
		r.time("discard", func() { check(b, s.Discard()) })
	}
	r.report(b)
}

// Each snapshot is a project's first, and is on the disk when its time is taken.
func BenchmarkSnapshot(b *testing.B) {
	f, r := standardLibrary(b), race{}
	for b.Loop() {
		check(b, os.RemoveAll(filepath.Join(f.top, "undo")))
		p := f.prompt(f.history(), "p")
		r.time("status", func() { f.git("status") })
		r.time("snapshot", func() { p.Command(ctx)() })
		p.run("echo x >> go.mod")
		r.time("end", p.Close)

		p = f.prompt(f.history(), "p")
		go p.lookAhead()
		time.Sleep(time.Duration(len(r["end"])%10) * r["snapshot"][0] / 10)
		r.time("cancel", p.Close)
	}
	r.report(b)
}
