package files

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// maxKeptDiff bounds the diff that a transcript keeps of one change. A preview is never cut.
const maxKeptDiff = 32 << 10

// diff returns the hunks of a unified diff. Only the lines between the first and the
// last change are compared, so that a small edit of a large file is cheap.
func diff(before, after string) string {
	const step = 256
	head, tail, shorter := 0, 0, min(len(before), len(after))
	for head+step <= shorter && before[head:head+step] == after[head:head+step] {
		head += step
	}
	for range udiff.DefaultContextLines + 1 {
		head = strings.LastIndexByte(before[:max(head-1, 0)], '\n') + 1
	}
	for head+tail+step <= shorter && before[len(before)-tail-step:len(before)-tail] == after[len(after)-tail-step:len(after)-tail] {
		tail += step
	}
	for range udiff.DefaultContextLines + 1 {
		_, rest, _ := strings.Cut(before[len(before)-tail:], "\n")
		tail = len(rest)
	}
	skipped := strings.Count(before[:head], "\n")
	before, after = before[head:len(before)-tail], after[head:len(after)-tail]
	unified, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), udiff.DefaultContextLines) // the edits are its own
	for _, hunk := range unified.Hunks {
		hunk.FromLine, hunk.ToLine = hunk.FromLine+skipped, hunk.ToLine+skipped
	}
	return strings.TrimPrefix(unified.String(), "--- \n+++ \n")
}
