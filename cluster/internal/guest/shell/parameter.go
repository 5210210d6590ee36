package shell

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

// parameter is what ${...} names, before its operator: one text, or the items of a list.
type parameter struct {
	name      string
	subscript string
	items     []string
	// list is "@" or "*" for a list.
	list string
}

func (p parameter) isSet() bool { return len(p.items) > 0 }

func (p parameter) text() string { return strings.Join(p.items, " ") }

func (sh *shell) parameterNamed(name, subscript string) parameter {
	p := parameter{name: name, subscript: subscript}
	if name == "@" || name == "*" {
		sh.noteExpansion(name, variable{})
		p.items, p.list = sh.params, name
		return p
	}
	variable := sh.lookUp(name)
	sh.noteExpansion(name, variable)
	switch {
	case subscript == "@" || subscript == "*":
		p.items, p.list = variable.values(), subscript
	case subscript != "":
		if value, ok := variable.at(sh.keyOf(variable, subscript)); ok {
			p.items = []string{value}
		}
	default:
		if value, ok := variable.at("0"); ok {
			p.items = []string{value}
		}
	}
	return p
}

// cutSubscript takes "name[subscript]" apart.
func cutSubscript(text string) (name, subscript string) {
	name, subscript, found := strings.Cut(text, "[")
	if !found || !strings.HasSuffix(subscript, "]") {
		return text, ""
	}
	return name, strings.TrimSuffix(subscript, "]")
}

func (sh *shell) subscript(index syntax.ArithmExpr) string {
	word, _ := index.(*syntax.Word)
	return sh.literal(word)
}

// indirect is ${!...}: the names with a prefix, the keys of an array, or the parameter that another names.
func (sh *shell) indirect(param *syntax.ParamExp, p parameter) parameter {
	switch {
	case param.Names != 0:
		p.list = param.Names.String()
		p.items = slices.DeleteFunc(slices.Sorted(maps.Keys(sh.all())), func(name string) bool {
			return !strings.HasPrefix(name, p.name)
		})
	case p.subscript == "@" || p.subscript == "*":
		p.items = sh.lookUp(p.name).keys()
	case !p.isSet():
		sh.reject("%s: invalid indirect expansion", p.name)
	default:
		name, subscript := cutSubscript(p.text())
		if _, err := strconv.ParseUint(name, 10, 64); err != nil && !syntax.ValidName(name) && len(name) != 1 {
			sh.reject("%s: invalid variable name", p.text())
		}
		return sh.parameterNamed(name, subscript)
	}
	return p
}

func (sh *shell) expandParameter(param *syntax.ParamExp, q quoting) []piece {
	if name := param.Param.Value; len(name) > 1 && name[0] == '$' {
		sh.reject(sh.wording("syntax error: bad substitution%.0s", "Bad substitution%.0s", "%s: bad substitution"), name)
		return nil
	}
	p := sh.parameterNamed(param.Param.Value, sh.subscript(param.Index))
	if param.Excl {
		p = sh.indirect(param, p)
	}
	if param.Exp != nil && strings.ContainsAny(param.Exp.Op.String(), "-+=?") {
		return sh.expandDefault(param.Exp, p, q)
	}
	if !p.isSet() && p.list == "" && sh.options["nounset"] && !sh.mayBeSetByImage(p.name) {
		sh.reportUnset(p, sh.wording("parameter not set", "parameter not set", "unbound variable"))
	}
	switch {
	case param.Length && p.list != "":
		p = parameter{items: []string{strconv.Itoa(len(p.items))}}
	case param.Length:
		p.items = []string{strconv.Itoa(sh.lengthOf(p.text()))}
	case param.Slice != nil:
		p.items = sh.slice(param.Slice, p)
	case param.Repl != nil:
		p.items = changed(p.items, sh.replacer(param.Repl))
	case param.Exp != nil:
		p.items = changed(p.items, sh.operator(param.Exp))
	}
	return sh.piecesOf(p, q)
}

