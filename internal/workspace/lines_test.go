package workspace

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMergeLines(t *testing.T) {
	for _, c := range [][4]string{ // base, ours, theirs, result
		{"a b", "A b", "a B", "A B"},
		{"a b", "a x b", "a B", "a x B"},
		{"a b", "a B", "a b x", "a B x"},
		{"a b c", "a c", "a c d", "a c d"},
		{"a", "a x", "a y", "a < x = y >"},
		{"a b c", "a c", "a B c", "a < = B > c"},
		{"a b c d", "X c d", "a Y d", "< X c = a Y > d"},
		{"a", "h x t", "h y t", "h < x = y > t"},
	} {
		for _, end := range []string{"\n", "\r\n"} {
			text := strings.NewReplacer(" ", end, "<", "<<<<<<< project", "=", "=======", ">", ">>>>>>> other").Replace
			got, clashes := mergeLines(text(c[0]+" "), text(c[1]+" "), text(c[2]+" "), "other")
			if want := text(c[3] + " "); got != want || clashes != strings.Contains(want, "<") {
				t.Errorf("%q gives %q, %v", c, got, clashes)
			}
		}
	}
}

func TestHundredsOfEditsStayApart(t *testing.T) {
	var base, ours, theirs, want strings.Builder
	for i := range 3000 {
		byUs, byThem := map[bool]string{true: "ours"}[i%10 == 0], map[bool]string{true: "theirs"}[i%10 == 5]
		for text, word := range map[*strings.Builder]string{&base: "", &ours: byUs, &theirs: byThem, &want: byUs + byThem} {
			fmt.Fprint(text, i, word, "\n}\n")
		}
	}
	if got, clashes := mergeLines(base.String(), ours.String(), theirs.String(), ""); clashes || got != want.String() {
		t.Error("they do not merge")
	}
	if n := len(editsBetween(base.String(), ours.String())); n != 300 {
		t.Errorf("a patch has %d edits", n)
	}
}

func TestMergeLinesOfAnyText(t *testing.T) {
	text := rapid.StringMatching("([a-f]?\n){0,12}a?")
	rapid.Check(t, func(t *rapid.T) {
		base, ours, theirs := text.Draw(t, "base"), text.Draw(t, "ours"), text.Draw(t, "theirs")
		for _, sides := range [][2]string{{base, ours}, {ours, base}, {ours, ours}} {
			if got, clashes := mergeLines(base, sides[0], sides[1], ""); got != ours || clashes {
				t.Fatalf("%q gives %q", sides, got)
			}
		}
		got, clashes := mergeLines(base, ours, theirs, "")
		swapped, clashesToo := mergeLines(base, theirs, ours, "")
		if clashes != clashesToo || !clashes && got != swapped {
			t.Fatalf("%q, but with the sides swapped %q", got, swapped)
		}
		for _, letter := range strings.Split("abcdef", "") {
			if !strings.Contains(base, letter) && strings.Contains(ours+theirs, letter) && !strings.Contains(strings.ReplaceAll(got, "project", ""), letter) {
				t.Fatalf("%s is lost from %q", letter, got)
			}
		}
	})
}
