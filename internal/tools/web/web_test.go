package web

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cadre/internal/config"
	"cadre/internal/policy"
	"cadre/internal/tool"
)

// A world is a made-up network. Whatever is dialled, the connection goes to one server on loopback.
type world struct {
	Network
	tools   []tool.Tool
	dialled []string
	// names gives each lookup of a name the next of its answers, or else the last.
	names map[string][]string
	allow []policy.Rule
}

func newWorld(t *testing.T, handler http.HandlerFunc) *world {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	w := &world{names: map[string][]string{"a.test": {"203.0.113.1"}, "b.test": {"203.0.113.2"}, "inner.test": {"10.0.0.1"}}}
	w.Lookup = func(_ context.Context, _, host string) (addrs []netip.Addr, _ error) {
		answers := w.names[host]
		if len(answers) == 0 {
			return nil, errors.New("no such host")
		}
		w.names[host] = answers[min(1, len(answers)-1):]
		for text := range strings.FieldsSeq(answers[0]) {
			addrs = append(addrs, netip.MustParseAddr(text))
		}
		return addrs, nil
	}
	w.Dial = func(_ context.Context, _, address string) (net.Conn, error) {
		if w.dialled = append(w.dialled, address); strings.HasPrefix(address, "203.0.113.99") {
			return nil, errors.New("no route")
		}
		return net.Dial("tcp", server.Listener.Addr().String())
	}
	w.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	return w
}

// call makes a call in Auto mode, under the real gate. It returns the text or the error.
func (w *world) call(name, args string) string {
	if w.tools == nil {
		w.tools = New(w.Network)
	}
	t := w.tools[slices.IndexFunc(w.tools, func(t tool.Tool) bool { return t.Spec.Name == name })]
	plan, err := t.Prepare(tool.Env{}, json.RawMessage(args))
	reach := func(_ context.Context, site policy.Site, sends bool) error {
		gate := policy.NewGate(policy.Setting{Permissions: policy.Permissions{Allow: w.allow}})
		if d := gate.Judge(policy.Authority{Mode: policy.Auto}, policy.Action{Tool: name, Kind: t.Kind, Site: site, Sends: sends}); d.Verdict != policy.Allow {
			return errors.New("refused: " + d.Reason)
		}
		return nil
	}
	var output tool.Output
	if err == nil {
		err = reach(context.Background(), plan.Action.Site, plan.Action.Sends)
	}
	if err == nil {
		output, err = plan.Run(context.Background(), tool.Grant{Reach: reach})
	}
	if err != nil {
		return err.Error()
	}
	return output.Text
}

func (w *world) fetch(address string) string {
	text := w.call("webfetch", fmt.Sprintf(`{"url":%q}`, address))
	return text
}

func expect(t *testing.T, got string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		bare, negated := strings.CutPrefix(pattern, "!")
		if regexp.MustCompile(bare).MatchString(got) == negated {
			t.Errorf("want %s in %.600q", pattern, got)
		}
	}
}

func echoOrRedirect(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if code, err := strconv.Atoi(r.URL.Path[1:]); err == nil {
		http.Redirect(w, r, r.URL.Query().Get("to"), code)
	} else if r.URL.Path == "/loop" {
		http.Redirect(w, r, "/loop", http.StatusFound)
	} else {
		fmt.Fprintf(w, "%s %s body=%s auth=%s.", r.Method, r.Host, body, r.Header.Get("Authorization"))
	}
}

