package shell

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	missingToken = regexp.MustCompile("(?:end with|followed by|` with) `([^`]+)`$")
	strayToken   = regexp.MustCompile("^`([^`]+)` can only|encountered `([^`]+)`$")
)

// reportSyntax words the parser's error as the dialect does, where it says which token is missing or stray.
func (sh *shell) reportSyntax(failure error) {
	parse, ok := errors.AsType[syntax.ParseError](failure)
	if !ok {
		fmt.Fprintf(sh.p.Stderr, "%s: syntax error: %v\n", sh.name, failure)
		return
	}
	sh.line = parse.Pos.Line()
	problem := parse.Text
	missing, stray := missingToken.FindStringSubmatch(problem), strayToken.FindStringSubmatch(problem)
	switch {
	case strings.Contains(problem, "closing quote"):
		problem = sh.wording("unterminated quoted string", "Unterminated quoted string", "unexpected EOF while looking for a closing quote")
	case stray != nil:
		problem = fmt.Sprintf(sh.wording(`unexpected "%s"`, `"%s" unexpected`, "unexpected token `%s'"), stray[1]+stray[2])
	case parse.Incomplete:
		problem = sh.wording("unexpected end of file", "end of file unexpected", "unexpected end of file")
	case missing != nil:
		problem = sh.wording("unexpected word", "word unexpected", "unexpected word")
	}
	if missing != nil && sh.dialect != bash {
		problem += fmt.Sprintf(" (expecting %q)", missing[1])
	}
	sh.complain(2, "%s: %s", sh.wording("syntax error", "Syntax error", "syntax error"), problem)
}
