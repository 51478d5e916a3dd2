//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"cadre/internal/scripted"
)

func writeAgents(s *site) {
	prompt := strings.Repeat("A line of the prompt, of an ordinary length.\n", 100)
	for i := range s.size {
		s.write(fmt.Sprintf(".claude/agents/a%d.md", i),
			fmt.Sprintf("---\nname: a%d\ndescription: Looks after part %[1]d of the system.\ntools: Read, Grep, Agent(a%d)\n---\n%s", i, s.size-1-i, prompt))
	}
}

// writeSkills writes as many commands as skills.
func writeSkills(s *site) {
	for i := range s.size {
		text := fmt.Sprintf("---\ndescription: Use it for any work on part %d of the system, and on its tests.\n---\n%s", i, strings.Repeat("A line of ordinary length.\n", 100))
		s.write(fmt.Sprintf(".claude/skills/s%d/SKILL.md", i), text)
		s.write(fmt.Sprintf(".claude/commands/c%d.md", i), text)
	}
}

// writeTeam writes steps that form a binary tree.
func writeTeam(s *site) {
	var text strings.Builder
	text.WriteString("steps:\n  - {id: s0, agent: general}\n")
	for i := 1; i < s.size; i++ {
		fmt.Fprintf(&text, "  - {id: s%d, agent: general, needs: [s%d]}\n", i, i/2)
	}
	s.write(".cadre/teams/big.yaml", text.String())
}

// writeSuite writes cases that each plant a file and have it read.
func writeSuite(s *site) {
	var text strings.Builder
	text.WriteString("cases:\n")
	for i := range s.size {
		fmt.Fprintf(&text, "  - {name: c%d, task: Read @a.txt, files: {a.txt: '%[1]d'}, expect: {answer_matches: %s, changes: []}}\n", i, done)
	}
	s.write(".cadre/agents/build.eval.yaml", text.String())
}

func sourcePath(i int) string { return fmt.Sprintf("p%d/q%d/f%d.go", i/1000, i/20%50, i) }

// writeRepository commits files of about 1 KB, twenty to a folder.
func writeRepository(s *site) {
	output(s.command("git", "init", "-q", "-b", "main"))
	var commit bytes.Buffer
	commit.WriteString("commit refs/heads/main\ncommitter Bench <bench@example.com> 0 +0000\ndata 0\n")
	filler := strings.Repeat("\tif err := step(ctx, input); err != nil {\n\t\treturn err\n\t}\n", 16)
	for i := range s.size {
		text := fmt.Sprintf("package q\n\nfunc Handle%dRequest() error {\n%s}\n", i, filler)
		fmt.Fprintf(&commit, "M 644 inline %s\ndata %d\n%s\n", sourcePath(i), len(text), text)
	}
	load := s.command("git", "-c", "pack.compression=1", "fast-import", "--quiet", "--depth=0")
	load.Stdin = &commit
	output(load)
	output(s.command("git", "-c", "checkout.workers=0", "reset", "-q", "--hard"))
	if !s.tiny {
		time.Sleep(2 * time.Second) // neither git nor cadre trusts the times of a file that has only just changed
	}
	output(s.command("git", "status"))
	output(s.command("git", "grep", "Handle1Request")) // a file's first reader pays to have its access time written
}

// reads writes a file, and returns replies that each read another line of it, in a cycle that ends with its last.
func reads(s *site, turns int) []scripted.Reply {
	const lines = 100
	s.write("lines", strings.Repeat("A line of an ordinary length.\n", lines-1)+lastLine+"\n")
	replies := make([]scripted.Reply, turns)
	for i := range replies {
		replies[i] = calls(1, "read", args{"path": "lines", "offset": lines - (turns-1-i)%lines, "limit": 1})
		replies[i].Text = fmt.Sprintf("Turn %d reads `a line`.", i+1)
	}
	return replies
}

const lastLine = "The last line."

func (s *site) transcripts() []string {
	return must(filepath.Glob(filepath.Join(s.home, ".cadre/projects/*/agent-*.jsonl")))
}

func idOf(transcript string) string {
	return strings.TrimSuffix(strings.TrimPrefix(filepath.Base(transcript), "agent-"), ".jsonl")
}

// writePast holds one short conversation, and copies it under other ids.
func writePast(s *site) {
	s.converse(lastLine, reads(s, 5))
	first := s.transcripts()[0]
	text := string(must(os.ReadFile(first)))
	for i := 1; i < s.size; i++ {
		rename := strings.NewReplacer(idOf(first), fmt.Sprintf("%012x", i))
		check(os.WriteFile(rename.Replace(first), []byte(rename.Replace(text)), 0o600))
	}
}
