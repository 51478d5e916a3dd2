package plugin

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
	"slices"
	"strconv"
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
		"-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=60",
	}, args...)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { // those that a git hook which calls cadre would have
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_QUARANTINE_PATH"}, name)
	})
	cmd.Env = append(cmd.Env, "GIT_DIR="+string(r), "GIT_ALLOW_PROTOCOL=https:http:ssh:git:file", "GIT_NO_LAZY_FETCH=1")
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

// fetch writes the files of one commit to a new folder, and returns that commit. It copies
// the objects itself, since a checkout would follow the repository's attributes and submodules.
func (r repository) fetch(ctx context.Context, url, ref, dir string) (commit string, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeout, fmt.Errorf("it took more than %s", fetchTimeout))
	defer cancel()
	var out string
	for _, args := range [][]string{
		{"init", "--quiet", "--bare", "--template="},
		{"fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", url, ref},
		{"rev-parse", "--verify", "FETCH_HEAD^{commit}"},
	} {
		if out, err = r.run(ctx, args...); err != nil {
			return "", err
		}
	}
	commit = strings.TrimSpace(out)
	return commit, r.extract(ctx, commit, dir)
}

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
	blobs, err := r.list(ctx, commit)
	if err != nil {
		return err
	}
	var ids bytes.Buffer
	for _, b := range blobs {
		ids.WriteString(b.id + "\n")
	}
	cat := r.command(ctx, "cat-file", "--batch")
	cat.Stdin = &ids
	pipe, err := cat.StdoutPipe()
	if err == nil {
		err = cat.Start()
	}
	if err != nil {
		return err
	}
	defer func() { stop(); _ = cat.Wait() }() // a failure of its own shows as a short read
	content := bufio.NewReader(pipe)
	for _, b := range blobs {
		data := make([]byte, b.size+1) // a line before, and a line end after
		if _, err = content.ReadString('\n'); err == nil {
			_, err = io.ReadFull(content, data)
		}
		if err == nil {
			err = b.write(root, data[:b.size])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type blob struct {
	mode, id, path string
	size           int64
}

// list returns the files of a commit, and gives up as soon as they are too many.
func (r repository) list(ctx context.Context, commit string) (blobs []blob, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ls := r.command(ctx, "ls-tree", "-r", "-l", "-z", commit)
	pipe, err := ls.StdoutPipe()
	if err == nil {
		err = ls.Start()
	}
	if err != nil {
		return nil, err
	}
	var room quota
	for lines := bufio.NewReader(pipe); ; {
		line, err := lines.ReadString(0)
		facts, path, _ := strings.Cut(strings.TrimSuffix(line, "\x00"), "\t")
		fields := strings.Fields(facts)
		if err != nil || len(fields) != 4 {
			return blobs, ls.Wait()
		}
		size, _ := strconv.ParseInt(fields[3], 10, 64) // a submodule has none
		if err := room.take(size); err != nil {
			stop()
			_ = ls.Wait()
			return nil, err
		}
		if fields[1] == "blob" {
			blobs = append(blobs, blob{fields[0], fields[2], path, size})
		}
	}
}

func (b blob) write(root *os.Root, data []byte) error {
	if err := root.MkdirAll(filepath.Dir(b.path), 0o700); err != nil {
		return err
	}
	switch b.mode {
	case "120000":
		return root.Symlink(string(data), b.path)
	case "100755":
		return root.WriteFile(b.path, data, 0o700)
	}
	return root.WriteFile(b.path, data, 0o600)
}
