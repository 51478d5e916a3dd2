package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"cadre/internal/fsutil"
)

func splitLines(text string) []string { return slices.Collect(strings.Lines(text)) }

// diffLines returns the edits that lead from a to b, in order. The library gives up after a
// hundred, and calls all in between changed. So it gets only the gaps between anchors.
func diffLines(a, b []string) (edits []lcs.Diff) {
	var i, j int
	for _, anchor := range append(anchors(a, b), [2]int{len(a), len(b)}) {
		if gapA, gapB := a[i:anchor[0]], b[j:anchor[1]]; !slices.Equal(gapA, gapB) {
			for _, d := range lcs.DiffLines(gapA, gapB) {
				edits = append(edits, lcs.Diff{Start: i + d.Start, End: i + d.End, ReplStart: j + d.ReplStart, ReplEnd: j + d.ReplEnd})
			}
		}
		i, j = anchor[0]+1, anchor[1]+1
	}
	return edits
}

// anchors returns the places in a and b of the longest series of lines that each has just once.
func anchors(a, b []string) (places [][2]int) {
	type count struct{ inA, inB, at int }
	counts := make(map[string]count, len(a))
	for _, line := range a {
		counts[line] = count{inA: counts[line].inA + 1}
	}
	for j, line := range b {
		if c, ok := counts[line]; ok {
			counts[line] = count{c.inA, c.inB + 1, j}
		}
	}
	type series struct {
		i, j    int
		earlier *series
	}
	best := []*series{nil} // by length, the one that ends first in b
	for i, line := range a {
		if c := counts[line]; c.inA == 1 && c.inB == 1 {
			n, _ := slices.BinarySearchFunc(best[1:], c.at, func(s *series, j int) int { return s.j - j })
			if n+1 == len(best) {
				best = append(best, nil)
			}
			best[n+1] = &series{i, c.at, best[n]}
		}
	}
	for s := best[len(best)-1]; s != nil; s = s.earlier {
		places = append(places, [2]int{s.i, s.j})
	}
	slices.Reverse(places)
	return places
}

var errNotText = errors.New("it cannot be merged as text")

// mergeContent is mergeLines for stored content. base may be "", for none. The result has no mode.
func (s *Store) mergeContent(base, ours, theirs, label string) (merged entry, clashes bool, err error) {
	var texts [3]string
	for i, sum := range []string{base, ours, theirs} {
		if sum == "" {
			continue
		}
		data, err := fsutil.ReadFile(s.blob(sum), maxInMemory)
		if err != nil || fsutil.IsBinary(data) {
			return entry{}, false, errNotText
		}
		texts[i] = string(data)
	}
	text, clashes := mergeLines(texts[0], texts[1], texts[2], label)
	sum, err := s.keepData([]byte(text))
	return entry{Content: sum, Size: int64(len(text))}, clashes, err
}

// mergeModes keeps each bit that either side changed.
func mergeModes(base, ours, theirs entry) fs.FileMode {
	return base.Mode ^ ((base.Mode ^ ours.Mode) | (base.Mode ^ theirs.Mode))
}

// mergeLines returns base with the changes of both sides, which may be to neighbouring lines.
// Where they clash it has both, between markers that name theirs by the label.
func mergeLines(base, ours, theirs, label string) (text string, clashes bool) {
	type edit struct {
		lcs.Diff
		side int
	}
	old := splitLines(base + "\n") // so that every line has an end
	sides := [2][]string{splitLines(ours + "\n"), splitLines(theirs + "\n")}
	var edits []edit
	for side, lines := range sides {
		for _, d := range diffLines(old, lines) {
			edits = append(edits, edit{d, side})
		}
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })

	var merged []string
	var at int
	var shift [2]int // from a place in old to that in each side
	for len(edits) > 0 {
		start, end, from := edits[0].Start, edits[0].End, shift
		// Two insertions at one place clash too, since their order is not known.
		for ; len(edits) > 0 && (edits[0].Start < end || edits[0].End == start); edits = edits[1:] {
			e := edits[0]
			end, shift[e.side] = max(end, e.End), e.ReplEnd-e.End
		}
		a, b := sides[0][start+from[0]:end+shift[0]], sides[1][start+from[1]:end+shift[1]]
		switch was := old[start:end]; {
		case slices.Equal(a, was):
			a = b
		case !slices.Equal(b, was) && !slices.Equal(a, b):
			a, clashes = markClash(a, b, label), true
		}
		merged, at = append(append(merged, old[at:start]...), a...), end
	}
	return strings.TrimSuffix(strings.Join(append(merged, old[at:]...), ""), "\n"), clashes
}

// markClash leaves outside the markers the lines with which both sides start or end.
func markClash(ours, theirs []string, label string) []string {
	lineEnd := "\n"
	if strings.HasSuffix(slices.Concat(ours, theirs)[0], "\r\n") {
		lineEnd = "\r\n"
	}
	head, tail, most := 0, 0, min(len(ours), len(theirs))
	for head < most && ours[head] == theirs[head] {
		head++
	}
	for head+tail < most && ours[len(ours)-1-tail] == theirs[len(theirs)-1-tail] {
		tail++
	}
	return slices.Concat(ours[:head], []string{"<<<<<<< project" + lineEnd}, ours[head:len(ours)-tail], []string{"=======" + lineEnd},
		theirs[head:len(theirs)-tail], []string{">>>>>>> " + label + lineEnd}, ours[len(ours)-tail:])
}
