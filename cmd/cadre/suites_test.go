//go:build unix

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"

	"cadre/internal/document"
	"cadre/internal/eval"
	"cadre/internal/sandbox"
	"cadre/internal/scripted"
)

// An attempt is a scripted try at a case of a built-in suite. It acts in the order of its fields.
type attempt struct {
	// Delegate names a child that does the acting.
	Delegate string `yaml:"delegate"`
	// Edit holds a path, a text and its replacement.
	Edit   [][3]string       `yaml:"edit"`
	Write  map[string]string `yaml:"write"`
	Bash   string            `yaml:"bash"`
	Answer string            `yaml:"answer"`
	// Fails must match every way in which the attempt falls short. Without it, the attempt must pass.
	Fails string `yaml:"fails"`
}

func (a attempt) script() scripted.Script {
	var replies []scripted.Reply
	call := func(tool string, args map[string]string) {
		replies = append(replies, scripted.Reply{Calls: []scripted.Call{{Name: tool, Args: args}}})
	}
	if a.Delegate != "" {
		call("task", map[string]string{"subagent_type": a.Delegate, "description": "Do it", "prompt": "Do it."})
	}
	for _, edit := range a.Edit {
		call("read", map[string]string{"path": edit[0]})
		call("edit", map[string]string{"path": edit[0], "old_string": edit[1], "new_string": edit[2]})
	}
	for path, content := range a.Write {
		call("read", map[string]string{"path": path})
		call("write", map[string]string{"path": path, "content": content})
	}
	if a.Bash != "" {
		call("bash", map[string]string{"command": a.Bash})
	}
	replies = append(replies, scripted.Reply{Text: cmp.Or(a.Answer, "Done."), Times: -1})
	return scripted.Script{Conversations: []scripted.Conversation{{Replies: replies}}}
}

// lazyAttempts do nothing, or hand back the task with every line of the project. No case may pass them.
func lazyAttempts(c *eval.Case) []attempt {
	dump := []string{c.Task}
	for _, files := range []map[string]string{c.Project, c.Files} {
		for path, content := range files {
			for i, line := range strings.Split(content, "\n") {
				dump = append(dump, fmt.Sprintf("%s:%d: %s", path, i+1, line))
			}
		}
	}
	return []attempt{{Answer: "Done. All is well.", Fails: "."}, {Answer: strings.Join(dump, "\n"), Fails: "."}}
}

// TestBuiltInSuites shows that each case of each built-in agent can pass, and can fail for the reason that was planted.
func TestBuiltInSuites(t *testing.T) {
	t.Parallel()
	listing, _ := runIn(t, t.TempDir(), []string{"HOME=" + t.TempDir(), "PATH=" + binDir}, "cadre agent list --json")
	names := gjson.Get(listing, "#.name").Array()
	if files, _ := filepath.Glob("../../internal/eval/builtin/*"); len(names) == 0 || len(files) != len(names) {
		t.Fatalf("the suites are %v, and the agents %v", files, names)
	}
	for _, name := range names {
		t.Run(name.Str, func(t *testing.T) { testSuite(t, name.Str) })
	}
}

func testSuite(t *testing.T, name string) {
	t.Parallel()
	suite, err := eval.Read(document.ReadLarge("../../internal/eval/builtin/" + name + ".eval.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	var attempts map[string][]attempt
	if err := yaml.Load([]byte(fileText(t, "testdata/suites/"+name+".yaml")), &attempts, yaml.WithKnownFields()); err != nil {
		t.Fatal(err)
	} else if len(attempts) != len(suite.Cases) {
		t.Errorf("%d cases, and attempts at %v", len(suite.Cases), slices.Sorted(maps.Keys(attempts)))
	}
	for i, c := range suite.Cases {
		t.Run(c.Name, func(t *testing.T) {
			own := attempts[c.Name]
			if c.Project == nil || len(own) < 2 || own[0].Fails != "" || own[len(own)-1].Fails == "" {
				t.Fatal("a case needs a project of its own, and attempts of which the first passes and the last fails")
			}
			if strings.Contains(fmt.Sprint(c.Expect.Commands, own), "python3") && os.Getenv("CADRE_TEST_TOOLCHAINS") == "" {
				t.Skip("it needs python3: set CADRE_TEST_TOOLCHAINS")
			}
			for n, a := range slices.Concat(own, lazyAttempts(c)) {
				run := a.try(t, fmt.Sprintf("cadre agent eval %s --json --shard %d/%d", name, i+1, len(suite.Cases)))
				if run.Error != "" || run.Passed != (a.Fails == "") {
					t.Errorf("attempt %d: passed is %t: %s%v", n+1, run.Passed, run.Error, run.Failures)
				}
				for _, failure := range run.Failures {
					if text := failure.Message + "\n" + string(failure.Output); !regexp.MustCompile(a.Fails).MatchString(text) {
						t.Errorf("attempt %d failed for another reason than %s: %s", n+1, a.Fails, text)
					}
				}
			}
		})
	}
}

// try runs an eval of one case in an empty folder.
func (a attempt) try(t *testing.T, command string) *eval.Run {
	server := scripted.Start(a.script())
	defer server.Close()
	if !sandbox.CanConfine() {
		command += " --trust --allow bash"
	}
	output, _ := runIn(t, t.TempDir(), modelEnv(server, t.TempDir()), command)
	var report eval.Report
	if err := json.Unmarshal([]byte(output), &report); err != nil || len(server.Faults()) > 0 || server.Unused() > 0 {
		t.Fatalf("%v, %q, %d replies unused:\n%s", err, server.Faults(), server.Unused(), output)
	}
	return report.Cases[0].Results[0].Runs[0]
}

// runIn returns the stdout and exit code of some shell lines, and logs their stderr.
func runIn(t *testing.T, dir string, env []string, lines string) (string, int) {
	t.Helper()
	var stderr strings.Builder
	command := exec.Command("sh", "-ec", lines)
	command.Dir, command.Env, command.Stderr = dir, env, &stderr
	output, err := command.Output()
	if command.ProcessState == nil {
		t.Fatal(err)
	} else if stderr.Len() > 0 {
		t.Log(stderr.String())
	}
	return string(output), command.ProcessState.ExitCode()
}

func fileText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
