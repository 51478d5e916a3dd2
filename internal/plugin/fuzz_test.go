package plugin

import (
	"path/filepath"
	"slices"
	"testing"

	"cadre/internal/fsutil"
)

// A manifest that is accepted has a plain name, and points only into its own folder.
func FuzzManifest(f *testing.F) {
	f.Add(`{"name":"a","version":1,"agents":["./b/../c"],"skills":"./d","commands":"${CLAUDE_PLUGIN_ROOT}/e","hooks":{"Stop":[]},"mcpServers":"./f.json"}`)
	f.Add(`{"name":"a","agents":"./b"}`)
	dir := must(fsutil.Resolve(f.TempDir()))
	f.Fuzz(func(t *testing.T, text string) {
		if err := fsutil.Replace(filepath.Join(dir, manifestFile), []byte(text)); err != nil {
			t.Fatal(err)
		}
		p := Store{}.Read(dir, "given")
		outside := slices.ContainsFunc(slices.Concat(p.Agents, p.Commands, p.Skills), func(name string) bool { return !fsutil.Within(dir, name) })
		if p.Err() == nil && (outside || !filepath.IsLocal(p.Name) || filepath.Base(p.Name) != p.Name) {
			t.Fatalf("got %+v", p)
		}
	})
}
