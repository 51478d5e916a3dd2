package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"cadre/internal/fsutil"
)

// maxPatched is the size above which a file's lines are not compared.
const maxPatched = 1 << 20

// A ChangeKind says what happened to a path.
type ChangeKind string

// The kinds of change.
const (
	Added    ChangeKind = "added"
	Modified ChangeKind = "modified"
	Deleted  ChangeKind = "deleted"
)

// A Change is a file or link that differs from its base.
type Change struct {
	// Path is relative, with slashes.
	Path string
	Kind ChangeKind
	// Patch is a diff as git writes it. A binary or very large file gets one line, with its hashes.
	Patch string
	// Added and Removed count lines.
	Added, Removed int
}

func kindOf(before, after entry) ChangeKind {
	switch {
	case !before.exists():
		return Added
	case !after.exists():
		return Deleted
	}
	return Modified
}

func (s *Store) describe(path string, before, after entry) (Change, error) {
	c := Change{Path: filepath.ToSlash(path), Kind: kindOf(before, after)}
	var err error
	if c.Kind == Modified && before.isLink() != after.isLink() { // git has no other way to say it
		err = errors.Join(c.add(s, before, entry{}), c.add(s, entry{}, after))
	} else {
		err = c.add(s, before, after)
	}
	return c, err
}

// add appends the patch that leads from before to after.
func (c *Change) add(s *Store, before, after entry) error {
	from, to := quotePath("a/"+c.Path), quotePath("b/"+c.Path)
	c.Patch += fmt.Sprintf("diff --git %s %s\n", from, to)
	switch {
	case !before.exists():
		c.Patch, from = c.Patch+fmt.Sprintf("new file mode %o\n", gitMode(after)), "/dev/null"
	case !after.exists():
		c.Patch, to = c.Patch+fmt.Sprintf("deleted file mode %o\n", gitMode(before)), "/dev/null"
	case before.Mode != after.Mode:
		was, is := gitMode(before), gitMode(after)
		if was == is { // git reads any mode, though it keeps only one bit
			was, is = regularFile|uint32(before.Mode), regularFile|uint32(after.Mode)
		}
		c.Patch += fmt.Sprintf("old mode %o\nnew mode %o\n", was, is)
	}
	if before.Content == after.Content {
		return nil
	}
	old, oldErr := s.text(before)
	now, err := s.text(after)
	if err = errors.Join(oldErr, err); errors.Is(err, fsutil.ErrTooLarge) || fsutil.IsBinary([]byte(old)) || fsutil.IsBinary([]byte(now)) {
		c.Patch += fmt.Sprintf("Binary files %s (%.16s) and %s (%.16s) differ\n", from, cmp.Or(before.Content, "none"), to, cmp.Or(after.Content, "none"))
		return nil
	} else if err != nil {
		return err
	}
	diff, err := udiff.ToUnifiedDiff(label(from), label(to), old, editsBetween(old, now), udiff.DefaultContextLines)
	for _, hunk := range diff.Hunks {
		for _, line := range hunk.Lines {
			switch line.Kind {
			case udiff.Insert:
				c.Added++
			case udiff.Delete:
				c.Removed++
			}
		}
	}
	c.Patch += diff.String()
	return err
}

func editsBetween(before, after string) (edits []udiff.Edit) {
	a, b, offsets := splitLines(before), splitLines(after), []int{0}
	for i, line := range a {
		offsets = append(offsets, offsets[i]+len(line))
	}
	for _, d := range diffLines(a, b) {
		edits = append(edits, udiff.Edit{Start: offsets[d.Start], End: offsets[d.End], New: strings.Join(b[d.ReplStart:d.ReplEnd], "")})
	}
	return edits
}

// text returns a file's content, or a link's target.
func (s *Store) text(e entry) (string, error) {
	if !e.isFile() {
		return e.Content, nil
	}
	data, err := fsutil.ReadFile(s.blob(e.Content), maxPatched)
	return string(data), err
}

const regularFile = 0o100000

func gitMode(e entry) uint32 {
	switch {
	case e.isLink():
		return 0o120000
	case e.Mode&0o100 != 0:
		return regularFile | 0o755
	}
	return regularFile | 0o644
}

// label ends a name that has spaces with a tab, as git does.
func label(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

// quotePath quotes as git does with core.quotePath off.
func quotePath(path string) string {
	var quoted strings.Builder
	for _, b := range []byte(path) {
		switch {
		case b == '"' || b == '\\':
			quoted.Write([]byte{'\\', b})
		case b < ' ' || b == 0x7f:
			fmt.Fprintf(&quoted, `\%03o`, b)
		default:
			quoted.WriteByte(b)
		}
	}
	if quoted.Len() == len(path) {
		return path
	}
	return `"` + quoted.String() + `"`
}
