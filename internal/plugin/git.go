package plugin

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cadre/internal/plain"
)

const fetchTimeout = 5 * time.Minute

// A repository is a bare one of our own, at this path.
type repository string

// command keeps the user's config, for its credentials and proxies, but not what could make git run a program of a plugin's.
func (r repository) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "maintenance.auto=false", "-c", "gc.auto=0",
		"-c", "core.attributesFile=" + os.DevNull, "-c", "core.autocrlf=false", "-c", "tar.umask=0",
		"-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=60",
	}, args...)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { // those that a git hook which calls cadre would have
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_QUARANTINE_PATH", "GIT_ATTR_SOURCE"}, name)
	})
	cmd.Env = append(cmd.Env, "GIT_DIR="+string(r), "GIT_ALLOW_PROTOCOL=https:http:ssh:git:file", "GIT_NO_LAZY_FETCH=1", "GIT_ATTR_NOSYSTEM=1")
	cmd.Dir, cmd.WaitDelay = filepath.Dir(string(r)), time.Second
	return cmd
}

func (r repository) run(ctx context.Context, args ...string) (string, error) {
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

// isAbbreviation reports whether a ref may be the start of a commit's id.
func isAbbreviation(ref string) bool {
	return len(ref) >= 7 && len(ref) < 40 && strings.Trim(ref, "0123456789abcdef") == ""
}

// fetch writes the files of one commit to a new folder, and returns that commit.
func (r repository) fetch(ctx context.Context, url, ref, dir string) (commit string, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeout, fmt.Errorf("it took more than %s", fetchTimeout))
	defer cancel()
	if _, err := r.run(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return "", err
	}
	fetch, found := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}, "FETCH_HEAD"
	if _, err = r.run(ctx, append(fetch, "--depth=1", "--", url, ref)...); err != nil && isAbbreviation(ref) { // a server takes only whole ids
		found = ref
		_, err = r.run(ctx, append(fetch, "--", url, "refs/heads/*:refs/fetched/heads/*", "refs/tags/*:refs/fetched/tags/*")...)
	}
	if err != nil {
		return "", err
	}
	if commit, err = r.run(ctx, "rev-parse", "--verify", found+"^{commit}"); err != nil {
		return "", fmt.Errorf("it has no commit %s: %w", ref, err)
	}
	commit = strings.TrimSpace(commit)
	return commit, r.extract(ctx, commit, dir)
}

// extract uses no checkout, which would follow the commit's attributes and submodules. It asks
// for the attributes of the work tree instead, and a bare repository has none.
func (r repository) extract(ctx context.Context, commit, dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	git := r.command(ctx, "archive", "--format=tar", "--worktree-attributes", commit)
	pipe, err := git.StdoutPipe()
	if err == nil {
		err = git.Start()
	}
	if err != nil {
		return err
	}
	if err := unpack(tar.NewReader(pipe), root); err != nil {
		stop()
		_ = git.Wait()
		return err
	}
	_, _ = io.Copy(io.Discard, pipe) // padding
	return git.Wait()
}

func unpack(archive *tar.Reader, root *os.Root) error {
	var room quota
	for {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		} else if err := room.take(entry.Size); err != nil {
			return err
		}
		switch entry.Typeflag {
		case tar.TypeDir:
			err = root.MkdirAll(filepath.Clean(entry.Name), 0o700)
		case tar.TypeSymlink:
			err = root.Symlink(entry.Linkname, entry.Name)
		case tar.TypeReg:
			var data []byte
			if data, err = io.ReadAll(archive); err == nil {
				err = root.WriteFile(entry.Name, data, entry.FileInfo().Mode()&0o700)
			}
		}
		if err != nil {
			return err
		}
	}
}
