//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"cadre/internal/scripted"
)

// A job is one command line, in a project with some files, against a scripted model.
type job struct {
	args  []string
	files map[string]string
	// first is the root's first reply. Every other request gets a plain answer.
	first scripted.Reply
}

func agentFiles(n int) map[string]string {
	files := map[string]string{}
	for i := range n {
		files[fmt.Sprintf(".claude/agents/a%d.md", i)] = fmt.Sprintf("---\nname: a%d\ndescription: Looks after part %[1]d of the system.\ntools: Read, Grep, Agent(a%d)\n---\n%s",
			i, n-1-i, strings.Repeat("A line of the prompt, of an ordinary length.\n", 100))
	}
	return files
}

func skillsAndCommands(n int) map[string]string {
	files := map[string]string{}
	for i := range n {
		text := fmt.Sprintf("---\ndescription: Use it for any work on part %d of the system, and on its tests.\n---\n%s", i, strings.Repeat("A line of ordinary length.\n", 100))
		files[fmt.Sprintf(".claude/skills/s%d/SKILL.md", i)], files[fmt.Sprintf(".claude/commands/c%d.md", i)] = text, text
	}
	return files
}

// BenchmarkSkills starts with as many commands as skills. The last run calls one.
func BenchmarkSkills(b *testing.B) {
	for _, n := range []int{0, 10, 1000, 10_000} {
		b.Run(fmt.Sprint(n), job{[]string{"run", "Lead"}, skillsAndCommands(n), scripted.Reply{Text: "Done."}}.measure)
	}
	b.Run("1000,command", job{[]string{"run", "/c999 Lead"}, skillsAndCommands(1000), scripted.Reply{Text: "Done."}}.measure)
}

func children(n int) scripted.Reply {
	return scripted.Reply{Calls: slices.Repeat([]scripted.Call{{Name: "task", Args: map[string]string{"prompt": "Help"}}}, n)}
}

func teamFile(n int) map[string]string {
	text := "steps:\n  - {id: s0, agent: general}\n"
	for i := 1; i < n; i++ {
		text += fmt.Sprintf("  - {id: s%d, agent: general, needs: [s%d]}\n", i, i/2)
	}
	return map[string]string{".cadre/teams/big.yaml": text}
}

// BenchmarkScale runs the built binary at a usual size and at ten times that. The scripted
// server shares the machine, so the binary's own CPU time is the figure to compare.
func BenchmarkScale(b *testing.B) {
	answer := scripted.Reply{Text: "Done."}
	for _, times := range []int{1, 10} {
		agents, few := agentFiles(1000*times), 50*times
		for name, j := range map[string]job{
			fmt.Sprint("list/agents=", len(agents)):      {[]string{"agent", "list"}, agents, answer},
			fmt.Sprint("lint/agents=", len(agents)):      {[]string{"agent", "lint"}, agents, answer},
			fmt.Sprint("run/agents=", len(agents)):       {[]string{"run", "Lead"}, agents, answer},
			fmt.Sprint("run/children=", few):             {[]string{"run", "Lead"}, nil, children(few)},
			fmt.Sprint("run/agents=1000,children=", few): {[]string{"run", "Lead"}, agentFiles(1000), children(few)},
			fmt.Sprint("team/steps=", few):               {[]string{"team", "run", "big", "Help"}, teamFile(few), answer},
		} {
			b.Run(name, j.measure)
		}
	}
}

func (j job) measure(b *testing.B) {
	project := b.TempDir()
	for name, text := range j.files {
		path := filepath.Join(project, name)
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(text), 0o644) != nil {
			b.Fatal("cannot write ", path)
		}
	}
	var cpu time.Duration
	var peakKB int
	for b.Loop() {
		server := scripted.Start(scripted.Script{Conversations: []scripted.Conversation{
			{When: "Lead", Replies: []scripted.Reply{j.first}},
			{Replies: []scripted.Reply{{Text: "Done.", Times: -1}}},
		}})
		command := exec.Command(filepath.Join(binDir, "cadre"), j.args...)
		command.Dir, command.Env = project, modelEnv(server, b.TempDir())
		if err := command.Start(); err != nil {
			b.Fatal(err)
		}
		peakKB = max(peakKB, watchMemory(command.Process.Pid))
		if err := command.Wait(); err != nil {
			b.Fatal(err)
		}
		server.Close()
		cpu += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	}
	b.ReportMetric(float64(cpu.Microseconds())/1000/float64(b.N), "cpu-ms/op")
	b.ReportMetric(float64(peakKB)/1024, "peak-MB")
}

// watchMemory follows a process to its end. What wait reports would count this process's own peak too.
func watchMemory(pid int) (peakKB int) {
	for ; ; time.Sleep(time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, peak, running := strings.Cut(string(status), "VmHWM:")
		if !running {
			return peakKB
		}
		_, _ = fmt.Sscan(peak, &peakKB)
	}
}
