package managedfields

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	upstream "k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// orderedTypes finds the same faults in an object every time. The library walks maps in Go's order and leaves each at
// its first unknown field, so sorting its errors would not do.
type orderedTypes struct{ upstream.TypeConverter }

func (o orderedTypes) ObjectToTyped(obj runtime.Object, options ...typed.ValidationOptions) (*typed.TypedValue, error) {
	result, err := o.TypeConverter.ObjectToTyped(obj, options...)
	content, ok := obj.(*unstructured.Unstructured)
	if err == nil || !ok {
		return result, err
	}
	blank, blankErr := o.TypeConverter.ObjectToTyped(content.NewEmptyInstance())
	if blankErr != nil {
		return nil, err
	}
	_, again := typed.AsTyped(orderedValue{value.NewValueInterface(content.Object)}, blank.Schema(), blank.TypeRef(), options...)
	return nil, cmp.Or(again, err)
}

// orderedValue, orderedMap and orderedList sort the keys for as much as validation uses.
type (
	orderedValue struct{ value.Value }
	orderedMap   struct{ value.Map }
	orderedList  struct{ value.List }
)

func (v orderedValue) AsMapUsing(value.Allocator) value.Map   { return orderedMap{v.AsMap()} }
func (v orderedValue) AsListUsing(value.Allocator) value.List { return orderedList{v.AsList()} }

// Format keeps the wrapper out of the library's messages.
func (v orderedValue) Format(out fmt.State, verb rune) {
	fmt.Fprintf(out, fmt.FormatString(out, verb), v.Value)
}

func (l orderedList) AtUsing(_ value.Allocator, i int) value.Value { return orderedValue{l.At(i)} }

func (m orderedMap) IterateUsing(_ value.Allocator, visit func(string, value.Value) bool) bool {
	fields := map[string]value.Value{}
	m.Iterate(func(key string, _ value.Value) bool {
		fields[key], _ = m.Get(key) // the one that is passed is reused
		return true
	})
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !visit(key, orderedValue{fields[key]}) {
			return false
		}
	}
	return true
}

// sortConflicts orders the causes of a conflict, which come from a map of managers.
func sortConflicts(err error) error {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Details != nil {
		slices.SortStableFunc(status.ErrStatus.Details.Causes, func(a, b metav1.StatusCause) int {
			return cmp.Compare(a.Message, b.Message)
		})
	}
	return err
}
