package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"cadre/internal/scripted"
)

// scriptCommands are what the scripts in testdata can do, beyond testscript's own commands.
var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	"model":      command(loadModel),
	"exits":      command(exits),
	"converse":   command(converse),
	"requests":   command(countRequests),
	"request":    command(printRequest),
	"sameprefix": command(samePrefix),
	"json":       command(checkJSON),
	"capture":    command(capture),
	"await":      command(await),
	"bytes":      command(writeBytes),
}

func command(run func(ts *testscript.TestScript, args []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		run(ts, args)
	}
}

type serverKey struct{}

// startModel points every provider at a scripted server. The test fails if that
// server rejects a request, or has replies left over.
func startModel(e *testscript.Env) {
	server := scripted.Start(scripted.Script{})
	e.Values[serverKey{}] = server
	e.Setenv("MODEL_URL", server.URL)
	e.Setenv("ANTHROPIC_BASE_URL", server.URL)
	e.Setenv("OPENAI_BASE_URL", server.URL+"/v1")
	e.Setenv("ANTHROPIC_API_KEY", scripted.Key)
	e.Setenv("OPENAI_API_KEY", scripted.Key)
	if provider, _, _ := strings.Cut(e.Getenv("CADRE_MODEL"), "/"); provider == "azure" || provider == "gemini" {
		e.Vars = append(e.Vars, "AZURE_OPENAI_ENDPOINT="+server.URL, "AZURE_OPENAI_API_KEY="+scripted.Key,
			"GOOGLE_GEMINI_BASE_URL="+server.URL, "GEMINI_API_KEY="+scripted.Key)
	}
	for _, entry := range server.NoLocalServers() {
		name, value, _ := strings.Cut(entry, "=")
		e.Setenv(name, value)
	}
	e.Defer(func() {
		server.Close()
		if err := verdict(server); err != nil {
			e.T().Fatal(err)
		}
	})
}

func verdict(server *scripted.Server) error {
	if faults := server.Faults(); len(faults) > 0 {
		return fmt.Errorf("the model server found faults:\n%s", strings.Join(faults, "\n"))
	}
	if unused := server.Unused(); unused > 0 {
		return fmt.Errorf("%d scripted replies were not asked for", unused)
	}
	return nil
}

func modelServer(ts *testscript.TestScript) *scripted.Server {
	return ts.Value(serverKey{}).(*scripted.Server)
}

// model FILE plays a script, in which @{NAME} stands for a variable. The last one must have been used up.
func loadModel(ts *testscript.TestScript, args []string) {
	ts.Check(verdict(modelServer(ts)))
	text := regexp.MustCompile(`@\{\w+\}`).ReplaceAllStringFunc(ts.ReadFile(args[0]), func(name string) string {
		return ts.Getenv(name[2 : len(name)-1])
	})
	script, err := scripted.Parse([]byte(text))
	ts.Check(err)
	modelServer(ts).Load(script)
}

// exits CODE PROGRAM ARGS... is exec with an exact exit code.
func exits(ts *testscript.TestScript, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if code != number(ts, args[0]) {
		ts.Fatalf("exit code %d, want %s\n%s", code, args[0], strings.Join(modelServer(ts).Faults(), "\n"))
	}
}

// converse FILE cadre ARGS... runs on a terminal, where "y" has been typed ahead.
// It answers each prompt with the next line of the file.
func converse(ts *testscript.TestScript, args []string) {
	answers := strings.SplitAfter(ts.ReadFile(args[0]), "\n")
	command := exec.Command(filepath.Join(binDir, args[1]), args[2:]...)
	command.Dir = ts.MkAbs(".")
	for _, name := range []string{"HOME", "PATH", "TMPDIR", "CADRE_MODEL", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"} {
		command.Env = append(command.Env, name+"="+ts.Getenv(name))
	}
	command.Env = append(command.Env, modelServer(ts).NoLocalServers()...)
	terminal, err := pty.Start(command)
	ts.Check(err)
	defer terminal.Close()
	_, _ = terminal.WriteString("y\n")
	prompt := regexp.MustCompile(`(\[N\]o|/N\]|answer)[^\n]*: $`)
	var screen []byte
	for buffer := make([]byte, 4096); err == nil; {
		var n int
		n, err = terminal.Read(buffer)
		if screen = append(screen, buffer[:n]...); n > 0 && prompt.Match(screen) {
			if len(answers) < 2 {
				_ = command.Process.Kill()
				ts.Fatalf("there is no answer left for:\n%s", screen)
			}
			_, err = terminal.WriteString(answers[0])
			answers = answers[1:]
		}
	}
	_, _ = ts.Stdout().Write(screen)
	ts.Check(command.Wait())
}

