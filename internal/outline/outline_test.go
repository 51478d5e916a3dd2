package outline

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line is parsed later, and wins
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// A sample is a file in testdata: source text, a line of dashes, and its outline.
type sample struct{ name, text, want string }

func samples(t testing.TB) (all []sample) {
	entries, err := os.ReadDir("testdata")
	if err != nil || len(entries) == 0 {
		t.Fatal("no samples:", err)
	}
	for _, e := range entries {
		data, err := os.ReadFile("testdata/" + e.Name())
		if err != nil {
			t.Fatal(err)
		}
		text, want, _ := strings.Cut(strings.ReplaceAll(string(data), "\r", ""), "-- outline --\n")
		all = append(all, sample{strings.TrimSuffix(e.Name(), ".txt"), text, want})
	}
	return all
}

func TestSamples(t *testing.T) {
	for _, s := range samples(t) {
		var got strings.Builder
		for _, d := range For(s.name).Definitions(s.text) {
			fmt.Fprintf(&got, "%s%d-%d %s\n", strings.Repeat("  ", d.Depth), d.Line, d.End, d.Head)
		}
		if got.String() != s.want {
			t.Errorf("%s:\n%s\nwant:\n%s", s.name, &got, s.want)
		}
	}
}

func TestDamagedTextGivesOrderedRangesWithinIt(t *testing.T) {
	all := samples(t)
	signs := strings.Split("{ } ( ) [ ] < > \" ' ` \\ / # @ ${ /* <<A = : , ; . \n func class interface", " ")
	rapid.Check(t, func(t *rapid.T) {
		for _, s := range all {
			text := s.text
			for range rapid.IntRange(1, 6).Draw(t, "changes") {
				from := rapid.IntRange(0, len(text)).Draw(t, "from")
				text = text[:from] + rapid.SampledFrom(signs).Draw(t, "sign") + text[rapid.IntRange(from, len(text)).Draw(t, "to"):]
			}
			checkRanges(t, s.name, text)
		}
	})
}

func BenchmarkDefinitions(b *testing.B) {
	for _, s := range samples(b) {
		for _, size := range []int{100 << 10, 1 << 20} {
			text := strings.Repeat(s.text, size/len(s.text))
			b.Run(fmt.Sprint(s.name, "/", size>>10, "KB"), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					For(s.name).Definitions(text)
				}
			})
		}
	}
}