func (sh *shell) lengthOf(text string) int {
	if sh.dialect == dash {
		return len(text)
	}
	return utf8.RuneCountInString(text)
}

func changed(items []string, change func(string) string) (result []string) {
	for _, item := range items {
		result = append(result, change(item))
	}
	return result
}

func (sh *shell) piecesOf(p parameter, q quoting) (pieces []piece) {
	if p.list == "" {
		return []piece{{text: p.text(), kind: q.result()}}
	}
	glue := " "
	if p.list == "*" || sh.dialect != bash {
		_, size := utf8.DecodeRuneInString(sh.separators())
		glue = sh.separators()[:size]
	}
	if p.list == "*" && q.result() == quoted {
		return []piece{{text: strings.Join(p.items, glue), kind: quoted}}
	}
	for i, item := range p.items {
		if i > 0 {
			pieces = append(pieces, piece{text: glue, kind: separator})
		}
		pieces = append(pieces, piece{text: item, kind: q.result()})
	}
	return pieces
}

func (sh *shell) reportUnset(p parameter, problem string) {
	name, status := p.name, sh.failureStatus()
	if p.subscript != "" {
		name += "[" + p.subscript + "]"
	}
	if sh.dialect == bash && problem == "unbound variable" && !syntax.ValidName(p.name) {
		name = "$" + name
	}
	if sh.dialect == bash && sh.options["c"] && !sh.options["errexit"] && sh.pid == sh.p.PID {
		status = 127
	}
	sh.fatal(status, "%s: %s", name, problem)
}

// expandDefault is ${a-b}, ${a+b}, ${a=b} and ${a?b}. With a colon, an empty value counts as none.
func (sh *shell) expandDefault(exp *syntax.Expansion, p parameter, q quoting) []piece {
	operator, colon := strings.CutPrefix(exp.Op.String(), ":")
	missing := !p.isSet() && (p.list == "" || sh.dialect == bash) || colon && p.text() == ""
	switch {
	case operator == "+" && missing:
		return []piece{{kind: q.result()}}
	case operator != "+" && !missing:
		return sh.piecesOf(p, q)
	}
	operand := sh.expandOperand(exp.Word, q)
	switch operator {
	case "?":
		problem := "parameter not set"
		if colon {
			problem = sh.wording("parameter not set or null", "parameter not set or null", "parameter null or not set")
		}
		sh.reportUnset(p, cmp.Or(joined(operand), problem))
	case "=":
		if !syntax.ValidName(p.name) {
			sh.reject(sh.wording("%s: bad variable name", "%s: bad variable name", "$%s: cannot assign in this way"), p.name)
			return nil
		}
		sh.setAt(p.name, p.subscript, joined(operand), false)
		return []piece{{text: joined(operand), kind: q.result()}}
	}
	return operand
}

// expandOperand expands the b of ${a-b}. Within double quotes, single ones are ordinary characters.
func (sh *shell) expandOperand(word *syntax.Word, q quoting) []piece {
	if q.result() == expanded {
		pieces := sh.expandWord(word, unquoted)
		for i := range pieces {
			if pieces[i].kind == bare {
				pieces[i].kind = expanded
			}
		}
		return pieces
	}
	pieces := []piece{{kind: quoted}}
	if word == nil {
		return pieces
	}
	for _, part := range word.Parts {
		if single, ok := part.(*syntax.SglQuoted); ok && !single.Dollar {
			inner := sh.expandWord(sh.dialect.expandable(single.Value), inQuotes)
			pieces = append(pieces, piece{text: "'" + joined(inner) + "'", kind: quoted})
		} else if literal, ok := part.(*syntax.Lit); ok {
			pieces = append(pieces, piece{text: withoutEscapes(literal.Value, "$`\\\"}"), kind: quoted})
		} else {
			pieces = append(pieces, sh.expandPart(part, q, false, false)...)
		}
	}
	return pieces
}

