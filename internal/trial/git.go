package trial

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// maxRevisionFile is far above any file that defines an agent.
const maxRevisionFile = 1 << 20

// git returns a command that has none of the user's settings, and so runs no hook or filter of theirs.
func git(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull, "-c", "safe.directory=" + dir}, args...)...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none",
		"GIT_AUTHOR_NAME=cadre", "GIT_AUTHOR_EMAIL=", "GIT_COMMITTER_NAME=cadre", "GIT_COMMITTER_EMAIL="}
	return cmd
}

func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git: %s", bytes.TrimSpace(exit.Stderr))
	}
	return string(out), err
}

// commitAll makes dir a repository with one commit.
func commitAll(ctx context.Context, dir string) error {
	for _, args := range []string{"init --quiet --template= --initial-branch=main", "add --all", "-c maintenance.auto=false commit --quiet --allow-empty --message=Start"} {
		if _, err := output(git(ctx, dir, strings.Fields(args)...)); err != nil {
			return fmt.Errorf("cannot commit the case's project: %w", err)
		}
	}
	return nil
}

// hide removes a file from a shadow, in such a way that git diff does not show it as deleted.
func hide(ctx context.Context, dir, rel string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := root.Stat(".git"); root.Remove(rel) == nil && err == nil {
		_ = git(ctx, dir, "update-index", "--skip-worktree", "--", rel).Run() // it fails for one that git does not track
	}
	return nil
}

// Commit returns the id of the commit that a revision names in a project, or "".
func Commit(ctx context.Context, project, revision string) string {
	id, err := output(git(ctx, project, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}"))
	if err != nil {
		return ""
	}
	return strings.TrimSpace(id)
}

// Extract writes the files and links of a commit to an empty folder, leaving out the large ones.
func Extract(ctx context.Context, project, commit, to string) error {
	listing, err := output(git(ctx, project, "ls-tree", "-r", "-z", "--long", commit))
	if err != nil {
		return err
	}
	type file struct {
		path, mode string
		size       int
	}
	var files []file
	var ids strings.Builder
	for line := range strings.SplitSeq(listing, "\x00") {
		about, path, _ := strings.Cut(line, "\t")
		f := file{path: filepath.FromSlash(path)}
		var id string
		if _, err := fmt.Sscanf(about, "%s blob %s %d", &f.mode, &id, &f.size); err == nil && f.size <= maxRevisionFile {
			files = append(files, f)
			ids.WriteString(id + "\n")
		}
	}
	root, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer root.Close()

	ctx, stop := context.WithCancel(ctx)
	cat := git(ctx, project, "cat-file", "--batch")
	cat.Stdin = strings.NewReader(ids.String())
	pipe, err := cat.StdoutPipe()
	if err == nil {
		err = cat.Start()
	}
	defer func() { stop(); _ = cat.Wait() }() // all that it had to say has been read
	for blobs := bufio.NewReader(pipe); err == nil && len(files) > 0; files = files[1:] {
		f, content := files[0], make([]byte, files[0].size+1) // a line end follows it
		if header, _ := blobs.ReadString('\n'); !strings.Contains(header, " blob ") {
			return fmt.Errorf("git has no content for %q in %s; fetch that commit whole", f.path, commit)
		}
		_, err = io.ReadFull(blobs, content)
		if err = errors.Join(err, root.MkdirAll(filepath.Dir(f.path), 0o700)); err == nil && f.mode == "120000" {
			err = root.Symlink(string(content[:f.size]), f.path)
		} else if err == nil {
			err = root.WriteFile(f.path, content[:f.size], 0o600)
		}
	}
	return err
}