func TestOnlyJudgedAddressesAreDialled(t *testing.T) {
	for address, want := range map[string]string{
		"http://A.test./x":                            "GET a.test .* dialled 203.0.113.1:80$",
		"http://inner.test/":                          "refused.*10.0.0.1.* dialled $",
		"http://a.test@inner.test/":                   "refused.* dialled $",
		"http://１０。０.0.1/":                            "refused.* dialled $",
		"http://[::ffff:10.0.0.1]/":                   "refused.* dialled $",
		"http://167772161/":                           "refused.* dialled $",
		"http://a.test/302?to=http://inner.test:81/":  "refused.* dialled 203.0.113.1:80$",
		"http://a.test/302?to=http://10.0.0.1/":       "redirects to .*refused.* dialled 203.0.113.1:80$",
		"http://a.test/302?to=file:///x":              "not an http or https address",
		"http://a.test/loop":                          "gave up after 10 redirects",
		"http://turncoat.test/x":                      "GET .* dialled 203.0.113.1:80$",
		"http://turncoat.test/302?to=/x":              "refused.* dialled 203.0.113.1:80$",
		"http://both.test/x":                          "refused.* dialled 203.0.113.99:80$",
		"http://nowhere.test/":                        "cannot reach nowhere.test: no such host",
		"http://*.test/":                              "no valid host",
		"http://a.test:99999/":                        "no valid port",
		"http://a.test/" + strings.Repeat("x", 9_000): "over the limit",
	} {
		w := newWorld(t, echoOrRedirect)
		w.names["turncoat.test"], w.names["both.test"], w.names["167772161"] = []string{"203.0.113.1", "10.0.0.1"}, []string{"fd00::1 203.0.113.99"}, []string{"10.0.0.1"}
		expect(t, w.fetch(address)+" dialled "+strings.Join(w.dialled, " "), want)
	}
	w := newWorld(t, echoOrRedirect)
	w.allow = []policy.Rule{{Tool: "webfetch", Pattern: "10.0.0.1"}}
	expect(t, w.fetch("http://inner.test/x"), "GET inner.test")
}

func TestRedirectsKeepOnlyWhatTheyShould(t *testing.T) {
	for path, want := range map[string]string{
		"307?to=/x": "POST a.test body=hi auth=secret", "303?to=/x": "GET a.test body= auth=secret",
		"307?to=http://b.test/x": `POST b.test body=hi auth=\.`, "302?to=http://a.test:81/x": `GET a.test:81 body= auth=\.`,
		"302?to=http://b.test/302?to=http://a.test/x": `GET a.test body= auth=\.`,
	} {
		text := newWorld(t, echoOrRedirect).call("http_request", `{"url":"http://a.test/`+path+`","method":"post","body":"hi","headers":{"authorization":"secret"}}`)
		expect(t, text, "Redirected to", "HTTP 200 OK", want)
	}
}

func TestAMovedAddressKeepsItsMethod(t *testing.T) {
	for code, want := range map[string]string{"301": "DELETE a.test", "302": "DELETE a.test", "303": "GET a.test"} {
		expect(t, newWorld(t, echoOrRedirect).call("http_request", `{"url":"http://a.test/`+code+`?to=/x","method":"DELETE"}`), want)
	}
}

func TestCallsAsModelsWriteThem(t *testing.T) {
	w := newWorld(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.RequestURI) })
	expect(t, w.call("webfetch", `{"url":"http://a.test/a b?q=é \"x\"&r=%20+","prompt":"p","format":"text","timeout":30}`), `^/a%20b\?q=%C3%A9%20%22x%22&r=%20\+$`)
}

func TestWhatCountsAsSending(t *testing.T) {
	for args, want := range map[string]bool{
		``: false, `,"method":"get"`: false, `,"method":"HEAD"`: true, `,"body":"x"`: true, `,"headers":{"x-http-method-override":"DELETE"}`: true,
	} {
		// A network with no parts shows that nothing is looked up.
		if plan, err := New(Network{})[1].Prepare(tool.Env{}, []byte(`{"url":"a.test"`+args+`}`)); err != nil || plan.Action.Sends != want {
			t.Errorf("%s: got %+v, %v", args, plan.Action, err)
		}
	}
}

func TestAProxyDoesNotDefeatTheGuard(t *testing.T) {
	var asked []string
	w := newWorld(t, func(w http.ResponseWriter, r *http.Request) {
		asked = append(asked, r.Method+" "+r.RequestURI)
		http.Error(w, "from the proxy", http.StatusTeapot)
	})
	w.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: "10.9.9.9:3128"})
	expect(t, w.fetch("https://inner.test/"), "refused.*private")
	expect(t, w.fetch("https://nowhere.test/"), "refused.*proxy")
	expect(t, w.fetch("http://a.test/"), "refused.*proxy")
	w.fetch("https://a.test/")
	w.allow = []policy.Rule{{Tool: "webfetch", Pattern: "*.test"}}
	expect(t, w.fetch("http://nowhere.test/x"), "from the proxy")
	expect(t, w.fetch("http://inner.test/"), "refused.*private")
	expect(t, strings.Join(asked, ", "), "^CONNECT a.test:443, GET http://nowhere.test/x$")
}

