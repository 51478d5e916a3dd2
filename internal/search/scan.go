package search

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"

	"cadre/internal/fsutil"
)

const (
	bufferSize    = 64 << 10 // small enough to stay in the processor's cache
	maxBufferSize = 64 << 20
	maxLineText   = 300
)

// ErrLongLine ends the search of a file.
var ErrLongLine = errors.New("it has a line of more than 64 MB")

// A scanner searches one file after another, through a buffer of whole lines.
type scanner struct {
	Query
	ctx       context.Context
	automaton *automaton
	buffer    []byte
	nextAt    []int // where each needle is next found in the buffer
	maker     filterMaker

	progress
}

// progress is the state of the search of one file.
type progress struct {
	Result
	// breaks is the number of line breaks in the file before buffer[counted].
	counted, breaks int
	lastShown       int // a line number
	afterDue        int // lines still to be shown after the last match
}

func newScanner(ctx context.Context, q Query) *scanner {
	return &scanner{
		Query: q, ctx: ctx, automaton: newAutomaton(q.Pattern.prog),
		buffer: make([]byte, bufferSize), nextAt: make([]int, len(q.Pattern.needles)),
	}
}

func (s *scanner) searchAll(entries []Entry) []Result {
	var results []Result
	for _, e := range entries {
		s.progress = progress{Result: Result{Path: e.Path, Err: e.Err}}
		if e.Err == nil && s.ctx.Err() == nil {
			s.Err = s.searchFile(e.item)
		}
		if s.Count > 0 || s.Err != nil && !errors.Is(s.Err, fs.ErrNotExist) {
			results = append(results, s.Result)
		}
	}
	return results
}

// searchFile takes what is known of the file, which may be nil, and adds to that.
func (s *scanner) searchFile(known *item) error {
	cannotMatch, stamp, fileSize := known.recall(s.Path, s.Pattern)
	if cannotMatch {
		return nil
	}
	file, err := fsutil.OpenListed(s.Path)
	if err != nil {
		return err
	}
	defer file.Close()

	var source io.Reader = file
	learning := stamp != fsutil.Stamp{}
	if learning {
		s.maker.reset(file, fileSize)
		source = &s.maker
	}
	size, err := fill(source, s.buffer[:bufferSize])
	if encoding := fsutil.UTF16(s.buffer[:size]); encoding != nil {
		learning = false
		source = encoding.NewDecoder().Reader(io.MultiReader(bytes.NewReader(bytes.Clone(s.buffer[:size])), file))
		size, err = fill(source, s.buffer)
	}
	if fsutil.IsBinary(s.buffer[:size]) {
		if learning {
			known.remember(&filter{stamp: stamp})
		}
		return nil
	}
	err = s.searchText(source, size, err)
	if learning && s.maker.isDone {
		known.remember(s.maker.filter(stamp))
	}
	return err
}

