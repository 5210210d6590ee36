package engine

import (
	"reflect"

	"go.starlark.net/syntax"
)

// A rewriter changes a syntax tree from the leaves up. syntax.Walk can only read one.
type rewriter struct {
	// expr returns the replacement of an expression.
	expr func(syntax.Expr) syntax.Expr
	// after, if it is set, returns the statements to add after one.
	after func(syntax.Stmt) []syntax.Stmt
}

func (r rewriter) rewrite(node syntax.Node) {
	for field, slot := range reflect.ValueOf(node).Elem().Fields() {
		if field.IsExported() {
			r.rewriteSlot(slot.Addr().Interface())
		}
	}
}

func (r rewriter) rewriteSlot(slot any) {
	switch slot := slot.(type) {
	case *syntax.Expr:
		if *slot != nil {
			r.rewrite(*slot)
			*slot = r.expr(*slot)
		}
	case *[]syntax.Expr:
		for i := range *slot {
			r.rewriteSlot(&(*slot)[i])
		}
	case *[]syntax.Node:
		for _, clause := range *slot {
			r.rewrite(clause)
		}
	case *[]syntax.Stmt:
		var stmts []syntax.Stmt
		for _, stmt := range *slot {
			r.rewrite(stmt)
			if stmts = append(stmts, stmt); r.after != nil {
				stmts = append(stmts, r.after(stmt)...)
			}
		}
		*slot = stmts
	}
}
