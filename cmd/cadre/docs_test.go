//go:build unix

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cadre/internal/scripted"
)

const repository = "../.."

// manual returns the text of each page, by its path from the repository's root.
func manual(t *testing.T) map[string]string {
	t.Helper()
	paths, err := filepath.Glob(repository + "/docs/*.md")
	if err != nil || len(paths) == 0 {
		t.Fatal("no pages: ", err)
	}
	pages := map[string]string{}
	for _, path := range append(paths, "README.md", "CONTRIBUTING.md", "examples/README.md") {
		path = strings.TrimPrefix(path, repository+"/")
		pages[path] = fileText(t, filepath.Join(repository, path))
	}
	return pages
}

// TestDocExamples follows each page as a reader would: it saves every block that comes after a file's name, and
// runs every line that calls cadre. The lines that build or test cadre itself are left to .ci/run.
func TestDocExamples(t *testing.T) {
	t.Parallel()
	block := regexp.MustCompile("(?ms)(?:`((?:~/)?\\.cadre/\\S+)`:\n\n)?^```(\\w*)\n(.*?)^```")
	call := regexp.MustCompile(`(?m)^(?:claude mcp add cadre -- )?((?:git diff \| )?cadre .*|cd .*)`)
	for page, text := range manual(t) {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			reader := newReader(t)
			for _, example := range block.FindAllStringSubmatch(text, -1) {
				switch path, language, body := example[1], example[2], example[3]; {
				case path != "":
					reader.save(path, body)
				case language == "sh":
					for _, line := range call.FindAllStringSubmatch(body, -1) {
						reader.follow(line[1])
					}
				case language == "yaml", language == "markdown":
					t.Errorf("this block cannot be tried, since no file's name comes before it:\n%s", body)
				case language == "json" && !json.Valid([]byte(body)):
					t.Errorf("this is not JSON:\n%s", body)
				}
			}
			if faults := reader.run("cadre agent lint"); faults != "No faults found.\n" || len(reader.model.Faults()) > 0 {
				t.Errorf("faults: %s%q", faults, reader.model.Faults())
			}
		})
	}
}

// A reader has a project, and a model that agrees with everything.
type reader struct {
	t         *testing.T
	model     *scripted.Server
	dir, home string
	// id is the latest conversation's.
	id string
}

func newReader(t *testing.T) *reader {
	r := &reader{t: t, dir: t.TempDir(), home: t.TempDir()}
	r.model = scripted.Start(scripted.Script{Conversations: []scripted.Conversation{
		{When: "JSON Schema", Replies: []scripted.Reply{{Text: `{"risk": "low"}`, Times: -1}}},
		{When: "Add a changelog", Replies: []scripted.Reply{{Calls: []scripted.Call{{Name: "write", Args: `{"path": "CHANGELOG", "content": "1.0"}`}}}}},
		{Replies: []scripted.Reply{{Text: "APPROVED", Times: -1}}},
	}})
	t.Cleanup(r.model.Close)
	r.run("git init -q")
	return r
}

func (r *reader) run(line string) string {
	r.t.Helper()
	env := append(modelEnv(r.model, r.home), "GEMINI_API_KEY="+scripted.Key, "GOOGLE_GEMINI_BASE_URL="+r.model.URL)
	output, code := runIn(r.t, r.dir, env, "exec 2>&1; "+line)
	if code != 0 {
		r.t.Fatalf("%s\nexit code %d:\n%s", line, code, output)
	}
	return output
}

func (r *reader) follow(line string) {
	r.t.Helper()
	if line == "cd examples/shop" {
		r.dir = copyOfExample(r.t)
		return
	}
	if strings.HasPrefix(line, "cadre agent eval") {
		line += " --min-pass-rate 0" // this model solves nothing
	}
	if match := regexp.MustCompile(`· id (\w+)`).FindStringSubmatch(r.run(strings.ReplaceAll(line, "3f9a1c07b2e4", r.id))); match != nil {
		r.id = match[1]
	}
}

func (r *reader) save(path, text string) {
	r.t.Helper()
	r.run("mkdir -p " + filepath.Dir(path))
	if inHome, ok := strings.CutPrefix(path, "~/"); ok {
		saveText(r.t, filepath.Join(r.home, inHome), text)
		return
	}
	saveText(r.t, filepath.Join(r.dir, path), text)
	r.run("git add . && git -c user.name=a -c user.email=a@example.com commit -qm saved")
}

// TestDocLinks holds that links and their anchors resolve, that the source files which a page names exist, and that the README lists every page.
func TestDocLinks(t *testing.T) {
	t.Parallel()
	pages := manual(t)
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	source := regexp.MustCompile("`((?:internal/[a-z/_]+|cmd/cadre|docs|packaging|bench)[\\w/.-]*)`")
	for page, text := range pages {
		if strings.HasPrefix(page, "docs/") && !strings.Contains(pages["README.md"], "("+page+")") {
			t.Errorf("the README does not list %s", page)
		}
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(filepath.Join(repository, target)); err != nil || match[2] != "" && !slices.Contains(anchorsOf(pages[target]), match[2]) {
				t.Errorf("%s: %s leads nowhere", page, match[0][1:])
			}
		}
		for _, match := range source.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(repository, match[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(text string) (anchors []string) {
	dropped := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile("(?m)^#+ (.*)|(?s)^```.*?^```").FindAllStringSubmatch(text, -1) {
		anchors = append(anchors, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}
