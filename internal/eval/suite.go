// Package eval measures agents on suites of cases, and reports what the runs can and cannot show.
package eval

import (
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cadre/internal/document"
)

// suiteVersion is the newest format of eval files that this program reads.
const suiteVersion = 1

// maxCases is far above real use.
const maxCases = 20_000

// A Suite is one eval file.
type Suite struct {
	// Path is a label for a built-in suite.
	Path string
	// Digest is the same for all who have the same file.
	Digest string
	Cases  []*Case
}

// A Case is one task, and what must come of it.
type Case struct {
	Name, Task string
	// Project, if not nil, stands in for the user's. Files are planted on top.
	Project, Files map[string]string
	Expect         Expectation
}

// Read parses an eval file. Its error is a diag.Diagnostic.
func Read(f *document.File) (*Suite, error) {
	s := &Suite{Path: f.Path, Digest: fmt.Sprintf("%.8x", sha256.Sum256([]byte(f.Text)))}
	root := f.YAML()
	root.CheckVersion(suiteVersion)
	var shared Case
	var cases []*document.Node
	root.Fields([]string{"version", "description", "project", "files", "cases"}, func(key string, value *document.Node) {
		switch {
		case key == "project":
			shared.Project = readFiles(value, nil)
		case key == "files":
			shared.Files = readFiles(value, nil)
		case key != "cases" || value.Kind == document.Null:
		case value.Kind != document.List:
			value.Fail("cases must be a list", "start each case with a dash: - name: finds-the-bug")
		case len(value.Children) > maxCases:
			value.Fail(fmt.Sprintf("the suite has more than the limit of %d cases", maxCases), "divide it")
		default:
			cases = value.Children
		}
	})
	named := map[string]*document.Node{}
	for _, n := range cases {
		c := readCase(n, shared)
		if earlier := named[strings.ToLower(c.Name)]; earlier != nil && c.Name != "" {
			n.Get("name").Fail(fmt.Sprintf("the case on line %d is named %q too", earlier.Line, c.Name), "give each case its own name")
		}
		s.Cases, named[strings.ToLower(c.Name)] = append(s.Cases, c), n
	}
	if len(cases) == 0 && f.Err() == nil {
		root.Fail("the suite has no cases", "add cases: [{name: greets, task: Say hello, expect: {answer_matches: ello}}]")
	}
	return s, f.Err()
}

func readCase(n *document.Node, c Case) *Case {
	n.Fields([]string{"name", "description", "task", "project", "files", "expect"}, func(key string, value *document.Node) {
		switch key {
		case "name":
			c.Name = value.Word()
		case "task":
			c.Task = value.Prose()
		case "project":
			c.Project = readFiles(value, c.Project)
		case "files":
			c.Files = readFiles(value, c.Files)
		case "expect":
			c.Expect = readExpectation(value)
		}
	})
	switch expect := n.Get("expect"); {
	case c.Name == "":
		n.Fail("the case has no name", "add name: WORDS")
	case c.Task == "":
		n.Fail("the case has no task", "add task: WHAT THE AGENT IS TO DO")
	case expect == nil || len(expect.Children) == 0:
		n.Fail("the case expects nothing", "add expect, with one of "+strings.Join(expectationKeys(), ", "))
	}
	return &c
}

// readFiles adds a map from paths to contents to the files that all cases share.
func readFiles(n *document.Node, shared map[string]string) map[string]string {
	files := map[string]string{}
	if n.Kind == document.List || n.Kind == document.Scalar {
		n.Fail(n.Name()+" must map each path to its content", `write PATH: "CONTENT", or PATH: | with the content on the lines below`)
		return files
	}
	for _, entry := range n.Entries() {
		name := cleanPath(entry.Key.Text)
		_, repeated := files[name]
		switch inGit := slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git"); {
		case name == "." || inGit || !filepath.IsLocal(name):
			entry.Key.Fail(fmt.Sprintf("%q is not a path for a file in the project", entry.Key.Text), "give a relative path, outside .git")
		case entry.Kind == document.List || entry.Kind == document.Map:
			entry.Fail("a file's content must be text", "put it in quotes, or write | and put it on the lines below")
		case repeated:
			entry.Key.Fail(name+" is given twice", "remove one")
		}
		files[name] = entry.Text
	}
	for name, content := range shared {
		if _, replaced := files[name]; !replaced {
			files[name] = content
		}
	}
	return files
}

func cleanPath(written string) string {
	return path.Clean(strings.ReplaceAll(strings.TrimSpace(written), `\`, "/"))
}
