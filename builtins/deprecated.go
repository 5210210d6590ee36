package builtins

import (
	"go.starlark.net/starlark"

	"github.com/starkube/starkube/builtins/internal/value"
)

// Set is the builtins of one session, bound to its cluster. It is not safe for concurrent use.
//
// Deprecated: Use a Session of package interp.
type Set struct{ *session }

// New binds the builtins, and those of the tools, to env. It creates a cluster if env has none.
//
// Deprecated: Use New of package interp.
func New(env Env, tools ...Tool) (*Set, error) {
	s, err := newSession(env, tools)
	if err != nil {
		return nil, err
	}
	return &Set{session: s}, nil
}

// Equal is what == means in a script. Unlike Starlark's own, it finds a snapshot equal to the dict with the same
// content and a result equal to the list with the same items, and it compares values as deep as a manifest.
//
// Deprecated: Compare the values in a script.
func Equal(x, y starlark.Value) (bool, error) { return value.Equal(x, y) }

// Multiply is what * means in a script. Unlike Starlark's own, it refuses a result that would fill the memory.
//
// Deprecated: Multiply the values in a script.
func Multiply(x, y starlark.Value) (starlark.Value, error) { return multiply(x, y) }
