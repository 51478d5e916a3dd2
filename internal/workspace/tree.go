package workspace

import (
	"io/fs"
	"maps"
	"slices"
	"time"

	"cadre/internal/fsutil"
)

// A tree is a snapshot of a folder, by relative path.
type tree map[string]entry

// An entry is a file, link or folder. Its zero value stands for nothing at a path.
type entry struct {
	Mode           fs.FileMode
	Content        string // a file's hash, or a link's target
	Size, Modified int64
	Shared         bool // the file has other hard links
	Stamp          fsutil.Stamp
}

func (e entry) exists() bool { return e != entry{} }
func (e entry) isFile() bool { return e.exists() && e.Mode.IsRegular() }
func (e entry) isLink() bool { return e.Mode == fs.ModeSymlink }

func (e entry) unlessFolder() entry {
	if e.Mode.IsDir() {
		return entry{}
	}
	return e
}

func (e entry) identical(o entry) bool { return e.Mode == o.Mode && e.Content == o.Content }

// same compares what a merge carries over, which leaves out the modes of folders.
func (e entry) same(o entry) bool { return e.identical(o) || e.Mode.IsDir() && o.Mode.IsDir() }

// vouchesFor reports whether a file that has not been read still has e's content.
func (e entry) vouchesFor(now entry) bool {
	now.Content = e.Content
	return e.Stamp != fsutil.Stamp{} && e == now
}

// settled drops a stamp that a change after the given time could leave as it is.
func (e entry) settled(at time.Time) entry {
	e.Stamp = e.Stamp.Settled(at)
	return e
}

func (t tree) size() (bytes int64) {
	for _, e := range t {
		bytes += e.Size
	}
	return bytes
}

// paths returns t's paths, with each folder before its content.
func (t tree) paths() []string { return slices.Sorted(maps.Keys(t)) }
