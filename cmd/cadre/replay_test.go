//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"cadre/internal/scripted"
)

// A site is a project with a home folder and a scripted model.
type site struct {
	tb            testing.TB
	project, home string
	server        *scripted.Server
}

func newSite(tb testing.TB, script scripted.Script) *site {
	s := &site{tb, tb.TempDir(), tb.TempDir(), scripted.Start(script)}
	tb.Cleanup(s.server.Close)
	return s
}

func (s *site) write(name, text string) {
	path := filepath.Join(s.project, name)
	if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(text), 0o644) != nil {
		s.tb.Fatal("cannot write ", path)
	}
}

// cadre returns stdout, and the exit code, which must not be that of bad usage or a panic.
func (s *site) cadre(args ...string) (string, int) {
	command := exec.Command(filepath.Join(binDir, "cadre"), args...)
	var stderr strings.Builder
	command.Dir, command.Env, command.Stderr = s.project, modelEnv(s.server, s.home), &stderr
	stdout, _ := command.Output()
	code := command.ProcessState.ExitCode()
	if code == 2 || strings.Contains(stderr.String(), "DATA RACE") {
		s.tb.Fatalf("cadre %q: %s", args, &stderr)
	}
	return string(stdout), code
}

// racingAgent writes an agent that does random things at a random pace, and those that it calls.
func racingAgent(s *site, script *scripted.Script, random *rand.Rand, name string, depth int) {
	limits := []string{"", "", "max_turns: 4", "max_tool_calls: 3", "max_concurrent_children: 1", "max_time: 60ms", "max_tokens: 9000"}
	s.write(".cadre/agents/"+name+".md", fmt.Sprintf("---\nlimits: {%s}\n---\nYou are <%s>.", limits[random.IntN(len(limits))], name))
	call := func(tool string, args map[string]any) scripted.Call { return scripted.Call{Name: tool, Args: args} }
	var replies []scripted.Reply
	children, hasID := 0, false
	for range 1 + random.IntN(4) {
		var reply scripted.Reply
		if hasID {
			reply.Capture = map[string]string{name: `agentId: (\w+)|$`}
			action := []string{"stop", "message", "wait", "list"}[random.IntN(4)]
			reply.Calls = append(reply.Calls, call("agents", map[string]any{"action": action, "id": "${" + name + "}", "message": "Hurry", "timeout": 0.01}))
		}
		hasID = false
		for range random.IntN(4) {
			if depth == 2 || random.IntN(2) == 0 {
				reply.Calls = append(reply.Calls, call("bash", map[string]any{"command": fmt.Sprintf("sleep 0.0%02d", random.IntN(25))}))
				continue
			}
			children++
			child, background := name+"x"+strconv.Itoa(children), random.IntN(2) == 0
			racingAgent(s, script, random, child, depth+1)
			reply.Calls, hasID = append(reply.Calls, call("task", map[string]any{"subagent_type": child, "prompt": "Go", "background": background})), true
		}
		reply.Text = fmt.Sprint("Step ", len(replies))
		replies = append(replies, reply)
	}
	script.Conversations = append(script.Conversations, scripted.Conversation{When: "<" + name + ">", Replies: append(replies, scripted.Reply{Text: "Done.", Times: -1})})
}

// TestReplayOfRandomTrees records trees whose agents race for budgets, and stop and message one another.
// Each plays back as it ran, and under tighter rules diverges in the same way every time.
func TestReplayOfRandomTrees(t *testing.T) {
	t.Parallel()
	seeds, _ := strconv.Atoi(os.Getenv("CADRE_TEST_SEEDS"))
	for seed := range max(seeds, 12) {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			var script scripted.Script
			s := newSite(t, script)
			racingAgent(s, &script, rand.New(rand.NewPCG(uint64(seed), 1)), "root", 0)
			s.server.Load(script)
			recording, _ := s.cadre("agent", "record", "root", "--task", "Go", "--allow", "bash")
			s.write("trace.json", recording)
			asked := len(s.server.Requests())
			for range 3 {
				report, code := s.cadre("agent", "replay", "trace.json", "--json")
				figures := func(side string) string { return gjson.Get(report, side+".[status,agents,turns,calls,usage]").Raw }
				if code != 0 || figures("before") != figures("after") {
					t.Fatalf("%s\n%s", report, recording)
				}
			}
			for _, tighter := range []string{"--max-turns=5", "--deny=bash(sleep 0.00*)", "--deny=task(*x1)", "--max-time=30ms"} {
				first, _ := s.cadre("agent", "replay", "trace.json", "--offline", tighter)
				if second, _ := s.cadre("agent", "replay", "trace.json", "--offline", tighter); first != second {
					t.Fatalf("with %s, first\n%s\nand then\n%s\n%s", tighter, first, second, recording)
				}
			}
			if len(s.server.Requests()) != asked {
				t.Error("a playback asked the model")
			}
		})
	}
}
