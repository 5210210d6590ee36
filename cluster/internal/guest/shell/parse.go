package shell

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/starkube/starkube/internal/shellsize"
)

// The library parses bash. A script is brought to it in three steps:
//
//  1. What ash or dash would not recognise is broken up or quoted, so that the library reads the tokens they read: `<<<`
//     becomes `<< <`, and `[[` becomes `\[[`. Their errors follow from that.
//  2. A malformed ${...} or $((...)) is blanked out, since a real shell objects to one only when it expands it.
//  3. In the tree, arithmetic is put back as text, which is how a shell expands and evaluates it.

const (
	// hiddenCR stands for a carriage return, which the library would drop and a real shell takes for part of a word.
	hiddenCR = "\U000F000D"
	// maxRepairs bounds how often one script is parsed again.
	maxRepairs = 100
)

// script is the statements before the first line with a syntax error, and that error.
type script struct {
	stmts   []*syntax.Stmt
	failure *syntaxError
}

func (sh *shell) parse(source string) script {
	if !sh.p.Machine.Interactive {
		source = strings.ReplaceAll(source, "\r", hiddenCR)
	}
	stmts, readable, err := parseLeniently(source)
	for range maxRepairs {
		adapted := sh.dialect.adapt(source, stmts)
		if adapted == source && err != nil && !errors.Is(err, shellsize.ErrTooDeep) {
			adapted = sh.tolerate(source, err)
		}
		if adapted == source {
			break
		}
		source = adapted
		stmts, readable, err = parseLeniently(source)
	}
	parsed := script{stmts: stmts}
	if err != nil {
		parsed = script{stmts: wholeLines(source, stmts), failure: diagnose(readable, err)}
	}
	if strings.ContainsAny(source, "{[("+hiddenCR) || strings.Contains(source, "let") {
		for _, stmt := range parsed.stmts {
			sh.dialect.restore(source, stmt)
		}
	}
	return parsed
}

// tolerate mends what the library refuses and a real shell reads.
func (sh *shell) tolerate(source string, err error) string {
	at := positionOf(err)
	if strings.HasSuffix(err.Error(), "invalid var name") { // `export a-b=c` fails only when it runs
		return source[:at.Offset()] + "''" + source[at.Offset():]
	}
	if start := strings.LastIndex(source[:min(int(at.Offset())+2, len(source))], "(("); start >= 0 { // two subshells
		inner := start + 1 + closing(source[start+1:], '(', ')')
		if inner > start && inner >= int(at.Offset()) && !strings.HasPrefix(source[inner:], "))") {
			return source[:start+1] + " " + source[start+1:]
		}
	}
	_, quoted, isOpen := strings.Cut(err.Error(), "unclosed here-document ")
	delimiter, _ := strconv.Unquote(quoted)
	if !isOpen || delimiter == "" {
		return source
	}
	source = strings.TrimSuffix(source, "\n") + "\n"
	if sh.dialect == bash {
		sh.line = sh.linesBefore + uint(strings.Count(source, "\n"))
		sh.complain(sh.status, "warning: here-document at line %d delimited by end-of-file (wanted `%s')",
			sh.linesBefore+at.Line(), delimiter)
	}
	return source + delimiter + "\n"
}

// parseStrictly returns the statements before the first error.
func parseStrictly(source string) (stmts []*syntax.Stmt, failure error) {
	for stmt, err := range syntax.NewParser().StmtsSeq(shellsize.Reader(source)) {
		// The parser can yield again after an error, so leaving the loop would panic.
		failure = cmp.Or(failure, err)
		if failure == nil {
			failure = shellsize.Check(source, stmt)
		}
		if failure == nil && isStrayElse(stmt) {
			failure = syntax.ParseError{Pos: stmt.Pos(), Text: "`else` can only be used in an `if`"}
		}
		if failure == nil {
			failure = namelessFunction(source, stmt)
		}
		if failure == nil {
			stmts = append(stmts, stmt)
		}
	}
	if at := positionOf(failure); syntax.IsIncomplete(failure) && strings.HasPrefix(source[min(int(at.Offset()), len(source)):], "()") {
		failure = syntax.ParseError{Pos: at, Text: noFunctionName} // no body could complete it
	}
	return stmts, failure
}

// isStrayElse holds for what the library takes to be a command of that name.
func isStrayElse(stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && len(call.Assigns) == 0 && call.Args[0].Lit() == "else"
}

const noFunctionName = "a function needs a name"

// namelessFunction refuses `() command`, which the library reads as zsh does.
func namelessFunction(source string, root syntax.Node) error {
	if !strings.Contains(source, "(") { // the library skips a NUL or a continued line before the ")"
		return nil
	}
	for node := range syntax.Preorder(root) {
		if function, ok := node.(*syntax.FuncDecl); ok && function.Name == nil {
			return syntax.ParseError{Pos: function.Pos(), Text: noFunctionName}
		}
	}
	return nil
}

// parseLeniently also returns the text that it parsed, which is as long as the source.
func parseLeniently(source string) (stmts []*syntax.Stmt, readable string, err error) {
	stmts, err = parseStrictly(source)
	for range maxRepairs {
		blanked := blankExpansion(source, err)
		if blanked == source {
			break
		}
		source = blanked
		stmts, err = parseStrictly(source)
	}
	return stmts, source, err
}

