//go:build linux

package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"cadre/internal/scripted"
)

// A detail is a figure of cadre's, and perhaps one to hold beside it.
type detail struct {
	figure string
	ours   float64
	other  string
	theirs float64
}

func (b *bench) detailTable() table {
	t := table{{"Figure", "cadre", "Beside", "Its figure", "Ratio"}}
	for _, source := range []struct {
		name    string
		measure func(*site) []detail
	}{
		{"screen/ready", screenReady}, {"screen/echo", screenEcho}, {"replay", replayedTurn},
		{"package/workspace", snapshotAndShadow}, {"package/mcp", mcpCall}, {"package/provider", wireTurns},
	} {
		name := "details/" + source.name
		// The packages' benchmarks have no tiny size.
		if !b.picked.MatchString(name) || b.tiny && strings.HasPrefix(source.name, "package/") {
			continue
		}
		fmt.Fprintln(b.progress, name)
		var details []detail
		b.attempt(name, func() { b.visit(b.unlessTiny(2000), func(s *site) { details = source.measure(s) }) })
		for _, d := range details {
			row := []string{d.figure, number(d.ours), d.other, "", ""}
			if d.other != "" {
				row[3] = number(d.theirs)
			}
			if d.other != "" && d.ours > 0 {
				row[4] = fmt.Sprintf("%.1fx", d.theirs/d.ours)
			}
			t = append(t, row)
		}
	}
	return t
}

func (b *bench) unlessTiny(n int) int {
	if b.tiny {
		return 2
	}
	return n
}

func quantile(values []float64, percent int) float64 {
	slices.Sort(values)
	return values[len(values)*percent/100]
}

// screenReady times launch to the echo of a first key, and then watches the program do nothing.
func screenReady(s *site) []detail {
	programs, rest := []string{s.binary}, time.Duration(s.unlessTiny(1000))*time.Millisecond
	if s.claude != "" {
		programs = append(programs, s.claude)
		s.write("../.claude.json", fmt.Sprintf(`{"hasCompletedOnboarding":true,"customApiKeyResponses":{"approved":[%q]},"projects":{%q:{"hasTrustDialogAccepted":true}}}`,
			scripted.Key[len(scripted.Key)-20:], s.project))
		s.env = append(s.env, "HTTPS_PROXY="+s.model.URL, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1")
	}
	var ready, idle, peak [2][]float64
	for range s.unlessTiny(3) {
		for i, program := range programs {
			cost := s.onScreen(func(t *terminal) {
				t.echo()
				ready[i] = append(ready[i], ms(time.Since(t.launched)))
				time.Sleep(rest)
				before := t.cpuSoFar()
				time.Sleep(rest)
				idle[i] = append(idle[i], ms(max(t.cpuSoFar()-before, 0))/rest.Seconds())
			}, program)
			peak[i] = append(peak[i], cost.peakMB())
		}
	}
	medians := func(figure string, values [2][]float64) detail {
		if s.claude == "" {
			return detail{figure: figure, ours: quantile(values[0], 50)}
		}
		return detail{figure, quantile(values[0], 50), "Claude Code", quantile(values[1], 50)}
	}
	return []detail{medians("The screen: launch to the echo of a key, ms", ready), medians("The screen: peak memory, MB", peak), medians("The screen: CPU when idle, ms a second", idle)}
}

// screenEcho times keys, from their write to the terminal until they come back.
func screenEcho(s *site) []detail {
	measure := func(when, ready string) detail {
		var echoes []float64
		s.onScreen(func(t *terminal) {
			for t.press("Work\r", ready); len(echoes) < s.unlessTiny(100); t.press("\x7f", "") {
				time.Sleep(20 * time.Millisecond)
				echoes = append(echoes, ms(t.echo()))
			}
		}, s.binary)
		return detail{"A key's echo " + when + ", 95th percentile, ms", quantile(echoes, 95), "A frame at 60 Hz", 1000.0 / 60}
	}
	s.model.load(reads(s, s.size)...)
	afterTurns := measure("after "+count(s.size)+" turns", done)
	s.model.endless = true
	s.model.load(calls(32, "task", args{"prompt": "Talk"}))
	return []detail{afterTurns, measure("while 32 children stream", "32 running")}
}

func replayedTurn(s *site) []detail {
	s.size = s.unlessTiny(200)
	record(s)
	perTurn := func(measure func(*site) sample) float64 { return ms(s.typical(measure).cpu) / float64(s.size) }
	return []detail{{"A replayed turn, of " + count(s.size) + ": CPU, ms", perTurn(replay), "A scripted turn", perTurn(longRun)}}
}

// benchmarks runs some of a package's, and returns a function that finds a result by its benchmark and unit.
func (b *bench) benchmarks(pkg, pattern, benchtime string) func(name, unit string) float64 {
	printed := b.goTool("test", pkg, "-run", "^$", "-bench", pattern, "-benchtime", benchtime)
	return func(name, unit string) float64 {
		for line := range strings.Lines(printed) {
			if fields := strings.Fields(line); strings.HasPrefix(line, "Benchmark"+name) && slices.Contains(fields, unit) {
				return must(strconv.ParseFloat(fields[slices.Index(fields, unit)-1], 64))
			}
		}
		fail("no %s of %s in:\n%s", unit, name, printed)
		return 0
	}
}

func snapshotAndShadow(s *site) []detail {
	result := s.benchmarks("./internal/workspace", "^Benchmark(Snapshot|Shadow)$", "3x")
	return []detail{
		{"A snapshot of Go's standard library, ms", result("Snapshot", "snapshot-ms"), "`git status`", result("Snapshot", "status-ms")},
		{"A shadow of it, after the first, ms", result("Shadow", "shadow-ms"), "`git worktree add`", result("Shadow", "worktree-ms")},
	}
}

const nsPerMS = 1e6

func mcpCall(s *site) []detail {
	result := s.benchmarks("./internal/tools/mcp", "^BenchmarkCall$", "2000x")
	return []detail{{"A call to an MCP server, ms", result("Call/cadre", "ns/op") / nsPerMS, "The same over bare pipes", result("Call/bare", "ns/op") / nsPerMS}}
}

func wireTurns(s *site) (details []detail) {
	result := s.benchmarks("./internal/provider", "^BenchmarkTurn$/./^500KB$", "1000x")
	for _, f := range wireFormats() {
		details = append(details, detail{figure: "A request with 500 KB of history: " + f.title + ", ms", ours: result("Turn/"+f.api+"/", "ns/op") / nsPerMS})
	}
	return details
}
