package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// TestMCP runs the scripts with MCP servers. Those in mcp/formats run on every wire format.
func TestMCP(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	env := []string{"TOY=" + self, "TOY_URL=" + listenOn(t, toyOverHTTP()), "BROWSER=" + self + " browser"}
	t.Run("mcp", func(t *testing.T) { runScripts(t, "mcp", "anthropic", env...) })
	for format := range wireFormats {
		t.Run(format, func(t *testing.T) { runScripts(t, filepath.Join("mcp", "formats"), format, env...) })
	}
}

// TestWeb runs the scripts of the web tools, against two sites on loopback.
func TestWeb(t *testing.T) {
	site, other := listenOn(t, toySite()), listenOn(t, toySite())
	runScripts(t, "web", "anthropic", "SITE="+site, "OTHER="+other,
		"SITE_HOST="+strings.TrimPrefix(site, "http://"), "OTHER_HOST="+strings.TrimPrefix(other, "http://"))
}

func listenOn(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// browseIfAsked makes the test binary a browser whose user agrees to everything, when it is run as: BINARY browser URL
func browseIfAsked() {
	if len(os.Args) == 3 && os.Args[1] == "browser" {
		if resp, err := http.Get(os.Args[2]); err == nil {
			resp.Body.Close()
		}
		os.Exit(0)
	}
}

func toySite() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/page", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<html><h1>Welcome</h1><p>Some <b>news</b>.")
	})
	mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s body=%s key=%s.", r.Method, body, r.Header.Get("X-Key"))
	})
	mux.HandleFunc("/go", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.FormValue("to"), http.StatusFound) })
	mux.HandleFunc("/search", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"results":[{"title":"On %s"}]}`, r.FormValue("q"))
	})
	mux.HandleFunc("/res/v1/web/search", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"web":{"results":[{"title":"On %s","url":"https://a.test/","description":"Sent with %s"}]}}`, r.FormValue("q"), r.Header.Get("X-Subscription-Token"))
	})
	return mux
}

// toyOverHTTP serves /keyed to those with a header, and /private to those who log in. A first token has
// expired by the time that it is used, and a refresh token is good once.
func toyOverHTTP() http.Handler {
	var mu sync.Mutex
	issued, refreshable := 0, ""
	mux := http.NewServeMux()
	guarded := func(path, header string, accepts func(string) bool) {
		mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
			message, _ := io.ReadAll(r.Body)
			w.Header().Set("Content-Type", "application/json")
			if !accepts(r.Header.Get(header)) {
				w.WriteHeader(http.StatusUnauthorized)
			} else if reply := new(toyServer).answer(message); reply != nil {
				_, _ = w.Write(reply)
			} else {
				w.WriteHeader(http.StatusAccepted)
			}
		})
	}
	guarded("/keyed", "X-Key", func(value string) bool { return value == "open-sesame-123" })
	guarded("/private", "Authorization", func(value string) bool { return strings.HasPrefix(value, "Bearer access-") })
	mux.HandleFunc("/register", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, `{"client_id":"toy-client","token_endpoint_auth_method":"none"}`)
	})
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=agreed&state="+r.FormValue("state"), http.StatusFound)
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		life := 3600
		if r.FormValue("code") == "agreed" {
			life = 1
		} else if r.FormValue("refresh_token") != refreshable {
			http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
			return
		}
		issued++
		refreshable = fmt.Sprint("refresh-", issued)
		fmt.Fprintf(w, `{"access_token":"access-%d-%d","token_type":"bearer","refresh_token":%q,"expires_in":%[2]d}`, issued, life, refreshable)
	})
	return mux
}
