//go:build unix

package main

import (
	"os"

	"cadre/internal/scripted"
)

// modelEnv is the whole environment of a command that a Go test runs against a server.
func modelEnv(server *scripted.Server, home string) []string {
	return append([]string{
		"HOME=" + home, "PATH=" + binDir + string(os.PathListSeparator) + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0 halt_on_error=1",
		"ANTHROPIC_BASE_URL=" + server.URL, "ANTHROPIC_API_KEY=" + scripted.Key,
	}, server.NoLocalServers()...)
}
