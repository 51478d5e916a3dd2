package plugin

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Limits on one source, far above real use.
const (
	maxFiles = 100_000
	maxBytes = 512 << 20
)

type quota struct{ files, bytes int64 }

func (q *quota) take(size int64) error {
	if q.files, q.bytes = q.files+1, q.bytes+size; q.files > maxFiles || q.bytes > maxBytes {
		return fmt.Errorf("it holds more than the limit of %d files or %d MiB", maxFiles, maxBytes>>20)
	}
	return nil
}

// A copier makes a tree of plain files and folders. A link that stays in the
// source is copied as what it leads to, and any other is left out.
type copier struct {
	source *os.Root
	// store is never copied, in case the source holds it.
	store fs.FileInfo
	quota
	content, programs hash.Hash
	leftOut           []string
}

func newCopier(source *os.Root, store fs.FileInfo) *copier {
	return &copier{source: source, store: store, content: sha256.New(), programs: sha256.New()}
}

// copy copies a path of the source to dir/rel. above holds the folders that lead to it.
func (c *copier) copy(ctx context.Context, from, dir, rel string, above []fs.FileInfo) error {
	info, err := c.source.Stat(from)
	switch {
	case rel == "." && (err != nil || !info.IsDir()):
		return fmt.Errorf("it has no folder %s", from)
	case err != nil || !info.IsDir() && !info.Mode().IsRegular() || os.SameFile(c.store, info) ||
		slices.ContainsFunc(above, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) }):
		c.leftOut = append(c.leftOut, rel)
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	if err := c.take(info.Size()); err != nil {
		return err
	}
	if !info.IsDir() {
		data, err := c.source.ReadFile(from)
		if err != nil {
			return err
		}
		return c.write(dir, rel, data, info.Mode()&0o100|0o600)
	}
	entries, err := fs.ReadDir(c.source.FS(), from)
	if err == nil {
		err = os.Mkdir(filepath.Join(dir, rel), 0o700)
	}
	for _, entry := range entries {
		if name := entry.Name(); err == nil && !strings.EqualFold(name, ".git") && path.Join(rel, name) != listingFile {
			err = c.copy(ctx, path.Join(from, name), dir, path.Join(rel, name), append(above, info))
		}
	}
	return err
}

// write adds a file to the digests. Prose and manifests are no programs: what a manifest asks for is spelled out.
func (c *copier) write(dir, rel string, data []byte, mode fs.FileMode) error {
	line := fmt.Appendf(nil, "%q %o %x\n", rel, mode, sha256.Sum256(data))
	c.content.Write(line)
	if mode&0o100 != 0 || !strings.EqualFold(path.Ext(rel), ".md") && !slices.Contains([]string{manifestFile, marketplaceFile, listingFile}, rel) {
		c.programs.Write(line)
	}
	return os.WriteFile(filepath.Join(dir, rel), data, mode)
}
