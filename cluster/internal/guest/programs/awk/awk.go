// Package awk runs the awk of one-liners: patterns, fields, arrays, control flow and the built-in functions.
// It has no functions of the user's, no getline, and no output but the standard streams.
//
// A program is compiled to closures, which call back to their host at every step so that time can pass.
package awk

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

const (
	maxString = 16 << 20
	maxItems  = 1 << 20
)

// Host is what a program needs of the process that runs it.
type Host struct {
	Stdout, Stderr io.Writer
	Env            []string
	// Step fails once the program has been killed.
	Step     func() error
	Random   func() float64
	Compile  func(pattern string) (*regexp.Regexp, error)
	Format   func(format string, next func() string) string
	Unescape func(string) string
}

// Program is a compiled program, with its variables.
type Program struct {
	Host
	begin, main, end []statement

	variables map[string]value
	arrays    map[string]map[string]value
	// fields[0] is the whole record.
	fields   []string
	patterns map[string]*regexp.Regexp

	status int
	exited bool
	err    error
}

// failure is the panic by which compiling and running stop. It never leaves the package.
type failure struct{ error }

func fail(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func (p *Program) catch() {
	switch caught := recover().(type) {
	case nil:
	case failure:
		p.err, p.exited = caught.error, true
	default:
		panic(caught)
	}
}

// New compiles a program.
func New(source string, host Host) (*Program, error) {
	p := &Program{
		Host: host, fields: []string{""}, patterns: map[string]*regexp.Regexp{}, arrays: map[string]map[string]value{"ENVIRON": {}},
		variables: map[string]value{"FS": text(" "), "OFS": text(" "), "ORS": text("\n"), "SUBSEP": text("\x1c"), "NR": number(0)},
	}
	for _, pair := range host.Env {
		name, content, _ := strings.Cut(pair, "=")
		p.arrays["ENVIRON"][name] = input(content)
	}
	func() {
		defer p.catch()
		(&parser{Program: p, rest: source}).program()
	}()
	return p, p.err
}

// Set assigns a variable, as -v does.
func (p *Program) Set(name, content string) { p.variables[name] = input(content) }

// Begin runs the BEGIN actions, and reports whether the program wants input.
func (p *Program) Begin() bool {
	p.run(p.begin)
	return !p.exited && len(p.main)+len(p.end) > 0
}

// Record runs the rules on a line, and reports whether the program wants more.
func (p *Program) Record(line string) bool {
	for _, counter := range []string{"NR", "FNR"} {
		p.variables[counter] = number(p.variables[counter].number + 1)
	}
	if !p.exited {
		p.run(append([]statement{func() jump { p.setField(0, line); return onward }}, p.main...))
	}
	return !p.exited
}

// End runs the END actions, and returns the exit status.
func (p *Program) End() (int, error) {
	if p.err == nil {
		p.run(p.end)
	}
	return p.status, p.err
}

func (p *Program) run(statements []statement) {
	defer p.catch()
	p.exited = sequence(statements)() == exit || p.exited
}

func (p *Program) step() {
	if err := p.Step(); err != nil {
		panic(failure{err})
	}
}

func (p *Program) pattern(source string) *regexp.Regexp {
	if p.patterns[source] == nil {
		compiled, err := p.Compile(source)
		if err != nil {
			panic(failure{errors.Join(errors.New("bad regex '"+source+"'"), err)})
		}
		compiled.Longest()
		p.patterns[source] = compiled
	}
	return p.patterns[source]
}

func (p *Program) array(name string) map[string]value {
	if p.arrays[name] == nil {
		p.arrays[name] = map[string]value{}
	}
	if len(p.arrays[name]) > maxItems {
		fail("out of memory")
	}
	return p.arrays[name]
}

func (p *Program) split(line, separator string) []string {
	switch {
	case separator == " " || line == "":
		return strings.Fields(line)
	case len(separator) == 1:
		return strings.Split(line, separator)
	}
	return p.pattern(separator).Split(line, -1)
}

func (p *Program) setField(i int, content string) {
	switch {
	case i < 0 || i > maxItems:
		fail("access to field %d", i)
	case i == 0:
		p.fields = append([]string{content}, p.split(content, p.variables["FS"].String())...)
	default:
		p.fields = append(p.fields, make([]string, max(i+1-len(p.fields), 0))...)
		p.fields[i] = content
		p.fields[0] = strings.Join(p.fields[1:], p.variables["OFS"].String())
	}
	p.variables["NF"] = number(float64(len(p.fields) - 1))
}

// value is a number, a string, or input that counts as a number if it looks like one. The zero value is both 0 and "".
type value struct {
	number float64
	text   string
	isText bool
}

func number(n float64) value { return value{number: n, text: formatNumber(n)} }

var leadingNumber = regexp.MustCompile(`^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)

func text(s string) value {
	if len(s) > maxString {
		fail("out of memory")
	}
	n, _ := strconv.ParseFloat(strings.TrimSpace(leadingNumber.FindString(s)), 64)
	return value{number: n, text: s, isText: true}
}

func input(s string) value {
	v := text(s)
	v.isText = s == "" || leadingNumber.FindString(s) != strings.TrimRight(s, " \t")
	return v
}

func truth(holds bool) value {
	if holds {
		return number(1)
	}
	return number(0)
}

func (v value) String() string { return v.text }

func (v value) holds() bool { return v.isText && v.text != "" || !v.isText && v.number != 0 }

func formatNumber(n float64) string {
	if n == float64(int64(n)) {
		return strconv.FormatInt(int64(n), 10)
	}
	return strconv.FormatFloat(n, 'g', 6, 64)
}
