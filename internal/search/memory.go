package search

import (
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"cadre/internal/fsutil"
)

// Bounds on a Memory, in bytes. A filter takes about a fifteenth of its file, and doubles the time to read that.
const (
	// Past maxEager, a file gets its filter only when it is searched again, so that one search of a huge tree stays cheap.
	maxEager = 16 << 20
	// Past maxRemembered, what is new is read each time.
	maxRemembered = 128 << 20
)

// A Memory makes later searches of the same files cheap. It keeps each folder's names, and a filter
// for each file that has been searched. Neither is used without a look at the stamp on disk, so
// no result is stale. Ignore rules and permissions are never remembered.
//
// The zero value is ready to use, from any goroutine. A nil one remembers nothing.
type Memory struct {
	folders sync.Map // *folder, by path
	size    atomic.Int64
}

type folder struct {
	stamp fsutil.Stamp
	items []*item
}

// An item is one name in a folder.
type item struct {
	name     string
	kind     fs.FileMode
	searched atomic.Bool
	filter   atomic.Pointer[filter]
	memory   *Memory // nil unless it is remembered
}

func (it *item) size() int64 {
	const overhead = 64
	return overhead + int64(len(it.name)) + it.filter.Load().size()
}

func byName(it *item, name string) int { return strings.Compare(it.name, name) }

// list returns what a folder holds now, sorted by name.
func (m *Memory) list(dir string) ([]*item, error) {
	known, stamp := &folder{}, fsutil.Stamp{}
	if m != nil {
		stamp, _ = fsutil.StampOf(dir)
		if stored, ok := m.folders.Load(dir); ok {
			known = stored.(*folder)
		}
		if stamp = stamp.Settled(time.Now()); stamp == known.stamp && stamp != (fsutil.Stamp{}) {
			return known.items, nil
		}
	}
	entries, err := fsutil.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	if m != nil && len(known.items) == 0 && m.size.Load() > maxRemembered {
		m = nil
	}
	items := make([]*item, len(entries))
	for i, e := range entries {
		if at, ok := slices.BinarySearchFunc(known.items, e.Name(), byName); ok && known.items[at].kind == e.Type() {
			items[i] = known.items[at]
		} else {
			items[i] = &item{name: e.Name(), kind: e.Type(), memory: m}
		}
	}
	slices.SortFunc(items, func(a, b *item) int { return byName(a, b.name) })
	if m != nil {
		m.size.Add(sizeOf(items))
		if old, replaced := m.folders.Swap(dir, &folder{stamp, items}); replaced {
			m.size.Add(-sizeOf(old.(*folder).items))
		}
	}
	return items, nil
}

func sizeOf(items []*item) (bytes int64) {
	for _, it := range items {
		bytes += it.size()
	}
	return bytes
}

// recall reports whether the file at path cannot match as it is now. If it has to be read, and is
// worth a filter, recall also returns what to make that with.
func (it *item) recall(path string, p *Pattern) (cannotMatch bool, stamp fsutil.Stamp, size int64) {
	if it == nil || it.memory == nil || p.probes == nil {
		return false, stamp, 0
	}
	known, room := it.filter.Load(), int64(maxRemembered)
	if known == nil && !it.searched.Swap(true) {
		room = maxEager
	}
	if known != nil && known.admits(p.probes) || known == nil && it.memory.size.Load() > room {
		return false, stamp, 0
	}
	if stamp, size = fsutil.StampOf(path); known != nil && stamp == known.stamp {
		return true, stamp, size
	}
	return false, stamp.Settled(time.Now()), size // before the file is read
}

func (it *item) remember(f *filter) { it.memory.size.Add(f.size() - it.filter.Swap(f).size()) }
