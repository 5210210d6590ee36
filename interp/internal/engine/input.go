package engine

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// No script can spell these names.
const (
	scopeName  = "<scope>"
	resultName = "<result>"
)

// Eval runs a REPL's input, and returns the value of its last statement if that is an expression, and otherwise None.
//
// Starlark gives each compiled input its own copy of the globals, so a function would never see a later assignment.
// Here every global is a field of one scope instead.
func (e *Engine) Eval(ctx context.Context, source string) (result starlark.Value, _ error) {
	result = starlark.None
	err := e.onThread(ctx, func(thread *starlark.Thread) error {
		program, err := compileInput(source)
		if err != nil {
			return err
		}
		defined, err := program.Init(thread, starlark.StringDict{scopeName: scope{e}})
		if defined.Has(resultName) {
			result = defined[resultName]
		}
		return err
	})
	return result, err
}

func compileInput(source string) (*starlark.Program, error) {
	file, err := parse(InputName, source)
	if err != nil {
		return nil, err
	}
	file.Options.LoadBindsGlobally = true
	anything := func(string) bool { return true }
	if err := resolve.File(file, anything, anything); err != nil {
		return nil, err
	}
	rewriter{expr: inScope, after: publish}.rewrite(file)
	if len(file.Stmts) > 0 {
		last := &file.Stmts[len(file.Stmts)-1]
		if stmt, ok := (*last).(*syntax.ExprStmt); ok {
			*last = assignment(&syntax.Ident{NamePos: syntax.Start(stmt), Name: resultName}, stmt.X)
		}
	}
	return starlark.FileProgram(file, func(name string) bool { return name == scopeName })
}

func isGlobal(id *syntax.Ident) bool {
	binding, ok := id.Binding.(*resolve.Binding)
	return ok && (binding.Scope == resolve.Global || binding.Scope == resolve.Predeclared)
}

func inScope(expr syntax.Expr) syntax.Expr {
	id, ok := expr.(*syntax.Ident)
	if !ok || !isGlobal(id) {
		return expr
	}
	return &syntax.DotExpr{X: &syntax.Ident{NamePos: id.NamePos, Name: scopeName}, Dot: id.NamePos, NamePos: id.NamePos, Name: id}
}

// publish copies what a def or a load has bound into the scope, since neither can bind a field.
func publish(stmt syntax.Stmt) (copies []syntax.Stmt) {
	var bound []*syntax.Ident
	switch stmt := stmt.(type) {
	case *syntax.DefStmt:
		bound = []*syntax.Ident{stmt.Name}
	case *syntax.LoadStmt:
		bound = stmt.To
	}
	for _, id := range bound {
		if isGlobal(id) {
			copies = append(copies, assignment(inScope(id), &syntax.Ident{NamePos: id.NamePos, Name: id.Name}))
		}
	}
	return copies
}

func assignment(left, right syntax.Expr) syntax.Stmt {
	return &syntax.AssignStmt{OpPos: syntax.Start(left), Op: syntax.EQ, LHS: left, RHS: right}
}

// scope has every name that input can use as a field.
type scope struct{ engine *Engine }

func (s scope) String() string        { return scopeName }
func (s scope) Type() string          { return scopeName }
func (s scope) Freeze()               {}
func (s scope) Truth() starlark.Bool  { return true }
func (s scope) Hash() (uint32, error) { return 0, errors.New("unhashable") }
func (s scope) AttrNames() []string   { return s.engine.Names() }

func (s scope) Attr(name string) (starlark.Value, error) {
	for _, names := range []starlark.StringDict{s.engine.globals, s.engine.predeclared, starlark.Universe} {
		if v, ok := names[name]; ok {
			return v, nil
		}
	}
	return nil, fmt.Errorf("undefined: %s", name)
}

func (s scope) SetField(name string, v starlark.Value) error {
	s.engine.globals[name] = v
	return nil
}

// Globals returns what scripts and input have defined. The caller may add to it.
func (e *Engine) Globals() starlark.StringDict { return e.globals }

// Names lists every name that input can use.
func (e *Engine) Names() []string {
	names := slices.Concat(e.globals.Keys(), e.predeclared.Keys(), starlark.Universe.Keys())
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), hiddenFunctions().Has)
}

// IsStarlark reports whether source is free of syntax errors.
func IsStarlark(source string) bool {
	_, err := dialect().Parse(InputName, source, 0)
	return err == nil
}

// CanRun reports whether source is free of syntax errors, and uses no name that is undefined.
func (e *Engine) CanRun(source string) bool {
	file, err := parse(InputName, source)
	return err == nil && resolve.File(file, e.IsDefined, starlark.Universe.Has) == nil
}

// IsDefined reports whether input can use a name.
func (e *Engine) IsDefined(name string) bool {
	_, err := scope{e}.Attr(name)
	return err == nil
}

// IsKeyword reports whether a word is one that Starlark uses or reserves.
func IsKeyword(word string) bool {
	return regexp.MustCompile(`^[a-z]+$`).MatchString(word) && !IsStarlark(word+" = 1")
}
