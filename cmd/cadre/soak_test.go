//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"cadre/internal/scripted"
)

// TestSoak runs random trees of agents, and harms most runs at a random point. After each, every
// transcript resumes, no file is half written, no call ran twice and no process remains.
// CADRE_TEST_SOAK sets the number of runs. A project's name is its seed: -run Soak/^17$ repeats its plans.
func TestSoak(t *testing.T) {
	t.Parallel()
	const runsPerProject, atOnce = 8, 4
	runs, err := strconv.Atoi(cmp.Or(os.Getenv("CADRE_TEST_SOAK"), "48"))
	if err != nil {
		t.Fatal(err)
	}
	var lanes sync.WaitGroup
	for lane := range atOnce {
		lanes.Go(func() {
			for seed := lane; seed*runsPerProject < runs; seed += atOnce {
				t.Run(strconv.Itoa(seed), func(t *testing.T) {
					s := newSoak(t, seed)
					for run := range runsPerProject {
						s.run(fmt.Sprint("r", run), harms[(seed+run*3)%len(harms)])
					}
				})
			}
		})
	}
	lanes.Wait()
}

// A harm is what happens to a run.
type harm struct {
	signal              syscall.Signal
	faulty, full, twins bool
}

var harms = [...]harm{
	{signal: syscall.SIGKILL}, {full: true}, {faulty: true}, {signal: syscall.SIGKILL, twins: true},
	{signal: syscall.SIGINT, faulty: true}, {twins: true}, {signal: syscall.SIGKILL, faulty: true}, {signal: syscall.SIGKILL, full: true},
}

// A soak is one project, with its own home and model server.
type soak struct {
	*testing.T
	random *rand.Rand
	server *scripted.Server
	// root holds the temporary folder, the log of commands, and disk, which holds home and project.
	root, disk, home, project string
	env                       []string
	hasMCP, ownDisk           bool

	// conversation is the id of a root agent, and resumed has the size of each transcript when it was last checked.
	conversation string
	resumed      map[string]int
}

func newSoak(t *testing.T, seed int) *soak {
	s := &soak{T: t, random: rand.New(rand.NewPCG(uint64(seed), 0)), server: scripted.Start(scripted.Script{}), root: t.TempDir(), resumed: map[string]int{}}
	t.Cleanup(s.server.Close)
	s.disk, s.hasMCP = s.root+"/disk", seed%5 == 1
	s.home, s.project = s.disk+"/home", s.disk+"/project"
	s.must(cmp.Or(os.Mkdir(s.disk, 0o755), os.Mkdir(s.root+"/tmp", 0o755)))
	if s.ownDisk = seed%3 > 0 && syscall.Mount("tmpfs", s.disk, "tmpfs", 0, "size=24m") == nil; s.ownDisk {
		t.Cleanup(func() { s.must(syscall.Unmount(s.disk, syscall.MNT_DETACH)) })
	}
	s.must(cmp.Or(os.MkdirAll(s.home+"/.cadre", 0o700), os.Mkdir(s.project, 0o755)))
	s.must(cmp.Or(os.WriteFile(s.project+"/shared", []byte(soundFile()), 0o644), os.WriteFile(s.project+"/apart", []byte(soundFile()), 0o644)))
	format := slices.Sorted(maps.Keys(wireFormats))[s.random.IntN(len(wireFormats))]
	s.env = append(modelEnv(s.server, s.home), "TMPDIR="+s.root+"/tmp", "LOG="+s.root+"/tmp/log", "CADRE_MODEL="+wireFormats[format],
		"OPENAI_BASE_URL="+s.server.URL+"/v1", "AZURE_OPENAI_ENDPOINT="+s.server.URL, "GOOGLE_GEMINI_BASE_URL="+s.server.URL,
		"OPENAI_API_KEY="+scripted.Key, "AZURE_OPENAI_API_KEY="+scripted.Key, "GEMINI_API_KEY="+scripted.Key)
	if s.hasMCP {
		self, err := os.Executable()
		config := fmt.Appendf(nil, "mcp_servers: {toy: {command: %q, args: [mcp-server, %q, logs], env: {LOG: '${LOG}'}}}", self, s.root+"/toy")
		s.must(cmp.Or(err, os.WriteFile(s.home+"/.cadre/config.yaml", config, 0o600)))
	}
	if seed%2 == 0 {
		s.succeed("sh", "-c", "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm first")
	}
	return s
}

func (s *soak) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// A started program has its output and code once done is closed. A signal gives the code -1.
type started struct {
	*exec.Cmd
	done           chan struct{}
	stdout, stderr bytes.Buffer
}

