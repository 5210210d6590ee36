package value

import (
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
)

// Mismatches lists the places where got lacks something that pattern has. A dict matches if each of its keys does.
// A list matches if each of its items matches some item, and an empty list only an empty one.
// A key that the object's schema does not know is an error.
func Mismatches(got, pattern starlark.Value) ([]string, error) {
	plain, err := ToJSON(pattern)
	if err != nil {
		return nil, err
	}
	return mismatches("", got, FromJSON(plain))
}

func mismatches(path string, got, pattern starlark.Value) ([]string, error) {
	switch pattern := pattern.(type) {
	case *starlark.Dict:
		if fields, ok := got.(starlark.Mapping); ok {
			return fieldMismatches(path, fields, pattern)
		}
	case *starlark.List:
		if items, ok := got.(starlark.Iterable); ok && pattern.Len() > 0 {
			return itemMismatches(path, slices.Collect(starlark.Elements(items)), pattern)
		}
	}
	if same, err := Equal(got, pattern); same || err != nil {
		return nil, err
	}
	return []string{fmt.Sprintf("%s: got %s, want %s", pathName(path), Brief(got), Brief(pattern))}, nil
}

func fieldMismatches(path string, got starlark.Mapping, pattern *starlark.Dict) (all []string, _ error) {
	for key, want := range pattern.Entries() {
		field, found, err := got.Get(key)
		if err != nil {
			return nil, err
		}
		if !found {
			field = starlark.None
		}
		some, err := mismatches(path+"."+string(key.(starlark.String)), field, want)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return all, nil
}

// itemMismatches reports, for each wanted dict that is missing, how the nearest item differs from it.
func itemMismatches(path string, got []starlark.Value, pattern *starlark.List) (all []string, _ error) {
	for want := range pattern.Elements() {
		nearest := []string{fmt.Sprintf("%s: got %s, want one that has %s", pathName(path), Brief(starlark.NewList(got)), Brief(want))}
		for i, item := range got {
			some, err := mismatches(fmt.Sprintf("%s[%d]", path, i), item, want)
			if err != nil {
				return nil, err
			}
			if len(some) == 0 || want.Type() == "dict" && (i == 0 || len(some) < len(nearest)) {
				nearest = some
			}
		}
		all = append(all, nearest...)
	}
	return all, nil
}

func pathName(path string) string {
	if path == "" {
		return "the value"
	}
	return strings.TrimPrefix(path, ".")
}
