package engine

import (
	"errors"
	"fmt"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/starkube/starkube/builtins"
	"github.com/starkube/starkube/internal/private"
)

const maxSyntaxDepth = 10_000

// parse turns == and != into calls. Starlark finds values of two types unequal without asking them, which would make
// `pod.metadata.labels == {"app": "web"}` and `get("pods") == []` silently false. It does the same to *, whose
// result has to be bounded.
func parse(filename, text string) (*syntax.File, error) {
	file, err := dialect().Parse(filename, text, 0)
	if fault, ok := errors.AsType[syntax.Error](err); ok {
		fault.Msg += advice(lineAt(text, fault.Pos))
		return nil, fault
	} else if err != nil {
		return nil, err
	}
	if err := checkDepth(file); err != nil {
		return nil, err
	}
	rewriter{expr: operatorAsCall, after: func(stmt syntax.Stmt) []syntax.Stmt {
		expandMultiplication(stmt)
		return printUnused(stmt)
	}}.rewrite(file)
	return file, nil
}

// checkDepth keeps whatever walks the tree within the stack. The parser reads a chain of operators in a loop.
func checkDepth(file *syntax.File) (err error) {
	depth := 0
	for _, stmt := range file.Stmts {
		syntax.Walk(stmt, func(node syntax.Node) bool {
			if b, ok := node.(*syntax.BinaryExpr); ok && depth > maxSyntaxDepth {
				err = syntax.Error{Pos: b.OpPos, Msg: fmt.Sprintf("the expression is nested more than %d deep", maxSyntaxDepth)}
			}
			if node == nil {
				depth--
			} else if err == nil {
				depth++
			}
			return err == nil
		})
	}
	return err
}

func operatorAsCall(expr syntax.Expr) syntax.Expr {
	b, ok := expr.(*syntax.BinaryExpr)
	if !ok || b.Op != syntax.STAR && (b.Op != syntax.EQL && b.Op != syntax.NEQ || isLiteral(b.X) || isLiteral(b.Y)) {
		return expr
	}
	operator := &syntax.Ident{NamePos: b.OpPos, Name: b.Op.String()}
	return &syntax.CallExpr{Fn: operator, Lparen: b.OpPos, Args: []syntax.Expr{b.X, b.Y}, Rparen: b.OpPos}
}

// expandMultiplication makes `x *= y` use the bounded operator too.
func expandMultiplication(stmt syntax.Stmt) {
	if a, ok := stmt.(*syntax.AssignStmt); ok && a.Op == syntax.STAR_EQ {
		if id, ok := a.LHS.(*syntax.Ident); ok {
			operand := *id
			a.Op, a.RHS = syntax.EQ, operatorAsCall(&syntax.BinaryExpr{X: &operand, OpPos: a.OpPos, Op: syntax.STAR, Y: a.RHS})
		}
	}
}

func isLiteral(expr syntax.Expr) bool {
	_, ok := expr.(*syntax.Literal)
	return ok
}

// hiddenFunctions returns the functions that parse calls. No script can spell their names.
func hiddenFunctions() starlark.StringDict {
	api := private.Of(builtins.Call{})
	operators := starlark.StringDict{printingName: starlark.NewBuiltin(printingName, printing)}
	for _, op := range []syntax.Token{syntax.EQL, syntax.NEQ} {
		operators[op.String()] = starlark.NewBuiltin(op.String(), func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
			same, err := api.Equal(args[0], args[1])
			return starlark.Bool(same == (op == syntax.EQL)), err
		})
	}
	operators[syntax.STAR.String()] = starlark.NewBuiltin("*", func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
		return api.Multiply(args[0], args[1])
	})
	return operators
}
