package awk

import (
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// jump is how a statement ended.
type jump int

const (
	onward jump = iota
	breakLoop
	continueLoop
	nextRecord
	exit
)

type statement func() jump

func sequence(statements []statement) statement {
	return func() jump {
		for _, run := range statements {
			if how := run(); how != onward {
				return how
			}
		}
		return onward
	}
}

// maxNesting keeps a hostile program from overflowing the stack.
const maxNesting = 200

type parser struct {
	*Program
	rest    string
	nesting int
	// printing makes ">" a redirection rather than a comparison.
	printing bool
}

var (
	space = regexp.MustCompile(`^([ \t\r]|\\\n|#.*)*`)
	token = regexp.MustCompile(`^([A-Za-z_]\w*|(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|"(\\.|[^"\\\n])*"|&&|\|\||\+\+|--|>>|!~|[-+*/%^=!<>]=|(?s:.))`)
	forIn = regexp.MustCompile(`^\s*(\w+)\s+in\s+(\w+)\s*\)`)
)

func (p *parser) peek() string {
	p.rest = p.rest[len(space.FindString(p.rest)):]
	return token.FindString(p.rest)
}

func (p *parser) next() string {
	word := p.peek()
	p.rest = p.rest[len(word):]
	return word
}

func (p *parser) accept(words ...string) bool {
	return slices.Contains(words, p.peek()) && p.next() != ""
}

func (p *parser) expect(word string) {
	if !p.accept(word) {
		fail("syntax error: expected %q before %q", word, p.peek())
	}
}

func (p *parser) skip(words ...string) {
	for p.accept(words...) {
		continue
	}
}

func (p *parser) nest() (leave func()) {
	if p.nesting++; p.nesting > maxNesting {
		fail("the program is nested too deeply")
	}
	return func() { p.nesting-- }
}

func (p *parser) program() {
	for p.skip("\n", ";"); p.peek() != ""; p.skip("\n", ";") {
		switch {
		case p.accept("BEGIN"):
			p.begin = append(p.begin, p.statement())
		case p.accept("END"):
			p.end = append(p.end, p.statement())
		case p.peek() == "{":
			p.main = append(p.main, p.statement())
		default:
			p.main = append(p.main, p.rule())
		}
	}
}

func (p *parser) rule() statement {
	first, action := p.expression(), p.output(nil, false, p.Stdout)
	var last *expression
	if p.accept(",") {
		last = p.expression()
	}
	if p.peek() == "{" {
		action = p.statement()
	}
	inRange := false
	return func() jump {
		if !inRange && !first.get().holds() {
			return onward
		}
		inRange = last != nil && !last.get().holds()
		return action()
	}
}

func (p *parser) statement() statement {
	defer p.nest()()
	switch p.skip("\n"); {
	case p.accept("{"):
		var statements []statement
		for p.skip("\n", ";"); !p.accept("}"); p.skip("\n", ";") {
			statements = append(statements, p.statement())
		}
		return sequence(statements)
	case p.accept("if"):
		return p.ifStatement()
	case p.accept("while"):
		return p.loop(p.condition(), p.statement(), sequence(nil))
	case p.accept("for"):
		return p.forStatement()
	}
	return p.simple()
}

func (p *parser) condition() *expression {
	p.expect("(")
	defer p.expect(")")
	return p.expression()
}

func (p *parser) ifStatement() statement {
	condition, then, otherwise := p.condition(), p.statement(), sequence(nil)
	if p.skip("\n", ";"); p.accept("else") {
		otherwise = p.statement()
	}
	return func() jump {
		if condition.get().holds() {
			return then()
		}
		return otherwise()
	}
}

func (p *parser) loop(condition *expression, body, after statement) statement {
	return func() jump {
		for ; condition.get().holds(); after() {
			switch p.step(); body() {
			case breakLoop:
				return onward
			case nextRecord:
				return nextRecord
			case exit:
				return exit
			}
		}
		return onward
	}
}

func (p *parser) forStatement() statement {
	p.expect("(")
	if names := forIn.FindStringSubmatch(p.rest); names != nil {
		p.rest = p.rest[len(names[0]):]
		body := p.statement()
		return func() jump {
			keys := slices.Sorted(maps.Keys(p.array(names[2])))
			return p.loop(computed(func() value {
				if len(keys) == 0 {
					return truth(false)
				}
				p.variables[names[1]], keys = input(keys[0]), keys[1:]
				return truth(true)
			}), body, sequence(nil))()
		}
	}
	start, condition := p.simple(), constant(truth(true))
	if p.expect(";"); p.peek() != ";" {
		condition = p.expression()
	}
	p.expect(";")
	after := p.simple()
	p.expect(")")
	return sequence([]statement{start, p.loop(condition, p.statement(), after)})
}

func (p *parser) atEnd() bool {
	return slices.Contains([]string{"", "\n", ";", "}", ")", ">", ">>", "|"}, p.peek())
}

func (p *parser) simple() statement {
	word := p.peek()
	if how, isJump := map[string]jump{"break": breakLoop, "continue": continueLoop, "next": nextRecord, "exit": exit}[word]; isJump {
		status := computed(func() value { return number(float64(p.status)) })
		if p.next(); !p.atEnd() {
			status = p.expression()
		}
		return func() jump { p.status = int(status.get().number); return how }
	}
	switch {
	case word == ";" || word == ")":
		return sequence(nil)
	case p.accept("print", "printf"):
		return p.print(word == "printf")
	case p.accept("delete"):
		name := p.next()
		if !p.accept("[") {
			return func() jump { delete(p.arrays, name); return onward }
		}
		key := p.subscript()
		return func() jump { delete(p.array(name), key()); return onward }
	}
	effect := p.expression()
	return func() jump { effect.get(); return onward }
}

func (p *parser) print(formatted bool) statement {
	var args []*expression
	if p.printing = true; !p.atEnd() {
		args = p.list()
	}
	if p.printing = false; len(args) == 1 && args[0].items != nil {
		args = args[0].items
	}
	to := p.Stdout
	if p.accept(">", ">>", "|") {
		if to = map[string]io.Writer{`"/dev/stdout"`: p.Stdout, `"/dev/stderr"`: p.Stderr}[p.next()]; to == nil {
			fail("starkube does not simulate output to files or commands")
		}
	}
	return p.output(args, formatted, to)
}

func (p *parser) output(args []*expression, formatted bool, to io.Writer) statement {
	return func() jump {
		values, line := evaluate(args), p.fields[0]
		switch {
		case formatted:
			line = p.sprintf(values)
		case len(values) > 0:
			line = strings.Join(texts(values), p.variables["OFS"].String())
			fallthrough
		default:
			line += p.variables["ORS"].String()
		}
		_, _ = io.WriteString(to, line)
		p.step()
		return onward
	}
}
