package view

import (
	"cmp"
	"os"
	"os/exec"

	"cadre/internal/sandbox"
)

// Editor returns the command that opens a file in the user's editor, on the terminal, or nil if they have set none.
func Editor(path string) *exec.Cmd {
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
	if editor == "" {
		return nil
	}
	// The variable may hold arguments, as it does for git. The path stays out of the shell's text.
	session := exec.Command(sandbox.Shell(), "-c", editor+` "$1"`, "editor", path)
	session.Stdin, session.Stdout, session.Stderr = os.Stdin, os.Stdout, os.Stderr
	return session
}
