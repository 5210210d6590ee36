package shell

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxExpression bounds the text of one, and with that the depth of its parsing.
const maxExpression = 64 << 10

const commonOperators = `<<=?|>>=?|&&|\|\||[-+*/%&|^<>=!]=|.|`

var (
	// precedence lists the binary operators, from the loosest.
	precedence = [][]string{
		{"||"}, {"&&"}, {"|"}, {"^"}, {"&"}, {"==", "!="},
		{"<", "<=", ">", ">="}, {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"}, {"**"},
	}
	assignments = strings.Fields("= += -= *= /= %= <<= >>= &= |= ^=")

	arithmeticToken = regexp.MustCompile(`^(?s:[0-9][0-9A-Za-z#@_]*|\w+(?:\[[^]]*\])?|\*\*|\+\+|--|` + commonOperators + `)`)
	// dashToken lacks ++, --, ** and bases.
	dashToken = regexp.MustCompile(`^(?s:0[xX][[:xdigit:]]+|0[0-7]*|[0-9]+|\w+|` + commonOperators + `)`)
)

func (sh *shell) arithmetic(expression syntax.ArithmExpr) int64 {
	return sh.calculate(sh.arithmeticText(expression))
}

// arithmeticText expands an expression, which the parser has left as a word.
func (sh *shell) arithmeticText(expression syntax.ArithmExpr) string {
	word, _ := expression.(*syntax.Word)
	text := joined(sh.expandWord(word, inDocument))
	if sh.dialect == bash {
		return strings.ReplaceAll(text, `"`, "")
	}
	return text
}

func (sh *shell) let(args []string) int {
	var value int64
	for _, expression := range args[1:] {
		value = sh.calculate(expression)
	}
	return statusOf(value != 0)
}

func (sh *shell) calculate(text string) int64 {
	if sh.stopped() || sh.dialect != dash && strings.TrimSpace(text) == "" {
		return 0
	}
	if len(text) > maxExpression {
		sh.outOfMemory()
		return 0
	}
	c := &calculator{sh: sh, text: text}
	c.advance()
	value := c.sequence()
	switch {
	case c.token == "":
	case isOperand(c.token) || c.token == ")":
		c.fail(c.start, "expecting EOF", "syntax error in expression")
	default:
		c.fail(c.start, "expecting EOF", "syntax error: invalid arithmetic operator")
	}
	return value
}

// calculator evaluates as it parses, by recursive descent.
type calculator struct {
	sh   *shell
	text string
	// token begins at start, and the one before it at previous.
	token           string
	start, previous int
	// skipping is above zero in an operand that does not count, such as the second of 0 && x++.
	skipping int
	failed   bool
}

func (c *calculator) advance() {
	rest := strings.TrimLeft(c.text[c.start+len(c.token):], " \t\n")
	if c.token != "" {
		c.previous = c.start
	}
	c.start = len(c.text) - len(rest)
	switch {
	case c.failed:
		c.token = ""
	case c.sh.dialect == dash:
		c.token = dashToken.FindString(rest)
	default:
		c.token = arithmeticToken.FindString(rest)
	}
	// Between two numbers, -- is two signs.
	if (c.token == "++" || c.token == "--") && !startsName(c.text[c.previous:c.start]) && !startsName(rest[2:]) {
		c.token = c.token[:1]
	}
}

func startsName(text string) bool {
	text = strings.TrimSpace(text)
	return text != "" && syntax.ValidName(text[:1])
}

func isOperand(token string) bool {
	return startsName(token) || token != "" && '0' <= token[0] && token[0] <= '9'
}

func (c *calculator) take(token string) bool {
	found := c.token == token
	if found {
		c.advance()
	}
	return found
}

// fail reports the first error, which bash shows with the text from an offset on.
func (c *calculator) fail(at int, inDash, inBash string) {
	if c.failed {
		return
	}
	c.failed = true
	c.token = ""
	inAsh := "arithmetic syntax error"
	switch inBash {
	case "division by 0":
		inAsh = "divide by zero"
	case "exponent less than 0":
		inAsh = inBash
	}
	if at == len(c.text) {
		at = c.previous
	}
	c.sh.reject("%s", c.sh.pick(message{
		ash:  inAsh,
		dash: "arithmetic expression: " + inDash + `: "` + c.text + `"`,
		bash: strings.TrimLeft(c.text, " ") + ": " + inBash + ` (error token is "` + c.text[at:] + `")`,
	}))
}

func (c *calculator) sequence() int64 {
	value := c.assignment()
	for c.sh.dialect != dash && c.take(",") {
		value = c.assignment()
	}
	return value
}

func (c *calculator) assignment() int64 {
	before := *c
	name := c.token
	c.advance()
	if operator := c.token; startsName(name) && slices.Contains(assignments, operator) {
		c.advance()
		if operator == "=" {
			return c.store(name, c.assignment())
		}
		at, old := c.start, c.load(name)
		return c.store(name, c.apply(strings.TrimSuffix(operator, "="), old, c.assignment(), at))
	}
	*c = before
	condition := c.binary(0)
	if !c.take("?") {
		return condition
	}
	yes := c.only(condition != 0, c.sequence)
	if !c.take(":") {
		c.fail(c.start, "expecting ':'", "`:' expected for conditional expression")
		return 0
	}
	no := c.only(condition == 0, c.assignment)
	if condition != 0 {
		return yes
	}
	return no
}

// only parses an operand, and lets it have its effects only if it counts.
func (c *calculator) only(counts bool, parse func() int64) int64 {
	if !counts {
		c.skipping++
		defer func() { c.skipping-- }()
	}
	return parse()
}

func (c *calculator) binary(level int) int64 {
	if level == len(precedence) {
		return c.unary()
	}
	left := c.binary(level + 1)
	for slices.Contains(precedence[level], c.token) {
		operator, next := c.token, level+1
		if operator == "**" {
			next = level
		}
		c.advance()
		at := c.start
		decided := operator == "&&" && left == 0 || operator == "||" && left != 0
		right := c.only(!decided || c.sh.dialect == ash, func() int64 { return c.binary(next) })
		left = c.apply(operator, left, right, at)
	}
	return left
}

func truth(holds bool) int64 { return int64(statusOf(!holds)) }

func (c *calculator) apply(operator string, left, right int64, rightAt int) int64 {
	switch {
	case c.skipping > 0:
		return 0
	case right == 0 && (operator == "/" || operator == "%"):
		c.fail(rightAt, "division by zero", "division by 0")
		return 0
	case right < 0 && operator == "**":
		c.fail(c.start, "", "exponent less than 0")
		return 0
	}
	switch operator {
	case "+":
		return left + right
	case "-":
		return left - right
	case "*":
		return left * right
	case "/":
		return left / right
	case "%":
		return left % right
	case "**":
		return power(left, right)
	case "<<":
		return left << (right & 63)
	case ">>":
		return left >> (right & 63)
	case "&":
		return left & right
	case "|":
		return left | right
	case "^":
		return left ^ right
	case "&&":
		return truth(left != 0 && right != 0)
	case "||":
		return truth(left != 0 || right != 0)
	}
	return truth(compares(operator, left, right))
}

func power(base, exponent int64) int64 {
	result := int64(1)
	for ; exponent > 0; exponent /= 2 {
		if exponent%2 == 1 {
			result *= base
		}
		base *= base
	}
	return result
}

func (c *calculator) unary() int64 {
	c.sh.depth++
	defer func() { c.sh.depth-- }()
	token, at := c.token, c.start
	if c.sh.depth > 2*maxDepth {
		c.fail(at, "too deeply nested", "expression recursion level exceeded")
		return 0
	}
	c.advance()
	switch {
	case token == "+":
		return c.unary()
	case token == "-":
		return -c.unary()
	case token == "~":
		return ^c.unary()
	case token == "!":
		return truth(c.unary() == 0)
	case token == "(":
		value := c.sequence()
		if !c.take(")") {
			c.fail(c.start, "expecting ')'", "missing `)'")
		}
		return value
	case (token == "++" || token == "--") && startsName(c.token):
		name := c.token
		c.advance()
		return c.store(name, c.apply(token[:1], c.load(name), 1, at))
	case startsName(token):
		value := c.load(token)
		if step := c.token; step == "++" || step == "--" {
			c.advance()
			c.store(token, c.apply(step[:1], value, 1, at))
		}
		return value
	case isOperand(token):
		value, ok := parseNumber(token)
		if !ok {
			c.text = c.text[:at+len(token)]
			c.start = at
			c.fail(at, "expecting EOF", "value too great for base")
		}
		return value
	}
	c.fail(at, "expecting primary", "syntax error: operand expected")
	return 0
}

// parseNumber reads 10, 012, 0xa or 2#1010. One that is too large wraps around.
func parseNumber(text string) (value int64, ok bool) {
	base, digits := 10, strings.ToLower(text)
	if given, rest, found := strings.Cut(digits, "#"); found {
		base, _ = strconv.Atoi(given)
		digits = rest
	} else if rest, found := strings.CutPrefix(digits, "0x"); found {
		base, digits = 16, rest
	} else if strings.HasPrefix(digits, "0") {
		base = 8
	}
	for _, letter := range digits {
		digit := strings.IndexRune("0123456789abcdefghijklmnopqrstuvwxyz", letter)
		if digit < 0 || digit >= base {
			return 0, false
		}
		value = value*int64(base) + int64(digit)
	}
	return value, digits != ""
}

// load is a variable's value, which in ash and bash is an expression itself.
func (c *calculator) load(name string) int64 {
	if c.skipping > 0 || c.failed {
		return 0
	}
	sh := c.sh
	p := sh.parameterNamed(cutSubscript(name))
	if !p.isSet() && sh.options["nounset"] && sh.dialect == bash {
		sh.reportUnset(p, "unbound variable")
	}
	text := strings.TrimSpace(p.text())
	value, err := strconv.ParseInt(text, 0, 64)
	switch {
	case err == nil || text == "":
	case sh.dialect == dash:
		sh.reject("Illegal number: %s", p.text())
	case sh.p.Spend(1) == nil:
		value = sh.calculate(p.text())
	}
	c.failed = c.failed || sh.stopped() || sh.builtinFailed
	return value
}

func (c *calculator) store(name string, value int64) int64 {
	if c.skipping == 0 && !c.failed {
		name, subscript := cutSubscript(name)
		c.sh.setAt(name, subscript, strconv.FormatInt(value, 10), false)
	}
	return value
}
