package engine

import (
	"regexp"

	"github.com/starkube/starkube/internal/pasted"
)

// A habit is a way of writing that comes from Python or a shell, and that Starlark's parser refuses in
// words that do not help.
type habit struct{ pattern, advice string }

var habits = []habit{
	{`^\s*(\$ )?(kubectl|k|helm) [a-z-]`, `in a script, write kubectl("get pods") or sh("...")`},
	{`^\s*(import|from) \w`, "json, math, time and yaml need no import, and load() reads other files"},
	{`^\s*assert [^.]`, "write assert.true(x) or assert.eq(x, y)"},
	{`^\s*(try|except|raise)\b`, "there are no exceptions; see catch() and fail()"},
	{`\bf["']`, `there are no f-strings; use "%s" % x or "{}".format(x)`},
	{` is (not )?(None|True|False)\b`, "use == or !="},
	{`^\s*(get|describe|delete) [a-z]`, `builtins are called as in get("pods")`},
}

// advice returns what to add to the syntax error of a line.
func advice(line string) string {
	if fault := pasted.Advice(line); fault != "" {
		return "; " + fault
	}
	for _, h := range habits {
		if regexp.MustCompile(h.pattern).MatchString(line) {
			return "; " + h.advice
		}
	}
	return ""
}
