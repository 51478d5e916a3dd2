package workspace

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"cadre/internal/fsutil"
)

// A sheet is the text of a stored file: a header with the format's version, and lines of
// a word, two quoted strings and any numbers. The last line's word is "end".
type sheet []byte

// usualLine is about the length of an entry's line.
const usualLine = 140

func (text sheet) line(word, key, value string, numbers ...int64) sheet {
	text = text.append(word).quote(key).quote(value)
	for _, n := range numbers {
		text = strconv.AppendInt(append(text, '\t'), n, 10)
	}
	return append(text, '\n')
}

func (text sheet) append(s string) sheet { return append(text, s...) }

func (text sheet) quote(s string) sheet {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' || s[i] == '"' || s[i] == '\\' {
			return strconv.AppendQuote(text.append("\t"), s)
		}
	}
	return text.append("\t\"").append(s).append(`"`) // several times faster
}

func (text sheet) entry(word, path string, e entry) sheet {
	var shared int64
	if e.Shared {
		shared = 1
	}
	return text.line(word, path, e.Content, int64(e.Mode), e.Size, e.Modified, shared, e.Stamp.Changed, int64(e.Stamp.Inode))
}

func (text sheet) trees(byWord map[string]tree) sheet {
	for word, t := range byWord {
		text = slices.Grow(text, len(t)*(usualLine+usualLine/3))
		for path, e := range t {
			text = text.entry(word, path, e)
		}
	}
	return text
}

func (s *Store) write(name string, text sheet) error {
	return writeWhole(s.records, func(f *os.File) (string, error) {
		_, err := f.Write(text)
		return s.path(name), err
	})
}

type line struct {
	word, key, value string
	n                [6]int64
	count            int // of the numbers
}

func (l line) entry() entry {
	return entry{Mode: fs.FileMode(l.n[0]), Content: l.value, Size: l.n[1], Modified: l.n[2], Shared: l.n[3] == 1, Stamp: fsutil.Stamp{Changed: l.n[4], Inode: uint64(l.n[5])}}
}

var errCutShort = errors.New("is cut short")

// readSheet puts the entries into the trees, by their words, and has take accept any other line.
func readSheet(path, header string, trees map[string]tree, take func(line) bool) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	pieces := bufio.NewScanner(f)
	pieces.Buffer(new(buffer)[:], maxInMemory)
	pieces.Split(func(data []byte, _ bool) (int, []byte, error) { // into many whole lines, to spare allocations
		if end := bytes.LastIndexByte(data, '\n') + 1; end > 0 {
			return end, data[:end], nil
		}
		return 0, nil, nil
	})
	pieces.Scan()
	text, known := strings.CutPrefix(pieces.Text(), header)
	if !known {
		return cmp.Or(pieces.Err(), fmt.Errorf("%s is not in a format that this cadre reads", path))
	}
	for ; ; text = pieces.Text() {
		for raw := range strings.Lines(text) {
			switch l, ok := splitLine(raw[:len(raw)-1]); {
			case ok && trees[l.word] != nil && l.count == len(l.n):
				trees[l.word][l.key] = l.entry()
			case !ok || !take(l):
				return fmt.Errorf("%s is damaged", path)
			case l.word == "end":
				return nil
			}
		}
		if !pieces.Scan() {
			return cmp.Or(pieces.Err(), fmt.Errorf("%s %w", path, errCutShort))
		}
	}
}

func splitLine(text string) (l line, ok bool) {
	l.word, text, _ = strings.Cut(text, "\t")
	key, text, _ := strings.Cut(text, "\t")
	value, text, _ := strings.Cut(text, "\t")
	var err error
	if l.key, err = unquote(key); err == nil {
		l.value, err = unquote(value)
	}
	for ; text != "" && err == nil && l.count < len(l.n); l.count++ {
		value, text, _ = strings.Cut(text, "\t")
		l.n[l.count], err = strconv.ParseInt(value, 10, 64)
	}
	return l, err == nil && text == ""
}

func unquote(s string) (string, error) {
	if len(s) > 1 && s[0] == '"' && s[len(s)-1] == '"' && !strings.Contains(s, `\`) {
		return s[1 : len(s)-1], nil // several times faster
	}
	return strconv.Unquote(s)
}
