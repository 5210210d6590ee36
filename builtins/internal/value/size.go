package value

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"
)

// These bounds are far above any manifest, and stop a walk of a value before it exhausts the stack, memory or patience.
const (
	maxDepth  = 200
	maxValues = 2_000_000
)

var (
	errTooDeep  = fmt.Errorf("the value contains itself, or is nested more than %d deep", maxDepth)
	errTooLarge = fmt.Errorf("the value has more than %d parts", maxValues)
)

// CheckSize refuses a value that is too deep or too large to be shown. A part that is shared counts each time, and one
// that contains itself counts once, as Starlark shows them.
func CheckSize(v starlark.Value) error {
	budget := maxValues
	return checkSize(v, nil, &budget)
}

func checkSize(v starlark.Value, within []starlark.Value, budget *int) error {
	if *budget--; *budget < 0 {
		return errTooLarge
	}
	switch v.(type) {
	case *starlark.List, *starlark.Dict, *starlark.Set, *List:
		if slices.Contains(within, v) {
			return nil
		}
		within = append(within, v)
	case starlark.Tuple:
		within = append(within, starlark.None) // tuples cannot be compared in Go
	default:
		return nil
	}
	if len(within) > maxDepth+1 {
		return errTooDeep
	}
	if dict, ok := v.(*starlark.Dict); ok {
		for _, item := range dict.Entries() {
			if err := checkSize(item, within, budget); err != nil {
				return err
			}
		}
		return nil
	}
	for item := range starlark.Elements(v.(starlark.Iterable)) {
		if err := checkSize(item, within, budget); err != nil {
			return err
		}
	}
	return nil
}

// spelled is a value's String, or why it has none.
func spelled(v starlark.Value) string {
	if err := CheckSize(v); err != nil {
		return fmt.Sprintf("<%s: %v>", v.Type(), err)
	}
	return v.String()
}
