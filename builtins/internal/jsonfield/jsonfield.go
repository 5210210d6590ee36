// Package jsonfield looks at the Go types of the Kubernetes API by the names that their fields have in a manifest.
package jsonfield

import (
	"encoding/json"
	"iter"
	"reflect"
	"slices"
	"strings"
)

// All yields the fields of a struct, those of inlined structs included. Each Index leads from t.
func All(t reflect.Type) iter.Seq2[string, reflect.StructField] {
	return func(yield func(string, reflect.StructField) bool) {
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name == "" && field.Anonymous {
				for name, inner := range All(field.Type) {
					inner.Index = slices.Concat(field.Index, inner.Index)
					if !yield(name, inner) {
						return
					}
				}
			} else if name != "" && name != "-" && !yield(name, field) {
				return
			}
		}
	}
}

// Find returns one field of a struct.
func Find(t reflect.Type, name string) (reflect.StructField, bool) {
	for candidate, field := range All(t) {
		if candidate == name {
			return field, true
		}
	}
	return reflect.StructField{}, false
}

// Names lists the fields of a struct.
func Names(t reflect.Type) []string {
	var names []string
	for name := range All(t) {
		names = append(names, name)
	}
	return names
}

// IsLeaf reports whether a struct or slice is written as one value, as a time, a quantity or bytes are.
func IsLeaf(t reflect.Type) bool {
	return t == reflect.TypeFor[[]byte]() || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]())
}
