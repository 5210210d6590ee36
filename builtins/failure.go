package builtins

import (
	"errors"

	"go.starlark.net/starlark"

	"github.com/starkube/starkube/builtins/internal/kube"
)

// failure has a message for the user, and keeps its cause for the host program.
type failure struct {
	message string
	cause   error
}

func (f failure) Error() string { return f.message }
func (f failure) Unwrap() error { return f.cause }

// explained gives an error kubectl's message, unless it has that already.
func explained(err error) error {
	if _, done := errors.AsType[failure](err); done {
		return err
	}
	return failure{kube.Message(err), err}
}

// joined puts explained errors on a line each.
func joined(errs []error) error {
	all := errors.Join(errs...)
	return failure{all.Error(), all}
}

// messageOf is an error of a callback without its position.
func messageOf(err error) string {
	if inner, ok := errors.AsType[*starlark.EvalError](err); ok {
		return inner.Msg
	}
	return err.Error()
}
