// Package pack writes Go values in a compact form in which equal parts are shared, and reads them back. It sees values
// as encoding/json does: by their exported fields, json tags and marshalling methods.
//
// The form is a sequence of parts, numbered from 1. Each is a length and that many bytes. A value
// is one number, which the reader's type gives its meaning:
//
//	a bool or an integer     itself; a signed one is zigzagged
//	a string or []byte       the part that holds its bytes
//	a slice or an array      the part that lists its items
//	a map or a struct        the part that lists its keys or field names, each followed by the value
//	a pointer                what it points to, or for a number, a part that holds just that
//	a [Substituted] value    its substitute
//	anything else            the part that holds its JSON
//
// Numbers are unsigned varints, and nil is 0. A part comes after those that it names. Since fields go by name, types can
// gain and lose them. The bytes depend on the values alone, not on what they share in memory.
package pack

import (
	"cmp"
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// Value stands for a value that is written and read by itself, as a json.RawMessage does.
type Value uint64

// Substituted is a type that is written in another shape than it has.
type Substituted interface {
	// Pack returns what to write.
	Pack() any
	// Unpack calls read with a pointer to that shape, and takes in the result.
	Unpack(read func(any) error) error
}

// form is one row of the package's table.
type form int

const (
	asJSON form = iota
	asBool
	asInt
	asUint
	asString
	asBytes
	asList
	asMap
	asStruct
	asPointer
	asSubstitute
)

func (f form) isNumber() bool { return f == asBool || f == asInt || f == asUint }

// layout is how one type is written.
type layout struct {
	form form
	// isAtom marks a small value that never changes, such as a time or an address. Its JSON is worth remembering.
	isAtom bool
	elem   *layout
	fields []field
}

type field struct {
	name string
	// path leads through embedded structs.
	path                []int
	layout              *layout
	omitEmpty, omitZero bool
	// hasIsZero says that the field's type decides what is zero.
	hasIsZero bool
	// shared is set by the tag pack:"shared", on a field whose content is never changed in place.
	shared bool
	// offset and size place it in the struct or, if it is behind an embedded pointer, place that.
	offset, size uintptr
	isText       bool
	// An encoder notes here how it wrote the name, and the field of an earlier struct.
	nameValue Value
	last      writtenField
}

type writtenField struct {
	// base is the struct. Holding it keeps whatever it points to from being freed, and its address from being reused.
	base      unsafe.Pointer
	value     Value
	isOmitted bool
}

type zeroer interface{ IsZero() bool }

// layouts holds the types that one encoder or decoder has met.
type layouts map[reflect.Type]*layout

func has[Methods any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[Methods]())
}

func (known layouts) of(t reflect.Type) *layout {
	if l := known[t]; l != nil {
		return l
	}
	l := &layout{form: formOf(t)}
	known[t] = l
	switch l.form {
	case asJSON:
		l.isAtom = t.Comparable() && has[encoding.TextMarshaler](t)
	case asList, asMap, asPointer:
		l.elem = known.of(t.Elem())
	case asStruct:
		l.fields = known.fieldsOf(t, nil)
		// Of two fields with one name, the less deeply embedded counts.
		slices.SortStableFunc(l.fields, func(a, b field) int {
			return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(len(a.path), len(b.path)))
		})
		l.fields = slices.CompactFunc(l.fields, func(a, b field) bool { return a.name == b.name })
		for i := range l.fields {
			l.fields[i].locateIn(t)
		}
	}
	return l
}

func formOf(t reflect.Type) form {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return asPointer
	case has[Substituted](t):
		return asSubstitute
	case has[json.Marshaler](t) || has[encoding.TextMarshaler](t):
		return asJSON
	case kind == reflect.Bool:
		return asBool
	case kind >= reflect.Int && kind <= reflect.Int64:
		return asInt
	case kind >= reflect.Uint && kind <= reflect.Uint64:
		return asUint
	case kind == reflect.String:
		return asString
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return asBytes
	case kind == reflect.Slice || kind == reflect.Array:
		return asList
	case kind == reflect.Map && t.Key().Kind() == reflect.String:
		return asMap
	case kind == reflect.Struct:
		return asStruct
	}
	return asJSON
}

func (known layouts) fieldsOf(t reflect.Type, outer []int) (fields []field) {
	for f := range t.Fields() {
		path := slices.Concat(outer, f.Index)
		tag := strings.Split(f.Tag.Get("json"), ",")
		inner := f.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		if f.Anonymous && tag[0] == "" && inner.Kind() == reflect.Struct {
			fields = append(fields, known.fieldsOf(inner, path)...)
		} else if f.IsExported() && tag[0] != "-" {
			fields = append(fields, field{
				name:      cmp.Or(tag[0], f.Name),
				path:      path,
				layout:    known.of(f.Type),
				omitEmpty: slices.Contains(tag[1:], "omitempty"),
				omitZero:  slices.Contains(tag[1:], "omitzero"),
				hasIsZero: has[zeroer](f.Type),
				shared:    f.Tag.Get("pack") == "shared",
			})
		}
	}
	return fields
}

func (f *field) locateIn(t reflect.Type) {
	for _, i := range f.path {
		if t.Kind() == reflect.Struct {
			f.offset += t.Field(i).Offset
			t = t.Field(i).Type
		}
	}
	f.size = t.Size()
	f.isText = formOf(t) == asString
}

// recent remembers what was last worked out. Replicas are neighbours, so a little memory finds most of what they share.
type recent[K comparable, V any] map[K]V

func (r recent[K, V]) put(key K, value V) {
	const capacity = 4096
	if len(r) == capacity {
		clear(r)
	}
	r[key] = value
}
