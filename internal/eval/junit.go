package eval

import (
	"encoding/xml"
	"fmt"

	"cadre/internal/plain"
)

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suite struct {
		junitCounts
		Cases []junitCase `xml:"testcase"`
	} `xml:"testsuite"`
}

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitCase struct {
	Name    string      `xml:"name,attr"`
	Class   string      `xml:"classname,attr"`
	Time    string      `xml:"time,attr"`
	Failure *junitFault `xml:"failure"`
	Error   *junitFault `xml:"error"`
}

type junitFault struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns a test for each case, which fails if any of its runs did. What the agent was
// held against is left out, since its failures are not the project's.
func (r *Report) JUnit() ([]byte, error) {
	seconds := func(ms int64) string { return fmt.Sprintf("%.3f", float64(ms)/1000) }
	subject := r.Subjects[0]
	var all junitSuites
	counts := junitCounts{Name: subject.Label, Tests: len(r.Cases), Time: seconds(subject.MS)}
	for _, c := range r.Cases {
		result, ms := c.Results[0], int64(0)
		for _, run := range result.Runs {
			ms += run.MS
		}
		test := junitCase{Name: plain.Visible(c.Name), Class: subject.Label, Time: seconds(ms)}
		fault := &junitFault{fmt.Sprintf("%d of %s passed", result.Passed, plain.Count(r.Repeat, "run")), plain.Visible(result.explain(100))}
		if result.Failed > 0 {
			test.Failure, counts.Failures = fault, counts.Failures+1
		} else if result.Passed < r.Repeat {
			test.Error, counts.Errors = fault, counts.Errors+1
		}
		all.Suite.Cases = append(all.Suite.Cases, test)
	}
	all.junitCounts, all.Suite.junitCounts = counts, counts
	encoded, err := xml.MarshalIndent(all, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, encoded), err
}
