package shell

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// insertion is text that goes into a script at an offset.
type insertion struct {
	offset uint
	text   string
}

// adapt breaks up or quotes what ash or dash would not recognise, so that the library reads the tokens that they read.
func (d dialect) adapt(source string, stmts []*syntax.Stmt) string {
	if d == bash {
		return source
	}
	var insertions []insertion
	for _, stmt := range stmts {
		syntax.Walk(stmt, func(node syntax.Node) bool {
			insertions = append(insertions, d.misreadings(source, node)...)
			return true
		})
	}
	slices.SortFunc(insertions, func(a, b insertion) int { return cmp.Compare(a.offset, b.offset) })
	var adapted strings.Builder
	copied := uint(0)
	for _, each := range insertions {
		adapted.WriteString(source[copied:each.offset] + each.text)
		copied = each.offset
	}
	return adapted.String() + source[copied:]
}

// misreadings says how to keep the library from reading a node as bash does, if ash or dash would not.
func (d dialect) misreadings(source string, node syntax.Node) []insertion {
	quote := func(at syntax.Pos) []insertion { return []insertion{{offset: at.Offset(), text: `\`}} }
	split := func(at syntax.Pos, after uint) []insertion {
		return []insertion{{offset: at.Offset() + after, text: " "}}
	}
	switch n := node.(type) {
	case *syntax.TestClause, *syntax.LetClause, *syntax.TimeClause, *syntax.CoprocClause:
		return quote(n.Pos())
	case *syntax.BinaryTest:
		if d == ash && (n.Op == syntax.AndTest || n.Op == syntax.OrTest) {
			return append(quote(n.OpPos), insertion{offset: n.OpPos.Offset() + 1, text: `\`})
		}
	case *syntax.DeclClause:
		if builtinNamed(d, n.Variant.Value) == nil {
			return quote(n.Pos())
		}
	case *syntax.FuncDecl:
		if d == dash && n.RsrvWord {
			return quote(n.Pos())
		}
		if !n.RsrvWord && !syntax.ValidName(n.Name.Value) {
			return []insertion{{offset: n.Pos().Offset(), text: badFunctionName}}
		}
	case *syntax.ForClause:
		if n.Select {
			return quote(n.Pos())
		}
	case *syntax.Assign:
		if n.Append || n.Index != nil {
			return quote(n.Pos())
		}
	case *syntax.SglQuoted:
		if d == dash && n.Dollar {
			return quote(n.Pos())
		}
	case *syntax.DblQuoted:
		if n.Dollar {
			return quote(n.Pos())
		}
	case *syntax.ArithmExp:
		if strings.HasPrefix(source[n.Pos().Offset():], "$[") {
			return quote(n.Pos())
		}
	case *syntax.ArrayExpr:
		return split(n.Pos(), 0)
	case *syntax.ArithmCmd, *syntax.CStyleLoop, *syntax.ExtGlob:
		return split(n.Pos(), 1)
	case *syntax.ProcSubst:
		if d == dash {
			return split(n.Pos(), 1)
		}
	case *syntax.BinaryCmd:
		if n.Op == syntax.PipeAll {
			return split(n.OpPos, 1)
		}
	case *syntax.CaseItem:
		if n.Op != syntax.Break {
			return split(n.OpPos, uint(len(n.Op.String())-1))
		}
	case *syntax.Redirect:
		if d == dash && (n.Op == syntax.RdrAll || n.Op == syntax.AppAll) {
			return split(n.OpPos, 1)
		}
		if n.Op == syntax.WordHdoc || n.Op == syntax.AppAll {
			return split(n.OpPos, 2)
		}
	}
	return nil
}
