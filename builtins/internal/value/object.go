package value

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/starkube/starkube/cluster"
)

// A Printer gives kubectl's output for some objects, without the last newline.
type Printer func([]*Object) string

// Object is a snapshot of a whole object.
type Object struct {
	Fields
	Raw cluster.Object
	// Outcome is what kubectl says of the write that gave this snapshot, such as "pod/web created".
	Outcome string
	print   Printer
}

// NewObject returns a snapshot that prints through print. Nobody may change obj afterwards.
func NewObject(obj cluster.Object, print Printer) *Object {
	of := reflect.ValueOf(obj).Elem()
	if custom, ok := obj.(runtime.Unstructured); ok {
		of = reflect.ValueOf(withTypedMetadata(custom.UnstructuredContent()))
	}
	return &Object{Fields: Fields{of}, Raw: obj, print: print}
}

// Written returns a snapshot that prints as the outcome of a write.
func Written(obj cluster.Object, outcome string) *Object {
	written := NewObject(obj, Outcomes)
	written.Outcome = outcome
	return written
}

// Outcomes is the printer of what was written.
func Outcomes(objects []*Object) string {
	if len(objects) == 0 {
		return "No resources found"
	}
	lines := make([]string, len(objects))
	for i, obj := range objects {
		lines[i] = obj.Outcome
	}
	return strings.Join(lines, "\n")
}

// withTypedMetadata gives a custom resource the part of a schema that all objects share.
func withTypedMetadata(content map[string]any) map[string]any {
	typed := make(map[string]any, len(content))
	for key, field := range content {
		typed[key] = field
		if metadata, ok := field.(map[string]any); ok && key == "metadata" {
			meta := new(metav1.ObjectMeta)
			if runtime.DefaultUnstructuredConverter.FromUnstructured(metadata, meta) == nil {
				typed[key] = meta
			}
		}
	}
	return typed
}

func (o *Object) String() string       { return o.print([]*Object{o}) }
func (o *Object) Type() string         { return o.Raw.GetObjectKind().GroupVersionKind().Kind }
func (o *Object) Truth() starlark.Bool { return true }

// Attr points to the right section for a field, such as name or phase, that is one level further in.
func (o *Object) Attr(name string) (starlark.Value, error) {
	field, err := o.Fields.Attr(name)
	for _, section := range []string{"metadata", "spec", "status"} {
		if field != nil || err != nil {
			break
		}
		if inner, ok := o.field(section).(Fields); ok && inner.field(name) != nil {
			err = fmt.Errorf("%s has no .%s field or method (did you mean .%s.%[2]s?)", o.Type(), name, section)
		}
	}
	return field, err
}

// List is a read-only list that prints as kubectl's output. Slicing or adding to one gives an ordinary list.
type List struct {
	*starlark.List
	text func() string
}

// NewList returns a list that prints as text says.
func NewList(items []starlark.Value, text func() string) *List {
	return &List{List: frozenList(items), text: text}
}

// ListOf returns a list of objects.
func ListOf(objects []*Object, print Printer) *List {
	items := make([]starlark.Value, len(objects))
	for i, obj := range objects {
		items[i] = obj
	}
	return NewList(items, func() string { return print(objects) })
}

func (l *List) String() string { return l.text() }

// Type must not be "list": Starlark takes values with the same type name to have the same Go type.
func (l *List) Type() string { return "result_list" }

func (l *List) Attr(name string) (starlark.Value, error) {
	if slices.Contains([]string{"metadata", "spec", "status", "to_dict"}, name) {
		return nil, fmt.Errorf("a list has no .%s; pick one of its %d objects first, as in [0].%[1]s", name, l.Len())
	}
	return l.List.Attr(name)
}

func (l *List) CompareSameType(op syntax.Token, other starlark.Value, _ int) (bool, error) {
	return compare(op, l, other)
}

func (l *List) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	if op != syntax.PLUS {
		return nil, nil
	}
	if side == starlark.Right {
		return starlark.Binary(op, other, l.List)
	}
	return starlark.Binary(op, l.List, other)
}
