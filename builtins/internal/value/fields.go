// Package value presents Kubernetes objects as Starlark values, and converts, compares and prints them.
package value

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/starkube/starkube/builtins/internal/jsonfield"
	"github.com/starkube/starkube/builtins/internal/suggest"
)

// Fields is a read-only view of a struct or a map inside an object. Nothing is converted until it is read.
//
// A struct knows its schema, so an unset field reads as its zero value and an unknown one is an error. In a map,
// a missing key reads as None when it is written as an attribute, and is an error as an index, as in a dict.
type Fields struct{ of reflect.Value }

var (
	_ starlark.IterableMapping = Fields{}
	_ starlark.HasSetField     = Fields{}
	_ starlark.HasSetKey       = Fields{}
	_ starlark.Container       = Fields{}
	_ starlark.Sequence        = Fields{}
	_ starlark.Comparable      = Fields{}
)

// View returns a read-only view of part of an object.
func View(part any) starlark.Value { return view(reflect.ValueOf(part)) }

func view(v reflect.Value) starlark.Value {
	switch v.Kind() {
	case reflect.Invalid:
		return starlark.None
	case reflect.Pointer, reflect.Interface:
		return view(v.Elem())
	case reflect.String:
		return starlark.String(v.String())
	case reflect.Bool:
		return starlark.Bool(v.Bool())
	case reflect.Int, reflect.Int32, reflect.Int64:
		return starlark.MakeInt64(v.Int())
	case reflect.Float64:
		return starlark.Float(v.Float())
	}
	switch {
	case jsonfield.IsLeaf(v.Type()):
		return View(asJSON(v))
	case v.Kind() == reflect.Slice:
		items := make([]starlark.Value, v.Len())
		for i := range items {
			items[i] = view(v.Index(i))
		}
		return frozenList(items)
	}
	return Fields{v}
}

func frozenList(items []starlark.Value) *starlark.List {
	list := starlark.NewList(items)
	list.Freeze()
	return list
}

// asJSON returns what v is in a manifest. Whatever the cluster returns can be encoded.
func asJSON(v reflect.Value) (plain any) {
	if v.CanAddr() {
		v = v.Addr()
	}
	data, _ := json.Marshal(v.Interface())
	_ = utiljson.Unmarshal(data, &plain)
	return plain
}

// content returns a copy of the fields that are set.
func (f Fields) content() map[string]any {
	if content, ok := asJSON(f.of).(map[string]any); ok {
		return content
	}
	return map[string]any{}
}

func (f Fields) keys() []string { return slices.Sorted(maps.Keys(f.content())) }

func (f Fields) isStruct() bool { return f.of.Kind() == reflect.Struct }

// field returns nil if the struct has no such field, or the map no such key.
func (f Fields) field(name string) starlark.Value {
	if f.isStruct() {
		if field, ok := jsonfield.Find(f.of.Type(), name); ok {
			return view(f.of.FieldByIndex(field.Index))
		}
	} else if entry := f.of.MapIndex(reflect.ValueOf(name).Convert(f.of.Type().Key())); entry.IsValid() {
		return view(entry)
	}
	return nil
}

func (f Fields) Type() string {
	if f.isStruct() {
		return f.of.Type().Name()
	}
	return "map"
}

func (f Fields) String() string               { return FromJSON(f.content()).String() }
func (f Fields) MarshalJSON() ([]byte, error) { return json.Marshal(f.content()) }
func (f Fields) Freeze()                      {}
func (f Fields) Truth() starlark.Bool         { return f.Len() > 0 }
func (f Fields) Len() int                     { return len(f.content()) }
func (f Fields) Hash() (uint32, error)        { return 0, fmt.Errorf("unhashable type: %s", f.Type()) }

func (f Fields) Attr(name string) (starlark.Value, error) {
	field, method := f.field(name), f.method(name)
	// The API has fields called items and values, but a label must not hide a method.
	holdsUserKeys := !f.isStruct() && f.of.Type().Elem().Kind() != reflect.Interface
	switch {
	case method != nil && (field == nil || holdsUserKeys):
		return method, nil
	case field == nil && !f.isStruct():
		return starlark.None, nil
	}
	return field, nil
}

func (f Fields) AttrNames() []string {
	if f.isStruct() {
		return append(jsonfield.Names(f.of.Type()), "to_dict")
	}
	return append(f.keys(), "get", "items", "keys", "to_dict", "values")
}

func (f Fields) Get(key starlark.Value) (starlark.Value, bool, error) {
	name, ok := key.(starlark.String)
	if !ok {
		return nil, false, fmt.Errorf("%s is indexed by field name, not by %s", f.Type(), key.Type())
	}
	field := f.field(string(name))
	if field == nil && f.isStruct() {
		return nil, false, fmt.Errorf("%s has no field %s%s", f.Type(), name, suggest.Hint(string(name), f.AttrNames()))
	}
	return field, field != nil, nil
}

// Has reports whether a field is set.
func (f Fields) Has(key starlark.Value) (bool, error) {
	name, _ := key.(starlark.String)
	_, set := f.content()[string(name)]
	return set, nil
}

func (f Fields) Items() []starlark.Tuple {
	var items []starlark.Tuple
	for _, key := range f.keys() {
		items = append(items, starlark.Tuple{starlark.String(key), f.field(key)})
	}
	return items
}

func (f Fields) Iterate() starlark.Iterator { return f.column(0).Iterate() }

// column lists the keys or the values.
func (f Fields) column(index int) *starlark.List {
	var cells []starlark.Value
	for _, item := range f.Items() {
		cells = append(cells, item[index])
	}
	return starlark.NewList(cells)
}

func (f Fields) SetField(string, starlark.Value) error { return f.SetKey(nil, nil) }

func (f Fields) SetKey(_, _ starlark.Value) error {
	return fmt.Errorf("%s is part of a read-only snapshot; change the object with edit or patch, or copy it with to_dict()", f.Type())
}

func (f Fields) CompareSameType(op syntax.Token, other starlark.Value, _ int) (bool, error) {
	return compare(op, f, other)
}

// method returns to_dict, or one of a dict's methods that only read.
func (f Fields) method(name string) starlark.Value {
	if !slices.Contains([]string{"to_dict", "get", "keys", "values", "items"}, name) {
		return nil
	}
	return starlark.NewBuiltin(name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		if name == "to_dict" {
			return FromJSON(f.content()), starlark.UnpackPositionalArgs(name, args, kwargs, 0)
		}
		dict := new(starlark.Dict)
		for _, item := range f.Items() {
			_ = dict.SetKey(item[0], item[1])
		}
		method, _ := dict.Attr(name)
		return method.(*starlark.Builtin).CallInternal(thread, args, kwargs)
	})
}
