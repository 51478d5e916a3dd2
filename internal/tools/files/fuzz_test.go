package files

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// An edit, loose or not, changes the marks that it was asked to, and no others.
func FuzzSubstitute(f *testing.F) {
	f.Add("def f():\r\n    a = 1\r\n    b = 2\r\n", "\ta = 1\n\tb = 2", "\tif c:\n\t\ta = $1\n", false)
	f.Add("a\n  b\n\na\r\n", "a\n", "", true)
	marks := func(text string) string { return strings.Join(strings.Fields(text), "") }
	f.Fuzz(func(t *testing.T, text, old, replacement string, all bool) {
		if old == "" || !utf8.ValidString(text) || !utf8.ValidString(old) || !utf8.ValidString(replacement) {
			return
		}
		c, err := substitute(text, old, replacement, all)
		if err != nil {
			return
		}
		want := marks(text)
		for _, start := range slices.Backward(c.starts) {
			at := len(marks(text[:start]))
			rest, found := strings.CutPrefix(want[at:], marks(old))
			if want = want[:at] + marks(replacement) + rest; !found {
				t.Fatalf("%q is not at %d in %q", old, start, text)
			}
		}
		if marks(c.text) != want {
			t.Fatalf("%q for %q in %q gives %q", replacement, old, text, c.text)
		}
	})
}