// searchText goes on from a first read, which left size bytes in the buffer, and err.
func (s *scanner) searchText(source io.Reader, size int, err error) error {
	if bytes.HasPrefix(s.buffer[:size], []byte(fsutil.BOM)) {
		size = copy(s.buffer, s.buffer[len(fsutil.BOM):size])
	}

	from := 0
	for err == nil && s.ctx.Err() == nil {
		end := from + bytes.LastIndexByte(s.buffer[from:size], '\n') + 1
		if !s.searchLines(s.buffer[:end], from) {
			return nil
		}
		// Carry over the unfinished line, and those that a match in it would show.
		keep := linesBack(s.buffer, end, s.Before)
		s.lineNumber(keep)
		s.counted, from, size = 0, end-keep, copy(s.buffer, s.buffer[keep:size])
		if size >= maxBufferSize {
			return ErrLongLine
		}
		room := min(max(bufferSize, 2*size), maxBufferSize)
		if room > len(s.buffer) {
			s.buffer = append(make([]byte, 0, room), s.buffer[:size]...)[:room]
		}
		var n int
		n, err = fill(source, s.buffer[size:room])
		size += n
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	s.searchLines(s.buffer[:size], from)
	return nil
}

// fill reads until buffer is full, or returns io.EOF or another error.
func fill(r io.Reader, buffer []byte) (int, error) {
	n, err := io.ReadFull(r, buffer)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return n, err
}

// searchLines searches text[from:], and reports whether more of the file is wanted.
func (s *scanner) searchLines(text []byte, from int) bool {
	for i := range s.nextAt {
		s.nextAt[i] = -1
	}
	for from < len(text) {
		start := from
		if s.afterDue == 0 && len(s.nextAt) > 0 {
			at := s.nextNeedle(text, from)
			if at == len(text) {
				break
			}
			start += bytes.LastIndexByte(text[from:at], '\n') + 1
		}
		var line []byte
		line, from = lineAt(text, start)
		if at := s.automaton.match(s.ctx, line); at >= 0 && !s.hasEnough() {
			s.Count++
			if !s.OnlyCount {
				s.showBefore(text, start)
				s.show(start, excerpt(line, at), true)
				s.afterDue = s.After
			}
		} else if s.afterDue > 0 {
			s.show(start, excerpt(line, 0), false)
			s.afterDue--
		}
		if s.hasEnough() && s.afterDue == 0 {
			return false
		}
	}
	return true
}

func (s *scanner) hasEnough() bool { return s.Limit > 0 && s.Count == s.Limit }

func (s *scanner) nextNeedle(text []byte, from int) int {
	first := len(text)
	for i, at := range s.nextAt {
		if at < from {
			s.nextAt[i] = s.Pattern.needles[i].find(text, from)
		}
		first = min(first, s.nextAt[i])
	}
	return first
}

func (s *scanner) showBefore(text []byte, start int) {
	unshown := s.lineNumber(start) - s.lastShown - 1
	for at := linesBack(text, start, min(s.Before, unshown)); at < start; {
		line, next := lineAt(text, at)
		s.show(at, excerpt(line, 0), false)
		at = next
	}
}

func (s *scanner) show(start int, text string, isMatch bool) {
	s.lastShown = s.lineNumber(start)
	s.Lines = append(s.Lines, Line{Number: s.lastShown, Text: text, IsMatch: isMatch})
}

// lineNumber counts on, or back, from the place that it was last asked about.
func (s *scanner) lineNumber(at int) int {
	if at >= s.counted {
		s.breaks += bytes.Count(s.buffer[s.counted:at], []byte{'\n'})
	} else {
		s.breaks -= bytes.Count(s.buffer[at:s.counted], []byte{'\n'})
	}
	s.counted = at
	return s.breaks + 1
}

// lineAt returns the line at start, without its ending, and the start of the next.
func lineAt(text []byte, start int) (line []byte, next int) {
	line, next = text[start:], len(text)
	if length := bytes.IndexByte(line, '\n'); length >= 0 {
		line, next = line[:length], start+length+1
	}
	if last := len(line) - 1; last >= 0 && line[last] == '\r' {
		line = line[:last]
	}
	return line, next
}

// linesBack returns the start of the line that is count lines before the one at start.
func linesBack(text []byte, start, count int) int {
	for ; count > 0 && start > 0; count-- {
		start = bytes.LastIndexByte(text[:start-1], '\n') + 1
	}
	return start
}

// excerpt returns the line or, if it is long, the part around a place in it.
func excerpt(line []byte, around int) string {
	from := max(0, min(around-maxLineText/2, len(line)-maxLineText))
	to := min(len(line), from+maxLineText)
	var head, tail string
	if from > 0 {
		head, from = "…", charStart(line, from)
	}
	if to < len(line) {
		tail, to = "…", charStart(line, to)
	}
	return head + strings.ToValidUTF8(string(line[from:to]), "\uFFFD") + tail
}

func charStart(text []byte, at int) int {
	for floor := max(0, at-utf8.UTFMax+1); at > floor && !utf8.RuneStart(text[at]); {
		at--
	}
	return at
}