func (s *soak) start(args ...string) *started {
	ctx, cancel := context.WithTimeout(s.Context(), 2*time.Minute) // only to catch a hang
	p := &started{Cmd: exec.CommandContext(ctx, "env", args...), done: make(chan struct{})}
	p.Dir, p.Env, p.Stdout, p.Stderr = s.project, s.env, &p.stdout, &p.stderr
	p.Cancel = func() error { return p.Process.Signal(syscall.SIGQUIT) }
	s.must(p.Start())
	go func() {
		defer close(p.done)
		defer cancel()
		_ = p.Wait()
	}()
	return p
}

func (p *started) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (s *soak) await(p *started, codes ...int) string {
	s.Helper()
	if <-p.done; !slices.Contains(codes, p.ProcessState.ExitCode()) || strings.Contains(p.stderr.String(), "goroutine ") {
		s.Fatalf("%q ended with %v\n%s%s%s", p.Args, p.ProcessState, &p.stdout, &p.stderr, s.server.Faults())
	}
	return p.stdout.String()
}

func (s *soak) succeed(args ...string) string {
	s.Helper()
	return s.await(s.start(args...), 0)
}

func cadreRun(args ...string) []string {
	return append([]string{"cadre", "run", "--trust", "--mode", "auto", "--allow", "bash", "--output-format", "json"}, args...)
}

func (s *soak) run(name string, h harm) {
	s.Logf("%s: %+v", name, h)
	p := &plan{random: s.random, hasMCP: s.hasMCP, faulty: h.faulty}
	commands := [][]string{cadreRun(p.agent(name+"a", "shared", 2))}
	if h.twins {
		commands = append(commands, cadreRun(p.agent(name+"b", "shared", 1)))
	}
	if s.random.IntN(3) > 0 && s.conversation != "" {
		commands[0] = append(commands[0], "--resume", s.conversation)
	}
	s.server.Load(p.script())
	before, requests, codes := s.files(), len(s.server.Requests()), []int{0}
	if h.full {
		commands[0], codes = s.fillDisk(commands[0]), append(codes, 1)
	}
	var running []*started
	for _, command := range commands {
		running = append(running, s.start(command...))
	}
	if stopAt, delay := requests+s.random.IntN(p.requests+1), s.moment(); h.signal != 0 {
		eventually(s, "the requests", func() bool { return len(s.server.Requests()) >= stopAt || running[0].ended() })
		time.Sleep(delay)
		_ = running[0].Process.Signal(h.signal)
		codes = append(codes, -1, 130)
	}
	result := s.await(running[0], codes...)
	for _, twin := range running[1:] {
		s.await(twin, 0)
	}
	s.must(os.RemoveAll(s.disk + "/ballast"))

	s.checkProcesses()
	if marks := s.checkFiles(); h.signal == 0 && !h.full {
		s.checkNothingLost(p, marks)
	}
	whole := h == harm{faulty: true}
	if replies := len(s.server.Requests()) - requests - p.failures; whole {
		if got := gjson.Get(result, "[status,num_turns]").Raw; got != fmt.Sprintf(`["completed",%d]`, replies) {
			s.Fatalf("the server gave %d replies, and the result is %s", replies, result)
		}
	}
	s.checkUndo(before, whole)
	s.checkTranscripts()
	s.checkProcesses()
	s.checkFiles()
}

// moment returns a delay that is as often within a write as within a command.
func (s *soak) moment() time.Duration {
	return time.Duration(s.random.IntN(500<<s.random.IntN(7))) * time.Microsecond
}

// fillDisk leaves a little room on the soak's own disk. Without one, a limit on the size of files stands in.
func (s *soak) fillDisk(command []string) []string {
	room := s.random.IntN(16 << 10 << s.random.IntN(5))
	if !s.ownDisk {
		return append([]string{"sh", "-c", fmt.Sprintf(`ulimit -f %d; exec "$@"`, room/512), "sh"}, command...)
	}
	var disk syscall.Statfs_t
	ballast, err := os.Create(s.disk + "/ballast")
	s.must(cmp.Or(err, syscall.Statfs(s.disk, &disk)))
	defer ballast.Close()
	s.must(syscall.Fallocate(int(ballast.Fd()), 0, 0, int64(disk.Bavail)*disk.Bsize-int64(room)))
	return command
}

