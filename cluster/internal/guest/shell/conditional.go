package shell

import (
	"regexp"

	"mvdan.cc/sh/v3/syntax"
)

// conditional is bash's [[ ]].
func (sh *shell) conditional(clause *syntax.TestClause) {
	holds := sh.holds(clause.X)
	if !sh.stopped() {
		sh.status = statusOf(holds)
	}
}

func (sh *shell) holds(expression syntax.TestExpr) bool {
	t := &tester{sh: sh}
	switch e := expression.(type) {
	case *syntax.ParenTest:
		return sh.holds(e.X)
	case *syntax.UnaryTest:
		if e.Op != syntax.TsNot {
			return t.unary(e.Op.String(), sh.operand(e.X))
		}
		// The library lets ! take all that follows it, where bash gives it one test.
		if both, ok := e.X.(*syntax.BinaryTest); ok && (both.Op == syntax.AndTest || both.Op == syntax.OrTest) {
			return sh.holds(&syntax.BinaryTest{Op: both.Op, X: &syntax.UnaryTest{Op: e.Op, X: both.X}, Y: both.Y})
		}
		return !sh.holds(e.X)
	case *syntax.BinaryTest:
		switch word, _ := e.Y.(*syntax.Word); e.Op {
		case syntax.AndTest:
			// The library groups from the right, without letting && bind more tightly.
			if either, ok := e.Y.(*syntax.BinaryTest); ok && either.Op == syntax.OrTest {
				return sh.holds(e.X) && sh.holds(either.X) || sh.holds(either.Y)
			}
			return sh.holds(e.X) && sh.holds(e.Y)
		case syntax.OrTest:
			return sh.holds(e.X) || sh.holds(e.Y)
		case syntax.TsMatch, syntax.TsMatchShort, syntax.TsNoMatch:
			return sh.matches(sh.operand(e.X), word) != (e.Op == syntax.TsNoMatch)
		case syntax.TsReMatch:
			return sh.matchesRegexp(sh.operand(e.X), word)
		}
		if operator := integerTests[e.Op.String()]; operator != "" {
			return compares(operator, sh.calculate(sh.operand(e.X)), sh.calculate(sh.operand(e.Y)))
		}
		return t.binary(sh.operand(e.X), e.Op.String(), sh.operand(e.Y))
	}
	return sh.operand(expression) != ""
}

func (sh *shell) matchesRegexp(text string, word *syntax.Word) bool {
	expression, err := regexp.Compile(joinedWith(sh.expandWord(word, unquoted), regexp.QuoteMeta))
	if err != nil {
		sh.reject("%v", err)
		return false
	}
	groups := expression.FindStringSubmatch(text)
	sh.variables["BASH_REMATCH"] = list(groups)
	return groups != nil
}

func (sh *shell) operand(expression syntax.TestExpr) string {
	word, _ := expression.(*syntax.Word)
	return sh.literal(word)
}