func positionOf(err error) syntax.Pos {
	if foreign, ok := errors.AsType[syntax.LangError](err); ok {
		return foreign.Pos
	}
	parse, _ := errors.AsType[syntax.ParseError](err)
	return parse.Pos
}

// blankExpansion replaces the inside of the expansion that an error is in with underscores.
func blankExpansion(source string, err error) string {
	if !positionOf(err).IsValid() {
		return source
	}
	at := int(positionOf(err).Offset())
	for start := min(at, len(source)-1); start >= 0; start-- {
		switch rest := source[start:]; {
		case strings.HasPrefix(rest, "$(("):
			if end := start + closing(rest, '(', ')'); end > start && end >= at && source[end-1] == ')' {
				return source[:start] + blankArithmetic(end+1-start) + source[end+1:]
			}
		case strings.HasPrefix(rest, "${"):
			if end := start + closing(rest, '{', '}'); end > start && end >= at {
				return source[:start] + "$" + strings.Repeat("_", end-start) + source[end+1:]
			}
		case rest[0] == '\n':
			return source
		}
	}
	return source
}

// blankArithmetic uses the old form $[...], which has room for an operand even in place of $(()).
func blankArithmetic(length int) string { return "$[" + strings.Repeat("_", length-3) + "]" }

// closing is the index of the bracket that matches the first, or -1.
func closing(text string, opens, closes byte) int {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case opens:
			depth++
		case closes:
			depth--
			if depth == 0 {
				return i
			}
		}
	}
	return -1
}

// wholeLines drops the statements that share their line with a faulty one, since a shell reads a line before it runs any of it.
func wholeLines(source string, stmts []*syntax.Stmt) []*syntax.Stmt {
	for len(stmts) > 0 {
		end := min(int(stmts[len(stmts)-1].End().Offset()), len(source))
		rest, _, _ := strings.Cut(source[end:], "\n")
		if rest = strings.TrimSpace(rest); rest == "" || rest[0] == '#' {
			break
		}
		stmts = stmts[:len(stmts)-1]
	}
	return stmts
}

// restore is the third step. It also brings back carriage returns, and gives an expansion that the dialect cannot
// make its whole text for a name.
func (d dialect) restore(source string, root syntax.Node) {
	between := func(from, to uint) string { return source[min(from, to, uint(len(source))):min(to, uint(len(source)))] }
	// The words that are made here have been restored, and their offsets are not the source's.
	made := map[syntax.Node]bool{}
	expandable := func(text string) *syntax.Word {
		word := d.expandable(text)
		made[word] = true
		return word
	}
	asText := func(expression syntax.ArithmExpr) syntax.ArithmExpr {
		if _, isWord := expression.(*syntax.Word); isWord || expression == nil {
			return expression
		}
		return expandable(between(expression.Pos().Offset(), expression.End().Offset()))
	}
	syntax.Walk(root, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Lit:
			n.Value = strings.ReplaceAll(n.Value, hiddenCR, "\r")
		case *syntax.SglQuoted:
			n.Value = strings.ReplaceAll(n.Value, hiddenCR, "\r")
		case *syntax.ArithmExp:
			text := between(n.Pos().Offset(), n.End().Offset())
			if inner, isModern := strings.CutPrefix(text, "$(("); isModern {
				n.X = expandable(strings.TrimSuffix(inner, "))"))
			} else {
				n.X = asText(n.X)
			}
		case *syntax.ArithmCmd:
			n.X = expandable(between(n.Left.Offset()+2, n.Right.Offset()))
		case *syntax.CStyleLoop:
			n.Init, n.Cond, n.Post = asText(n.Init), asText(n.Cond), asText(n.Post)
		case *syntax.LetClause:
			for i, expression := range n.Exprs {
				n.Exprs[i] = asText(expression)
			}
		case *syntax.Assign:
			n.Index = asText(n.Index)
		case *syntax.ArrayElem:
			n.Index = asText(n.Index)
		case *syntax.ParamExp:
			text := between(n.Pos().Offset(), n.End().Offset())
			if n.Short && strings.HasPrefix(text, "${") || !d.canExpand(n) {
				n.Param.Value = text
			}
			n.Index = asText(n.Index)
			if n.Slice != nil {
				n.Slice.Offset, n.Slice.Length = asText(n.Slice.Offset), asText(n.Slice.Length)
			}
		}
		return !made[node]
	})
}

// expandable reads text as the body of a here-document.
func (d dialect) expandable(text string) *syntax.Word {
	word, err := syntax.NewParser().Document(shellsize.Reader(text))
	if err != nil || word == nil || namelessFunction(text, word) != nil {
		return &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: text}}}
	}
	d.restore(text, word)
	return word
}

func (d dialect) canExpand(param *syntax.ParamExp) bool {
	onlyBash := param.Excl || param.Index != nil || param.Exp != nil && strings.ContainsAny(param.Exp.Op.String(), "^,@")
	return d == bash || !onlyBash && (d == ash || param.Slice == nil && param.Repl == nil)
}
