package value

import (
	"fmt"
	"maps"
	"slices"

	"go.starlark.net/starlark"
)

// Record is a read-only value with a few named fields, such as one event of a watch. It equals only itself.
type Record struct {
	Name   string
	Fields starlark.StringDict
	// Lazy has the fields that are made only when they are read.
	Lazy map[string]func() starlark.Value
	Text func() string
	// Echo is what a prompt shows, if that differs from Text.
	Echo func() string
}

func (r *Record) String() string        { return r.Text() }
func (r *Record) Type() string          { return r.Name }
func (r *Record) Freeze()               {}
func (r *Record) Truth() starlark.Bool  { return true }
func (r *Record) Hash() (uint32, error) { return 0, fmt.Errorf("unhashable type: %s", r.Name) }

func (r *Record) Attr(name string) (starlark.Value, error) {
	if field := r.Lazy[name]; field != nil {
		return field(), nil
	}
	return r.Fields[name], nil
}

func (r *Record) AttrNames() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq(r.Fields.Keys(), maps.Keys(r.Lazy))))
}

// Method returns a function without parameters, for a field of a Record.
func Method(name string, call func() (starlark.Value, error)) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		if err := starlark.UnpackPositionalArgs(name, args, kwargs, 0); err != nil {
			return nil, err
		}
		return call()
	})
}
