package value

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"go.starlark.net/starlark"
)

// FromJSON turns decoded JSON into new, mutable Starlark values. Keys are sorted.
func FromJSON(plain any) starlark.Value {
	switch plain := plain.(type) {
	case map[string]any:
		dict := starlark.NewDict(len(plain))
		for _, key := range slices.Sorted(maps.Keys(plain)) {
			_ = dict.SetKey(starlark.String(key), FromJSON(plain[key]))
		}
		return dict
	case []any:
		items := make([]starlark.Value, len(plain))
		for i, item := range plain {
			items[i] = FromJSON(item)
		}
		return starlark.NewList(items)
	}
	return View(plain)
}

// ToJSON turns a Starlark value into what decoding its JSON would give.
func ToJSON(v starlark.Value) (any, error) {
	budget := maxValues
	return toJSON(v, 0, &budget)
}

func toJSON(v starlark.Value, depth int, budget *int) (any, error) {
	if *budget--; *budget < 0 {
		return nil, errTooLarge
	}
	if depth > maxDepth {
		return nil, errTooDeep
	}
	switch v := v.(type) {
	case *starlark.Dict:
		plain := make(map[string]any, v.Len())
		for key, item := range v.Entries() {
			name, ok := key.(starlark.String)
			if !ok {
				return nil, fmt.Errorf("got the %s %s as a key, want a string", key.Type(), key)
			}
			var err error
			if plain[string(name)], err = toJSON(item, depth+1, budget); err != nil {
				return nil, err
			}
		}
		return plain, nil
	case *starlark.List, starlark.Tuple, *List:
		plain := []any{}
		for item := range starlark.Elements(v.(starlark.Iterable)) {
			converted, err := toJSON(item, depth+1, budget)
			if err != nil {
				return nil, err
			}
			plain = append(plain, converted)
		}
		return plain, nil
	case snapshot:
		return v.content(), nil
	}
	return scalarToJSON(v)
}

func scalarToJSON(v starlark.Value) (any, error) {
	switch v := v.(type) {
	case starlark.NoneType:
		return nil, nil
	case starlark.Bool:
		return bool(v), nil
	case starlark.String:
		return string(v), nil
	case starlark.Int:
		if n, ok := v.Int64(); ok {
			return n, nil
		}
		return nil, errors.New("an integer is too large for 64 bits")
	case starlark.Float:
		if math.IsInf(float64(v), 0) || math.IsNaN(float64(v)) {
			return nil, fmt.Errorf("%s cannot be written in a manifest", v)
		}
		return float64(v), nil
	}
	return nil, fmt.Errorf("a %s cannot be written in a manifest", v.Type())
}

// snapshot is a Fields or an *Object.
type snapshot interface{ content() map[string]any }

// ordinary returns the dict or list that a snapshot or a List stands for, and any other value as it is.
func ordinary(v starlark.Value) starlark.Value {
	switch v := v.(type) {
	case snapshot:
		return FromJSON(v.content())
	case *List:
		return v.List
	}
	return v
}
