package search

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"cadre/internal/fsutil"
)

func goTreePatterns() []string {
	return []string{
		`func ParseDuration`, `ErrServerClosed = `, `func \(\w+ \*Builder\) Grow`, `type\s+WaitGroup\s+struct`,
		`(?i)defaultmaxidleconnsperhost = 2`, `func (NewTicker|AfterFunc)\(`, `[A-Z]\w+Exceeded error = `,
		`^func Levenshtein|^func EqualFold`, `ErrBadPattern = errors\.New`, `func gcBgMarkWorker\(`,
		`\w+Locked\(`, `(?i)session`, `TODO|FIXME|XXX|HACK`, `(?i)deadline|timeout|cancel|retry`, `\binterest\b`,
		`[a-z]{25}`, `^[ \t]+[A-Z]{12,}$`, `[0-9]{4}-[0-9]{2}-[0-9]{2}`, `(?i)привет`, `return nil, err`,
	}
}

func goTree(t testing.TB) string {
	out, err := exec.Command("go", "env", "GOROOT").Output()
	check(t, err)
	root, err := fsutil.Resolve(strings.TrimSpace(string(out)) + "/src")
	check(t, err)
	return root
}

func ripgrep(t testing.TB, root, pattern string) []string {
	cmd := exec.Command("rg", "--no-config", "--hidden", "--no-require-git", "--no-ignore-parent", "--crlf", "-n", "--null", "-e", pattern, root)
	out, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() != 1 {
		t.Fatal(err)
	}
	var places []string
	for line := range strings.Lines(string(out)) {
		if path, rest, ok := strings.Cut(line, "\x00"); ok {
			number, _, _ := strings.Cut(rest, ":")
			places = append(places, path+":"+number)
		}
	}
	return places
}

func grepTree(t testing.TB, memory *Memory, root, pattern string) []string {
	var places []string
	for r := range Grep(t.Context(), Tree{Root: root, Memory: memory}.Walk(t.Context()), Query{Pattern: compile(t, pattern)}) {
		check(t, r.Err)
		for _, line := range r.Lines {
			places = append(places, fmt.Sprint(r.Path, ":", line.Number))
		}
	}
	return places
}

func TestAgreesWithRipgrepOnGoTree(t *testing.T) {
	if os.Getenv("CADRE_TEST_RG") == "" {
		t.Skip("set CADRE_TEST_RG to compare with ripgrep")
	}
	root, memory := goTree(t), new(Memory)
	for _, pattern := range goTreePatterns() {
		got, want := grepTree(t, memory, root, pattern), ripgrep(t, root, pattern)
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Errorf("%s: only ours: %q; only ripgrep's: %q", pattern, without(got, want), without(want, got))
		}
	}
}

func without(all, sorted []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool {
		_, found := slices.BinarySearch(sorted, s)
		return found
	})
}

func BenchmarkGoTree(b *testing.B) {
	root := goTree(b)
	b.Run("walk", func(b *testing.B) {
		for b.Loop() {
			_ = slices.Collect(Tree{Root: root}.Walk(b.Context()))
		}
	})
	memory := new(Memory)
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			memory = new(Memory)
			grepTree(b, memory, root, "no such text")
		}
		b.ReportMetric(float64(memory.size.Load())/(1<<20), "remembered-MB")
	})
	for _, pattern := range goTreePatterns() {
		b.Run(pattern+"/unremembered", func(b *testing.B) {
			for b.Loop() {
				grepTree(b, nil, root, pattern)
			}
		})
		b.Run(pattern+"/remembered", func(b *testing.B) {
			for b.Loop() {
				grepTree(b, memory, root, pattern)
			}
		})
		if os.Getenv("CADRE_TEST_RG") != "" {
			b.Run(pattern+"/rg", func(b *testing.B) {
				for b.Loop() {
					ripgrep(b, root, pattern)
				}
			})
		}
	}
}
