//go:build unix

package main

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cadre/internal/scripted"
)

const (
	exampleDir   = "../../examples/shop"
	exampleAgent = ".cadre/agents/money-reviewer.md"
	// A model that a flag names is replayed whatever CADRE_MODEL says.
	recordExample = `cadre agent record money-reviewer --model anthropic/claude-sonnet-4-6 --task "Review refund.py"`
)

var update = flag.Bool("update", false, "record the example's trace again, from its script")

func copyOfExample(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(exampleDir)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func saveText(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// modelOf starts a server with a script from testdata/examples.
func modelOf(t *testing.T, name string) *scripted.Server {
	t.Helper()
	script, err := scripted.Parse([]byte(fileText(t, "testdata/examples/"+name)))
	if err != nil {
		t.Fatal(err)
	}
	server := scripted.Start(script)
	t.Cleanup(server.Close)
	return server
}

// keyless returns the variables of a new user with no key. The test fails if a model is asked.
func keyless(t *testing.T) []string {
	server := scripted.Start(scripted.Script{})
	t.Cleanup(func() {
		if server.Close(); len(server.Requests()) > 0 {
			t.Error("a model was asked")
		}
	})
	return slices.DeleteFunc(modelEnv(server, t.TempDir()), func(entry string) bool { return strings.HasPrefix(entry, "ANTHROPIC_") })
}

// TestExampleReplays is not parallel, since with -update it writes what the others read.
func TestExampleReplays(t *testing.T) {
	server, fresh := modelOf(t, "shop.yaml"), copyOfExample(t)
	saveText(t, filepath.Join(fresh, "trace.json"), "") // as a shell's > leaves it
	recording, code := runIn(t, fresh, modelEnv(server, t.TempDir()), recordExample)
	if err := verdict(server); err != nil || code != 0 {
		t.Fatalf("exit code %d: %v", code, err)
	}
	if saveText(t, filepath.Join(fresh, "trace.json"), recording); *update {
		saveText(t, filepath.Join(exampleDir, "trace.json"), recording)
	}

	shown := regexp.MustCompile("(?s)\\$ go run ./cmd/(cadre [^\n]*replay[^\n]*)\n(.*?)\n```").FindStringSubmatch(fileText(t, "../../README.md"))
	if shown == nil {
		t.Fatal("the README shows no replay")
	}
	const replay = "cadre agent replay trace.json"
	for name, place := range map[string]struct{ dir, lines string }{
		"in place":        {"../..", shown[1]},
		"copied":          {copyOfExample(t), replay},
		"copied with git": {copyOfExample(t), "git init -q; " + replay},
		"just recorded":   {fresh, replay},
	} {
		for _, model := range []string{"CADRE_MODEL=", "CADRE_MODEL=openai/gpt-4.1"} {
			// With stderr first, a notice spoils the match.
			if output, code := runIn(t, place.dir, append(keyless(t), model), place.lines+" 2>&1"); code != 0 || !strings.HasPrefix(output, shown[2]+"\n") {
				t.Errorf("%s, with %s: exit code %d, and not what the README shows. If an agent has changed, pass -update.\n%s", name, model, code, output)
			}
		}
	}
}

// TestExampleBreaks makes each change that the examples' README invites.
func TestExampleBreaks(t *testing.T) {
	t.Parallel()
	rows := regexp.MustCompile("(?m)^\\| `(.*)` \\| `(.*)` \\| `(.*)` \\|$").FindAllStringSubmatch(fileText(t, "../../examples/README.md"), -1)
	if len(rows) == 0 {
		t.Fatal("the README invites no change")
	}
	for _, row := range rows {
		dir := copyOfExample(t)
		path := filepath.Join(dir, exampleAgent)
		saveText(t, path, strings.Replace(fileText(t, path), row[1], row[2], 1))
		if output, code := runIn(t, dir, keyless(t), "cadre agent replay trace.json"); code != 1 || !strings.Contains(output, row[3]) {
			t.Errorf("%s\nexit code %d:\n%s", row[0], code, output)
		}
	}
}

// TestExampleEval runs it in place, where the project is larger than the example.
func TestExampleEval(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{"thorough.yaml": "(2/2)", "lazy.yaml": "(0/2)"} {
		if output, _ := runIn(t, exampleDir, modelEnv(modelOf(t, script), t.TempDir()), "cadre agent eval money-reviewer --jobs 1"); !strings.Contains(output, want) {
			t.Errorf("%s does not score %s:\n%s", script, want, output)
		}
	}
}

// TestExamplesHoldNoGo keeps them out of the module's builds, tests and lint.
func TestExamplesHoldNoGo(t *testing.T) {
	t.Parallel()
	if found, code := runIn(t, "../../examples", nil, "find . -name '*.go'"); code != 0 || found != "" {
		t.Errorf("exit code %d: %s", code, found)
	}
}
