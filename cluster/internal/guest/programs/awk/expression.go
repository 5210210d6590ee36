package awk

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
)

type expression struct {
	get func() value
	// set is nil unless the expression can be assigned to.
	set func(value)
	// literal is the source of a /regular expression/, and name that of a bare variable.
	literal, name string
	// items is the content of (a, b).
	items []*expression
}

func computed(get func() value) *expression { return &expression{get: get} }
func constant(v value) *expression          { return computed(func() value { return v }) }

func evaluate(expressions []*expression) (values []value) {
	for _, e := range expressions {
		values = append(values, e.get())
	}
	return values
}

func texts(values []value) (words []string) {
	for _, v := range values {
		words = append(words, v.String())
	}
	return words
}

// asPattern is the regular expression that an operand stands for.
func (e *expression) asPattern() string {
	if e.literal != "" {
		return e.literal
	}
	return e.get().String()
}

func (p *parser) list() []*expression {
	items := []*expression{p.expression()}
	for p.accept(",") {
		p.skip("\n")
		items = append(items, p.expression())
	}
	return items
}

func (p *parser) enclosed(end string) (items []*expression) {
	printing := p.printing
	if p.printing = false; p.peek() != end {
		items = p.list()
	}
	p.expect(end)
	p.printing = printing
	return items
}

func (p *parser) subscript() func() string {
	items := p.enclosed("]")
	return func() string { return strings.Join(texts(evaluate(items)), p.variables["SUBSEP"].String()) }
}

func (p *parser) expression() *expression {
	defer p.nest()()
	left := p.binary(0)
	switch operator := p.peek(); {
	case p.accept("?"):
		then := p.expression()
		p.expect(":")
		otherwise := p.expression()
		return computed(func() value { return map[bool]*expression{true: then, false: otherwise}[left.get().holds()].get() })
	case left.set != nil && p.accept("=", "+=", "-=", "*=", "/=", "%=", "^="):
		right := p.expression()
		if operator != "=" {
			right = p.combine(left, operator[:1], right)
		}
		return computed(func() value {
			result := right.get()
			left.set(result)
			return result
		})
	}
	return left
}

// levels lists the binary operators from the loosest to the tightest. Concatenation is spelled " ".
var levels = [][]string{{"||"}, {"&&"}, {"in"}, {"~", "!~"}, {"<", "<=", ">", ">=", "==", "!="}, {" "}, {"+", "-"}, {"*", "/", "%"}}

var startsOperand = regexp.MustCompile(`^[\w".$(]`)

func (p *parser) binary(level int) *expression {
	if level == len(levels) {
		return p.unary()
	}
	for left := p.binary(level + 1); ; {
		switch operator := p.peek(); {
		case levels[level][0] == " " && startsOperand.MatchString(operator) && operator != "in" && operator != "else":
			left = p.combine(left, " ", p.binary(level+1))
		case operator == ">" && p.printing || !p.accept(levels[level]...):
			return left
		default:
			p.skip("\n")
			left = p.combine(left, operator, p.binary(level+1))
		}
	}
}

func (p *parser) combine(left *expression, operator string, right *expression) *expression {
	return computed(func() value {
		a := left.get()
		switch operator {
		case "||":
			return truth(a.holds() || right.get().holds())
		case "&&":
			return truth(a.holds() && right.get().holds())
		case "in":
			_, found := p.array(right.name)[a.String()]
			return truth(found)
		case "~", "!~":
			return truth(p.pattern(right.asPattern()).MatchString(a.String()) == (operator == "~"))
		}
		return calculate(a, operator, right.get())
	})
}

func calculate(a value, operator string, b value) value {
	if b.number == 0 && (operator == "/" || operator == "%") {
		fail("Division by zero")
	}
	switch operator {
	case " ":
		return text(a.String() + b.String())
	case "+":
		return number(a.number + b.number)
	case "-":
		return number(a.number - b.number)
	case "*":
		return number(a.number * b.number)
	case "/":
		return number(a.number / b.number)
	case "%":
		return number(math.Mod(a.number, b.number))
	case "^":
		return number(math.Pow(a.number, b.number))
	}
	order := cmp.Compare(a.number, b.number)
	if a.isText || b.isText {
		order = strings.Compare(a.String(), b.String())
	}
	return truth(slices.Contains([][]string{{"<", "<=", "!="}, {"==", "<=", ">="}, {">", ">=", "!="}}[order+1], operator))
}

func (p *parser) unary() *expression {
	defer p.nest()()
	operator := p.peek()
	switch {
	case p.accept("!"):
		operand := p.unary()
		return computed(func() value { return truth(!operand.get().holds()) })
	case p.accept("-", "+"):
		return p.combine(constant(number(0)), operator, p.unary())
	case p.accept("++", "--"):
		return increment(p.primary(), operator, true)
	}
	operand := p.primary()
	switch operator = p.peek(); {
	case operand.set != nil && p.accept("++", "--"):
		return increment(operand, operator, false)
	case p.accept("^"):
		return p.combine(operand, "^", p.unary())
	}
	return operand
}

func increment(target *expression, operator string, prefix bool) *expression {
	if target.set == nil {
		fail("syntax error: %s needs a variable", operator)
	}
	return computed(func() value {
		before := number(target.get().number)
		after := calculate(before, operator[:1], number(1))
		target.set(after)
		return map[bool]value{true: after, false: before}[prefix]
	})
}

var regexLiteral = regexp.MustCompile(`^/((?:\\.|\[\^?\]?[^\]\n]*\]|[^/\\\n])+)/`)

func (p *parser) primary() *expression {
	defer p.nest()()
	p.peek()
	if found := regexLiteral.FindStringSubmatch(p.rest); found != nil {
		p.rest = p.rest[len(found[0]):]
		return &expression{literal: found[1], get: func() value { return truth(p.pattern(found[1]).MatchString(p.fields[0])) }}
	}
	switch word := p.next(); {
	case word == "(":
		items := append(p.enclosed(")"), constant(value{}))
		return &expression{get: items[0].get, items: items[:len(items)-1]}
	case word == "$":
		return p.field(p.primary())
	case len(word) > 1 && word[0] == '"':
		return constant(text(p.Unescape(strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `\/`, `/`).Replace(word[1 : len(word)-1]))))
	case leadingNumber.MatchString(word):
		return constant(number(text(word).number))
	case !startsOperand.MatchString(word) || word == `"`:
		fail("syntax error at %q", word)
		return nil
	default:
		return p.named(word)
	}
}

func (p *parser) field(index *expression) *expression {
	return &expression{
		get: func() value {
			if i := int(index.get().number); i >= 0 && i < len(p.fields) {
				return input(p.fields[i])
			}
			return value{}
		},
		set: func(v value) { p.setField(int(index.get().number), v.String()) },
	}
}

func (p *parser) named(name string) *expression {
	switch {
	case slices.Contains([]string{"function", "func", "getline", "do", "return"}, name):
		fail("starkube does not simulate %s", name)
	case strings.HasPrefix(p.rest, "(") && p.accept("("):
		return p.call(name, p.enclosed(")"))
	case name == "length":
		return p.call(name, nil)
	case p.accept("["):
		key := p.subscript()
		return &expression{get: func() value { return p.array(name)[key()] }, set: func(v value) { p.array(name)[key()] = v }}
	}
	return &expression{name: name, get: func() value { return p.variables[name] }, set: func(v value) { p.variables[name] = v }}
}
