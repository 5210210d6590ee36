package shell

import (
	"fmt"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/starkube/starkube/internal/pasted"
)

// misread matches, in unquoted text, what was meant as shell syntax: a quote, a space, or the start of an option.
var misread = regexp.MustCompile(`[` + pasted.Quotes + pasted.Spaces + `]|^-?[` + pasted.Dashes + `]+-?[a-zA-Z]`)

// warnOfPasted names the characters from a web page that the user's shell takes for ordinary text, as bash would.
// Within quotes, comments and here-documents they are meant as text.
func (sh *shell) warnOfPasted(stmt *syntax.Stmt) {
	warned := map[uint]bool{}
	syntax.Walk(stmt, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect, *syntax.DblQuoted:
			return false
		case *syntax.CallExpr:
			return len(node.Args) == 0 || node.Args[0].Lit() != "echo" // it shows them, so there is no mystery
		case *syntax.Lit:
			if found, line := misread.FindString(node.Value), node.Pos().Line(); found != "" && !warned[line] {
				warned[line] = true
				sh.warnOfLine(line, pasted.Advice(found))
			}
		}
		return true
	})
}

// explainPasted adds the likely cause to a syntax error.
func (sh *shell) explainPasted(text string) {
	for i, line := range strings.Split(text, "\n") {
		if advice := pasted.Advice(line); advice != "" && i+1 == int(sh.line-sh.linesBefore) {
			sh.warnOfLine(uint(i+1), advice)
		}
	}
}

func (sh *shell) warnOfLine(line uint, advice string) {
	fmt.Fprintf(sh.p.Stderr, "%s: line %d: warning: %s\n", sh.name, sh.linesBefore+line, advice)
}
