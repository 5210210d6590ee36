package engine

import (
	"errors"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/starkube/starkube/builtins"
)

// parse turns == and != into calls. Starlark finds values of two types unequal without asking them, which would make
// `pod.metadata.labels == {"app": "web"}` and `get("pods") == []` silently false.
func parse(filename, text string) (*syntax.File, error) {
	file, err := dialect().Parse(filename, text, 0)
	if fault, ok := errors.AsType[syntax.Error](err); ok {
		fault.Msg += advice(lineAt(text, fault.Pos))
		return nil, fault
	} else if err != nil {
		return nil, err
	}
	rewriter{expr: func(expr syntax.Expr) syntax.Expr {
		b, ok := expr.(*syntax.BinaryExpr)
		if !ok || b.Op != syntax.EQL && b.Op != syntax.NEQ || isLiteral(b.X) || isLiteral(b.Y) {
			return expr
		}
		operator := &syntax.Ident{NamePos: b.OpPos, Name: b.Op.String()}
		return &syntax.CallExpr{Fn: operator, Lparen: b.OpPos, Args: []syntax.Expr{b.X, b.Y}, Rparen: b.OpPos}
	}, after: printUnused}.rewrite(file)
	return file, nil
}

func isLiteral(expr syntax.Expr) bool {
	_, ok := expr.(*syntax.Literal)
	return ok
}

// hiddenFunctions returns the functions that parse calls. No script can spell their names.
func hiddenFunctions() starlark.StringDict {
	operators := starlark.StringDict{printingName: starlark.NewBuiltin(printingName, printing)}
	for _, op := range []syntax.Token{syntax.EQL, syntax.NEQ} {
		operators[op.String()] = starlark.NewBuiltin(op.String(), func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
			same, err := builtins.Equal(args[0], args[1])
			return starlark.Bool(same == (op == syntax.EQL)), err
		})
	}
	return operators
}