func TestContent(t *testing.T) {
	var picture, bomb bytes.Buffer
	_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 3, 2)))
	packer := gzip.NewWriter(&bomb)
	_, _ = packer.Write(bytes.Repeat([]byte("€"), 20<<20))
	packer.Close()
	padding := strings.Repeat("x ", 1000)
	for _, c := range []struct {
		kind, body string
		want       []string
	}{
		{"text/html", `<title>T</title><nav>menu</nav><main><script>code()</script><a href="../up?a=1">up</a><img alt=i src="data:image/png;base64,AAAA">` +
			`<pre><code class="language-go">a &lt; b</code></pre><table><tr><th>k<th>v<tr><td>1<td>2</table>`,
			[]string{`^Title: T`, `\[up\]\(http://a.test/up\?a=1\)`, "```go\na < b", `\| 1 \| 2 \|`, "!menu|code\\(|AAAA"}},
		{"text/html; charset=iso-8859-1", "caf\xe9", []string{"café"}},
		{"text/html", "<meta charset=shift_jis>\x93\xfa\x96\x7b", []string{"日本"}},
		{"text/plain", padding + "café", []string{"café$"}},
		{"text/plain", "\xff\xfeh\x00i\x00", []string{"^hi$"}},
		{"application/json", `{"a":"<b>"}`, []string{`^{"a":"<b>"}$`}},
		{"text/html", "<script>all()</script>", []string{"no text"}},
		{"text/html", "<main hidden>old</main><nav>menu</nav><main>new</main>", []string{"^new$"}},
		{"text/html", "<main>one</main><main>two</main>", []string{"one", "two"}},
		{"text/html", "<main> </main><article>story</article>", []string{"^story$"}},
		{"text/html", "<body><noscript><p>a <b>post</b></p></noscript><textarea>a  paste</textarea>", []string{`a \*\*post\*\*`, "a  paste"}},
		{"text/html", "<p>List&lt;a_b_c&gt; [1] *x* <code>&amp;lt;</code>", []string{"^List<a_b_c> \\[1\\] \\*x\\* `&lt;`$"}},
		{"deflate", "x\x9cabc", []string{"compressed with deflate"}},
		{"application/pdf", "%PDF-1.4", []string{"neither text nor an image"}},
		{"image/png", picture.String(), []string{"PNG image, 3x2"}},
		{"gzip", bomb.String(), []string{"first 5 MB", "€€€\n.Bytes 0-\\d+ of 524\\d{4}"}},
		{"text/html", strings.Repeat("<div>", 100_000), []string{"cannot be converted"}},
		{"text/html", strings.Repeat("<blockquote>", 500) + strings.Repeat("<p>x", 500), []string{"!Continue"}},
		{"text/html", "<table><tr><td colspan=999999 rowspan=999999>" + strings.Repeat("<td>x", 2000) + strings.Repeat("<tr><td>y", 200), []string{"!of \\d{6}"}},
	} {
		w := newWorld(t, func(w http.ResponseWriter, _ *http.Request) {
			if w.Header().Set("Content-Type", c.kind); !strings.Contains(c.kind, "/") {
				w.Header().Set("Content-Encoding", c.kind)
			}
			_, _ = io.WriteString(w, c.body)
		})
		expect(t, w.fetch("http://a.test/dir/page"), c.want...)
	}
}

