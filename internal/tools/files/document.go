package files

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"strings"
	"sync"

	"golang.org/x/text/encoding"

	"cadre/internal/fsutil"
	"cadre/internal/tool"
)

const (
	maxHashed   = 4 << 20
	maxDocument = 64 << 20
)

// versionOf identifies a file by its content, since a clock can miss a change. Of a
// file larger than maxHashed, head need only be that long, and size and time serve.
func versionOf(path string, head []byte) *tool.FileVersion {
	if len(head) > maxHashed {
		if info, err := os.Lstat(path); err == nil {
			return &tool.FileVersion{Path: path, Version: fmt.Sprintf("%d@%d", info.Size(), info.ModTime().UnixNano())}
		}
	}
	sum := sha256.Sum256(head)
	return &tool.FileVersion{Path: path, Version: hex.EncodeToString(sum[:12])}
}

// fileLocks keeps changes to one file apart. Files share a lock only by chance.
type fileLocks [64]sync.Mutex

// A document is a file that is being changed, under its lock.
type document struct {
	target
	exists bool
	// text has no byte order mark. It is UTF-8, but for any stray bytes of the file.
	text     string
	hasBOM   bool
	encoding encoding.Encoding // nil for UTF-8
	// known says that the agent has seen the file as it is now.
	known bool
	// rehearsal keeps save from writing. saved is the text that it was given.
	rehearsal bool
	saved     string
}

// plan returns a plan that runs change on the target's present content.
func (l *fileLocks) plan(t target, change func(*document, tool.Grant) (tool.Output, error)) tool.Plan {
	run := func(ctx context.Context, grant tool.Grant, rehearsal bool) (tool.Output, error) {
		hash := fnv.New32a()
		hash.Write([]byte(strings.ToLower(t.path))) // some file systems ignore case
		lock := &l[hash.Sum32()%uint32(len(l))]
		lock.Lock()
		defer lock.Unlock()
		defer fsutil.Hold(ctx, t.path)() // against another cadre
		if err := ctx.Err(); err != nil {
			return tool.Output{}, err
		}
		d, err := load(t)
		if err != nil {
			return tool.Output{}, t.explain(err, grant)
		}
		d.rehearsal = rehearsal
		output, err := change(d, grant)
		if err == nil && (!d.exists || mayRead(grant, d.path)) {
			output.Diff = diff(d.text, d.saved)
		}
		return output, err
	}
	return tool.Plan{
		Action: t.action(), Summary: t.String(),
		Run: func(ctx context.Context, grant tool.Grant) (tool.Output, error) {
			output, err := run(ctx, grant, false)
			output.Diff = strings.Clone(clip(output.Diff, maxKeptDiff))
			return output, err
		},
		Preview: func(grant tool.Grant) string {
			output, _ := run(context.Background(), grant, true) // a change that would fail has no diff
			return output.Diff
		},
	}
}

func load(t target) (*document, error) {
	data, err := fsutil.ReadFile(t.path, maxDocument)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &document{target: t}, nil
	case errors.Is(err, fsutil.ErrTooLarge):
		return nil, fmt.Errorf("the file is over %s; change it with the shell", byteSize(maxDocument))
	case err != nil:
		return nil, err
	}
	d := &document{target: t, exists: true, encoding: fsutil.UTF16(data)}
	if seen := t.env.Seen(t.path); seen != "" {
		d.known = seen == versionOf(t.path, data).Version
	}
	if d.encoding != nil {
		decoded, _ := d.encoding.NewDecoder().Bytes(data)
		if again, _ := d.encoding.NewEncoder().Bytes(decoded); !bytes.Equal(again, data) {
			return nil, errors.New("the file is malformed UTF-16, and a change would damage it further")
		}
		data = decoded
	}
	d.text, d.hasBOM = strings.CutPrefix(string(data), fsutil.BOM)
	return d, nil
}

// save makes text the content, in the file's encoding, and returns the new version.
func (d *document) save(text string) (*tool.FileVersion, error) {
	if stand := standIn(d.text, text); stand != "" {
		return nil, fmt.Errorf("%s was not changed: the new text has %s where the file has something else. "+
			"Results show that in place of a secret or of bytes that are not UTF-8, and writing it would destroy the original. "+
			"Use edit on the text around it; if you do mean it literally, add it in an edit that removes nothing", d, stand)
	}
	if d.saved = text; d.hasBOM {
		text = fsutil.BOM + strings.TrimPrefix(text, fsutil.BOM)
	}
	data := []byte(text)
	var err error
	if d.encoding != nil {
		data, err = d.encoding.NewEncoder().Bytes(data)
	}
	if err == nil && !d.rehearsal {
		err = fsutil.Replace(d.path, data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s was not changed: %w", d, fsutil.Cause(err))
	}
	return versionOf(d.path, data), nil
}

func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func toCRLF(text string) string { return strings.ReplaceAll(toLF(text), "\n", "\r\n") }

func lineCount(text string) int {
	if text == "" {
		return 0
	}
	return strings.Count(text[:len(text)-1], "\n") + 1
}
