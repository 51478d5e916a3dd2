package web

import (
	"net/url"
	"testing"
)

// Any page converts to text whose size is bounded by its own.
func FuzzPage(f *testing.F) {
	f.Add(`<title>a</title><base href=/b/><main><ul><li><a href=c>d</a><pre>e</pre></ul><table><tr><td colspan=3 rowspan=2>f<td><blockquote>g</table></main>`)
	f.Fuzz(func(t *testing.T, page string) {
		if text, _ := markdown(page, &url.URL{Scheme: "http", Host: "127.0.0.1"}); len(text) > 1<<16+100*len(page) {
			t.Fatalf("%q became %d bytes", page, len(text))
		}
	})
}
