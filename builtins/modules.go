package builtins

import (
	"maps"
	"time"

	"go.starlark.net/lib/json"
	"go.starlark.net/lib/math"
	startime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/starkube/starkube/builtins/internal/value"
)

// modules returns Starlark's own libraries. Each is a copy, so that a tool can add to one.
func modules() starlark.StringDict {
	globals := starlark.StringDict{}
	for _, module := range []*starlarkstruct.Module{json.Module, math.Module, startime.Module} {
		globals[module.Name] = &starlarkstruct.Module{Name: module.Name, Members: maps.Clone(module.Members)}
	}
	members := globals["time"].(*starlarkstruct.Module).Members
	members["from_timestamp"] = inUTC(members["from_timestamp"].(*starlark.Builtin))
	return globals
}

// inUTC keeps the host's time zone out of a function's result.
func inUTC(local *starlark.Builtin) *starlark.Builtin {
	return starlark.NewBuiltin(local.Name(), func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		result, err := local.CallInternal(thread, args, kwargs)
		if err != nil {
			return nil, err
		}
		return startime.Time(time.Time(result.(startime.Time)).UTC()), nil
	})
}

// printer is Starlark's print, except that any list of objects is a table.
func printer() *starlark.Builtin {
	return starlark.NewBuiltin("print", func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		shown := make(starlark.Tuple, len(args))
		for i, arg := range args {
			if shown[i] = arg; arg.Type() == "list" {
				shown[i] = starlark.String(value.Text(arg))
			}
		}
		return starlark.Universe["print"].(*starlark.Builtin).CallInternal(thread, shown, kwargs)
	})
}

// typeNamer is Starlark's type, except that a list which prints as a table is a list too.
func typeNamer() *starlark.Builtin {
	return starlark.NewBuiltin("type", func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		if len(args) == 1 {
			if list, ok := args[0].(*value.List); ok {
				args = starlark.Tuple{list.List}
			}
		}
		return starlark.Universe["type"].(*starlark.Builtin).CallInternal(thread, args, kwargs)
	})
}
