package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// TestRealModule has an agent mend a bug in a copy of one of cadre's own
// dependencies, which the build has put in the module cache.
func TestRealModule(t *testing.T) {
	runScripts(t, "module", "anthropic",
		"MODULE="+goOutput(t, "list", "-m", "-f", "{{.Dir}}", "github.com/tidwall/match"),
		"GOCACHE="+goOutput(t, "env", "GOCACHE"), "GOTOOLCHAIN=local", "GOPROXY=off")
}

func goOutput(t *testing.T, args ...string) string {
	output, err := exec.Command("go", args...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(output))
}

// TestLlamaServer runs if CADRE_TEST_LLAMA_SERVER names that program. CADRE_TEST_GGUF
// names a model whose replies are either a call of read on README.md, or a short answer.
func TestLlamaServer(t *testing.T) {
	program := os.Getenv("CADRE_TEST_LLAMA_SERVER")
	if program == "" {
		t.Skip("CADRE_TEST_LLAMA_SERVER is not set")
	}
	runScripts(t, "llama", "chat", "LLAMA_URL="+startLlama(t, program, os.Getenv("CADRE_TEST_GGUF")))
}

func startLlama(t *testing.T, program, model string) string {
	port := freePort(t)
	server := exec.CommandContext(t.Context(), program, "-m", model, "--host", "127.0.0.1", "--port", port,
		"--jinja", "-c", "32768", "--parallel", "1", "--threads", "1")
	startServer(t, server, "http://127.0.0.1:"+port+"/health")
	return "http://127.0.0.1:" + port
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

// startServer returns once the server answers at url. Its output is shown if the test fails.
func startServer(t *testing.T, server *exec.Cmd, url string) {
	var output strings.Builder
	server.Stdout, server.Stderr, server.WaitDelay = &output, &output, 10*time.Second
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _ = server.Wait(); t.Failed() {
			t.Log(output.String()[max(output.Len()-2000, 0):])
		}
	})
	eventually(t, url, func() bool {
		response, err := http.Get(url)
		if err != nil {
			return false
		}
		defer response.Body.Close()
		return response.StatusCode == http.StatusOK
	})
}
