package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cadre/internal/fsutil"
)

const maxInMemory = 64 << 20

// A Report says what a merge did. Its paths are relative to the origin, and are raw:
// they can hold any byte.
type Report struct {
	// Changed lists the files and links that were written or removed.
	Changed   []string
	Conflicts []Conflict
}

// A Conflict is a path that both sides changed, in ways that do not go together.
type Conflict struct {
	Path string
	// Detail says what happened, and where both sides are now.
	Detail string
}

// changes returns the copy as it stands, and the paths at which it differs from its base.
func (c *Copy) changes(ctx context.Context) (now tree, changed []string, err error) {
	s := scan{Store: c.store, dir: c.dir, leaveOut: c.leftOut(), known: c.Base, isCopy: true}
	now, ignored, err := s.run(ctx)
	if err == nil {
		err = c.addIgnored(ctx, s, now, ignored)
	}
	if err != nil {
		return nil, nil, err
	}
	for path, e := range now {
		switch base := c.Base[path]; {
		case e.same(base):
			c.Base[path] = e
		case !base.exists() && e.isLink() && c.isLentLink(path, e.Content):
		case !base.exists() && e.Mode.IsDir() && len(names(fsutil.Join(c.dir, path), "", "")) > 0:
			// It comes with its content, unless all of that is ignored.
		default:
			changed = append(changed, path)
		}
	}
	for path := range c.Base {
		if !now[path].exists() {
			changed = append(changed, path)
		}
	}
	slices.Sort(changed)
	return now, changed, nil
}

// Merge brings into the origin what changed in the copy since it was made or last merged.
// After an error, the report tells what was done, and Merge can be called again.
func (c *Copy) Merge(ctx context.Context) (Report, error) {
	if c.owner == nil {
		return Report{}, fs.ErrClosed
	}
	now, changed, err := c.changes(ctx)
	if err != nil || len(changed) == 0 {
		return Report{}, err
	}
	m := &merger{Copy: c, now: now, folders: map[string]string{".": "."}}
	err = c.store.locked(ctx, func() (err error) {
		if m.editor, err = c.store.edit(c.Origin); err != nil {
			return err
		}
		defer m.root.Close()
		if err = errors.Join(m.run(ctx, changed), c.passOn(slices.Concat(changed, m.edited)), c.store.save(c.name, c.record)); err != nil {
			return err
		}
		return os.RemoveAll(c.store.path(c.name + journalSuffix))
	})
	slices.Sort(m.edited)
	m.Changed = slices.Compact(m.edited)
	return m.Report, err
}

// A merger moves the base forward path by path. In its names, ours is the origin's side
// and theirs the copy's.
type merger struct {
	*Copy
	Report
	editor
	now tree
	// folders maps those of the copy to the real ones that stand for them in the origin.
	folders map[string]string
}

