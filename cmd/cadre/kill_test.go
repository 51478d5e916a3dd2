//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"cadre/internal/scripted"
)

// TestStoppedAtAnyMoment stops one conversation again and again, by Ctrl-C and by
// kill -9, and resumes it. The scripted server checks every history that it is sent.
func TestStoppedAtAnyMoment(t *testing.T) {
	t.Parallel()
	const rounds, fileSize = 40, 100_000
	var replies []scripted.Reply
	for i := range 30 * rounds {
		replies = append(replies, scripted.Reply{Calls: []scripted.Call{
			{Name: "bash", Args: map[string]string{"command": fmt.Sprintf("echo %d >> ran", i)}},
			{Name: "edit", Args: map[string]any{"path": "whole", "old_string": string("ab"[i%2]) + "\n", "new_string": string("ba"[i%2]) + "\n"}},
			{Name: "task", Args: map[string]string{"prompt": fmt.Sprint("Help with ", i)}},
		}})
	}
	server := scripted.Start(scripted.Script{Conversations: []scripted.Conversation{
		{When: "Help with", Replies: []scripted.Reply{{Text: "Helped.", Times: -1}}},
		{When: "Finish", Replies: []scripted.Reply{{Text: "Finished."}}},
		{Replies: replies},
	}})
	defer server.Close()

	project, home := t.TempDir(), t.TempDir()
	if err := os.WriteFile(filepath.Join(project, "whole"), []byte(strings.Repeat("-", fileSize-2)+"a\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	cadre := func(args ...string) *exec.Cmd {
		command := exec.Command(filepath.Join(binDir, "cadre"), append([]string{"run", "-C", project, "--mode", "auto", "--allow", "bash"}, args...)...)
		command.Env = modelEnv(server, home)
		return command
	}

	random := rand.New(rand.NewPCG(1, 1))
	args := []string{"Work"}
	for round := range rounds {
		command, before := cadre(args...), len(server.Requests())
		var stderr strings.Builder
		command.Stderr = &stderr
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		eventually(t, "a request", func() bool { return len(server.Requests()) > before || isGone(strconv.Itoa(command.Process.Pid)) })
		if round%8 == 0 { // however slow the machine, some rounds get past their first calls
			eventually(t, "a second turn", func() bool { return len(server.Requests()) > before+2 || isGone(strconv.Itoa(command.Process.Pid)) })
		}
		time.Sleep(time.Duration(random.IntN(15_000)) * time.Microsecond)
		_ = command.Process.Signal([]syscall.Signal{syscall.SIGKILL, syscall.SIGINT}[random.IntN(2)])
		if _ = command.Wait(); len(server.Requests()) == before {
			t.Fatalf("the conversation did not resume:\n%s", &stderr)
		}
		args = []string{"--continue", "Work"}

		if whole, _ := os.ReadFile(filepath.Join(project, "whole")); len(whole) != fileSize {
			t.Fatalf("an edited file was left with %d bytes", len(whole))
		}
	}
	if answer, err := cadre("--continue", "Finish").Output(); err != nil || string(answer) != "Finished.\n" {
		t.Fatalf("the last resume gave %q, %v", answer, err)
	}
	if faults := server.Faults(); len(faults) > 0 {
		t.Fatal(strings.Join(faults, "\n"))
	}
	log, _ := os.ReadFile(filepath.Join(project, "ran"))
	ran := slices.Sorted(strings.FieldsSeq(string(log)))
	if len(ran) == 0 || len(slices.Compact(slices.Clone(ran))) != len(ran) {
		t.Fatalf("the commands that ran: %v", ran)
	}
}

// modelEnv is the whole environment of a command that a Go test runs against a server.
func modelEnv(server *scripted.Server, home string) []string {
	return append([]string{
		"HOME=" + home, "PATH=" + binDir + string(os.PathListSeparator) + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0 halt_on_error=1",
		"ANTHROPIC_BASE_URL=" + server.URL, "ANTHROPIC_API_KEY=" + scripted.Key,
	}, server.NoLocalServers()...)
}
