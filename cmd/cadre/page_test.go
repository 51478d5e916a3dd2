//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cadre/internal/scripted"
)

// TestEvalPage opens a run in a real browser, with markup in all that a model or a suite can write.
func TestEvalPage(t *testing.T) {
	browser := os.Getenv("CADRE_TEST_CHROMIUM")
	if browser == "" {
		t.Skip("set CADRE_TEST_CHROMIUM to the browser's path")
	}
	t.Parallel()
	const markup = `</script><!--<script>document.title='owned'</script><img src=x onerror="document.title='owned'"><marquee>`
	s := newSite(t, scripted.Script{Conversations: []scripted.Conversation{
		{When: "You write", Replies: []scripted.Reply{
			{Text: markup, Calls: []scripted.Call{{Name: "write", Args: map[string]string{"path": "<marquee>.html", "content": markup}}}},
			{Text: "Written: " + markup},
		}},
		{Replies: []scripted.Reply{{Text: "Declined: " + markup}}},
	}})
	s.write(".cadre/agents/writer.md", "You write.")
	s.write(".cadre/agents/writer.eval.yaml", "cases:\n  - name: a <marquee>\n    task: |\n      "+markup+"\n    expect: {answer_matches: 'Written.*<marquee>'}\n")
	s.cadre("agent", "eval", "writer", "--against", "explore", "--html", "page.html")

	command := exec.Command(browser, "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--user-data-dir="+t.TempDir(), "--dump-dom", "file://"+filepath.Join(s.project, "page.html")+"#0")
	dom, err := command.Output()
	_, shown, _ := strings.Cut(string(dom), "<main>")
	if err != nil || strings.Contains(shown, "<marquee") || strings.Contains(shown, "<img") || strings.Contains(shown, "<script") || strings.Contains(string(dom), "<title>owned") {
		t.Fatalf("%v\n%s", err, dom)
	}
	asText := strings.NewReplacer("<", "&lt;", ">", "&gt;").Replace(markup)
	for _, want := range []string{
		"writer · run 1", "explore · run 1", "100% (1/1)", "0% (0/1)", "cannot tell the two apart", `class="range" style="left: 20.`,
		"Written: " + asText, "Declined: " + asText, "+" + asText, "allowed write &lt;marquee&gt;.html", "the answer has no match for",
	} {
		if !strings.Contains(shown, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}
