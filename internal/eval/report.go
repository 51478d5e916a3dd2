package eval

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"cadre/internal/document"
	"cadre/internal/trace"
)

const (
	reportName    = "cadre eval result"
	reportVersion = 1
)

// A Report is the result of an eval, or of one shard. Its JSON is a stored format.
type Report struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Suite   string `json:"suite"`
	Digest  string `json:"suite_digest"`
	Repeat  int    `json:"repeat"`
	Shard   Shard  `json:"shard"`
	// Unfinished counts the runs that an interruption left out.
	Unfinished int `json:"unfinished,omitempty"`
	// Subjects holds the agent, and then any that it is held against.
	Subjects   []*Summary    `json:"subjects"`
	Comparison *Comparison   `json:"comparison,omitempty"`
	Cases      []*CaseReport `json:"cases"`
}

// A Shard is every Of-th case, from number Index on. Both count from 1.
type Shard struct {
	Index int `json:"index"`
	Of    int `json:"of"`
}

// An Identity says what was measured.
type Identity struct {
	Label  string `json:"label"`
	Agent  string `json:"agent"`
	Model  string `json:"model"`
	Digest string `json:"agent_digest"`
}

// A Summary is how one subject did on all the cases.
type Summary struct {
	Identity
	Tally
	PassRate float64 `json:"pass_rate"`
	// Interval bounds the pass rate with 95% confidence.
	Interval [2]float64 `json:"pass_rate_interval"`
	// CostUSD and MS are totals.
	CostUSD  float64 `json:"cost_usd"`
	Unpriced bool    `json:"unpriced,omitempty"`
	MS       int64   `json:"duration_ms"`
}

// A Tally counts runs. One that the provider broke off says nothing of the agent, and is only among the Errors.
type Tally struct {
	Passed int `json:"passed"`
	Failed int `json:"failed"`
	Errors int `json:"errors"`
}

func (t Tally) judged() int { return t.Passed + t.Failed }

func (t *Tally) add(run *Run) {
	switch {
	case run.Error != "":
		t.Errors++
	case run.Passed:
		t.Passed++
	default:
		t.Failed++
	}
}

// A Comparison weighs the first subject against the second.
type Comparison struct {
	// P is the chance of a gap this wide, if each case were as hard for one as for the other.
	P float64 `json:"p_value"`
	// Better is the label of the one that passes more often. It is empty unless the runs show that.
	Better string `json:"better,omitempty"`
}

// A CaseReport is how each subject did on one case.
type CaseReport struct {
	// Index is the case's place in the suite, from 0.
	Index   int      `json:"index"`
	Name    string   `json:"name"`
	Results []Result `json:"results"`
}

// A Result is one subject's runs of one case.
type Result struct {
	Tally
	Runs []*Run `json:"runs"`
}

// A Run is one attempt.
type Run struct {
	Passed   bool      `json:"passed"`
	Failures []Failure `json:"failures,omitempty"`
	Error    string    `json:"error,omitempty"`
	trace.Figures
	Trace *trace.Trace `json:"trace,omitempty"`
}

// A Failure is an expectation that was not met.
type Failure struct {
	Message string     `json:"message"`
	Output  trace.Text `json:"output,omitempty"`
}

// sumUp works out all that follows from the runs.
func (r *Report) sumUp() {
	var strata [][2]Tally
	for i, s := range r.Subjects {
		*s = Summary{Identity: s.Identity}
		for _, c := range r.Cases {
			result := &c.Results[i]
			result.Tally = Tally{}
			for _, run := range result.Runs {
				result.add(run)
				s.add(run)
				s.CostUSD, s.Unpriced, s.MS = s.CostUSD+run.CostUSD, s.Unpriced || run.Unpriced, s.MS+run.MS
			}
			if i == 1 {
				strata = append(strata, [2]Tally{c.Results[0].Tally, result.Tally})
			}
		}
		s.PassRate, s.Interval = float64(s.Passed)/float64(max(s.judged(), 1)), wilson(s.Passed, s.judged())
	}
	if r.Comparison = nil; len(r.Subjects) > 1 {
		p, firstIsAhead := exactTest(strata)
		r.Comparison = &Comparison{P: p}
		if p < significance && firstIsAhead {
			r.Comparison.Better = r.Subjects[0].Label
		} else if p < significance {
			r.Comparison.Better = r.Subjects[1].Label
		}
	}
}

