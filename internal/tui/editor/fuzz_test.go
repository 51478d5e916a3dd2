package editor

import (
	"strings"
	"testing"

	"cadre/internal/tui/console"
)

// Whatever is typed or pasted, the view fits, and holds nothing that a terminal would obey.
func FuzzKeys(f *testing.F) {
	f.Add("a\x1b[2J界\u0301\r\n\tb", []byte{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, uint8(9))
	f.Add("\xe2", []byte("72Y"), uint8(178))
	names := strings.Fields("paste a left right up down home end backspace delete ctrl+w ctrl+k ctrl+u ctrl+y alt+b alt+f alt+d ctrl+j")
	f.Fuzz(func(t *testing.T, text string, presses []byte, width uint8) {
		var e Editor
		for _, press := range presses[:min(len(presses), 30)] {
			key := console.Key{Name: names[int(press)%len(names)]}
			if int(press)%len(names) < 2 {
				key.Text = text
			}
			e.Press(key)
		}
		lines, cursor := e.View("> ", 10+int(width), 5)
		if shown := strings.Join(lines, ""); len(lines) > 5 || cursor.Row >= len(lines) || strings.Contains(shown, "\x1b[2J") || strings.ContainsAny(shown, "\r\n\a") {
			t.Fatalf("got %q, with the cursor at %+v", lines, cursor)
		}
	})
}
