package eval

import (
	"encoding/json"
	"math"
	"os"
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

func TestKnownValues(t *testing.T) {
	near := func(a, b float64) bool { return math.Abs(a-b) < 1e-4 }
	if got := wilson(81, 263); !near(got[0], 0.2553) || !near(got[1], 0.3662) { // Newcombe's first example
		t.Error(got)
	}
	win := [2]Tally{{Passed: 1}, {Failed: 1}}
	for _, c := range []struct {
		name  string
		cases [][2]Tally
		p     float64
	}{
		{"Fisher's tea tasting", [][2]Tally{{{Passed: 3, Failed: 1}, {Passed: 1, Failed: 3}}}, 34.0 / 70},
		{"six wins in a sign test", [][2]Tally{win, win, win, win, win, win, {{Passed: 1}, {Passed: 1}}}, 2.0 / 64},
		{"errors are no evidence", [][2]Tally{{{Passed: 50}, {Errors: 50}}}, 1},
	} {
		if p, _ := exactTest(c.cases); !near(p, c.p) {
			t.Errorf("%s: p is %g, not %g", c.name, p, c.p)
		}
	}
}

// Over every outcome that two equal agents can have, those called different are at most as likely as promised.
func TestEqualAgentsAreSeldomCalledDifferent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rates, repeat := rapid.SliceOfN(rapid.Float64Range(0, 1), 1, 2).Draw(t, "rates"), rapid.IntRange(1, 7).Draw(t, "repeat")
		var alarms func(cases [][2]Tally) float64
		alarms = func(cases [][2]Tally) (chance float64) {
			if len(cases) == len(rates) {
				if p, _ := exactTest(cases); p < significance {
					return 1
				}
				return 0
			}
			binomial := func(k int) float64 {
				rate := rates[len(cases)]
				return math.Exp(logChoose(repeat, k)) * math.Pow(rate, float64(k)) * math.Pow(1-rate, float64(repeat-k))
			}
			for a := range repeat + 1 {
				for b := range repeat + 1 {
					chance += binomial(a) * binomial(b) * alarms(append(cases, [2]Tally{{Passed: a, Failed: repeat - a}, {Passed: b, Failed: repeat - b}}))
				}
			}
			return chance
		}
		if chance := alarms(nil); chance > significance {
			t.Fatalf("the chance of a false alarm is %g", chance)
		}
	})
}

// The file was written by the first release, and must open whole in every later one. Never change it.
func TestVersion1OpensWhole(t *testing.T) {
	const frozen = "testdata/version1.json"
	read, err := Merge([]string{frozen})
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
