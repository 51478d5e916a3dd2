package console

import (
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/vt"
	"pgregory.net/rapid"
)

func TestTheTerminalShowsAllThatIsDoneAndTheLastFrame(t *testing.T) {
	const width, height = 10, 6
	line := rapid.SampledFrom([]string{"", "a", "b", "漢字", "0123456789"})
	rapid.Check(t, func(t *rapid.T) {
		var p painter
		var done []string
		terminal := vt.NewEmulator(width, height)
		for range rapid.IntRange(1, 12).Draw(t, "frames") {
			f := Frame{Width: width, Live: rapid.SliceOfN(line, 0, height).Draw(t, "live"), Full: rapid.IntRange(0, 3).Draw(t, "full") == 0}
			var got []string
			want := f.Live
			if !f.Full {
				f.Done = rapid.SliceOfN(line, 0, 8).Draw(t, "done")
				done = append(done, f.Done...)
				want = slices.Concat(done, f.Live)
			}
			if len(f.Live) > 0 {
				f.Cursor = &Point{Row: rapid.IntRange(0, len(f.Live)-1).Draw(t, "row"), Column: 3}
			}
			if _, _ = terminal.WriteString(p.paint(f)); !f.Full {
				for _, row := range terminal.Scrollback().Lines() {
					got = append(got, row.String())
				}
			}
			if at := terminal.CursorPosition(); f.Cursor != nil && (at.X != 3 || len(got)+at.Y != len(want)-len(f.Live)+f.Cursor.Row) {
				t.Fatalf("the cursor is at %v", at)
			}
			if got = append(got, terminal.String()); trim(got) != trim(want) {
				t.Fatalf("got %q, want %q", trim(got), trim(want))
			}
		}
	})
}

func trim(rows []string) string {
	return strings.TrimRight(strings.ReplaceAll(strings.Join(rows, "\n"), " ", ""), "\n")
}
