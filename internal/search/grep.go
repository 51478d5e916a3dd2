package search

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"regexp/syntax"
	"runtime"
	"slices"
	"sync"
)

const maxPatternSize = 32 << 10

// A Pattern is a Go regular expression that is matched against each line by itself.
type Pattern struct {
	prog    *syntax.Prog
	needles []needle // every matching line holds one, unless there are none
	probes  []probe  // the same, for filters
}

// Compile parses a pattern.
func Compile(expr string, ignoreCase bool) (*Pattern, error) {
	if len(expr) > maxPatternSize {
		return nil, fmt.Errorf("the pattern is longer than %d KB", maxPatternSize>>10)
	}
	flags := syntax.Perl
	if ignoreCase {
		flags |= syntax.FoldCase
	}
	re, err := syntax.Parse(expr, flags)
	if err != nil {
		return nil, err
	}
	if re = re.Simplify(); needsLineBreak(re) {
		return nil, errors.New("a pattern cannot match a line break, since each line is matched by itself")
	}
	prog, err := syntax.Compile(re)
	if err != nil {
		return nil, err
	}
	literals, fold := requiredLiterals(re)
	return &Pattern{prog: prog, needles: needlesFor(literals, fold), probes: probesFor(literals)}, nil
}

func needsLineBreak(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral:
		return slices.Contains(re.Rune, '\n')
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return slices.ContainsFunc(re.Sub, needsLineBreak)
	}
	return false
}

// A Query says what to find in each file.
type Query struct {
	Pattern *Pattern
	// Before and After are the numbers of lines to give around each match.
	Before, After int
	// Limit, if not zero, is the number of matches after which a file is left.
	Limit int
	// OnlyCount leaves out the lines.
	OnlyCount bool
}

// A Result is what was found in one file.
type Result struct {
	Path  string
	Count int // of matching lines
	Lines []Line
	// Err says why a file or folder was not searched to its end.
	Err error
}

// A Line is a match, or a line near one.
type Line struct {
	Number int
	// Text has no line ending. Of a long line it is a part, with "…" at each cut.
	Text    string
	IsMatch bool
}

// A batch is enough files to be worth handing to another goroutine.
type batch struct {
	entries []Entry
	results chan []Result
}

const batchSize = 64

// Grep searches the regular text files among entries, in parallel. It yields, in
// the order of entries, those with a match or an error. It ends early once ctx is done.
func Grep(ctx context.Context, entries iter.Seq[Entry], q Query) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		ctx, cancel := context.WithCancel(ctx)
		workers := runtime.GOMAXPROCS(0)
		// The window bounds how far the workers run ahead of the caller.
		todo, window := make(chan batch, 4*workers), make(chan batch, 4*workers)
		var running sync.WaitGroup
		running.Go(func() {
			for b := range batches(entries) {
				if ctx.Err() != nil {
					break
				}
				window <- b
				todo <- b
			}
			close(todo)
			close(window)
		})
		for range workers {
			running.Go(func() {
				var s *scanner
				for b := range todo {
					if s == nil {
						s = newScanner(ctx, q)
					}
					b.results <- s.searchAll(b.entries)
				}
			})
		}
		defer running.Wait()
		defer cancel()

		for b := range window {
			for _, r := range <-b.results {
				if ctx.Err() == nil && !yield(r) {
					cancel()
				}
			}
		}
	}
}

func batches(entries iter.Seq[Entry]) iter.Seq[batch] {
	return func(yield func(batch) bool) {
		pending := make([]Entry, 0, batchSize)
		for e := range entries {
			if !e.Type.IsRegular() && e.Err == nil {
				continue
			}
			if pending = append(pending, e); len(pending) == batchSize {
				if !yield(batch{pending, make(chan []Result, 1)}) {
					return
				}
				pending = make([]Entry, 0, batchSize)
			}
		}
		yield(batch{pending, make(chan []Result, 1)})
	}
}
