package workspace

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cadre/internal/fsutil"
)

const (
	smallFile  = 256 << 10
	maxIgnored = 100 // files, of which a snapshot reads those nearest the top
)

// In a history's trees, content that is not stored starts with "!", and says why.
const (
	unseen     = "!it is ignored, private or git's own, and so was not kept"
	unreadable = "!it could not be read"
	tooLarge   = "!it is too large to keep"
	noRoom     = "!the disk had no room for it"
	goneInGit  = "!git does not have its earlier content"
)

// missing returns why e's content is not stored, or "".
func (e entry) missing() string {
	if why, ok := strings.CutPrefix(e.Content, "!"); ok && !e.isLink() {
		return why
	}
	return ""
}

// A listing holds the project's paths, sorted, and which of them have been accounted for.
type listing struct {
	paths []string
	taken []bool
	// skipped holds what is ignored or private, but nothing below it.
	skipped []string
}

func (h *History) list(ctx context.Context) (listing, error) {
	limited := *h.store
	if !holds(h.project, ".git") {
		limited.maxFiles = h.maxLoose
	}
	paths, skipped, err := scan{Store: &limited, dir: h.project, leaveOut: h.leavesOut}.list(ctx)
	if len(paths) > limited.maxFiles {
		err = fmt.Errorf("%s has more than %d files; work in a smaller folder, or list the bulk in .gitignore", h.project, limited.maxFiles)
	}
	if err != nil {
		return listing{}, err
	}
	slices.Sort(paths)
	return listing{paths, make([]bool, len(paths)), skipped}, nil
}

// take reports whether a path is listed, and was not taken before.
func (l listing) take(path string) bool {
	i, ok := slices.BinarySearch(l.paths, path)
	if ok {
		ok, l.taken[i] = !l.taken[i], true
	}
	return ok
}

type sighting struct {
	path string
	entry
}

// compare calls f with what lstat says of each listed path, and with what known has for it, if anything.
// Known paths that are not listed go to unlisted. It holds only a batch in memory, however large the tree.
func (h *History) compare(ctx context.Context, l listing, known iter.Seq2[string, entry], f func(path string, was, now entry), unlisted func(string, entry)) error {
	const size = 1024
	batch, now := make([]sighting, 0, min(size, len(l.paths))), make([]entry, min(size, len(l.paths)))
	stat, done := lstatBelow(h.project)
	defer done()
	flush := func() {
		if each(ctx, len(batch), func(i int) error {
			now[i], _ = stat(batch[i].path)
			return nil
		}) == nil {
			for i, s := range batch {
				f(s.path, s.entry, now[i])
			}
		}
		batch = batch[:0]
	}
	add := func(path string, was entry) {
		if batch = append(batch, sighting{path, was}); len(batch) == size {
			flush()
		}
	}
	for path, was := range known {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if l.take(path) {
			add(path, was)
		} else {
			unlisted(path, was)
		}
	}
	for i, path := range l.paths {
		if !l.taken[i] {
			add(path, entry{})
		}
	}
	flush()
	return ctx.Err()
}

// snapshot writes the project as it stands to the named file. It stores only the files that neither
// git's index nor the last snapshot vouches for. If there were any, it returns all that it relies on.
func (h *History) snapshot(ctx context.Context, name string) (stored tree, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, h.patience, fmt.Errorf("reading %s takes over %v", h.project, h.patience))
	defer cancel()
	err = writeWhole(h.store.records, func(f *os.File) (_ string, err error) {
		w, text := bufio.NewWriterSize(f, len(buffer{})), sheet{}
		_, _ = w.WriteString(undoHeader) // Flush reports any error
		stored, err = h.survey(ctx, func(path string, e entry) {
			text = text[:0].entry("before", path, e)
			_, _ = w.Write(text)
		})
		_, _ = w.Write(text[:0].line("end", "", ""))
		return h.store.path(name), cmp.Or(context.Cause(ctx), err, w.Flush())
	})
	return stored, err
}

func (h *History) survey(ctx context.Context, put func(string, entry)) (stored tree, err error) {
	started := time.Now()
	l, err := h.list(ctx)
	if err != nil {
		return nil, err
	}
	var unread []sighting
	err = h.compare(ctx, l, h.indexed(l.paths), func(path string, indexed, now entry) {
		if indexed.exists() && isAsIndexed(now, indexed) {
			now.Content = indexed.Content
		}
		if now.Content != "" || now.Mode.IsDir() {
			put(path, now)
		} else if now.exists() {
			unread = append(unread, sighting{path, now})
		}
	}, func(string, entry) {})
	if err != nil {
		return nil, err
	}
	unread = append(unread, h.sortOutIgnored(l.skipped, put)...)
	last, _ := h.store.load(lastSnapshot)
	if err := h.keepAll(ctx, unread, last.Base); err != nil {
		return nil, err
	}
	stored = make(tree, len(unread))
	for _, s := range unread {
		e := s.settled(started)
		if put(s.path, e); e.isFile() && e.missing() == "" {
			stored[s.path] = e
		}
	}
	if maps.Equal(stored, last.Base) {
		return nil, nil
	}
	return stored, h.store.save(lastSnapshot, record{Base: stored})
}

// sortOutIgnored returns the ignored files that look written by hand, such as .env, of which
// there is no other copy. It puts the rest as unseen.
func (h *History) sortOutIgnored(skipped []string, put func(string, entry)) (byHand []sighting) {
	depth := func(path string) int { return strings.Count(path, string(filepath.Separator)) }
	slices.SortFunc(skipped, func(a, b string) int { return cmp.Or(depth(a)-depth(b), strings.Compare(a, b)) })
	read := 0
	for _, rel := range skipped {
		path := fsutil.Join(h.project, rel)
		e, _ := lstat(path)
		if read < maxIgnored && e.isFile() && e.Size <= smallFile && !h.leavesOut(rel) && !isOutput(path, e) && !isCache(filepath.Base(rel)) {
			read++
			if data, err := fsutil.ReadFile(path, smallFile); err == nil && !fsutil.IsBinary(data) {
				byHand = append(byHand, sighting{rel, e})
				continue
			}
		}
		e.Content, e.Mode = unseen, e.Mode&^fs.ModeSymlink
		put(rel, e)
	}
	return byHand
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
	if isFull(err) { // a smaller one may still fit
		e.Content = noRoom
		return e, nil
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == path || e.Mode == fs.ModeIrregular {
		e.Content, e.Mode = unreadable, e.Mode&^fs.ModeSymlink
		return e, nil
	}
	return kept, err
}
