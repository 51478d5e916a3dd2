//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"cadre/internal/scripted"
)

// TestDocExamples follows each page as a reader would: it saves every block that comes
// after a file's name, and runs every block of cadre commands.
func TestDocExamples(t *testing.T) {
	t.Parallel()
	block := regexp.MustCompile("(?s)(?:`(\\.cadre/\\S+)`:\n\n)?```(\\w+)\n(.*?)```")
	for _, page := range []string{"README.md", "docs/agents.md", "docs/testing.md", "docs/delegation.md", "docs/plugins.md", "docs/configuration.md"} {
		t.Run(page, func(t *testing.T) {
			server := scripted.Start(scripted.Script{Conversations: []scripted.Conversation{
				{When: "JSON Schema", Replies: []scripted.Reply{{Text: `{"risk": "low"}`, Times: -1}}},
				{Replies: []scripted.Reply{{Text: "APPROVED", Times: -1}}},
			}})
			defer server.Close()
			project, home, id := t.TempDir(), t.TempDir(), ""
			run := func(script string) string {
				command := exec.Command("sh", "-ec", script)
				command.Dir = project
				command.Env = modelEnv(server, home)
				output, err := command.CombinedOutput()
				if err != nil {
					t.Fatalf("%s%v\n%s", script, err, output)
				}
				return string(output)
			}
			run("git init -q")
			text, err := os.ReadFile(filepath.Join("..", "..", page))
			if err != nil {
				t.Fatal(err)
			}
			saved := 0
			for _, example := range block.FindAllStringSubmatch(string(text), -1) {
				switch path, language, body := example[1], example[2], example[3]; {
				case path != "":
					run("mkdir -p " + filepath.Dir(path))
					if err := os.WriteFile(filepath.Join(project, path), []byte(body), 0o644); err != nil {
						t.Fatal(err)
					}
					run("git add . && git -c user.name=a -c user.email=a@example.com commit -qm saved")
					saved++
				case language == "sh" && strings.HasPrefix(body, "cadre "):
					body = regexp.MustCompile(`(?m)^cadre agent eval .*`).ReplaceAllString(body, "$0 --min-pass-rate 0") // this model solves nothing
					if match := regexp.MustCompile(`· id (\w+)`).FindStringSubmatch(run(strings.ReplaceAll(body, "3f9a1c07b2e4", id))); match != nil {
						id = match[1]
					}
				}
			}
			if faults := run("cadre agent lint"); saved == 0 || faults != "No faults found.\n" || len(server.Faults()) > 0 {
				t.Errorf("%d files, with the faults %s%q", saved, faults, server.Faults())
			}
		})
	}
}