func TestPagesJoinUp(t *testing.T) {
	next := regexp.MustCompile(`\n\[Bytes \d+-\d+ of \d+\. Continue with offset=(\d+)\.\]$`)
	var whole string
	w := newWorld(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, whole) })
	rapid.Check(t, func(t *rapid.T) {
		whole = "." + strings.Repeat(rapid.StringMatching(`[a€😀\n]{1,9}`).Draw(t, "unit"), rapid.IntRange(0, 9000).Draw(t, "times"))
		w.dialled = nil
		joined := ""
		for offset := "0"; offset != ""; {
			text := w.call("webfetch", `{"url":"http://a.test/","offset":`+offset+`}`)
			if joined, offset = joined+strings.ToValidUTF8(next.ReplaceAllString(text, ""), "?"), ""; next.MatchString(text) {
				offset = next.FindStringSubmatch(text)[1]
			}
		}
		if joined != whole || len(w.dialled) != 1 {
			t.Fatalf("%d requests gave %d bytes of %d", len(w.dialled), len(joined), len(whole))
		}
	})
	text := w.call("http_request", `{"url":"http://a.test/","method":"POST","offset":5}`)
	expect(t, text, "no answer is kept")

	whole = strings.Repeat("x", 2*pageBytes)
	w.call("http_request", `{"url":"http://a.test/","method":"POST","body":"one"}`)
	expect(t, w.call("http_request", `{"url":"http://a.test/","method":"POST","body":"one","offset":5}`), "xxx")
	expect(t, w.call("http_request", `{"url":"http://a.test/","method":"POST","body":"two","offset":5}`), "no answer is kept")
}

func TestAStalledAnswerEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	w := newWorld(t, func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		cancel()
		<-r.Context().Done()
	})
	req, _ := request{method: http.MethodGet, header: http.Header{}}.to("http://a.test/")
	if _, err := w.follow(ctx, req, func(context.Context, policy.Site, bool) error { return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestSearchServices(t *testing.T) {
	for _, c := range []struct{ service, answer, request, want string }{
		{config.Brave, `{"web":{"results":[{"title":"T","url":"U","description":"it&#x27;s"}]}}`, `GET /res/v1/web/search\?.*q=a\+%22b%22 token=K auth= $`, "^1. T\nU\nit's$"},
		{config.Brave, `{"type":"search"}`, "", "No results"},
		{config.Tavily, `{"results":[{"title":"T","url":"U","content":"C"}]}`, `POST /search token= auth=Bearer K {"query":"a \\"b\\"","max_results":10}`, "^1. T\nU\nC$"},
		{config.SearXNG, `{"results":[{"title":"T","url":"U","content":"C"}]}`, `GET /search\?format=json&q=a`, "^1. T\nU\nC$"},
		{config.SearXNG, `{"results":[],"unresponsive_engines":[["one","timeout"]]}`, "", "engines did not answer.*timeout"},
		{config.SearXNG, "403", "", "add json to search.formats"},
		{config.Tavily, "401", "", "check the key in KEY"},
		{config.Brave, "302", "", "HTTP 302"},
		{config.Brave, "<html>", "", "check web_search.base_url"},
	} {
		w := newWorld(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			expect(t, fmt.Sprintf("%s %s token=%s auth=%s %s", r.Method, r.RequestURI, r.Header.Get("X-Subscription-Token"), r.Header.Get("Authorization"), body), c.request)
			if code, err := strconv.Atoi(c.answer); err == nil {
				http.Redirect(w, r, "http://b.test/", code)
			}
			_, _ = io.WriteString(w, c.answer)
		})
		w.tools = []tool.Tool{NewSearch(w.Network, config.Search{Service: c.service, BaseURL: "http://a.test/", APIKeyEnv: "KEY"}, "K")}
		text := w.call("web_search", `{"query":"a \"b\""}`)
		expect(t, text, c.want)
	}
}

func TestTLSChecksTheNameAndNotTheAddress(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only there does SSL_CERT_FILE set the roots")
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Proto) }))
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	roots := filepath.Join(t.TempDir(), "roots.pem")
	if err := os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SSL_CERT_FILE", roots) // no other test gets as far as a certificate, which would load the system's
	w := newWorld(t, nil)
	w.names["example.com"] = w.names["a.test"]
	w.Dial = func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("tcp", server.Listener.Addr().String())
	}
	expect(t, w.fetch("example.com"), "^HTTP/2.0$")
	expect(t, w.fetch("a.test"), "certificate is valid for")
}
