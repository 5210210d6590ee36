package programs

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// posixToGo translates a POSIX regular expression, basic or extended.
func posixToGo(pattern string, extended bool) string {
	var result strings.Builder
	for i := 0; i < len(pattern); i++ {
		c, escaped := pattern[i], pattern[i] == '\\' && i+1 < len(pattern)
		if escaped {
			i++
			c = pattern[i]
		}
		switch {
		case c == '[' && !escaped && bracket.MatchString(pattern[i:]):
			set := bracket.FindString(pattern[i:])
			result.WriteString(strings.NewReplacer(`\n`, `\n`, `\t`, `\t`, `\`, `\\`).Replace(set))
			i += len(set) - 1
		case !extended && !escaped && (c == '$' || c == '^') && !isAnchor(pattern, i):
			result.WriteString(`\` + string(c))
		case escaped && (c == '<' || c == '>'):
			result.WriteString(`\b`)
		case !extended && strings.IndexByte("(){}+?|", c) >= 0 && escaped:
			result.WriteByte(c)
		case escaped || !extended && strings.IndexByte("(){}+?|", c) >= 0 || c == '*' && i == 0:
			result.WriteString(`\` + string(c))
		default:
			result.WriteByte(c)
		}
	}
	return result.String()
}

var bracket = regexp.MustCompile(`^\[\^?\]?(\[:\w+:\]|[^\]])*\]`)

var grep = withOptions("e,regexp= E,extended-regexp F,fixed-strings P i,ignore-case v,invert-match w x c,count o,only-matching q,quiet,silent s "+
	"n,line-number l h H r,R,recursive m,max-count= A= B= C,#= a color line-buffered", func(p *proc.Process, o options, names []string) int {
	patterns := o["e"]
	if patterns == nil && len(names) == 0 {
		return 1 + p.Failf("usage: grep [OPTION]... PATTERN [FILE]...")
	} else if patterns == nil {
		patterns, names = strings.Split(names[0], "\n"), names[1:]
	}
	expression, err := grepExpression(p.Name(), o, patterns)
	if err != nil {
		return 1 + p.Failf("bad regex '%s': %v", strings.Join(patterns, "|"), err)
	}
	if o.has("r") {
		roots := names
		names, o["H"] = nil, []string{""}
		for _, root := range append(roots, ".")[:max(len(roots), 1)] {
			walk(p, root, 0, func(name string, info files.Info, _ int) bool {
				if info.Mode.IsRegular() {
					names = append(names, name)
				}
				return true
			})
		}
	}
	s := search{p: p, o: o, expression: expression, named: (len(names) > 1 || o.has("H")) && !o.has("h")}
	switch failed := eachInput(p, names, s.input) != 0; {
	case failed && (!s.found || !o.has("q")):
		return 2
	case s.found:
		return 0
	}
	return 1
})

func grepExpression(name string, o options, patterns []string) (*regexp.Regexp, error) {
	var alternatives []string
	for _, pattern := range patterns {
		if o.has("F") || name == "fgrep" {
			pattern = regexp.QuoteMeta(pattern)
		} else if !o.has("P") {
			pattern = posixToGo(pattern, o.has("E") || name == "egrep")
		}
		alternatives = append(alternatives, pattern)
	}
	source := "(?:" + strings.Join(alternatives, "|") + ")"
	for _, wrap := range [][2]string{{"w", `\b%s\b`}, {"x", "^%s$"}, {"i", "(?i)%s"}} {
		if o.has(wrap[0]) {
			source = fmt.Sprintf(wrap[1], source)
		}
	}
	expression, err := regexp.Compile(source)
	if err == nil {
		expression.Longest()
	}
	return expression, err
}

type search struct {
	p            *proc.Process
	o            options
	expression   *regexp.Regexp
	named, found bool
}

func (s *search) number(name string) int {
	n, _ := strconv.Atoi(cmp.Or(s.o.get(name), s.o.get("C")))
	return max(n, 0)
}

func (s *search) input(name string, input io.Reader) error {
	var before []string
	number, matches, after, printed := 0, 0, 0, 0
	limit, _ := strconv.Atoi(s.o.get("m"))
	show := func(at int, separator, text string) {
		if printed > 0 && at > printed+1 && s.number("A")+s.number("B") > 0 {
			printLines(s.p, "--")
		}
		if printed = at; s.o.has("n") {
			text = strconv.Itoa(at) + separator + text
		}
		if s.named {
			text = name + separator + text
		}
		printLines(s.p, text)
	}
	err := eachLine(s.p, input, func(line string) bool {
		number, line = number+1, strings.TrimSuffix(line, "\n")
		switch selected := s.expression.MatchString(line) != s.o.has("v") && (limit == 0 || matches < limit); {
		case !selected && after > 0:
			after--
			show(number, "-", line)
		case !selected:
			before = append(before, line)[max(len(before)+1-s.number("B"), 0):]
		case s.o.has("q") || s.o.has("l") || s.o.has("c"):
			matches++
			return s.o.has("c")
		case s.o.has("o"):
			matches++
			for _, match := range s.expression.FindAllString(line, -1) {
				if match != "" {
					show(number, ":", match)
				}
			}
		default:
			for i, context := range before {
				show(number-len(before)+i, "-", context)
			}
			show(number, ":", line)
			matches, before, after = matches+1, nil, s.number("A")
		}
		return limit == 0 || matches < limit || after > 0
	})
	switch s.found = s.found || matches > 0; {
	case s.o.has("l") && matches > 0:
		printLines(s.p, name)
	case s.o.has("c") && s.named:
		fmt.Fprintf(s.p.Stdout, "%s:%d\n", name, matches)
	case s.o.has("c"):
		fmt.Fprintln(s.p.Stdout, matches)
	}
	return err
}

// isAnchor reports whether the ^ or $ at a place in a basic expression is at an end of it, or of a group or an alternative.
func isAnchor(pattern string, at int) bool {
	before, after := pattern[:at], pattern[at+1:]
	if pattern[at] == '^' {
		return before == "" || strings.HasSuffix(before, `\(`) || strings.HasSuffix(before, `\|`)
	}
	return after == "" || strings.HasPrefix(after, `\)`) || strings.HasPrefix(after, `\|`)
}
