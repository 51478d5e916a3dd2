//go:build unix

package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"cadre/internal/scripted"
)

// TestLocalModels has stand-ins for the servers, and needs no program.
func TestLocalModels(t *testing.T) { runLocalScripts(t, "local") }

// TestOllama runs if CADRE_TEST_OLLAMA names that program. Its window is neither Ollama's default nor the model's largest.
func TestOllama(t *testing.T) {
	program := os.Getenv("CADRE_TEST_OLLAMA")
	if program == "" {
		t.Skip("CADRE_TEST_OLLAMA is not set")
	}
	address := "127.0.0.1:" + freePort(t)
	server := exec.CommandContext(t.Context(), program, "serve")
	server.Env = []string{"HOME=" + t.TempDir(), "OLLAMA_HOST=" + address, "OLLAMA_CONTEXT_LENGTH=40960", "OLLAMA_NO_CLOUD=1"}
	server.Cancel = func() error { return server.Process.Signal(os.Interrupt) } // so that it ends its runners
	startServer(t, server, "http://"+address+"/api/version")
	runLocalScripts(t, "ollama", "OLLAMA="+program, "OLLAMA_HOST="+address, "GGUF="+os.Getenv("CADRE_TEST_GGUF"))
}

// TestLauncher has cadre start the program that CADRE_TEST_LLAMA_SERVER names.
func TestLauncher(t *testing.T) {
	program := os.Getenv("CADRE_TEST_LLAMA_SERVER")
	if program == "" {
		t.Skip("CADRE_TEST_LLAMA_SERVER is not set")
	}
	runLocalScripts(t, "launcher", "LLAMA_SERVER="+program, "GGUF="+os.Getenv("CADRE_TEST_GGUF"))
}

// runLocalScripts runs scripts in which no provider is set up.
func runLocalScripts(t *testing.T, dir string, env ...string) {
	t.Parallel()
	commands := map[string]func(*testscript.TestScript, bool, []string){"standin": command(standIn), "hub": command(startHub)}
	for name, run := range scriptCommands {
		commands[name] = run
	}
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", dir), Cmds: commands, RequireExplicitExec: true,
		Setup: func(e *testscript.Env) error {
			e.Setenv("PATH", filepath.Join(e.WorkDir, "bin")+":"+binDir+":"+e.Getenv("PATH"))
			e.Setenv("HOME", t.TempDir())
			e.Setenv("TMPDIR", t.TempDir())
			startModel(e)
			e.Vars = append(e.Vars, "ANTHROPIC_API_KEY=", "ANTHROPIC_BASE_URL=", "OPENAI_API_KEY=", "OPENAI_BASE_URL=", "HF_ENDPOINT="+e.Getenv("OLLAMA_HOST"))
			e.Vars = append(e.Vars, env...)
			return nil
		},
	})
}

func serve(ts *testscript.TestScript, variable string, handler http.HandlerFunc) {
	server := httptest.NewServer(handler)
	ts.Defer(server.Close)
	ts.Setenv(variable, server.URL)
}

// standin VARIABLE FILE starts a server, sets the variable to its address, and logs each request to VARIABLE.log.
// Each line of the file is "START => ANSWER", where START begins a request's path and body, and the answer is
// JSON, a status and JSON, or "hang". The first line that fits is used. Chat goes to the scripted model.
func standIn(ts *testscript.TestScript, args []string) {
	model, err := url.Parse(modelServer(ts).URL)
	ts.Check(err)
	routes := ts.ReadFile(args[1])
	log, err := os.Create(ts.MkAbs(args[0] + ".log"))
	ts.Check(err)
	ts.Defer(func() { log.Close() })
	serve(ts, args[0], func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/chat/completions" {
			r.Header.Set("Authorization", "Bearer "+scripted.Key)
			httputil.NewSingleHostReverseProxy(model).ServeHTTP(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		request := r.URL.RequestURI() + " " + string(body)
		fmt.Fprintln(log, request)
		for line := range strings.Lines(routes) {
			start, answer, _ := strings.Cut(line, " => ")
			status := http.StatusOK
			if !strings.HasPrefix(request, start) {
				continue
			} else if answer == "hang\n" {
				<-r.Context().Done()
			} else if _, err := fmt.Sscan(answer, &status); err == nil {
				answer = answer[len("404 "):]
			}
			w.WriteHeader(status)
			_, _ = io.WriteString(w, answer)
			return
		}
		http.NotFound(w, r)
	})
}

// hub REPOSITORY FILE stands in for Hugging Face, with one model. It sends a
// little over half of that, and the rest once the file "go-on" exists.
func startHub(ts *testscript.TestScript, args []string) {
	const size = 4_000_000 // a model may have bytes after its end
	model := append([]byte(ts.ReadFile(args[1])), make([]byte, size)...)[:size]
	commit, api, signal := strings.Repeat("c", 40), "/api/models/"+args[0], ts.MkAbs("go-on")
	serve(ts, "HF_ENDPOINT", func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case api + "/refs":
			fmt.Fprintf(w, `{"branches":[{"name":"main","targetCommit":%q}]}`, commit)
		case api + "/tree/" + commit, api + "/tree/main":
			fmt.Fprintf(w, `[{"type":"file","path":"tiny-Q4_K_M.gguf","size":%d,"lfs":{"oid":%q,"size":%[1]d}}]`, size, strings.Repeat("a", 64))
		case "/" + args[0] + "/resolve/" + commit + "/tiny-Q4_K_M.gguf":
			w.Header().Set("Content-Length", fmt.Sprint(size))
			rest := bytes.NewReader(model)
			_, _ = io.CopyN(w, rest, size*55/100)
			for _, err := os.Stat(signal); r.Method == http.MethodGet && err != nil && r.Context().Err() == nil; _, err = os.Stat(signal) {
				time.Sleep(time.Millisecond)
			}
			_, _ = io.Copy(w, rest)
		default:
			http.Error(w, `{"error":"Repository not found"}`, http.StatusNotFound)
		}
	})
}
