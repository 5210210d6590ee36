package interp

import (
	"context"
	"encoding/json"
	"fmt"

	"go.starlark.net/starlark"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/starkube/starkube/internal/private"
)

// Eval runs source, and returns the value of its last statement if that is an expression.
//
// The result is what decoding its JSON would give, except that a whole number is an int64: nil, a bool, a number, a
// string, a []any or a map[string]any. A Kubernetes object is such a map.
func (s *Session) Eval(ctx context.Context, source string) (any, error) {
	e := private.Of(s)
	result, err := e.Eval(ctx, source)
	if err != nil {
		return nil, err
	}
	return e.Builtins().ToGo(result)
}

// Call calls a function that a script has defined, and returns its result as [Session.Eval] does.
// An argument is a [starlark.Value], or anything that encoding/json can encode.
func (s *Session) Call(ctx context.Context, function string, args ...any) (any, error) {
	e := private.Of(s)
	fn, ok := e.Globals()[function].(starlark.Callable)
	if !ok {
		return nil, fmt.Errorf("no script has defined a function called %q", function)
	}
	values := make([]starlark.Value, len(args))
	for i, arg := range args {
		if values[i], ok = arg.(starlark.Value); ok {
			continue
		}
		var plain any
		data, err := json.Marshal(arg)
		if err == nil {
			err = utiljson.Unmarshal(data, &plain)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: argument %d: %w", function, i+1, err)
		}
		values[i] = e.Builtins().FromGo(plain)
	}
	result, err := e.Call(ctx, fn, values...)
	if err != nil {
		return nil, err
	}
	return e.Builtins().ToGo(result)
}