// checkProcesses knows the soak's by its folder, which is in their environment, arguments or mounts.
func (s *soak) checkProcesses() {
	s.Helper()
	isOurs := func(dir string) bool {
		shown, _ := os.ReadFile(dir + "/cmdline")
		file := "/environ"
		if bytes.Contains(shown, []byte("--sandbox-helper")) {
			file = "/mountinfo"
		}
		more, _ := os.ReadFile(dir + file)
		return bytes.Contains(shown, []byte(s.root+"/")) || bytes.Contains(more, []byte(s.home))
	}
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range all {
		if isOurs(dir) {
			command, _ := os.ReadFile(dir + "/cmdline")
			eventually(s, fmt.Sprintf("the end of %s, %q", dir, command), func() bool { return !isOurs(dir) })
		}
	}
}

func (s *soak) files() map[string]string {
	files := map[string]string{}
	s.must(filepath.WalkDir(s.project, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" {
			return fs.SkipDir
		}
		// A kill can leave a new version under its temporary name.
		if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".cadre-") {
			return err
		}
		text, err := os.ReadFile(path)
		files[path] = string(text)
		return err
	}))
	return files
}

// checkFiles returns the marks that the calls have left.
func (s *soak) checkFiles() map[string]bool {
	s.Helper()
	log, _ := os.ReadFile(s.root + "/tmp/log")
	lines := strings.Fields(string(log))
	for path, text := range s.files() {
		edits, starts := strings.CutPrefix(text, strings.Repeat(fillerLine, fillerLines))
		edits, ends := strings.CutSuffix(edits, lastLine)
		if !starts || !ends {
			s.Fatalf("%s is half written: it has %d bytes, and ends with %q", path, len(text), text[max(len(text)-300, 0):])
		}
		lines = append(lines, strings.Split(edits, "\n")...)
	}
	marks := map[string]bool{}
	for _, mark := range lines {
		if marks[mark] && strings.HasPrefix(mark, "r") { // the others are a conflict's markers
			s.Fatalf("the call %s ran twice", mark)
		}
		marks[mark] = true
	}
	return marks
}

func (s *soak) checkNothingLost(p *plan, marks map[string]bool) {
	for _, mark := range slices.Concat(p.logged, p.written) {
		if !marks[mark] {
			s.Fatalf("the call %s left no mark; these failed:\n%s", mark, s.await(s.start("grep", "-rhE", `"is_error":true|"status":"failed"`, s.home+"/.cadre/projects", "--include=*.jsonl"), 0, 1))
		}
	}
}

// checkUndo takes a whole run back exactly. After any other, undo may be killed, and is run again.
func (s *soak) checkUndo(before map[string]string, whole bool) {
	tries, delay := s.random.IntN(3) == 0, s.moment()
	if after := s.files(); whole && !maps.Equal(before, after) {
		if s.succeed("cadre", "undo"); !maps.Equal(before, s.files()) {
			s.Fatal("undo did not restore the project")
		}
		if s.succeed("cadre", "undo", "--redo"); !maps.Equal(after, s.files()) {
			s.Fatal("redo did not restore the project")
		}
	} else if tries {
		undo := s.start("cadre", "undo")
		time.Sleep(delay)
		_ = undo.Process.Kill()
		s.await(undo, 0, 1, -1)
		s.checkFiles()
		s.await(s.start("cadre", "undo"), 0, 1)
	}
}

// checkTranscripts resumes each that has changed. The server checks every history that it is sent.
// A root's is then put back as it was, so that a later run can be harmed while it mends that.
func (s *soak) checkTranscripts() {
	s.server.Load(new(plan).script())
	if history := s.start("cadre", "history"); s.await(history, 0) != "" && history.stderr.Len() > 0 {
		s.Fatalf("history says: %s", &history.stderr)
	}
	paths, _ := filepath.Glob(s.home + "/.cadre/projects/*/agent-*.jsonl")
	for _, path := range paths {
		stored, err := os.ReadFile(path)
		s.must(err)
		if len(stored) == s.resumed[path] || bytes.Count(stored, []byte("\n")) < 2 {
			continue // without its second line, nobody has been told its id
		}
		id := gjson.GetBytes(stored, "agent_id").Str
		if result := s.succeed(cadreRun("--resume", id, "Go on")...); gjson.Get(result, "status").Str != "completed" {
			s.Fatalf("%s was resumed with %s", id, result)
		}
		if gjson.GetBytes(stored, "parent_id").Str == "" {
			s.conversation = id
			s.must(os.WriteFile(path, stored, 0o600))
		}
		stored, _ = os.ReadFile(path)
		s.resumed[path] = len(stored)
	}
	if faults := s.server.Faults(); len(faults) > 0 {
		s.Fatal(strings.Join(faults, "\n"))
	}
}
