package files

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"pgregory.net/rapid"
)

func TestDiffIsThatOfTheWholeFiles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := make([]string, rapid.IntRange(0, 300).Draw(t, "lines"))
		for i := range lines {
			lines[i] = fmt.Sprintf("line %d%s\n", i, strings.Repeat(".", i*i%37))
		}
		before := strings.Join(lines, "")
		for n := range rapid.IntRange(1, 3).Draw(t, "changes") {
			from := rapid.IntRange(0, len(lines)).Draw(t, "from")
			to := rapid.IntRange(from, min(from+5, len(lines))).Draw(t, "to")
			lines = slices.Replace(lines, from, to, strings.Repeat(fmt.Sprintf("new %d\n", n), rapid.IntRange(0, 2).Draw(t, "added")))
		}
		after := strings.Join(lines, "") + rapid.SampledFrom([]string{"", "no line end"}).Draw(t, "end")
		want := strings.TrimPrefix(udiff.Unified("a", "b", before, after), "--- a\n+++ b\n")
		if got := diff(before, after); got != want {
			t.Fatalf("got\n%s\nwant\n%s", got, want)
		}
	})
}
