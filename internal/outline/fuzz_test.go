package outline

import (
	"strings"
	"testing"
)

func FuzzDefinitions(f *testing.F) {
	all := samples(f)
	for i, s := range all {
		f.Add(uint(i), s.text)
	}
	f.Fuzz(func(t *testing.T, language uint, text string) {
		checkRanges(t, all[language%uint(len(all))].name, text)
	})
}

// checkRanges holds the definitions to be in order, and within the text.
func checkRanges(t interface{ Fatalf(string, ...any) }, name, text string) {
	line, depth := 1, -1
	for _, d := range For(name).Definitions(text) {
		if d.Line < line || d.End < d.Line || d.End > strings.Count(text, "\n")+1 || d.Depth > depth+1 || strings.Contains(d.Head, "\n") {
			t.Fatalf("%s: %+v in %q", name, d, text)
		}
		line, depth = d.Line, d.Depth
	}
}
