package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// An entry is one path in a commit. A submodule counts as an empty folder.
type entry struct {
	path, mode, id string
	isBlob         bool
	size           int64
}

// Extract writes the folders, files and links of a commit to an empty folder. It uses no checkout, which would
// follow the commit's attributes and submodules. wants sees the size of each entry before anything is written.
func (r Repository) Extract(ctx context.Context, commit, dir string, wants func(size int64) (bool, error)) error {
	var entries []entry
	var ids strings.Builder
	err := r.stream(ctx, "", func(listing *bufio.Reader) error {
		for {
			line, err := listing.ReadSlice(0)
			if errors.Is(err, bufio.ErrBufferFull) {
				return errors.New("it holds a path that is too long for a file")
			} else if err != nil {
				return nil // git's exit says whether that was all
			}
			e := parseEntry(string(line[:len(line)-1]))
			if wanted, err := wants(e.size); err != nil {
				return err
			} else if !wanted {
				continue
			}
			if entries = append(entries, e); e.isBlob {
				ids.WriteString(e.id + "\n")
			}
		}
	}, "ls-tree", "-r", "-t", "-z", "--long", commit)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return r.stream(ctx, ids.String(), func(blobs *bufio.Reader) error {
		for _, e := range entries {
			if err := e.write(root, blobs); err != nil {
				return err
			}
		}
		return nil
	}, "cat-file", "--batch")
}

func parseEntry(line string) entry {
	about, path, _ := strings.Cut(line, "\t")
	e, kind := entry{path: filepath.FromSlash(path)}, ""
	_, _ = fmt.Sscan(about, &e.mode, &kind, &e.id, &e.size) // a folder has no size
	e.isBlob = kind == "blob"
	return e
}

// write takes a blob's content from the output of cat-file --batch.
func (e entry) write(root *os.Root, blobs *bufio.Reader) error {
	if !e.isBlob {
		return root.MkdirAll(e.path, 0o700)
	}
	if header, _ := blobs.ReadString('\n'); header != fmt.Sprintln(e.id, "blob", e.size) {
		return fmt.Errorf("git has no content for %q; fetch its commit whole", e.path)
	}
	content := make([]byte, e.size+1) // a line end follows it
	if _, err := io.ReadFull(blobs, content); err != nil {
		return err
	}
	switch content = content[:e.size]; e.mode {
	case "120000":
		return root.Symlink(string(content), e.path)
	case "100755":
		return root.WriteFile(e.path, content, 0o700)
	}
	return root.WriteFile(e.path, content, 0o600)
}

// stream has read take all of a command's output as it comes. If read fails, the command is stopped.
func (r Repository) stream(ctx context.Context, input string, read func(*bufio.Reader) error, args ...string) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := r.command(ctx, args...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	if err = read(bufio.NewReader(output)); err != nil {
		stop()
	}
	if exit := cmd.Wait(); err == nil && exit != nil {
		return fmt.Errorf("git %s failed: %w", args[0], exit)
	}
	return err
}
