package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"cadre/internal/sandbox"
)

// binDir holds the real binary, built once for all the tests.
var binDir string

func TestMain(m *testing.M) {
	sandbox.ServeIfHelper() // for CanCover
	serveMCPIfAsked()
	browseIfAsked()
	useServerIfAsked()
	dir, err := os.MkdirTemp("", "cadre-test")
	if err == nil {
		binDir = dir
		err = build(dir)
	}
	code := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		code = m.Run()
	}
	os.RemoveAll(dir)
	os.Exit(code)
}

// build uses the race detector if CADRE_TEST_RACE is set, which needs a C compiler.
func build(dir string) error {
	command := exec.Command("go", "build", "-o", dir+string(filepath.Separator), ".")
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	if os.Getenv("CADRE_TEST_RACE") != "" {
		command.Env = append(command.Env, "CGO_ENABLED=1", "GOFLAGS=-race")
	}
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("building cadre: %w\n%s", err, output)
	}
	return os.Chmod(dir, 0o755)
}

// wireFormats maps each format to a model that is reached through it.
var wireFormats = map[string]string{
	"anthropic": "anthropic/claude-sonnet-4-6", "chat": "openai/gpt-4.1", "responses": "azure/gpt-6-sol", "gemini": "gemini/gemini-4-argon",
}

// TestEveryFormat runs the scripts whose subject is the traffic with a model.
func TestEveryFormat(t *testing.T) {
	for format := range wireFormats {
		for _, dir := range []string{"run", "conversation", "failure"} {
			t.Run(format+"/"+dir, func(t *testing.T) { runScripts(t, dir, format) })
		}
	}
}

// TestScripts runs the scripts to which the wire format makes no difference.
func TestScripts(t *testing.T) {
	for _, dir := range []string{"cli", "agent", "plugins", "dialects", "export", "tools", "gate", "delegation", "team", "isolation", "undo", "trial", "eval"} {
		t.Run(dir, func(t *testing.T) { runScripts(t, dir, "anthropic") })
	}
}

// runScripts runs each script in its own project, with a home folder outside it.
func runScripts(t *testing.T, dir, format string, env ...string) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", dir),
		Cmds:                scriptCommands,
		RequireExplicitExec: true,
		Condition: func(name string) (bool, error) {
			if _, ok := wireFormats[name]; ok {
				return name == format, nil
			}
			if name == "root" {
				return os.Geteuid() == 0, nil
			}
			if name == "sandbox" {
				return sandbox.CanConfine(), nil
			}
			return false, fmt.Errorf("unknown condition %q", name)
		},
		Setup: func(e *testscript.Env) error {
			e.Setenv("PATH", binDir+string(filepath.ListSeparator)+e.Getenv("PATH"))
			e.Setenv("HOME", t.TempDir())
			e.Setenv("TMPDIR", t.TempDir())
			e.Setenv("CADRE_MODEL", wireFormats[format])
			e.Setenv("GORACE", "atexit_sleep_ms=0 halt_on_error=1")
			e.Vars = append(e.Vars, env...)
			startModel(e)
			return nil
		},
	})
}
