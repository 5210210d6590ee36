package testreport

import (
	"encoding/xml"
	"fmt"
	"strings"
)

type counts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
}

type suites struct {
	XMLName xml.Name `xml:"testsuites"`
	counts
	Suites []*suite `xml:"testsuite"`
}

type suite struct {
	Name string `xml:"name,attr"`
	counts
	Cases []testCase `xml:"testcase"`
}

type testCase struct {
	Name  string `xml:"name,attr"`
	Class string `xml:"classname,attr"`
	Time  string `xml:"time,attr"`
	// Properties holds the test's assumptions.
	Properties *properties `xml:"properties"`
	Failure    *failure    `xml:"failure"`
	Output     string      `xml:"system-out,omitempty"`
}

type properties struct {
	All []property `xml:"property"`
}

type property struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type failure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns the XML that CI systems read, with a suite for each file.
func JUnit(entries []Entry) ([]byte, error) {
	var all suites
	for i, e := range entries {
		if i == 0 || entries[i-1].File != e.File {
			all.Suites = append(all.Suites, &suite{Name: e.File})
		}
		file := all.Suites[len(all.Suites)-1]
		c := testCase{Name: e.Name(), Class: e.File, Time: fmt.Sprintf("%.3f", e.Elapsed.Seconds()), Output: e.Output}
		if e.Assumptions != "" {
			c.Properties = &properties{}
		}
		for _, text := range e.assumptions() {
			c.Properties.All = append(c.Properties.All, property{Name: "assumption", Value: text})
		}
		if e.Err != nil {
			headline, _, _ := strings.Cut(e.Err.Error(), "\n")
			c.Failure = &failure{Message: headline, Text: e.failure()}
			file.Failures++
			all.Failures++
		}
		file.Cases = append(file.Cases, c)
		file.Tests++
		all.Tests++
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, text), err
}
