// Package search lists the files of a tree as git sees them, and finds lines in
// them. The two halves meet only in a sequence of entries, which the caller may narrow
// before [Grep] opens a file.
package search

import (
	"context"
	"io/fs"
	"iter"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// A Tree is a folder to be walked. Its paths are absolute, with links resolved.
type Tree struct {
	// Root is walked even if it is ignored.
	Root string
	// Project stands in for the repository's root where there is no repository.
	Project string
	// MayRead, if set, leaves out the files and folders for which it is false.
	MayRead func(path string) bool
	// Depth, if not zero, is the number of levels to walk.
	Depth int
	// OnlyGit passes over .ignore files.
	OnlyGit bool
	// Skipped, if set, gets each .git, and each path that is ignored or may not be
	// read, but nothing below them. It is called from several goroutines.
	Skipped func(path string)
	// Memory may be nil.
	Memory *Memory
}

// An Entry is something found in a tree.
type Entry struct {
	Path string
	Type fs.FileMode
	// Err is set for a folder that could not be read.
	Err error

	item *item
}

// Walk yields what is below the root and not ignored, sorted by name, with each
// folder just before its content. It follows no link and leaves out .git. The root
// itself is yielded only if it cannot be read. Walk ends early once ctx is done.
func (t Tree) Walk(ctx context.Context) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		ctx, cancel := context.WithCancel(ctx)
		w := &walker{Tree: t, ctx: ctx, yield: yield, ahead: make(chan func() listing, 1024)}
		var readers sync.WaitGroup
		for range runtime.GOMAXPROCS(0) {
			readers.Go(w.readAhead)
		}
		defer readers.Wait()
		defer close(w.ahead)
		defer cancel()

		if root := w.readRoot(); root.err != nil {
			yield(Entry{Path: t.Root, Type: fs.ModeDir, Err: root.err})
		} else {
			w.visit(root, 1)
		}
	}
}

// A walker goes through the tree in order, while other goroutines read the
// folders that it will come to next.
type walker struct {
	Tree
	ctx   context.Context
	yield func(Entry) bool
	ahead chan func() listing
}

type listing struct {
	children []child
	err      error
}

type child struct {
	Entry
	// content, for a folder, reads it once, in whichever goroutine asks first.
	content func() listing
}

func (w *walker) readAhead() {
	for read := range w.ahead {
		if w.ctx.Err() == nil {
			read()
		}
	}
}

func (w *walker) visit(folder listing, level int) bool {
	descend := level != w.Depth
	for _, c := range folder.children {
		if descend && c.content != nil {
			select {
			case w.ahead <- c.content:
			default:
			}
		}
	}
	for i, c := range folder.children {
		folder.children[i] = child{} // let go of finished subtrees
		var below listing
		if descend && c.content != nil {
			below = c.content()
			c.Err = below.err
		}
		if w.ctx.Err() != nil || !w.yield(c.Entry) || !w.visit(below, level+1) {
			return false
		}
	}
	return true
}

func (w *walker) readRoot() listing {
	entries, err := w.Memory.list(w.Root)
	if err != nil {
		return listing{err: err}
	}
	rules := scopeAbove(w.Root, w.Project, w.OnlyGit)
	isTop := len(rules.folder) == 0 && (w.Root == w.Project || has(entries, ".git"))
	rules = rules.load(w.Root, func(name string) bool { return has(entries, name) })
	if !isTop && rules.hidesAll(entries) {
		rules = scope{onlyGit: w.OnlyGit}
	}
	return w.list(w.Root, entries, rules)
}

func (w *walker) read(dir string, rules scope) listing {
	entries, err := w.Memory.list(dir)
	if err != nil {
		return listing{err: err}
	}
	return w.list(dir, entries, rules.load(dir, func(name string) bool { return has(entries, name) }))
}

func (w *walker) list(dir string, entries []*item, rules scope) listing {
	const separator = string(filepath.Separator)
	prefix := strings.TrimSuffix(dir, separator) + separator
	children := make([]child, 0, len(entries))
	for _, e := range entries {
		verdict := ignored
		if e.name != ".git" {
			verdict = rules.judge(e.name, e.kind.IsDir())
		}
		c := child{Entry: Entry{Path: prefix + e.name, Type: e.kind, item: e}}
		if verdict == ignored || w.MayRead != nil && !w.MayRead(c.Path) {
			if w.Skipped != nil {
				w.Skipped(c.Path)
			}
			continue
		}
		if e.kind.IsDir() {
			path, inner := c.Path, rules.into(e.name, verdict)
			c.content = sync.OnceValue(func() listing { return w.read(path, inner) })
		}
		children = append(children, c)
	}
	return listing{children: children}
}

func has(entries []*item, name string) bool {
	_, found := slices.BinarySearchFunc(entries, name, byName)
	return found
}
