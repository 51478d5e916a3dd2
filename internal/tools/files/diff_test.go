package files

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cadre/internal/tool"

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

func TestPreviewChangesNothingAndShowsOnlyWhatMayBeRead(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	path := filepath.Join(dir, "notes")
	if err := os.WriteFile(path, []byte("private\nold\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	plan, err := new(fileLocks).prepareEdit(tool.Env{Dir: dir, Seen: func(string) string { return "" }}, editArgs{Path: "notes", Old: "old", New: "new"})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := plan.Preview(tool.Grant{}), "@@ -1,2 +1,2 @@\n private\n-old\n+new\n"; got != want {
		t.Errorf("the preview is %q, want %q", got, want)
	}
	blind := tool.Grant{MayRead: func(string) bool { return false }}
	preview := plan.Preview(blind)
	if output, err := plan.Run(t.Context(), blind); err != nil || preview != "" || output.Diff != "" {
		t.Errorf("preview %q, diff %q, error %v", preview, output.Diff, err)
	}
}
