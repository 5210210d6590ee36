package pack

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"math/bits"
	"reflect"
	"slices"
	"unsafe"
)

const pieceSize = 256 << 10

// Encoder collects the parts of values, which must not change until Finish.
type Encoder struct {
	// Drain, if set, is given the output piece by piece, as it grows.
	Drain   func([]byte)
	drained int

	layouts layouts
	parts   partSet
	// pending holds the parts that are being put together, each after the one that will name it.
	pending []byte
	// places spares a second walk over what is shared in memory. Each address has one slot, which the latest takes.
	places [4093]struct {
		place
		value Value
	}
	atoms recent[any, Value]
	err   error
}

// place identifies a pointer, slice or map.
type place struct {
	address unsafe.Pointer
	length  int
	layout  *layout
}

// NewEncoder returns an encoder that holds nothing.
func NewEncoder() *Encoder {
	return &Encoder{
		layouts: layouts{},
		parts:   newPartSet(),
		atoms:   recent[any, Value]{},
	}
}

// Reserve makes room for about that many bytes, so that they are not copied again and again as they grow.
func (e *Encoder) Reserve(size int) {
	const usualPart = 32
	e.parts.data = withRoom(e.parts.data, size)
	e.parts.starts = withRoom(e.parts.starts, size/usualPart)
	e.parts.resize(1 << bits.Len(uint(size/usualPart)))
}

// Encode writes a value, for a later one to hold.
func (e *Encoder) Encode(value any) (Value, error) {
	v := reflect.Indirect(reflect.ValueOf(value))
	if !v.IsValid() {
		return 0, e.err
	}
	encoded := e.value(addressable(v), e.layouts.of(v.Type()))
	return encoded, e.err
}

// Finish returns all that has been written, with the value that a decoder is to start from in a last part.
func (e *Encoder) Finish(root any) ([]byte, error) {
	value, err := e.Encode(root)
	e.parts.append(binary.AppendUvarint(nil, uint64(value)))
	e.drain(0)
	return e.parts.data, err
}

func (e *Encoder) drain(atLeast int) {
	if piece := e.parts.data[e.drained:]; len(piece) >= atLeast && e.Drain != nil {
		e.drained += len(piece)
		e.Drain(piece)
	}
}

// addressable lets the methods of a value's pointer be called.
func addressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}

func (e *Encoder) text(text string) Value {
	start := e.beginPart()
	e.pending = append(e.pending, text...)
	return e.endPart(start)
}

func (e *Encoder) add(value Value) { e.pending = binary.AppendUvarint(e.pending, uint64(value)) }

// mark is where a part begins.
type mark struct {
	pending int
	last    Value
}

func (e *Encoder) beginPart() mark { return mark{pending: len(e.pending), last: e.parts.last()} }

// endPart makes a part of what has been added since start. One that names a new part is new itself, and mostly stays
// the only one, so it is not entered in the set. That spares half of the entries. If it recurs, it is entered then.
func (e *Encoder) endPart(start mark) Value {
	part := e.pending[start.pending:]
	e.pending = e.pending[:start.pending]
	e.drain(pieceSize)
	if e.parts.last() != start.last {
		return e.parts.append(part)
	}
	return e.parts.add(part)
}

func (e *Encoder) value(v reflect.Value, l *layout) Value {
	switch l.form {
	case asBool:
		if v.Bool() {
			return 1
		}
		return 0
	case asInt:
		return Value(v.Int()<<1 ^ v.Int()>>63)
	case asUint:
		return Value(v.Uint())
	case asString:
		return e.text(v.String())
	case asStruct:
		return e.fields(v, l)
	case asSubstitute:
		value, _ := e.Encode(v.Addr().Interface().(Substituted).Pack())
		return value
	case asJSON:
		return e.marshalled(v, l)
	}
	if v.Kind() == reflect.Array {
		return e.content(v, l)
	}
	if v.IsNil() {
		return 0
	}
	at := place{address: v.UnsafePointer(), layout: l}
	if v.Kind() == reflect.Slice {
		at.length = v.Len()
	}
	slot := &e.places[uintptr(at.address)%uintptr(len(e.places))]
	if slot.place == at {
		return slot.value
	}
	last := e.parts.last()
	value := e.content(v, l)
	if e.parts.last() == last { // only then would a walk over an equal value give the same
		slot.place = at
		slot.value = value
	}
	return value
}

