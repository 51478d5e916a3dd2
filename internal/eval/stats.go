package eval

import "math"

// significance is the chance that we accept of calling a difference real when it is not.
const significance = 0.05

// wilson returns Wilson's 95% interval for a rate, which unlike the usual one holds for few runs and near 0% or 100%.
func wilson(passed, runs int) [2]float64 {
	if runs == 0 {
		return [2]float64{0, 1}
	}
	const z = 1.959964
	n, p := float64(runs), float64(passed)/float64(runs)
	centre, half, scale := p+z*z/(2*n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n)), 1+z*z/n
	return [2]float64{max((centre-half)/scale, 0), min((centre+half)/scale, 1)}
}

// exactTest is the exact, two-sided form of the Cochran-Mantel-Haenszel test, with a stratum for each
// case. It asks how often the first subject would get so far from its share of the passes, if each
// case's runs were dealt out at random. For one case it is Fisher's test; for one run each, the sign test.
func exactTest(cases [][2]Tally) (p float64, firstIsAhead bool) {
	chances, seen := []float64{1}, 0 // of each number of passes for the first, beyond those it cannot avoid
	for _, c := range cases {
		runs, others, passes := c[0].judged(), c[1].judged(), c[0].Passed+c[1].Passed
		least, most := max(passes-others, 0), min(passes, runs)
		if least == most {
			continue
		}
		next := make([]float64, len(chances)+most-least)
		for k := least; k <= most; k++ {
			chance := math.Exp(logChoose(runs, k) + logChoose(others, passes-k) - logChoose(runs+others, passes))
			for sum, before := range chances {
				next[sum+k-least] += before * chance
			}
		}
		chances, seen = next, seen+c[0].Passed-least
	}
	var below, above float64
	for sum, chance := range chances {
		if sum <= seen {
			below += chance
		}
		if sum >= seen {
			above += chance
		}
	}
	return min(2*min(below, above), 1), above < below
}

func logChoose(n, k int) float64 {
	logFactorial := func(n int) float64 { value, _ := math.Lgamma(float64(n + 1)); return value }
	return logFactorial(n) - logFactorial(k) - logFactorial(n-k)
}
