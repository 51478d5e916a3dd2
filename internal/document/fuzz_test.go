package document

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

// checkPlaces holds every remark to a place that the file has.
func checkPlaces(t *testing.T, f *File) {
	for _, d := range f.Diagnostics {
		if d.Message == "" || d.Line < 0 || d.Column < 0 || d.Line > strings.Count(f.Text, "\n")+2 {
			t.Fatalf("%+v is nowhere in %q", d, f.Text)
		}
	}
}

// checkTree holds what was read without an error to mean the same once it is written as JSON.
func checkTree(t *testing.T, f *File, root *Node) {
	if checkPlaces(t, f); root == nil || f.Err() != nil {
		return
	}
	raw := root.Raw()
	if !json.Valid(raw) {
		t.Fatalf("%q gives %s", f.Text, raw)
	}
	if again := New("again", string(raw)); root.Kind == Map {
		if second := again.JSON().Raw(); again.Err() == nil && !bytes.Equal(raw, second) {
			t.Fatalf("%s reads back as %s", raw, second)
		}
	}
}

func FuzzFormats(f *testing.F) {
	f.Add("a: &x [1, 2.5e3, no, ~]\nb: {<<: {c: *x}}\nd: |\n  e\n")
	f.Add("{\"a\": [1, -0.5, null, \"\\u00e9\"], /* b */ \"c\": {},}")
	f.Add("\n0:|\n 0 ") // text that is nearly a number
	f.Add("a.b = 0x1F\n[[c]]\nd = {e = [1_000, inf, 1979-05-27]}\n[f.g]\nh = '''i'''\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(*File) *Node{(*File).YAML, (*File).JSON, (*File).TOML} {
			file := New("file", text)
			checkTree(t, file, parse(file))
		}
	})
}

func FuzzFrontMatter(f *testing.F) {
	f.Add("---\nname: a\nabout: b: c\n  d\n---\nThe prompt.\n")
	f.Add("<!-- a -->\n  ---\n  name：[a, b\n\tabout: \"x\n\nThe prompt.")
	f.Fuzz(func(t *testing.T, text string) {
		file := New("file.md", text)
		settings, body := file.FrontMatter(vocabulary{})
		checkTree(t, file, settings)
		if marks := func(s string) string { return strings.Join(strings.FieldsFunc(s, isBlank), "") }; !strings.HasSuffix(marks(file.Text), marks(body.Text)) {
			t.Fatalf("the body %q is not the end of %q", body.Text, file.Text)
		}
	})
}
