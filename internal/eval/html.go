package eval

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"

	"cadre/internal/plain"
	"cadre/internal/trace"
	"cadre/internal/view"
)

var (
	//go:embed page.js
	pageScript string
	//go:embed page.css
	pageStyle string
)

// The policy lets the page run its own script and style, and load nothing.
const pageFrame = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src '%s'; style-src '%s'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>cadre eval</title>
<style>%s</style>
<body>
<noscript>This page needs JavaScript.</noscript>
<script type="application/json" id="data">%s</script>
<script>%s</script>
`

// The page types hold a report already worded, so that the script only lays it out.
type (
	pageData struct {
		Title    string     `json:"title"`
		Verdict  string     `json:"verdict"`
		Subjects []*Summary `json:"subjects"`
		Figures  [][]string `json:"figures"`
		Cases    []pageCase `json:"cases"`
	}
	pageCase struct {
		Name string      `json:"name"`
		Task string      `json:"task"`
		Runs [][]pageRun `json:"runs"` // by subject
	}
	pageRun struct {
		Passed   bool         `json:"passed"`
		Error    string       `json:"error,omitempty"`
		Failures []Failure    `json:"failures,omitempty"`
		Figures  string       `json:"figures"`
		Phases   *trace.Phase `json:"phases,omitempty"`
		Answer   string       `json:"answer"`
		Diff     string       `json:"diff"`
	}
)

// HTML returns one page that needs nothing else. All that came from a model is JSON in it, and is only ever set as text.
func (r *Report) HTML() ([]byte, error) {
	data := pageData{Title: r.Title(), Verdict: r.Verdict(), Subjects: r.Subjects, Figures: r.figures(), Cases: []pageCase{}}
	models := []string{"model"}
	for _, s := range r.Subjects {
		models = append(models, s.Model)
	}
	data.Figures = append(data.Figures, models)
	for _, c := range r.Cases {
		shown := pageCase{Name: c.Name}
		for _, result := range c.Results {
			runs := []pageRun{}
			for _, run := range result.Runs {
				if runs = append(runs, showRun(run)); run.Trace != nil {
					shown.Task = string(run.Trace.Task)
				}
			}
			shown.Runs = append(shown.Runs, runs)
		}
		data.Cases = append(data.Cases, shown)
	}
	encoded, err := json.Marshal(data) // which escapes <, so that nothing can end the element
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
	}
	return fmt.Appendf(nil, pageFrame, hash(pageScript), hash(pageStyle), pageStyle, trace.Relative(string(encoded)), pageScript), err
}

func showRun(run *Run) pageRun {
	shown := pageRun{Passed: run.Passed, Error: run.Error, Failures: run.Failures, Figures: fmt.Sprintf("%s · %s · %s · %s",
		plain.Count(run.Turns, "turn"), plain.Count(run.Calls, "call"), view.Cost(run.CostUSD, run.Unpriced), view.Millis(run.MS))}
	if t := run.Trace; t != nil {
		shown.Phases, shown.Answer = t.Phases(t.Run), string(t.Run.Answer)
		for _, f := range t.Files {
			shown.Diff += string(f.Diff) + "\n"
		}
	}
	return shown
}
