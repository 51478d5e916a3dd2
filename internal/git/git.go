// Package git runs the git program for cadre's own purposes, in such a way that it starts no program of a repository's.
package git

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"cadre/internal/plain"
)

// A Repository says where git is to run, and with what.
type Repository struct {
	// Dir is git's working directory, and Env all of its environment.
	Dir string
	Env []string
	// Config holds settings, as NAME=VALUE.
	Config []string
}

// Isolated returns the repository at dir, with none of the user's settings and no network.
func Isolated(dir string) Repository {
	return Repository{Dir: dir, Config: []string{"safe.directory=" + dir}, Env: []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=none",
		"GIT_AUTHOR_NAME=cadre", "GIT_AUTHOR_EMAIL=", "GIT_COMMITTER_NAME=cadre", "GIT_COMMITTER_EMAIL=",
	}}
}

// Run returns what a command prints.
func (r Repository) Run(ctx context.Context, args ...string) (string, error) {
	out, err := r.command(ctx, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && ctx.Err() == nil {
		said, _, _ := strings.Cut(string(exit.Stderr), "\n\n")
		err = errors.New("git says: " + plain.Line(said, 400))
	} else if errors.Is(err, exec.ErrNotFound) {
		err = errors.New("that needs git, which is not on PATH")
	} else if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return string(out), err
}

// Commit returns the id of the commit that a revision names.
func (r Repository) Commit(ctx context.Context, revision string) (string, error) {
	id, err := r.Run(ctx, "rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
	return strings.TrimSpace(id), err
}

func (r Repository) command(ctx context.Context, args ...string) *exec.Cmd {
	var options []string
	for _, setting := range append([]string{"core.hooksPath=" + os.DevNull, "core.fsmonitor=false", "maintenance.auto=false", "gc.auto=0"}, r.Config...) {
		options = append(options, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.Dir, append(slices.Clip(r.Env), "GIT_NO_LAZY_FETCH=1"), time.Second
	return cmd
}
