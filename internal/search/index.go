package search

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"iter"
	"os"
	"time"

	"cadre/internal/fsutil"
)

const statSize, maxEntry, extendedFlag = 40, 8 << 10, 0x40

// An Indexed is a file as git last saw it. Git keeps only the low bits of its inode and size.
type Indexed struct {
	Changed, Modified int64 // in nanoseconds
	Inode, Size       uint32
	// Object is the id of its content. It is valid until the next file is yielded.
	Object []byte
}

// Index yields the files in the index of the work tree at dir, by their paths with slashes.
// It leaves out those that may have changed in the very moment in which git looked.
func Index(dir string) iter.Seq2[string, Indexed] {
	return func(yield func(string, Indexed) bool) {
		repo := openRepository(dir)
		if repo == nil {
			return
		}
		info, err := os.Stat(repo.index)
		if err != nil {
			return
		}
		written := info.ModTime().UnixNano()
		readIndex(repo.index, repo.hashSize, func(name string, stat []byte) bool {
			field := func(n int) uint32 { return binary.BigEndian.Uint32(stat[4*n:]) }
			moment := func(n int) int64 { return int64(field(n))*int64(time.Second) + int64(field(n+1)) }
			file := Indexed{Changed: moment(0), Modified: moment(2), Inode: field(5), Size: field(9), Object: stat[statSize:]}
			return max(file.Changed, file.Modified) >= written || yield(name, file)
		})
	}
}

func indexNames(index string, hashSize int) (names []string) {
	readIndex(index, hashSize, func(name string, _ []byte) bool {
		names = append(names, name)
		return true
	})
	return names
}

// readIndex reads an index of version 2 to 4 (see gitformat-index), as far as it is well formed.
func readIndex(path string, hashSize int, yield func(name string, stat []byte) bool) {
	path, _ = fsutil.Resolve(path)
	f, _, err := fsutil.Open(path)
	if err != nil {
		return
	}
	defer f.Close()
	index := bufio.NewReaderSize(io.LimitReader(f, maxIndexFile), 8*maxEntry)
	var header [12]byte
	if _, err := io.ReadFull(index, header[:]); err != nil || string(header[:4]) != "DIRC" {
		return
	}
	version := header[7]
	for name, count := "", binary.BigEndian.Uint32(header[8:]); count > 0; count-- {
		rest, _ := index.Peek(maxEntry)
		if len(rest) <= statSize+hashSize+4 {
			break
		}
		at := statSize + hashSize + 2
		if rest[at-2]&extendedFlag != 0 {
			at += 2
		}
		drop := len(name)
		if version == 4 { // a name shares the start of the one before
			for drop = int(rest[at] & 0x7F); rest[at] >= 0x80 && at+2 < len(rest) && drop <= len(name); {
				at++
				drop = (drop+1)<<7 | int(rest[at]&0x7F)
			}
			at++
		}
		length := bytes.IndexByte(rest[at:], 0)
		if length < 0 || drop > len(name) {
			break
		}
		name = name[:len(name)-drop] + string(rest[at:at+length])
		if !yield(name, rest[:statSize+hashSize]) {
			return
		}
		if at += length + 1; version < 4 {
			at = (at + 7) &^ 7
		}
		_, _ = index.Discard(at)
	}
}
