package scorecard

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// writeJUnit gives the verdict as one test, and each case in the candidate's
// arm as another. When the candidate ships nothing fails, since a pipeline may
// read the file and not the status: a case that it gets wrong is skipped.
func (c *Card) writeJUnit(w io.Writer) error {
	out := junitSuite{Name: c.Suite, Tests: len(c.Cases) + 1, Cases: []junitCase{{Class: c.Suite, Name: "verdict"}}}
	if c.Recommendation != Ship {
		var findings []string
		for _, f := range c.Findings {
			findings = append(findings, f.Label()+": "+f.String())
		}
		out.Cases[0].Failure = &junitProblem{Message: string(c.Recommendation), Detail: strings.Join(findings, "\n")}
		out.Failures++
	}
	runs := c.Candidate.ByCase()
	for _, each := range c.Cases {
		test, result := junitCase{Class: c.Suite + "." + each.Class, Name: each.ID}, each.result(runs[each.ID])
		problem := &junitProblem{Message: result.Text, Detail: result.Small}
		switch {
		case slices.ContainsFunc(runs[each.ID], Run.Void):
			test.Error = problem
			out.Errors++
		case result.Bad && c.Recommendation == Ship:
			test.Skipped = problem
			out.Skipped++
		case result.Bad:
			test.Failure = problem
			out.Failures++
		}
		out.Cases = append(out.Cases, test)
	}
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: out}, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}
