package eval

import (
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"cadre/internal/document"
)

// A suite that is accepted has named cases, and plants files only inside the project.
func FuzzSuite(f *testing.F) {
	f.Add("version: 1\nproject: {a/b.txt: c}\ncases:\n- name: d\n  task: e\n  files: {./f/../g: h}\n  expect: {answer_matches: i+}\n")
	f.Fuzz(func(t *testing.T, text string) {
		suite, err := Read(document.New("suite.yaml", text))
		if err != nil {
			return
		}
		for _, c := range suite.Cases {
			planted := slices.AppendSeq(slices.Collect(maps.Keys(c.Project)), maps.Keys(c.Files))
			if c.Name == "" || c.Task == "" || slices.ContainsFunc(planted, func(name string) bool { return !filepath.IsLocal(name) }) {
				t.Fatalf("got %+v", c)
			}
		}
	})
}
