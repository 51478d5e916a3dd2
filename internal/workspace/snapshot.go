package workspace

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"cadre/internal/fsutil"
	"cadre/internal/search"
)

// In a history's trees, a file's content can also be one of these.
const (
	inGit = "git:" // followed by the id of an object in the project's repository

	// What is not stored starts with "!", and says why.
	unseen     = "!it is ignored, private or git's own, and so was not kept"
	unreadable = "!it could not be read"
	tooLarge   = "!it is too large to keep"
	goneInGit  = "!git no longer has its earlier content"
)

// missing returns why e's content is not stored, or "".
func (e entry) missing() string {
	if why, ok := strings.CutPrefix(e.Content, "!"); ok && !e.isLink() {
		return why
	}
	return ""
}

// survey lists the project. It has a function for the number of paths return one for
// what lstat says of each, which it calls from several goroutines.
func (h *History) survey(ctx context.Context, expect func(n int) func(path string, e entry)) (paths, skipped []string, err error) {
	limited := *h.store
	if !holds(h.project, ".git") {
		limited.maxFiles = h.maxLoose
	}
	paths, skipped, err = scan{Store: &limited, dir: h.project, leaveOut: h.leavesOut}.list(ctx)
	if len(paths) > limited.maxFiles {
		return nil, nil, fmt.Errorf("%s has more than %d files; work in a smaller folder, or list the bulk in .gitignore", h.project, limited.maxFiles)
	} else if err != nil {
		return nil, nil, err
	}
	found := expect(len(paths) + len(skipped))
	return paths, skipped, each(ctx, len(paths), func(i int) error {
		e, _ := lstat(fsutil.Join(h.project, paths[i]))
		found(paths[i], e)
		return nil
	})
}

type sighting struct {
	path string
	entry
}

// snapshot returns the project as it stands. It stores only the files that neither git's index nor
// the last snapshot vouches for, and reports whether there were any.
func (h *History) snapshot(ctx context.Context) (t tree, stored bool, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, h.patience, fmt.Errorf("reading %s takes over %v", h.project, h.patience))
	defer cancel()
	started := time.Now()
	var mu sync.Mutex
	_, skipped, err := h.survey(ctx, func(n int) func(string, entry) {
		t = make(tree, n)
		return func(path string, e entry) {
			mu.Lock()
			defer mu.Unlock()
			t[path] = e
		}
	})
	if err == nil {
		h.trustIndex(ctx, t)
	}
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, false, err
	}
	var unread []sighting
	for path, e := range t {
		if e.Content == "" && !e.Mode.IsDir() {
			unread = append(unread, sighting{path, e})
		}
	}
	last, _ := h.store.load(lastSnapshot)
	if err := h.keepAll(ctx, unread, last.Base); err != nil {
		return nil, false, cmp.Or(context.Cause(ctx), err)
	}
	own := make(tree, len(unread))
	for _, s := range unread {
		if t[s.path] = s.settled(started); s.isFile() && s.missing() == "" {
			own[s.path] = t[s.path]
		}
	}
	for _, path := range skipped {
		e, _ := lstat(fsutil.Join(h.project, path))
		e.Content, e.Mode = unseen, e.Mode&^fs.ModeSymlink
		t[path] = e
	}
	if stored = !maps.Equal(own, last.Base); stored {
		err = h.store.save(lastSnapshot, record{Base: own})
	}
	return t, stored, err
}

// keepAll stores the files, the smallest first, as far as the limit goes.
func (h *History) keepAll(ctx context.Context, files []sighting, known tree) error {
	slices.SortFunc(files, func(a, b sighting) int { return cmp.Or(cmp.Compare(a.Size, b.Size), strings.Compare(a.path, b.path)) })
	var bytes int64
	for i := range files {
		if bytes += files[i].Size; bytes > h.maxSnapshot {
			files[i].Content = tooLarge
		}
	}
	return each(ctx, len(files), func(i int) (err error) {
		if f := &files[i]; known[f.path].vouchesFor(f.entry) {
			f.entry = known[f.path]
		} else if f.Content == "" {
			f.entry, err = h.keep(f.path, f.entry)
		}
		return err
	})
}

// keep completes an entry from lstat. It fails only if the history cannot be written.
func (h *History) keep(rel string, e entry) (entry, error) {
	if e.Size > h.maxFile {
		e.Content = tooLarge
		return e, nil
	}
	path := fsutil.Join(h.project, rel)
	kept, err := h.store.read(path, e)
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == path || e.Mode == fs.ModeIrregular {
		e.Content, e.Mode = unreadable, e.Mode&^fs.ModeSymlink
		return e, nil
	}
	return kept, err
}

// trustIndex names git's object as the content of each file that has not changed since git read it.
func (h *History) trustIndex(ctx context.Context, t tree) {
	if _, err := exec.LookPath("git"); err != nil {
		return
	}
	// Below these, what git has may not be what the file holds.
	var filtered []string
	note := func(attributes, folder string) {
		for line := range strings.Lines(readLine(attributes)) {
			if slices.ContainsFunc(strings.Fields(line), func(word string) bool {
				return word == "ident" || strings.HasPrefix(word, "filter=") || strings.HasPrefix(word, "working-tree-encoding=")
			}) {
				filtered = append(filtered, folder)
				return
			}
		}
	}
	_, common := h.gitFolders()
	note(filepath.Join(common, "info", "attributes"), "")
	for path := range t {
		if folder, ok := strings.CutSuffix(path, ".gitattributes"); ok {
			note(fsutil.Join(h.project, path), folder)
		}
	}
	for name, file := range search.Index(h.project) {
		if ctx.Err() != nil {
			return
		}
		path := filepath.FromSlash(name)
		e := t[path]
		if e.isFile() && e.Stamp.Changed == file.Changed && e.Modified == file.Modified && uint32(e.Stamp.Inode) == file.Inode && e.Size == int64(file.Size) &&
			e.Size <= h.maxFile && !slices.ContainsFunc(filtered, func(folder string) bool { return strings.HasPrefix(path, folder) }) {
			var id [len(inGit) + 64]byte
			e.Content = string(hex.AppendEncode(append(id[:0], inGit...), file.Object))
			t[path] = e
		}
	}
}

func (h *History) gitFolders() (own, common string) {
	return (&Store{copies: h.store.copies}).gitFolders(h.project)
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
	own, _ := h.gitFolders()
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

// writeTree stores a snapshot piece by piece, which spares memory.
func (s *Store) writeTree(name string, t tree) error {
	return writeWhole(s.records, func(f *os.File) (string, error) {
		w, text := bufio.NewWriterSize(f, len(buffer{})), sheet{}
		_, _ = w.WriteString(undoHeader) // Flush reports any error
		for path, e := range t {
			text = text[:0].entry("before", path, e)
			_, _ = w.Write(text)
		}
		_, _ = w.Write(text[:0].line("end", "", ""))
		return s.path(name), w.Flush()
	})
}

func (s *Store) readTree(name string) (tree, error) {
	t := s.treeFor(name)
	return t, readSheet(s.path(name), undoHeader, map[string]tree{"before": t}, func(l line) bool { return l.word == "end" })
}
