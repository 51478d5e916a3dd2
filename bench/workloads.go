//go:build linux

package main

import (
	"crypto/rand"
	"fmt"
	"strings"

	"cadre/internal/scripted"
)

// A workload measures one process. It may be run again on the same site.
type workload struct {
	name    string
	measure func(*site) sample
}

// A group is the workloads that share a site. They run at a tenth of its size too.
type group struct {
	name      string
	size      int
	prepare   func(*site)
	workloads []workload
}

func command(want, line string) func(*site) sample {
	return func(s *site) sample { return s.cadre(want, strings.Fields(line)...) }
}

func screen(keys, want string) func(*site) sample {
	return func(s *site) sample { return s.onScreen(func(t *terminal) { t.press(keys, want) }, s.binary) }
}

func server(protocol string, use func(*client)) func(*site) sample {
	return func(s *site) sample { return s.serving(protocol, use) }
}

func oneCall(result, tool string, a args, flags ...string) func(*site) sample {
	return func(s *site) sample { return s.converse(result, []scripted.Reply{calls(1, tool, a)}, flags...) }
}

// once is for a workload that would find its work done if it were repeated.
func once(measure func(*site) sample) func(*site) sample {
	return func(s *site) sample {
		s.repeats = 1
		return measure(s)
	}
}

func smallCommands() []workload {
	return []workload{
		{"--version", command("cadre", "--version")},
		{"--help", command("Usage", "--help")},
		{"run", command(done, "run Work")},
		{"screen, one answer", screen("Work\r", done)},
		{"serve acp, one answer", server("acp", promptByACP)},
		{"serve mcp, one answer", server("mcp", promptByMCP)},
		{"models", command("sonnet", "models")},
		{"doctor", command("anthropic", "doctor")},
		{"trust", command("trust", "trust")},
		{"completion", command("cadre", "completion bash")},
		{"plugin list", command("plugin", "plugin list")},
		{"mcp list", command("server", "mcp list")},
		{"team list", command("feature", "team list")},
		{"agent test", command(done, "agent test build --task Work")},
		{"undo", undo},
	}
}

func groups() []group {
	return []group{
		{"agents", 10_000, writeAgents, []workload{
			{"run", command(done, "run Work")},
			{"agent list", command("a1", "agent list")},
			{"agent show", command("part 1 ", "agent show a1")},
			{"agent lint", command("", "agent lint")},
			{"agent export", command("part 1 ", "agent export a1 --to opencode")},
			{"complete a name", command("a1", "__complete agent show a1")},
			{"screen", screen("Work\r", done)},
			{"ACP", server("acp", promptByACP)},
			{"MCP, list tools", server("mcp", func(c *client) { c.ask("inputSchema", "tools/list", "{}") })},
		}},
		{"skills", 1000, writeSkills, []workload{
			{"run", command(done, "run Work")},
			{"run a command", command(done, "run /c1 Work")},
		}},
		{"files", 200_000, writeRepository, []workload{
			{"run", command(done, "run Work")},
			{"grep", oneCall("f1.go", "grep", args{"pattern": "Handle1Request"})},
			{"grep ten times", grepTenTimes},
			{"glob", oneCall("q0/f1.go", "glob", args{"pattern": "**/f1.go"})},
			{"readonly shell", oneCall("42", "bash", args{"command": "echo $((6*7))"}, "--agent", "explore")},
			{"snapshot and command", change},
			{"undo", undo},
			{"first shadow", once(command(done, "agent test build --task Work"))},
			{"later shadow", command(done, "agent test build --task Work")},
			{"screen, complete a path", screen("@q0/f1.g", "f1.go")},
		}},
		{"turns", 5000, nil, []workload{
			{"run", longRun},
			{"screen", long(screen("Work\r", done))},
			{"ACP", long(server("acp", promptByACP))},
			{"MCP", long(server("mcp", promptByMCP))},
		}},
		{"prompts", 1000, nil, []workload{{"ACP", asking(server("acp", func(c *client) { c.prompt(c.size) }))}}},
		{"turns resumed", 5000, func(s *site) { longRun(s) }, []workload{
			{"run", command(done, "run --continue More")},
			{"screen", func(s *site) sample { return screen("/history "+idOf(s.transcripts()[0])+"\r", done)(s) }},
			{"ACP", server("acp", func(c *client) {
				c.ask("", "session/load", `{"sessionId":%q,"cwd":%q,"mcpServers":[]}`, idOf(c.transcripts()[0]), c.project)
			})},
			{"history ID", func(s *site) sample { return s.cadre(done, "history", idOf(s.transcripts()[0])) }},
		}},
		{"turns recorded", 5000, func(s *site) { record(s) }, []workload{
			{"agent record", record},
			{"agent replay", replay},
		}},
		{"conversations", 10_000, writePast, []workload{
			{"history", command("000000000001", "history")},
			{"run --continue", command(done, "run --continue More")},
			{"screen, /history", screen("/history\r", "Work")},
			{"ACP, list", server("acp", func(c *client) { c.ask("Work", "session/list", `{"cwd":%q}`, c.project) })},
		}},
		{"children", 500, nil, []workload{
			{"run", wide(command(done, "run Work"))},
			{"screen", wide(screen("Work\r", "Gathered."))},
			{"ACP", wide(server("acp", promptByACP))},
		}},
		{"steps", 500, writeTeam, []workload{{"team run", asking(command(done, "team run big Work"))}}},
		{"cases", 1000, writeSuite, []workload{{"agent eval", asking(command("", "agent eval build"))}}},
	}
}

func grepTenTimes(s *site) sample {
	var replies []scripted.Reply
	for i := 10; i > 0; i-- {
		replies = append(replies, calls(1, "grep", args{"pattern": fmt.Sprintf("Handle%dRequest", i)}))
	}
	return s.converse("f1.go", replies)
}

// change runs a command that writes a file, which takes a snapshot for undo.
func change(s *site) sample {
	return oneCall("42", "bash", args{"command": "echo $((6*7)) " + rand.Text() + " | tee -a README.md"}, "--allow", "bash")(s)
}

func undo(s *site) sample {
	change(s)
	s.model.load()
	return s.cadre("README.md", "undo")
}

func longRun(s *site) sample { return s.converse(lastLine, reads(s, s.size)) }

// long has the model read for as many turns as the size.
func long(measure func(*site) sample) func(*site) sample {
	return func(s *site) sample {
		s.model.load(reads(s, s.size)...)
		cost := measure(s)
		s.model.expect(s.size+1, lastLine)
		return cost
	}
}

func record(s *site) sample {
	return long(command("", "agent record build --task Work -o ../trace.json"))(s)
}

func replay(s *site) sample { return s.cadre("Same behaviour", "agent", "replay", "../trace.json") }

// wide has the model start as many children as the size.
func wide(measure func(*site) sample) func(*site) sample {
	return func(s *site) sample {
		replies := []scripted.Reply{calls(s.size, "task", args{"prompt": "Help"})}
		for range s.size {
			replies = append(replies, scripted.Reply{Text: "Helped."})
		}
		s.model.load(append(replies, scripted.Reply{Text: "Gathered. " + done})...)
		cost := measure(s)
		s.model.expect(s.size+2, "Helped.")
		return cost
	}
}

// asking checks that there are as many requests as the size.
func asking(measure func(*site) sample) func(*site) sample {
	return func(s *site) sample {
		cost := measure(s)
		s.model.expect(s.size, "")
		return cost
	}
}