// slice is ${a:offset:length}. Negative numbers count from the end.
func (sh *shell) slice(slice *syntax.Slice, p parameter) []string {
	items := p.items
	switch {
	case p.list == "":
		items = strings.Split(p.text(), "")
	case p.name == p.list:
		items = append([]string{sh.name}, items...)
	}
	count := int64(len(items))
	start, end := sh.arithmetic(slice.Offset), count
	if start < 0 {
		start += count
	}
	if start < 0 || start > count {
		return nil
	}
	if slice.Length != nil {
		length := sh.arithmetic(slice.Length)
		end = start + min(length, count-start)
		if length < 0 {
			end = count + length
		}
		if end < start && sh.dialect == bash && p.isSet() {
			sh.reject("%d: substring expression < 0", length)
		}
	}
	items = items[start:max(start, end)]
	if p.list == "" {
		return []string{strings.Join(items, "")}
	}
	return items
}

// replacer is ${a/b/c}. In bash, b can be anchored by # or %, and an & in c stands for the match.
func (sh *shell) replacer(repl *syntax.Replace) func(string) string {
	glob, before, after := sh.pattern(repl.Orig), "", ""
	if sh.dialect == bash && !repl.All && repl.Orig != nil && len(repl.Orig.Parts) > 0 {
		if first, ok := repl.Orig.Parts[0].(*syntax.Lit); ok && strings.HasPrefix(first.Value, "#") {
			glob, before = glob[1:], "^"
		} else if ok && strings.HasPrefix(first.Value, "%") {
			glob, after = glob[1:], "$"
		}
	}
	expression := compile(before, glob, after, sh.patternMode())
	expression.Longest()
	with := sh.expandWord(repl.With, unquoted)
	return func(text string) string {
		if glob+before+after == "" {
			return text
		}
		done, size := false, 0
		return expression.ReplaceAllStringFunc(text, func(match string) string {
			if done {
				return match
			}
			pieces := slices.Clone(with)
			for i := range pieces {
				if pieces[i].kind != quoted && sh.dialect == bash {
					pieces[i].text = strings.ReplaceAll(pieces[i].text, "&", match)
				}
			}
			replacement := joined(pieces)
			size += len(replacement)
			done = !repl.All || size > maxValue
			return replacement
		})
	}
}

// operator is one of those that trim a value, change its case or quote it.
func (sh *shell) operator(exp *syntax.Expansion) func(string) string {
	glob := sh.pattern(exp.Word)
	trim := func(before, after string, mode pattern.Mode) func(string) string {
		expression := compile(before, glob, after, mode|sh.patternMode())
		if exp.Op == syntax.RemLargePrefix {
			expression.Longest()
		}
		return func(text string) string {
			if match := expression.FindStringSubmatchIndex(text); match != nil {
				return text[:match[2]] + text[match[3]:]
			}
			return text
		}
	}
	first := func(change func(string) string) func(string) string {
		return func(text string) string {
			_, size := utf8.DecodeRuneInString(text)
			return change(text[:size]) + text[size:]
		}
	}
	switch operator := exp.Op.String(); {
	case operator == "#":
		return trim("^", "", pattern.Shortest)
	case operator == "##":
		return trim("^", "", 0)
	case operator == "%":
		return trim("^.*", "$", 0)
	case operator == "%%":
		return trim("", "$", 0)
	case operator+glob == "^^" || operator+glob == "@U":
		return strings.ToUpper
	case operator+glob == ",," || operator+glob == "@L":
		return strings.ToLower
	case operator+glob == "^" || operator+glob == "@u":
		return first(strings.ToUpper)
	case operator+glob == ",":
		return first(strings.ToLower)
	case operator+glob == "@Q":
		return sh.quoteAlways
	case operator+glob == "@E":
		return Unescape
	}
	sh.fatal(2, "starkube does not simulate the expansion operator %v%s", exp.Op, glob)
	return strings.Clone
}