func (m *merger) run(ctx context.Context, changed []string) error {
	for _, path := range slices.Backward(changed) {
		if base, theirs := m.Base[path], m.now[path]; !theirs.exists() || base.exists() && base.Mode.IsDir() != theirs.Mode.IsDir() {
			if err := errors.Join(ctx.Err(), m.remove(path)); err != nil {
				return err
			}
		}
	}
	for _, path := range changed {
		err := ctx.Err()
		if theirs := m.now[path]; err == nil && theirs.Mode.IsDir() {
			_, err = m.folder(path)
		} else if err == nil && theirs.exists() {
			err = m.place(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// base returns a path's base as the origin had it.
func (c *Copy) base(path string) entry {
	e := c.Base[path]
	if !e.exists() && c.Lent[path].isFile() {
		return c.Lent[path]
	}
	if target, ok := c.Rerouted[path]; ok {
		e.Content = target
	}
	return e
}

func (m *merger) remove(path string) (err error) {
	var ours entry
	if m.isFolder(filepath.Dir(path)) {
		if ours, err = m.look(path); err != nil {
			return err
		}
	}
	switch base := m.base(path); {
	case ours.same(base):
		if err := m.write(path, ours, entry{}); err != nil {
			return err
		}
	case ours.exists() && !base.Mode.IsDir() && !m.now[path].exists():
		m.conflict(path, "the agent deleted it, but it was changed meanwhile, and so it stays")
	}
	delete(m.Base, path)
	delete(m.Rerouted, path)
	return nil
}

// folder returns the real folder that stands for the copy's, making it if need be.
func (m *merger) folder(path string) (string, error) {
	if to, ok := m.folders[path]; ok {
		return to, nil
	}
	parent, err := m.folder(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	to := filepath.Join(parent, filepath.Base(path))
	ours, err := m.look(to)
	switch theirs := m.now[path]; {
	case err != nil || ours.Mode.IsDir():
	case ours.exists():
		to, err = m.putBeside(to, theirs, "it is a folder for the agent, but not here")
	default:
		err = m.write(to, ours, theirs)
	}
	if err == nil {
		m.folders[path], m.Base[path] = to, m.now[path]
	}
	return to, err
}

// place merges a file or link of the copy.
func (m *merger) place(path string) error {
	parent, err := m.folder(filepath.Dir(path))
	if err != nil {
		return err
	}
	to, base, theirs := filepath.Join(parent, filepath.Base(path)), m.base(path), m.now[path]
	if rel, inside := fsutil.Rel(m.dir, filepath.Clean(theirs.Content)); theirs.isLink() && filepath.IsAbs(theirs.Content) && inside {
		theirs.Content = filepath.Join(m.Origin, rel)
	}
	release := fsutil.Hold(context.Background(), fsutil.Join(m.top, to)) // against an edit by another agent
	ours, err := m.look(to)
	switch {
	case err != nil || ours.same(theirs):
	case ours.same(base), !ours.exists() && to != path:
		err = m.write(to, ours, theirs)
	case to != path:
		_, err = m.putBeside(to, theirs, "it was put aside before, with other content")
	case ours.isFile() && theirs.isFile():
		err = m.mergeFiles(to, base, ours, theirs)
	case !ours.exists():
		_, err = m.putBeside(to, theirs, "the agent changed it, but it was deleted meanwhile")
	default:
		_, err = m.putBeside(to, theirs, "both sides changed it, and it is not a file on both")
	}
	if release(); errors.Is(err, errMovedOn) {
		return m.place(path)
	} else if err != nil {
		return err
	}
	delete(m.Rerouted, path)
	delete(m.Lent, path)
	if m.Base[path] = m.now[path]; theirs.Content != m.now[path].Content {
		m.Rerouted[path] = theirs.Content
	}
	return nil
}

var errMovedOn = errors.New("the file changed while it was being merged")

func (m *merger) mergeFiles(path string, base, ours, theirs entry) error {
	result := ours
	if !base.isFile() {
		base = entry{Mode: ours.Mode}
	}
	result.Mode = mergeModes(base, ours, theirs)

	// A merge that was killed may have written this file without moving its base.
	// The journal holds, for each result, the side that went into it.
	journal := func(result string) string {
		return fsutil.Join(m.store.path(m.name+journalSuffix), digest(path+"\x00"+base.Content+result))
	}
	from, marked := base.Content, false
	if note := readLine(journal(ours.Content)); note != "" {
		from, marked = strings.CutSuffix(note, "!")
	}
	switch {
	case theirs.Content == from || theirs.Content == ours.Content:
	case ours.Content == from:
		result.Content, result.Size = theirs.Content, theirs.Size
	default:
		merged, conflicts, err := m.store.mergeContent(from, ours.Content, theirs.Content, m.label())
		if errors.Is(err, errNotText) {
			_, err = m.putBeside(path, theirs, "both sides changed it, and it cannot be merged as text")
			return err
		} else if err != nil {
			return err
		}
		note := theirs.Content
		if marked = marked || conflicts; marked {
			note += "!"
		}
		result.Content, result.Size = merged.Content, merged.Size
		if err := fsutil.Replace(journal(result.Content), []byte(note)); err != nil {
			return err
		}
		if again, err := m.look(path); err != nil {
			return err
		} else if !again.same(ours) {
			return errMovedOn
		}
	}
	err := m.write(path, ours, result)
	if err == nil && marked {
		m.conflict(path, "both sides changed the same lines; both are in the file, between <<<<<<< and >>>>>>>")
	}
	return err
}

func (m *merger) label() string { return "agent-" + strings.TrimPrefix(m.name, inUse) }

func (m *merger) conflict(path, detail string) {
	m.Conflicts = append(m.Conflicts, Conflict{Path: path, Detail: detail})
}

// putBeside leaves path as it is, and gives theirs a name that is free, or holds it already.
func (m *merger) putBeside(path string, theirs entry, why string) (string, error) {
	const maxStem = 160 // of the 255 bytes that a name may have
	stem := filepath.Base(path)
	if len(stem) > maxStem {
		stem = strings.ToValidUTF8(stem[:maxStem], "")
	}
	stem = filepath.Join(filepath.Dir(path), stem+"."+m.label())
	for to, n := stem, 2; ; to, n = stem+"-"+strconv.Itoa(n), n+1 {
		there, err := m.look(to)
		if err == nil && there.exists() && !there.same(theirs) {
			continue
		}
		if err == nil {
			err = m.write(to, there, theirs)
		}
		if err == nil {
			m.conflict(path, fmt.Sprintf("%s; it is left so, and the agent's version is in %q", why, to))
		}
		return to, err
	}
}
