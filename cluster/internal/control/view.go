package control

import (
	"iter"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/apiserver"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/sim/memo"
)

// View reads and writes the objects of one kind, whose Go type is T. What it returns must not be changed.
type View[T kinds.Object] struct {
	Kind  *kinds.Kind
	Table *store.Table
	api   *apiserver.Server
}

// ViewOf returns the view of a kind.
func ViewOf[T kinds.Object](env *Env, kind *kinds.Kind) View[T] {
	return View[T]{Kind: kind, Table: env.Store.Table(kind.Resource()), api: env.API}
}

// Get returns the object with the key.
func (v View[T]) Get(key store.Key) (T, bool) {
	obj, ok := v.Table.Get(key)
	typed, _ := obj.(T)
	return typed, ok
}

// Prefetch makes the next lookups of some keys quick, and returns the objects that exist.
func (v View[T]) Prefetch(keys []store.Key) []T { return Typed[T](v.Table.Prefetch(keys)) }

// Named is Get for a key in two parts.
func (v View[T]) Named(namespace, name string) (T, bool) {
	return v.Get(store.Key{Namespace: namespace, Name: name})
}

// List returns the objects of a namespace, or all if it is empty.
func (v View[T]) List(namespace string) []T { return Typed[T](v.Table.List(namespace)) }

// Select is List for the objects whose labels match.
func (v View[T]) Select(namespace string, selector labels.Selector) []T {
	return Typed[T](v.Table.Select(namespace, selector))
}

// Scan is Select for a caller that may stop early. It must not write meanwhile.
func (v View[T]) Scan(namespace string, selector labels.Selector) iter.Seq[T] {
	return func(yield func(T) bool) {
		for obj := range v.Table.Scan(store.Range{Namespace: namespace, Labels: selector}) {
			if !yield(obj.(T)) {
				return
			}
		}
	}
}

// OwnedBy returns the objects that name an owner, whether as their controller or not.
func (v View[T]) OwnedBy(owner types.UID) []T { return Typed[T](v.Table.OwnedBy(owner)) }

// Index returns a function that finds objects by any of the values that they have, as an informer's indexer does.
func (v View[T]) Index(values func(T) []string) func(value string) []T {
	index := v.Table.Index(func(obj store.Object) []string { return values(obj.(T)) })
	return func(value string) []T { return Typed[T](index.Lookup(value)) }
}

// SpecIndex is Index for values that depend on neither the status nor the annotations.
func (v View[T]) SpecIndex(values func(T) []string) func(value string) []T {
	index := v.Table.SpecIndex(func(obj store.Object) []string { return values(obj.(T)) })
	return func(value string) []T { return Typed[T](index.Lookup(value)) }
}

// SelectorIndex returns a function that finds the objects of a namespace whose selectors match some labels.
// selector returns nil for an object that has none.
func (v View[T]) SelectorIndex(selector func(T) labels.Selector) func(namespace string, set labels.Set) []T {
	find := v.Table.SelectorIndex(func(obj store.Object) labels.Selector { return selector(obj.(T)) })
	return func(namespace string, set labels.Set) []T { return Typed[T](find(namespace, set)) }
}

// Selecting is SelectorIndex for stored objects. It remembers its answer for those that share their labels, as replicas
// do, so the answer must not be changed.
func (v View[T]) Selecting(selector func(T) labels.Selector) func(metav1.Object) []T {
	find := v.SelectorIndex(selector)
	var known memo.Cache[store.LabelsID, []T]
	v.Table.Observe(func(_, _ store.Object) { known.Forget() })
	return func(obj metav1.Object) []T {
		return known.Get(store.LabelsIDOf(obj), func() []T { return find(obj.GetNamespace(), obj.GetLabels()) })
	}
}

// Observe calls observe after each write, with nil for the side on which the object does not exist.
// It must do no more than queue keys and keep its own indexes.
func (v View[T]) Observe(observe func(old, obj T)) {
	v.Table.Observe(func(old, obj store.Object) {
		before, _ := old.(T)
		after, _ := obj.(T)
		observe(before, after)
	})
}

// Create stores obj. The caller must not use obj afterwards, but the object that is returned.
func (v View[T]) Create(obj T) (T, error) {
	created, err := v.api.Create(v.Kind, obj, apiserver.Options{})
	result, _ := created.(T)
	return result, err
}

// Series returns a function that creates one more of what build returns, which must have a generateName and no name.
func (v View[T]) Series(build func() T) func() (T, error) {
	create := v.api.Series(v.Kind, func() kinds.Object { return build() })
	return func() (T, error) {
		created, err := create()
		result, _ := created.(T)
		return result, err
	}
}

// CheckRoom returns an error if the simulated cluster could never hold that many objects of the kind.
func (v View[T]) CheckRoom(wanted int) error { return apiserver.CheckRoom(v.Kind, wanted) }

// Edit updates obj with the changes that edit makes to a copy of it. If that fails, it returns obj.
func (v View[T]) Edit(obj T, edit func(T)) (T, error) {
	edited := obj.DeepCopyObject().(T)
	edit(edited)
	updated, err := v.api.Update(v.Kind, edited, apiserver.Options{})
	if err != nil {
		return obj, err
	}
	return updated.(T), nil
}

// UpdateStatus stores the status of obj, if it differs. A shallow copy of the stored object will do.
func (v View[T]) UpdateStatus(obj T) error {
	_, err := v.api.UpdateStatus(v.Kind, obj)
	return err
}

// Delete deletes obj and, in the background, its dependents. It is no error if obj is gone.
func (v View[T]) Delete(obj T) error {
	return v.DeleteWith(obj, metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationBackground)})
}

// DeleteWith is Delete with other options.
func (v View[T]) DeleteWith(obj T, options metav1.DeleteOptions) error {
	if _, _, err := v.api.Delete(v.Kind, store.KeyOf(obj), options); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// AddFinalizer puts a finalizer on obj, which must lack it.
func (v View[T]) AddFinalizer(obj T, finalizer string) error {
	_, err := v.Edit(obj, func(changed T) { changed.SetFinalizers(append(slices.Clip(changed.GetFinalizers()), finalizer)) })
	return err
}

// RemoveFinalizer takes a finalizer off obj, if it has it. An object that is being deleted goes with its last
// finalizer.
func (v View[T]) RemoveFinalizer(obj T, finalizer string) error {
	if !slices.Contains(obj.GetFinalizers(), finalizer) {
		return nil
	}
	return v.api.RemoveFinalizer(v.Kind, obj, finalizer)
}

// LastKnown returns the object as a write left it or, if the write removed it, as it was before.
func LastKnown[T comparable](old, obj T) T {
	var none T
	if obj == none {
		return old
	}
	return obj
}

// Typed converts objects that are all of one type.
func Typed[T kinds.Object](objects []store.Object) []T {
	result := make([]T, len(objects))
	for i, obj := range objects {
		result[i] = obj.(T)
	}
	return result
}
