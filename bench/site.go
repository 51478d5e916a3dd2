//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cadre/internal/scripted"
)

// patience only turns what would be a hang into a failure.
const patience = 5 * time.Minute

// A site is a home folder, a project in it, and a model.
type site struct {
	*bench
	home, project string
	model         *model
	env           []string
	// size is how much there is of whatever the workloads are about.
	size int
	// repeats is the most times that the current workload is run.
	repeats int
}

// visit gives work a new site, and removes it afterwards.
func (b *bench) visit(size int, work func(*site)) {
	s := &site{bench: b, home: must(os.MkdirTemp(b.scratch, "home")), model: startModel(), size: size}
	defer os.RemoveAll(s.home)
	defer s.model.Close()
	s.project = filepath.Join(s.home, "shop")
	s.aim(s.model.URL, "anthropic/claude-sonnet-4-6")
	s.write("README.md", "A shop.\n")
	// Compaction would keep a long conversation short.
	s.write("../.cadre/config.yaml", "providers: {anthropic: {context_window: 100000000}}\n")
	work(s)
}

// aim points the providers, and the search for local servers, at one address.
func (s *site) aim(url, model string) {
	s.env = []string{
		"HOME=" + s.home, "TMPDIR=" + s.scratch, "PATH=" + os.Getenv("PATH"), "TERM=xterm-256color", "LANG=C.UTF-8",
		"CADRE_MODEL=" + model, "OPENAI_BASE_URL=" + url + "/v1",
	}
	for _, name := range strings.Fields("ANTHROPIC_BASE_URL AZURE_OPENAI_ENDPOINT GOOGLE_GEMINI_BASE_URL") {
		s.env = append(s.env, name+"="+url)
	}
	for _, name := range strings.Fields("ANTHROPIC OPENAI AZURE_OPENAI GEMINI") {
		s.env = append(s.env, name+"_API_KEY="+scripted.Key)
	}
	s.env = append(s.env, (&scripted.Server{URL: url}).NoLocalServers()...)
}

func (s *site) write(name, text string) {
	path := filepath.Join(s.project, name)
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, []byte(text), 0o644))
}

func (s *site) command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(s.ctx, program, args...)
	command.Dir, command.Env, command.WaitDelay = s.project, s.env, time.Second
	return command
}

// A sample is the cost of one process. Its CPU time includes the programs that it ran, but not the model.
type sample struct {
	wall, cpu time.Duration
	peakKB    int
	sent      int64 // to the model, in bytes
}

type process struct {
	*exec.Cmd
	model    *model
	launched time.Time
	peakKB   chan int
	// alive ends with the process.
	alive context.Context
}

// watch follows a process that has just started. The peak that wait reports would count this process's too.
func (s *site) watch(command *exec.Cmd, launched time.Time) *process {
	alive, ended := context.WithCancel(context.Background())
	p := &process{command, s.model, launched, make(chan int, 1), alive}
	go func() {
		defer ended()
		defer time.AfterFunc(patience, func() { _ = command.Process.Kill() }).Stop()
		for peak := 0; ; time.Sleep(time.Millisecond) {
			now := p.peakSoFar()
			if now == 0 {
				p.peakKB <- peak
				return
			}
			peak = now
		}
	}()
	return p
}

// peakSoFar is in KB, and zero once the process has ended.
func (p *process) peakSoFar() (peak int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &peak)
	return peak
}

// cpuSoFar is the time for which the process's threads have run.
func (p *process) cpuSoFar() (total time.Duration) {
	for _, path := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.Process.Pid))) {
		var ran time.Duration
		text, _ := os.ReadFile(path)
		_, _ = fmt.Sscan(string(text), &ran)
		total += ran
	}
	return total
}

func (p *process) finish() (sample, error) {
	err := p.Wait()
	wall := time.Since(p.launched)
	p.model.mu.Lock()
	defer p.model.mu.Unlock()
	return sample{wall, p.ProcessState.UserTime() + p.ProcessState.SystemTime(), <-p.peakKB, p.model.received}, err
}

// cadre runs a command, which must succeed and print some text.
func (s *site) cadre(want string, args ...string) sample {
	var printed strings.Builder
	command, launched := s.command(s.binary, args...), time.Now()
	command.Stdout, command.Stderr = &printed, &printed
	check(command.Start())
	cost, err := s.watch(command, launched).finish()
	if err != nil || !strings.Contains(printed.String(), want) {
		fail("cadre %q: want %q; got %v and %s", args, want, err, ending(printed.String()))
	}
	return cost
}

// converse runs a task through its replies. The last call's result must have some text.
func (s *site) converse(result string, replies []scripted.Reply, flags ...string) sample {
	s.model.load(replies...)
	cost := s.cadre(done, append([]string{"run", "--mode", "auto", "Work"}, flags...)...)
	s.model.expect(len(replies)+1, result)
	return cost
}

// typical repeats a quick measurement, and returns the sample with the median wall time.
func (s *site) typical(measure func(*site) sample) sample {
	var samples []sample
	s.repeats = s.unlessTiny(9)
	for started := time.Now(); len(samples) == 0 || len(samples) < s.repeats && time.Since(started) < time.Second; {
		s.model.load()
		samples = append(samples, measure(s))
	}
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.wall, b.wall) })
	return samples[(len(samples)-1)/2]
}
