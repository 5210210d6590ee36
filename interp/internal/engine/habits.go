package engine

import "regexp"

// A habit is a way of writing that comes from Python, a shell or a web page, and that Starlark's parser refuses in
// words that do not help.
type habit struct{ pattern, advice string }

var habits = []habit{
	{"^\\s*```", "remove the Markdown fence"},
	{`[“”‘’]`, "use straight quotes"},
	{`[\x{a0}\x{3000}]`, "the line has a no-break or full-width space"},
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
	for _, h := range habits {
		if regexp.MustCompile(h.pattern).MatchString(line) {
			return "; " + h.advice
		}
	}
	return ""
}