// requests N checks how many requests the model has had.
func countRequests(ts *testscript.TestScript, args []string) {
	if got := len(modelServer(ts).Requests()); got != number(ts, args[0]) {
		ts.Fatalf("%d requests, want %s", got, args[0])
	}
}

// request N prints the body of a request, counting from 1. "all" prints every one, and "last" the latest.
func printRequest(ts *testscript.TestScript, args []string) {
	for i, body := range modelServer(ts).Requests() {
		if isLast := i+1 == len(modelServer(ts).Requests()); args[0] == "all" || args[0] == "last" && isLast || args[0] == strconv.Itoa(i+1) {
			fmt.Fprintf(ts.Stdout(), "%s\n", body)
		}
	}
}

// sameprefix M N checks that request N repeats all of request M byte for byte, cache markers aside.
func samePrefix(ts *testscript.TestScript, args []string) {
	marker := regexp.MustCompile(`,?"cache_control":\{[^}]*\}`)
	parts := func(n string) []string {
		body := gjson.ParseBytes(marker.ReplaceAll(modelServer(ts).Requests()[number(ts, n)-1], nil))
		parts := []string{body.Get("[tools,system,instructions,systemInstruction]").Raw}
		for _, message := range body.Get("[messages,input,contents].0").Array() {
			parts = append(parts, message.Raw)
		}
		return parts
	}
	earlier, later := parts(args[0]), parts(args[1])
	if len(later) < len(earlier) || !slices.Equal(earlier, later[:len(earlier)]) {
		ts.Fatalf("the prefix changed from\n%s\nto\n%s", strings.Join(earlier, "\n"), strings.Join(later, "\n"))
	}
}

// json PATH VALUE checks a gjson path in the JSON that ends stdout. Anything but a string is compared compact.
func checkJSON(ts *testscript.TestScript, args []string) {
	text := strings.TrimSpace(ts.ReadFile("stdout"))
	if !gjson.Valid(text) {
		text = text[strings.LastIndexByte(text, '\n')+1:]
	}
	value := gjson.Get(text, args[0])
	got := value.Get("@ugly").Raw
	if value.Type == gjson.String {
		got = value.Str
	}
	if !gjson.Valid(text) || got != args[1] {
		ts.Fatalf("%s is %s, want %s", args[0], got, args[1])
	}
}

// capture NAME FILE PATTERN sets a variable to the pattern's group.
func capture(ts *testscript.TestScript, args []string) {
	match := regexp.MustCompile(args[2]).FindStringSubmatch(ts.ReadFile(args[1]))
	if match == nil {
		ts.Fatalf("no match for %s in %s", args[2], args[1])
	}
	ts.Setenv(args[0], match[1])
}

// await waits for "file PATH" to have content, for "requests N", or until "gone PATH",
// the process whose id is in that file, has ended.
func await(ts *testscript.TestScript, args []string) {
	done := map[string]func() bool{
		"file": func() bool {
			info, err := os.Stat(ts.MkAbs(args[1]))
			return err == nil && info.Size() > 0
		},
		"requests": func() bool { return len(modelServer(ts).Requests()) >= number(ts, args[1]) },
		"gone":     func() bool { return isGone(strings.TrimSpace(ts.ReadFile(args[1]))) },
	}[args[0]]
	eventually(ts, strings.Join(args, " "), done)
}

// eventually has a deadline only to catch a hang.
func eventually(t interface{ Fatalf(string, ...any) }, what string, done func() bool) {
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func isGone(pid string) bool {
	if stat, err := os.ReadFile("/proc/" + pid + "/stat"); runtime.GOOS == "linux" {
		return err != nil || strings.Contains(string(stat), ") Z ")
	}
	state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
	return len(state) == 0 || state[0] == 'Z'
}

// bytes FILE TEXT [TIMES] writes text with Go's escapes, that many times.
func writeBytes(ts *testscript.TestScript, args []string) {
	text, err := strconv.Unquote(`"` + args[1] + `"`)
	ts.Check(err)
	if len(args) > 2 {
		text = strings.Repeat(text, number(ts, args[2]))
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o644))
}

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}
