package engine

import (
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// printingName is a name that no script can spell.
const printingName = "<printing>"

// reports are the builtins whose text is all that they are called for, so that it is printed if nothing else uses it.
var reports = []string{"why", "tree", "timeline"}

// printUnused turns the statement `why(x)` into `<printing>(why)(x)`.
func printUnused(stmt syntax.Stmt) []syntax.Stmt {
	if alone, ok := stmt.(*syntax.ExprStmt); ok {
		if call, ok := alone.X.(*syntax.CallExpr); ok {
			if name, ok := call.Fn.(*syntax.Ident); ok && slices.Contains(reports, name.Name) {
				at := name.NamePos
				call.Fn = &syntax.CallExpr{Fn: &syntax.Ident{NamePos: at, Name: printingName}, Lparen: at, Args: []syntax.Expr{name}, Rparen: at}
			}
		}
	}
	return nil
}

// printing returns a report that prints its text, and leaves a script's own function of the same name as it is.
func printing(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	report, ok := args[0].(*starlark.Builtin)
	if !ok || !slices.Contains(reports, report.Name()) {
		return args[0], nil
	}
	return starlark.NewBuiltin(report.Name(), func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		result, err := report.CallInternal(thread, args, kwargs)
		if text, ok := result.(starlark.String); ok && err == nil {
			thread.Print(thread, string(text))
			return starlark.None, nil
		}
		return result, err
	}), nil
}
