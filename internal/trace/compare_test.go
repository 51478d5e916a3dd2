package trace

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cadre/internal/event"
	"cadre/internal/plain"
	"cadre/internal/view"
)

func traceOf(calls []*Call) *Trace {
	run := &Run{ID: "agent001", Agent: "a", Status: event.Completed}
	for _, call := range calls {
		run.Steps = append(run.Steps, &Step{Type: Reply, Calls: []*Call{call}})
	}
	return &Trace{Run: run}
}

// someCall draws from few enough that a run repeats some.
var someCall = rapid.Custom(func(t *rapid.T) *Call {
	return &Call{
		Tool: rapid.SampledFrom([]string{"read", "bash", "grep"}).Draw(t, "tool"), Gate: Allowed,
		Args: fmt.Appendf(nil, `{"path":"%d"}`, rapid.IntRange(0, 5).Draw(t, "path")),
	}
})

func kinds(before, after *Trace) (found []Kind) {
	for _, line := range Compare(before, after, "") {
		if line.Kind != SameCall {
			found = append(found, line.Kind)
		}
	}
	return found
}

func TestOneEditIsOneDifference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		calls := rapid.SliceOfN(someCall, 0, 300).Draw(t, "calls")
		at := rapid.IntRange(0, len(calls)).Draw(t, "at")
		more := slices.Insert(slices.Clone(calls), at, someCall.Draw(t, "added"))
		changed := slices.Clone(more)
		changed[at] = &Call{Tool: more[at].Tool, Gate: Allowed, Args: []byte(`{"path":"new"}`)}
		for want, got := range map[Kind][]Kind{
			AddedCall: kinds(traceOf(calls), traceOf(more)), DroppedCall: kinds(traceOf(more), traceOf(calls)), ChangedCall: kinds(traceOf(more), traceOf(changed)),
		} {
			if len(got) != 1 || got[0] != want {
				t.Fatalf("got %v, want just %s", got, want)
			}
		}
	})
}

func TestARunThatIsCutShortDivergesWhereItEnds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		calls := rapid.SliceOfN(someCall, 1, 50).Draw(t, "calls")
		kept := rapid.IntRange(0, len(calls)-1).Draw(t, "kept")
		if first := NewReport(traceOf(calls), traceOf(calls[:kept]), nil, false).First; first.Turn != kept+1 {
			t.Fatalf("it diverges in turn %d", first.Turn)
		}
	})
}

func TestAlignmentKeepsEveryCallInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		runs := [2][]*Call{rapid.SliceOf(someCall).Draw(t, "before"), rapid.SliceOf(someCall).Draw(t, "after")}
		for _, line := range Compare(traceOf(runs[0]), traceOf(runs[1]), "") {
			for i, side := range []*Side{line.Before, line.After} {
				if side == nil {
					continue
				}
				if next := runs[i][0]; next.Tool != side.Tool || string(next.Args) != string(side.Args) {
					t.Fatalf("%s %s is out of order", side.Tool, side.Args)
				}
				runs[i] = runs[i][1:]
			}
		}
		if len(runs[0])+len(runs[1]) > 0 {
			t.Fatal("calls were left out")
		}
	})
}

func TestWhatIsNoDifference(t *testing.T) {
	made := func(answer Text, diff Text, args ...string) *Trace {
		step := &Step{Type: Reply}
		for i, a := range args {
			step.Calls = append(step.Calls, &Call{Tool: "task", Args: []byte(a), Gate: Allowed, Result: answer, MS: int64(i)})
		}
		return &Trace{Run: &Run{Steps: []*Step{step}, Answer: answer}, Files: []File{{Path: "a", Diff: diff}}}
	}
	before := made("See "+Shadow+"/a, by agent002.", "@@ -1 +1 @@\n x\n+y", `{"a":1,"resume":"agent002"}`, `{"path":"`+Temp+`/output-12.txt"}`, `{"prompt":"`+Copy("agent003")+`/b"}`)
	after := made("See a, by agent004.\n", "@@ -7 +7 @@\n z\n+y", `{"prompt":"b"}`, `{"resume":"agent004","a":1}`, `{"path":"`+Temp+`/output-345.txt"}`)
	if found := kinds(before, after); found != nil {
		t.Error(found)
	}
	after.Files[0].Diff += "y"
	if found := kinds(before, after); !slices.Equal(found, []Kind{OtherFile}) {
		t.Error(found)
	}
}

func TestPhasesFitTheTerminal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.SampledFrom([]rune("a 日本é")), 0, 200, -1).Draw(t, "text")
		var shown strings.Builder
		(&Trace{Run: &Run{Steps: []*Step{{Type: Reply, Text: Text(text)}}}}).Print(&shown, view.Page{Width: 80})
		for line := range strings.SplitSeq(shown.String(), "\n") {
			if plain.Width(line) > 80 {
				t.Fatal(line)
			}
		}
	})
}

// The file was written by the first release, and must open whole in every later one. Never change it.
const frozen = "testdata/version1.json"

func TestVersion1OpensWhole(t *testing.T) {
	read, err := Read(frozen)
	if err != nil {
		t.Fatal(err)
	}
	stored, _ := os.ReadFile(frozen)
	written, _ := json.Marshal(read)
	var was, is any
	if json.Unmarshal(stored, &was) != nil || json.Unmarshal(written, &is) != nil || !reflect.DeepEqual(was, is) {
		t.Errorf("it is now\n%s", written)
	}
}

func TestDamagedTracesAreRefusedOrSafeToShow(t *testing.T) {
	stored, _ := os.ReadFile(frozen)
	whole, _ := Read(frozen)
	path := filepath.Join(t.TempDir(), "trace.json")
	rapid.Check(t, func(t *rapid.T) {
		lines := strings.Split(string(stored), "\n")
		for range rapid.IntRange(1, 4).Draw(t, "edits") {
			i := rapid.IntRange(0, len(lines)-1).Draw(t, "line")
			if key, value, ok := strings.Cut(lines[i], ": "); ok && !strings.ContainsAny(value[len(value)-1:], "[{") {
				other := rapid.SampledFrom([]string{"null", `""`, "-1", "[]", "{}", "[null]", `"\u001b[2J\n"`}).Draw(t, "value")
				lines[i] = key + ": " + other + value[len(strings.TrimSuffix(value, ",")):]
			}
		}
		if os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600) != nil {
			t.Fatal("cannot write")
		}
		damaged, err := Read(path)
		if err != nil {
			return
		}
		var shown strings.Builder
		for _, show := range []func(io.Writer, view.Page){damaged.Print, NewReport(damaged, whole, Changes(damaged, whole), true).Print} {
			show(&shown, view.Page{Width: 30})
		}
		if strings.Contains(shown.String(), "\x1b") {
			t.Fatalf("%q", &shown)
		}
	})
}
