package search

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// The oracle is package regexp. Needles, filters and the automaton must all agree with it.
func FuzzPattern(f *testing.F) {
	f.Add(`(?i)\bfunc (\w+|K{2,})$`, "a\nFUNC \u212ak\n", false)
	f.Add(`^[a-c]?needle(s|d)\B|é.`, "bneedles1\n\xffé\xfe", true)
	f.Fuzz(func(t *testing.T, expr, text string, ignoreCase bool) {
		pattern, err := Compile(expr, ignoreCase)
		if ignoreCase {
			expr = "(?i)" + expr
		}
		oracle, refused := regexp.Compile(expr)
		if err != nil || refused != nil || strings.ContainsAny(text, "\r\x00\ufeff") {
			return
		}
		want := 0
		for line := range strings.Lines(text) {
			if oracle.MatchString(strings.TrimSuffix(line, "\n")) {
				want++
			}
		}
		s, source := newScanner(t.Context(), Query{Pattern: pattern, Before: 1, After: 1}), strings.NewReader(text)
		size, err := fill(source, s.buffer)
		if check(t, s.searchText(source, size, err)); s.Count != want {
			t.Fatalf("%q is in %d lines of %q, and was found in %d", expr, want, text, s.Count)
		}
	})
}

// The sketch that spares most rules a match must never spare one that matches.
func FuzzIgnoreFile(f *testing.F) {
	f.Add("*.o\n!/a/**/[[:alpha:]x-z]?.O\nb\\ /\n", "a/b/cd.o", true)
	f.Fuzz(func(t *testing.T, text, name string, flag bool) {
		file, names := &ruleFile{rules: parseRules(text, flag)}, strings.Split(name, "/")
		if slices.Contains(names, "") {
			return
		}
		var want *rule
		for i := range file.rules {
			if file.rules[i].matches(names, flag) {
				want = &file.rules[i]
			}
		}
		if got := file.decisive(names, flag); got != want {
			t.Fatalf("%q under %q: got %+v, want %+v", name, text, got, want)
		}
	})
}

// An index that is cut short gives the start of its names, and never another name.
func FuzzIndex(f *testing.F) {
	entry := strings.Repeat("\x00", 62)
	f.Add("DIRC\x00\x00\x00\x02\x00\x00\x00\x02"+entry+"a\x00"+entry+"b\x00"+entry, uint(9))
	f.Add("DIRC\x00\x00\x00\x04\x00\x00\x00\x02"+entry+"\x00ab\x00"+entry+"\x01c\x00"+entry, uint(70))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, index string, cut uint) {
		whole := indexNames(put(t, dir, "index", index), 20)
		part := indexNames(put(t, dir, "index", index[:cut%uint(len(index)+1)]), 20)
		if len(part) > len(whole) || !slices.Equal(part, whole[:len(part)]) {
			t.Fatalf("the whole has %q, and a part %q", whole, part)
		}
	})
}

func FuzzGitConfigValue(f *testing.F) {
	f.Add(` a "b ; c" \t # d`)
	f.Fuzz(func(t *testing.T, text string) {
		configValue(text)
		quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `" # a remark`
		if got := configValue(quoted); got != text && utf8.ValidString(text) && !strings.ContainsAny(text, "\r\n") && text == strings.TrimSpace(text) {
			t.Fatalf("%s reads as %q", quoted, got)
		}
	})
}
