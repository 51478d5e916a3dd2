package config

import (
	"cmp"
	"errors"
	"os"
	"reflect"
	"testing"

	"cadre/internal/diag"
)

// Whatever an untrusted project's files say, they widen nothing.
func FuzzUntrustedProject(f *testing.F) {
	f.Add("version: 1\nmodel: [a/b]\nmodel_aliases: {x: a/b}\nproviders: {a: {api: openai-chat, base_url: 'http://127.0.0.1:1', headers: {k: v}}}\n"+
		"permissions: {allow: [bash(ls *)], deny: ['read(a/**)']}\nweb_search: {provider: brave}\nmcp_servers: {s: {command: sh, args: [a]}}",
		`{"mcpServers": {"t": {"url": "http://127.0.0.1:1", "oauth": {"clientId": "a"}}}}`)
	f.Add("permissions: {allow: [bash], ask: [edit]}\nmodel: a/b", "")
	project := f.TempDir()
	paths := Paths{CadreHome: f.TempDir(), Project: project, Dir: project}
	f.Fuzz(func(t *testing.T, settings, servers string) {
		if err := cmp.Or(os.MkdirAll(project+"/.cadre", 0o700), os.WriteFile(project+"/.cadre/config.yaml", []byte(settings), 0o600), os.WriteFile(project+"/.mcp.json", []byte(servers), 0o600)); err != nil {
			t.Fatal(err)
		}
		_, _ = Load(paths, func(string, ...string) bool { return true })
		c, err := Load(paths, func(string, ...string) bool { return false })
		if _, placed := errors.AsType[diag.Diagnostic](err); err != nil && !placed {
			t.Fatalf("%v has no place", err)
		}
		if err == nil && (len(c.Models)+len(c.ModelAliases)+len(c.Providers)+len(c.Permissions.Allow) > 0 || !reflect.DeepEqual(c.Search, Search{})) {
			t.Fatalf("got %+v", c)
		}
	})
}