// content writes what a pointer, list or map holds.
func (e *Encoder) content(v reflect.Value, l *layout) Value {
	start := e.beginPart()
	switch l.form {
	case asBytes:
		return e.parts.add(v.Bytes())
	case asPointer:
		value := e.value(v.Elem(), l.elem)
		if !l.elem.form.isNumber() {
			return value
		}
		e.add(value)
	case asList:
		for i := range v.Len() {
			e.add(e.value(v.Index(i), l.elem))
		}
	case asMap:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(a.String(), b.String()) })
		for _, key := range keys {
			e.add(e.text(key.String()))
			e.add(e.value(addressable(v.MapIndex(key)), l.elem))
		}
	}
	return e.endPart(start)
}

// fields writes a struct. Replicas are neighbours, so most fields hold the very same bytes as in the last struct of that
// type. Those are written as they were then, without reflection.
func (e *Encoder) fields(v reflect.Value, l *layout) Value {
	start := e.beginPart()
	base := v.Addr().UnsafePointer()
	for i := range l.fields {
		f := &l.fields[i]
		written := f.last
		if written.base == nil || f.memoryIn(base) != f.memoryIn(written.base) {
			written = e.field(v, f)
		}
		if !written.isOmitted {
			e.add(f.nameValue)
			e.add(written.value)
		}
	}
	return e.endPart(start)
}

func (e *Encoder) field(v reflect.Value, f *field) (written writtenField) {
	member := find(v, f.path)
	written.isOmitted = !member.IsValid() || f.isOmitted(member)
	if !written.isOmitted && f.nameValue == 0 {
		f.nameValue = e.text(f.name)
	}
	last := e.parts.last()
	if !written.isOmitted {
		written.value = e.value(member, f.layout)
	}
	if e.parts.last() == last || f.isText { // only then would a walk over an equal value give the same
		written.base = v.Addr().UnsafePointer()
		f.last = written
	}
	return written
}

// memoryIn returns bytes that decide the field's value in a struct: a string's text, or else the field's own.
func (f *field) memoryIn(base unsafe.Pointer) string {
	at := unsafe.Add(base, f.offset)
	if f.isText {
		return *(*string)(at)
	}
	return unsafe.String((*byte)(at), f.size)
}

// find returns a field, or no value if an embedded pointer on the way to it is nil.
func find(v reflect.Value, path []int) reflect.Value {
	v = v.Field(path[0])
	for _, i := range path[1:] {
		if v = reflect.Indirect(v); v.IsValid() {
			v = v.Field(i)
		}
	}
	return v
}

func (f *field) isOmitted(v reflect.Value) bool {
	switch kind := v.Kind(); {
	case f.omitZero && f.hasIsZero:
		return v.Addr().Interface().(zeroer).IsZero()
	case f.omitEmpty && (kind == reflect.Slice || kind == reflect.Map):
		return v.Len() == 0
	case f.omitZero || f.omitEmpty && kind != reflect.Struct && kind != reflect.Array:
		return v.IsZero()
	}
	return false
}

func (e *Encoder) marshalled(v reflect.Value, l *layout) (value Value) {
	var atom any
	if l.isAtom {
		atom = v.Interface()
		if value, known := e.atoms[atom]; known {
			return value
		}
	}
	data, err := json.Marshal(v.Addr().Interface())
	e.err = cmp.Or(e.err, err)
	if string(data) != "null" {
		value = e.parts.add(data)
	}
	if l.isAtom {
		e.atoms.put(atom, value)
	}
	return value
}
