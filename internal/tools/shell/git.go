package shell

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cadre/internal/fsutil"
	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/sandbox"
)

// gitWasStopped reports whether git gave up at a file that it could not open. It must
// read one that has changed, or whose entry in the index is stale.
func gitWasStopped(output string) bool { return strings.Contains(output, `error: open("`) }

// explainGit returns the commands that leave out the hidden files which git would open, or "" if there are none.
func (e *execution) explainGit() string {
	var listed strings.Builder
	process, err := e.interpreter.runner.Start(sandbox.Command{
		Args: []string{"git", "ls-files", "-z", "--modified", "--others", "--exclude-standard", ":/"},
		Dir:  e.dir, Stdout: &listed, Confinement: e.confinement,
	})
	if err != nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if _, err := process.Wait(ctx); err != nil {
		return ""
	}
	var pathspec string
	for name := range strings.SplitSeq(listed.String(), "\x00") {
		hidden := hiddenPart(e.confinement, filepath.Join(e.dir, name))
		if name == "" || hidden == "" {
			continue
		}
		rel, _ := filepath.Rel(e.dir, hidden)
		if word := " " + plain.ShellWord(":(exclude,literal)"+rel); !strings.Contains(pathspec, word) && len(pathspec) < maxPathspec {
			pathspec += word
		}
	}
	if pathspec == "" {
		return ""
	}
	return "git stops at files that are hidden from your commands. Leave them out, and say that you did: git diff -- :/" + pathspec +
		"\nThe same ending works for git add -A and git stash push."
}

const maxPathspec = 8 << 10

// hiddenPart returns the topmost of path and its folders in the project that commands cannot read, or "".
func hiddenPart(c *policy.Confinement, path string) (hidden string) {
	for ; path != c.Project && fsutil.Within(c.Project, path); path = filepath.Dir(path) {
		if c.Hides != nil && c.Hides(path) || slices.Contains(c.Private, path) {
			hidden = path
		}
	}
	return hidden
}
