//go:build linux

package main

import (
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// madeUpPeers has the shape of peerbench's table.
const madeUpPeers = `| workload | figure | cadre | claude | pi | best peer / cadre |
|---|---|---|---|---|---|
| start | launch to first request, ms | 1.0 | 30.0 | 20.0 | 20.0x |
| start | peak memory, MB | 2.0 | 10.0 | 20.0 | 5.0x |
| read | median per turn, ms | 0.5 | 1.0 | 2.0 | 2.0x |
| shell | median per turn, ms | 4.0 | 1.0 | 2.0 | 0.2x |
| grep | mean per turn, ms | 1.0 | 1.0 | 2.0 | 1.0x |
| fanout | time beyond the model's, ms | 10.0 | 1500.0 | - | 150.0x |
`

// TestEveryWorkload runs them at tiny sizes, and publishes the figures to copies of the real pages.
func TestEveryWorkload(t *testing.T) {
	pages := t.TempDir()
	read := func(name string) string { return string(must(os.ReadFile(filepath.Join(pages, name)))) }
	check(os.CopyFS(filepath.Join(pages, "docs"), os.DirFS("../docs")))
	check(os.WriteFile(filepath.Join(pages, "README.md"), must(os.ReadFile("../README.md")), 0o644))
	check(os.WriteFile(filepath.Join(pages, "peers.md"), []byte(madeUpPeers), 0o644))
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)

	var tables strings.Builder
	if err := run(t.Context(), options{tiny: true, source: "..", pages: pages, peers: filepath.Join(pages, "peers.md")}, &tables, io.Discard); err != nil {
		t.Fatal(err)
	}
	if left := must(os.ReadDir(scratch)); len(left) > 0 {
		t.Error("left behind:", left)
	}
	for page, wanted := range map[string][]string{
		performancePage: append(strings.Split(tables.String(), "\n\n"), "| 2 → 4 cases | agent eval |", "| cadre | Claude Code | pi | Ratio |", "\n## Taking the figures"),
		"README.md":     {"| Launch to first request | 1.0 ms | 20.0 ms |", "| 10.0 ms | 1,500 ms |\n\n<!-- /bench -->"},
		chartFile:       {">1,500 ms<"},
	} {
		for _, text := range wanted {
			if strings.Count(read(page), text) != 1 && text != "" {
				t.Errorf("%s does not have this once:\n%s", page, text)
			}
		}
	}
	if err := xml.Unmarshal([]byte(read(chartFile)), new(any)); err != nil {
		t.Error(err)
	}
}

func TestCacheReuse(t *testing.T) {
	b := &bench{ctx: t.Context(), scratch: t.TempDir(), options: options{source: "..", binary: filepath.Join(t.TempDir(), "cadre")}}
	b.goTool("build", "-o", b.binary, "./cmd/cadre")
	for _, f := range wireFormats() {
		b.attempt(f.title, func() {
			b.visit(0, func(s *site) {
				if turns, resume, siblings := cacheReuse(s, f); turns.tokens <= 95 || resume.tokens <= 99 || siblings.tokens <= 95 {
					fail("turns %s, resume %s, siblings %s", turns, resume, siblings)
				}
			})
		})
	}
	for _, err := range b.failures {
		t.Error(err)
	}
}
