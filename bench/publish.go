//go:build linux

package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

const performancePage, chartFile = "docs/performance.md", "docs/performance.svg"

// peers is the table that peerbench prints: a workload, a figure, each program's value with cadre's first, and a ratio.
type peers table

func readPeers(path string) peers {
	var p peers
	for line := range strings.Lines(string(must(os.ReadFile(path)))) {
		if row, ok := strings.CutPrefix(line, "| "); ok {
			p = append(p, strings.Split(strings.TrimRight(row, " |\n"), " | "))
		}
	}
	if len(p) == 0 || len(p[0]) < 5 || p[0][2] != "cadre" || slices.ContainsFunc(p, func(row []string) bool { return len(row) != len(p[0]) }) {
		fail("%s does not hold peerbench's table of cadre and its peers", path)
	}
	titles := map[string]string{
		"workload": "Workload", "figure": "Figure", "best peer / cadre": "Ratio",
		"claude": "Claude Code", "codex": "Codex", "opencode": "OpenCode", "crush": "Crush",
	}
	for i, name := range p[0] {
		p[0][i] = cmp.Or(titles[name], name)
	}
	return p
}

type score struct {
	program string
	value   float64
}

// A headline is a row of the peers' table that the README and the chart show.
type headline struct {
	title, unit string
	ours        score
	others      []score // the best first
}

func (p peers) headline(title, workload, figure string) headline {
	at := slices.IndexFunc(p, func(row []string) bool { return row[0] == workload && strings.HasPrefix(row[1], figure) })
	if at < 0 {
		fail("peerbench's table lacks %q of %s", figure, workload)
	}
	row := p[at]
	_, unit, _ := strings.Cut(row[1], ", ")
	h := headline{title: title, unit: unit, ours: score{"cadre", must(strconv.ParseFloat(row[2], 64))}}
	for i := 3; i < len(row)-1; i++ {
		if row[i] != "-" {
			h.others = append(h.others, score{p[0][i], must(strconv.ParseFloat(row[i], 64))})
		}
	}
	if len(h.others) == 0 {
		fail("no peer has %q of %s", figure, workload)
	}
	slices.SortFunc(h.others, func(a, b score) int { return cmp.Compare(a.value, b.value) })
	return h
}

// show keeps the one decimal that peerbench gives.
func (h headline) show(s score) string {
	if s.value < 1 {
		return fmt.Sprintf("%.1f %s", s.value, h.unit)
	}
	return number(s.value) + " " + h.unit
}

func (b *bench) publishPeers(p peers) {
	headlines := []headline{
		p.headline("Launch to first request", "start", "launch to first request"),
		p.headline("Peak memory at start", "start", "peak memory"),
		p.headline("A turn that reads a file", "read", "median per turn"),
		p.headline("A turn that runs a command", "shell", "median per turn"),
		p.headline("A turn that searches a large tree", "grep", "mean per turn"),
		p.headline("32 sub-agents, beyond the model's time", "fanout", "time beyond"),
	}
	summary := table{{"", "cadre", "Best other"}}
	for _, h := range headlines {
		summary = append(summary, []string{h.title, h.show(h.ours), h.show(h.others[0])})
	}
	b.rewrite("README.md", "headline", summary.String())
	b.rewrite(performancePage, "peers", table(p).String())
	check(os.WriteFile(filepath.Join(b.pages, chartFile), []byte(chart(headlines)), 0o644))
}

// rewrite replaces what stands between a page's <!-- bench:NAME --> and the next <!-- /bench -->.
func (b *bench) rewrite(page, name, text string) {
	const end = "<!-- /bench -->"
	path, start := filepath.Join(b.pages, page), "<!-- bench:"+name+" -->"
	before, rest, _ := strings.Cut(string(must(os.ReadFile(path))), start)
	_, after, found := strings.Cut(rest, end)
	if !found {
		fail("%s lacks %s, or %s after it", page, start, end)
	}
	check(os.WriteFile(path, []byte(before+start+"\n\n"+text+"\n"+end+after), 0o644))
}

func (b *bench) machine() string {
	processor := runtime.GOARCH
	if name := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(must(os.ReadFile("/proc/cpuinfo"))); name != nil {
		processor = string(name[1])
	}
	kernel := regexp.MustCompile(`^\d+\.\d+`).Find(must(os.ReadFile("/proc/sys/kernel/osrelease")))
	return fmt.Sprintf("Taken on %d cores (%s), with Linux %s and %s. The binary is %.1f MB.\n",
		runtime.NumCPU(), processor, kernel, runtime.Version(), float64(must(os.Stat(b.binary)).Size())/1e6)
}