// Passes reports whether the first subject reached a pass rate, with every run finished. One that broke off counts against it.
func (r *Report) Passes(rate float64) bool {
	s := r.Subjects[0]
	return r.Unfinished == 0 && float64(s.Passed) >= rate*float64(s.judged()+s.Errors)-1e-9
}

// Merge joins the reports of all the shards of one eval.
func Merge(paths []string) (*Report, error) {
	format := document.Format{Name: reportName, Version: reportVersion, Remake: "make one for each shard with `cadre agent eval NAME --shard I/N --json`"}
	var whole *Report
	files := map[int]string{} // by shard
	for _, path := range paths {
		part := new(Report)
		if err := format.Read(path, part); err != nil {
			return nil, err
		}
		err := part.check()
		if err == nil && whole != nil {
			err = whole.differsFrom(part, paths[0])
		}
		if earlier := files[part.Shard.Index]; err == nil && earlier != "" {
			err = fmt.Errorf("it is shard %d, and so is %s", part.Shard.Index, earlier)
		}
		if err != nil {
			return nil, format.Fault(path, err.Error())
		}
		if files[part.Shard.Index] = path; whole == nil {
			whole = part
		} else {
			whole.Cases = append(whole.Cases, part.Cases...)
		}
	}
	for i := 1; i <= whole.Shard.Of; i++ {
		if files[i] == "" {
			return nil, fmt.Errorf("shard %d of %d is missing, so the result would leave out its cases; give the files of all the shards", i, whole.Shard.Of)
		}
	}
	slices.SortFunc(whole.Cases, func(a, b *CaseReport) int { return cmp.Compare(a.Index, b.Index) })
	whole.Shard = Shard{1, 1}
	whole.sumUp()
	return whole, nil
}

func (r *Report) differsFrom(other *Report, path string) error {
	what := ""
	switch {
	case r.Digest != other.Digest:
		what = "another suite"
	case r.Shard.Of != other.Shard.Of:
		what = "another number of shards"
	case r.Repeat != other.Repeat:
		what = "another --repeat"
	case !slices.EqualFunc(r.Subjects, other.Subjects, func(a, b *Summary) bool { return a.Identity == b.Identity }):
		what = "another agent or model"
	default:
		return nil
	}
	return fmt.Errorf("it was run with %s than %s", what, path)
}

// check makes sure that a decoded report is whole.
func (r *Report) check() error {
	switch {
	case r.Unfinished > 0:
		return fmt.Errorf("the shard was stopped with %d runs to go", r.Unfinished)
	case r.Shard.Index < 1 || r.Shard.Index > r.Shard.Of:
		return errors.New("shard is missing, or out of range")
	case len(r.Subjects) < 1 || len(r.Subjects) > 2 || slices.Contains(r.Subjects, nil):
		return errors.New("subjects must hold one or two")
	}
	for i, c := range r.Cases {
		if c == nil || len(c.Results) != len(r.Subjects) {
			return fmt.Errorf("cases[%d] lacks a result for each subject", i)
		}
		for j, result := range c.Results {
			if len(result.Runs) != r.Repeat || slices.Contains(result.Runs, nil) {
				return fmt.Errorf("cases[%d].results[%d] lacks some of its runs", i, j)
			}
			for k, run := range result.Runs {
				if run.Trace == nil {
					continue
				}
				if err := run.Trace.Check(); err != nil {
					return fmt.Errorf("cases[%d].results[%d].runs[%d].trace: %w", i, j, k, err)
				}
			}
		}
	}
	return nil
}
