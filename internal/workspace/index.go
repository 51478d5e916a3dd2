package workspace

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"iter"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cadre/internal/fsutil"
	"cadre/internal/search"
)

// inGit starts the content of a file that only the project's repository has. An object's id follows.
const inGit = "git:"

// indexed yields the files whose content can be left to git, as its index has them. It passes
// over those that git may not give back, where storing them costs little.
func (h *History) indexed(listed []string) iter.Seq2[string, entry] {
	return func(yield func(string, entry) bool) {
		own, _ := h.store.gitFolders(h.project)
		if _, err := exec.LookPath("git"); err != nil || own == "" {
			return
		}
		headMoved, _ := lstat(filepath.Join(own, "logs", "HEAD"))
		isFiltered := h.filters(listed)
		for name, file := range search.Index(h.project) {
			onlyStaged := headMoved.exists() && file.Changed > headMoved.Modified // git gc may remove it
			if size := int64(file.Size); size > h.maxFile || isFiltered(name) || size <= smallFile && (onlyStaged || len(listed) <= h.maxCopied) {
				continue
			}
			var id [len(inGit) + 64]byte
			if !yield(filepath.FromSlash(name), entry{
				Content: string(hex.AppendEncode(append(id[:0], inGit...), file.Object)),
				Size:    int64(file.Size), Modified: file.Modified, Stamp: fsutil.Stamp{Changed: file.Changed, Inode: uint64(file.Inode)},
			}) {
				return
			}
		}
	}
}

// isAsIndexed reports whether a file has not changed since git read it.
func isAsIndexed(e, indexed entry) bool {
	e.Stamp.Inode = uint64(uint32(e.Stamp.Inode))
	return e.isFile() && e.Stamp == indexed.Stamp && e.Modified == indexed.Modified && e.Size == indexed.Size
}

// filters returns a test that is true at least of the files whose content git
// changes in more than their line ends (see gitattributes). It takes paths with slashes.
func (h *History) filters(listed []string) func(name string) bool {
	type rule struct{ folder, pattern string }
	var rules []rule
	read := func(attributes, folder string) {
		attributes, _ = fsutil.Resolve(attributes)
		for line := range strings.Lines(readLine(attributes)) {
			words := strings.Fields(line)
			if !slices.ContainsFunc(words, func(word string) bool {
				return word == "ident" || strings.HasPrefix(word, "filter=") || strings.HasPrefix(word, "working-tree-encoding=")
			}) || words[0][0] == '#' {
				continue
			}
			if strings.ContainsAny(words[0], `/["\`) {
				words[0] = "*"
			}
			rules = append(rules, rule{folder, strings.ToLower(words[0])})
		}
	}
	for _, attributes := range search.AttributeFiles(h.project) {
		read(attributes, "")
	}
	for _, rel := range listed {
		if folder, ok := strings.CutSuffix(rel, ".gitattributes"); ok {
			read(fsutil.Join(h.project, rel), filepath.ToSlash(folder))
		}
	}
	return func(name string) bool {
		base := strings.ToLower(path.Base(name))
		return slices.ContainsFunc(rules, func(r rule) bool {
			if suffix, ok := strings.CutPrefix(r.pattern, "*"); ok && !strings.ContainsAny(suffix, "*?") { // much faster
				return strings.HasSuffix(base, suffix) && strings.HasPrefix(name, r.folder)
			}
			matches, _ := path.Match(r.pattern, base)
			return matches && strings.HasPrefix(name, r.folder)
		})
	}
}

// fetch stores the content that t has only in git.
func (h *History) fetch(ctx context.Context, t tree) error {
	var paths []string
	var ids strings.Builder
	var bytes int64
	for _, path := range t.paths() {
		if e := t[path]; e.isFile() && strings.HasPrefix(e.Content, inGit) {
			if bytes += e.Size; bytes <= h.maxSnapshot {
				paths = append(paths, path)
				ids.WriteString(e.Content[len(inGit):] + "\n")
				e.Content = goneInGit
			} else {
				e.Content = tooLarge
			}
			t[path] = e
		}
	}
	if len(paths) == 0 {
		return nil
	}
	// This runs none of the repository's programs, and fetches nothing.
	own, _ := h.store.gitFolders(h.project)
	git := exec.CommandContext(ctx, "git", "--no-replace-objects", "-c", "core.fsmonitor=false", "cat-file", "--batch", "--buffer")
	git.Dir, git.Stdin = h.store.records, strings.NewReader(ids.String())
	git.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_DIR=" + own, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=none"}
	ownGroup(git)
	out, err := git.StdoutPipe()
	if err != nil || git.Start() != nil {
		return cmp.Or(err, ctx.Err())
	}
	defer func() { _, _ = out.Close(), git.Wait() }()
	objects := bufio.NewReader(out)
	for _, path := range paths {
		if data, ok := nextObject(objects, t[path].Size); ok {
			e := t[path]
			if e.Content, err = h.store.keepData(data); err != nil {
				return err
			}
			t[path] = e
		}
	}
	return ctx.Err()
}

// nextObject reads one answer of git cat-file --batch, as the file of the given size from which it came.
func nextObject(r *bufio.Reader, fileSize int64) (data []byte, ok bool) {
	header, _ := r.ReadString('\n')
	var id string
	var size int64
	if _, err := fmt.Sscanf(header, "%s blob %d", &id, &size); err != nil {
		return nil, false
	}
	data, _ = io.ReadAll(io.LimitReader(r, min(size, fileSize)))
	if _, err := io.CopyN(io.Discard, r, size+1-int64(len(data))); err != nil || size > fileSize {
		return nil, false
	}
	if size < fileSize { // git has changed its line ends
		data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	return data, int64(len(data)) == fileSize
}
