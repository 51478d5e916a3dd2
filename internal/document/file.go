// Package document turns the files that people write (YAML, JSON, TOML and
// Markdown front matter) into one kind of tree, whose nodes know their place.
//
// Reading never stops at a fault. Parsers and accessors record a diagnostic on
// the File and return a zero value, and the caller checks File.Err at the end.
package document

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"
	"unsafe"

	"cadre/internal/diag"
	"cadre/internal/fsutil"
	"cadre/internal/plain"
)

// Limits on one file, far above real use.
const (
	maxBytes       = 1 << 20
	maxDepth       = 32
	maxAliases     = 100
	maxValues      = 20_000 // after aliases are expanded
	maxDiagnostics = 100
	maxQuoted      = 4096 // bytes of a line that a diagnostic quotes and counts columns in
)

// A File is the text of one file and the remarks made about it so far.
// It is not safe for concurrent use.
type File struct {
	Path string
	// Text is UTF-8, with no byte order mark and with lines that end in \n.
	Text        string
	Diagnostics []diag.Diagnostic

	room       int // a multiple of the limits on size
	failure    *diag.Diagnostic
	missing    bool
	overLimit  bool
	allIndexed bool
	lineEnds   []int
}

// Read reads the file at path. It refuses anything but a regular file, without blocking.
func Read(path string) *File { return read(path, 1) }

// ReadLarge is Read with 32 times the limits on size, for a file that holds data and that the user has asked for.
func ReadLarge(path string) *File { return read(path, 32) }

func read(path string, room int) *File {
	data, err := readRegular(path, room*maxBytes)
	if err == nil {
		return newFile(path, unsafe.String(unsafe.SliceData(data), len(data)), room) // nothing else holds data
	}
	f := &File{Path: path, room: room, missing: errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)}
	f.At(0, 0).Fail("cannot read the file: "+fsutil.Cause(err).Error(), "make it a text file that you can read, or remove it")
	return f
}

func readRegular(path string, limit int) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is a folder, a pipe or a device")
	}
	data := make([]byte, min(info.Size(), int64(limit)+1))
	_, err = io.ReadFull(file, data)
	return data, err
}

// New returns a file with the given content. The path only labels it.
func New(path, content string) *File { return newFile(path, content, 1) }

func newFile(path, content string, room int) *File {
	f := &File{Path: path, room: room}
	if limit := room * maxBytes; len(content) > limit {
		f.At(0, 0).Fail(fmt.Sprintf("the file is larger than the limit of %d MiB", limit>>20), "shorten it")
		content = content[:limit] // its start may still name the agent
	}
	text := plain.Decode(content)
	if strings.IndexByte(text, 0) >= 0 {
		f.At(0, 0).Fail("the file is not text, or is UTF-16 with no byte order mark", "save it as UTF-8")
		return f
	}
	f.Text = strings.ReplaceAll(text, "\r", "\n")
	if lost := strings.Index(f.Text, string(utf8.RuneError)); lost >= 0 {
		f.atOffset(lost).Warn("a character was lost here, as happens when a file is not UTF-8", "type it again, and save the file as UTF-8")
	}
	return f
}

// Missing reports whether Read found nothing at the path.
func (f *File) Missing() bool { return f.missing }

// Err returns the first error recorded, as a diag.Diagnostic, or nil.
func (f *File) Err() error {
	if f.failure == nil {
		return nil
	}
	return *f.failure
}

// At returns an empty node at a place in the file. Line 0 stands for the whole file.
func (f *File) At(line, column int) *Node { return &Node{Line: line, Column: column, file: f} }

func (f *File) atOffset(offset int) *Node {
	for len(f.lineEnds) == 0 || f.lineEnds[len(f.lineEnds)-1] <= offset {
		if !f.indexLine() {
			break
		}
	}
	before, _ := slices.BinarySearch(f.lineEnds, offset+1)
	if text := f.Text[f.startOf(before+1):min(offset, len(f.Text))]; len(text) < maxQuoted {
		return f.At(before+1, utf8.RuneCountInString(text)+1)
	}
	return f.At(before+1, 0)
}

// startOf returns the offset of a line, or the end of the text if there is no such line.
func (f *File) startOf(line int) int {
	for len(f.lineEnds) < line-1 {
		if !f.indexLine() {
			return len(f.Text)
		}
	}
	if line <= 1 {
		return 0
	}
	return f.lineEnds[line-2]
}

// indexLine notes where one more line ends. Most files never need more than their first few.
func (f *File) indexLine() bool {
	if f.allIndexed {
		return false
	}
	start := f.startOf(len(f.lineEnds) + 1)
	length := strings.IndexByte(f.Text[start:], '\n')
	if f.allIndexed = length < 0; !f.allIndexed {
		f.lineEnds = append(f.lineEnds, start+length+1)
	}
	return !f.allIndexed
}

// Place returns a diagnostic that has only the node's place filled in.
func (n *Node) Place() diag.Diagnostic {
	d := diag.Diagnostic{Path: n.file.Path, Line: n.Line, Column: n.Column}
	if n.Line > 0 {
		rest := n.file.Text[n.file.startOf(n.Line):]
		d.Source, _, _ = strings.Cut(rest[:min(len(rest), maxQuoted)], "\n")
	}
	return d
}

func (f *File) report(severity diag.Severity, at *Node, message, fix string) {
	first := severity == diag.Error && f.failure == nil
	if len(f.Diagnostics) >= maxDiagnostics && !first {
		return
	}
	d := at.Place().Saying(severity, message, fix)
	f.Diagnostics = append(f.Diagnostics, d)
	if first {
		f.failure = &d
	}
}

// Part runs read, and returns what it recorded instead of leaving that on the
// file. It keeps the faults of one item in a file from spoiling the others.
func (f *File) Part(read func()) ([]diag.Diagnostic, error) {
	diagnostics, failure := f.Diagnostics, f.failure
	defer func() { f.Diagnostics, f.failure = diagnostics, failure }()
	f.Diagnostics, f.failure = nil, nil
	read()
	return f.Diagnostics, f.Err()
}
