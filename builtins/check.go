package builtins

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"go.starlark.net/starlark"

	"github.com/starkube/starkube/builtins/internal/kube"
)

// unpackReached is the panic with which [Call.Unpack] ends a trial call. It holds the variables that Unpack was given.
type unpackReached []any

// checkParams calls the builtin as far as its Unpack, and returns how its code and its Params disagree.
func (b *Builtin) checkParams(client kube.Client, thread *starlark.Thread) (err error) {
	if b.Run == nil {
		return errors.New("it has no Run")
	}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case unpackReached:
			err = b.checkVariables(cause)
		default:
			err = fmt.Errorf("it panics before it calls Unpack: %v", cause)
		}
	}()
	_, _ = b.Run(&Call{session: &session{client: client}, builtin: b, thread: thread, trial: true})
	return errors.New("it returns without calling Unpack")
}

func (b *Builtin) checkVariables(variables []any) error {
	params := b.params()
	if len(variables) > len(params) {
		return fmt.Errorf("it gives Unpack %d variables, for %d parameters", len(variables), len(params))
	}
	for i, p := range params {
		switch {
		case slices.ContainsFunc(params[:i], func(earlier param) bool { return earlier.name == p.name }):
			return fmt.Errorf("the parameter %s comes twice", p.name)
		case i >= len(variables) && new(commonArgs).variable(p.name) == nil:
			return errNoVariable(p)
		case i < len(variables) && !canHoldArgument(variables[i]):
			return fmt.Errorf("the variable for the parameter %s is a %T, not a pointer", p.name, variables[i])
		}
	}
	return nil
}

func errNoVariable(p param) error {
	return fmt.Errorf("it gives Unpack no variable for the parameter %s", p.name)
}

func canHoldArgument(variable any) bool {
	_, unpacks := variable.(starlark.Unpacker)
	return unpacks || reflect.ValueOf(variable).Kind() == reflect.Pointer
}
