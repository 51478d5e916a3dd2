package search

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"pgregory.net/rapid"

	"cadre/internal/fsutil"
)

func filterOf(source io.Reader, size int) *filter {
	var maker filterMaker
	maker.reset(source, int64(size))
	_, _ = io.Copy(io.Discard, &maker)
	return maker.filter(fsutil.Stamp{})
}

func TestFilterAdmitsEveryPartOfItsFile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := randomText(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(5, 400).Draw(t, "pieces"))
		whole := filterOf(strings.NewReader(text), len(text))
		cut := rapid.IntRange(0, len(text)).Draw(t, "cut")
		inPieces := filterOf(io.MultiReader(strings.NewReader(text[:cut]), iotest.OneByteReader(strings.NewReader(text[cut:]))), len(text))
		if !reflect.DeepEqual(whole, inPieces) {
			t.Fatal("the filter depends on how the file is read")
		}
		for start := range len(text) - 4 {
			part := text[start:min(start+5+start%9, len(text))]
			upper := []byte(part)
			for i, b := range upper {
				if isLetter(b) {
					upper[i] = b &^ caseBit
				}
			}
			if !whole.admits(probesFor([]string{part})) || !whole.admits(probesFor([]string{string(upper)})) {
				t.Fatalf("%q is ruled out", part)
			}
		}
	})
}

// settle outlasts the tick in which a change to a file cannot be told from another.
func settle() { time.Sleep(25 * time.Millisecond) }

// TestMemoryIsNeverStale changes a tree between searches in ways that keep sizes and times.
func TestMemoryIsNeverStale(t *testing.T) {
	const long = "twenty-years-ago"
	words, paths := []string{"alpha-one", "bravo-two", "ALPHA-ONE", "\x00inary---"}, []string{"a", "b", "d/a", "d/e/a", "f/a"}
	patterns := []string{"alpha-one", "bravo-two|" + long, "(?i)alpha-one", `\w+-two`, "o"}
	past, skipped := time.Now().AddDate(-20, 0, 0), 0
	base := tempDir(t)
	rapid.Check(t, func(r *rapid.T) {
		root, err := os.MkdirTemp(base, "")
		check(r, err)
		at := func(name string) string { return filepath.Join(root, rapid.SampledFrom(paths).Draw(r, name)) }
		write := func(path string, content []byte) {
			if os.MkdirAll(filepath.Dir(path), 0o777) == nil && os.WriteFile(path, content, 0o666) == nil {
				_ = os.Chtimes(path, past, past)
			}
		}
		for i, path := range paths {
			write(filepath.Join(root, path), []byte(words[i%len(words)]))
		}
		memory, settledAt := new(Memory), rapid.IntRange(0, 2).Draw(r, "settledAt")
		for step := range 6 {
			if step == settledAt {
				settle()
			}
			for _, pattern := range patterns {
				if got, want := grepTree(t, memory, root, pattern), grepTree(t, nil, root, pattern); !slices.Equal(got, want) {
					r.Fatalf("%s: got %q, want %q", pattern, got, want)
				}
			}
			for e := range (Tree{Root: root, Memory: memory}).Walk(t.Context()) {
				if cannotMatch, _, _ := e.item.recall(e.Path, compile(r, long)); cannotMatch {
					skipped++
				}
			}
			switch word := []byte(rapid.SampledFrom(words).Draw(r, "word")); rapid.IntRange(0, 6).Draw(r, "change") {
			case 0, 1:
				write(at("written"), word)
			case 2:
				_ = os.Rename(at("from"), at("to"))
			case 3:
				_ = os.Rename(filepath.Dir(at("from")), at("to")+"x")
			case 4:
				link := filepath.Join(base, filepath.Base(root)+"-link") // a change through it leaves the folder as it was
				if os.Link(at("linked"), link) == nil {
					write(link, word)
					check(r, os.Remove(link))
				}
			case 5:
				write(filepath.Join(root, ".ignore"), []byte(rapid.SampledFrom([]string{"a", "b", "d"}).Draw(r, "ignored")))
			case 6:
				write(at("wide"), append([]byte{0xff, 0xfe}, append(bytes.Join(bytes.Split(word, nil), []byte{0}), 0)...))
			}
		}
	})
	if skipped == 0 && runtime.GOOS != "windows" {
		t.Error("no filter ever spared a file")
	}
}
