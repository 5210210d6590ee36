// Package ownership is how a controller comes to own objects, and finds them again.
//
// An object belongs to the owner that its controller reference names: the entry of metadata.ownerReferences that has
// controller set. An owner gets children by creating them from its template, or by adopting orphans that its selector
// matches. It releases a child whose labels stop matching, which is why relabelling a pod takes it out of its
// ReplicaSet. Kubernetes does this in its ControllerRefManager.
//
// The real one reads the owner afresh before it adopts, in case its cache is stale. No cache can be stale here.
package ownership

import (
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/sim/memo"
)

// RefManager manages the controller references from children of type C to owners of type O.
type RefManager[O, C kinds.Object] struct {
	// KeepsAccount, if set, reports whether a change to an owner's spec is one that ClaimChanged need not start over for.
	KeepsAccount func(old, owner O) bool

	owners   control.View[O]
	children control.View[C]
	selector func(O) labels.Selector
	// orphans holds the children without a controller, by namespace and by each of their labels.
	orphans  *store.Index
	followed map[store.Key]*following[O]
}

// SpecVersion is a key for what depends only on the spec of an object that has a generation.
type SpecVersion struct {
	uid        types.UID
	generation int64
}

// SpecVersionOf returns the key for an object's present spec.
func SpecVersionOf(obj kinds.Object) SpecVersion {
	return SpecVersion{uid: obj.GetUID(), generation: obj.GetGeneration()}
}

// NewRefManager queues an owner whenever it changes, one of its children does, or an orphan comes to match it.
func NewRefManager[O, C kinds.Object](
	queue *control.Queue, owners control.View[O], children control.View[C], selector func(O) labels.Selector,
) *RefManager[O, C] {
	m := &RefManager[O, C]{owners: owners, children: children, followed: map[store.Key]*following[O]{}}
	var selectors memo.Cache[SpecVersion, labels.Selector] // converting one checks each of its labels again
	m.selector = func(owner O) labels.Selector {
		return selectors.Get(SpecVersionOf(owner), func() labels.Selector { return selector(owner) })
	}
	m.orphans = children.Table.SpecIndex(func(child store.Object) []string {
		if metav1.GetControllerOfNoCopy(child) != nil {
			return nil
		}
		values := []string{child.GetNamespace()}
		for key, value := range child.GetLabels() {
			values = append(values, child.GetNamespace()+"/"+key+"="+value)
		}
		slices.Sort(values)
		return values
	})
	adopters := owners.SelectorIndex(selector)
	owners.Table.Observe(func(old, owner store.Object) {
		if owner == nil {
			delete(m.followed, store.KeyOf(old))
		}
	})
	queue.Watch(owners.Table)
	notify := func(controller *metav1.OwnerReference, child store.Object) {
		if controller == nil || controller.Kind != owners.Kind.Kind {
			return
		}
		key := store.Key{Namespace: child.GetNamespace(), Name: controller.Name}
		queue.Add(key)
		if f := m.followed[key]; f != nil {
			f.written[child.GetName()] = true
		}
	}
	children.Table.Observe(func(old, child store.Object) {
		if owners.Table.Len() == 0 { // most clusters have pods of only one or two kinds of owner
			return
		}
		was, is := controllerOf(old), controllerOf(child)
		if was != is {
			notify(was, old)
		}
		notify(is, child)
		// An owner has a new reason to adopt an orphan that is new, was just released, or has other labels than before.
		if child != nil && is == nil && (old == nil || was != nil || !store.SameLabels(old, child)) {
			for _, owner := range adopters(child.GetNamespace(), child.GetLabels()) {
				queue.Add(store.KeyOf(owner))
			}
		}
	})
	return m
}

// controllerOf returns the reference to child's controller, if child is not nil and has one.
func controllerOf(child store.Object) *metav1.OwnerReference {
	if child == nil {
		return nil
	}
	return metav1.GetControllerOfNoCopy(child)
}

// Claim returns the owner's children, after releasing those that stopped matching and adopting matching orphans.
// It considers only the children for which relevant, unless it is nil, reports true.
func (m *RefManager[O, C]) Claim(owner O, relevant func(C) bool) ([]C, error) {
	return m.ClaimAmong(owner, m.children.OwnedBy(owner.GetUID()), relevant)
}

// ClaimAmong is Claim for a controller that keeps its own index of the children that still matter.
func (m *RefManager[O, C]) ClaimAmong(owner O, children []C, relevant func(C) bool) ([]C, error) {
	selector := m.selector(owner)
	ownerDeleted := owner.GetDeletionTimestamp() != nil
	var claimed []C
	var errs error
	for _, child := range append(children, m.orphansFor(owner.GetNamespace(), selector)...) {
		if relevant != nil && !relevant(child) {
			continue
		}
		owned := metav1.IsControlledBy(child, owner)
		matches := selector.Matches(labels.Set(child.GetLabels()))
		var err error
		switch {
		case owned && matches:
			claimed = append(claimed, child)
		case ownerDeleted:
			// An owner that is being deleted neither releases nor adopts.
		case owned:
			_, err = m.children.Edit(child, func(child C) { RemoveOwners(child, owner.GetUID()) })
		case matches && child.GetDeletionTimestamp() == nil && metav1.GetControllerOfNoCopy(child) == nil:
			child, err = m.children.Edit(child, func(child C) { SetController(child, owner) })
			if err == nil {
				claimed = append(claimed, child)
			}
		}
		errs = errors.Join(errs, err)
	}
	return claimed, errs
}

// orphansFor returns the orphans that have the rarest of the labels which a selector requires.
func (m *RefManager[O, C]) orphansFor(namespace string, selector labels.Selector) []C {
	least := m.orphans.Count(namespace)
	if least == 0 {
		return nil
	}
	rarest := []string{namespace}
	for key, values := range store.RequiredLabels(selector) {
		count := 0
		for i, value := range values {
			values[i] = namespace + "/" + key + "=" + value
			count += m.orphans.Count(values[i])
		}
		if count < least {
			rarest, least = values, count
		}
	}
	var orphans []C
	for _, label := range rarest {
		orphans = append(orphans, control.Typed[C](m.orphans.Lookup(label))...)
	}
	return orphans
}

// SetController makes owner the controller of child.
func SetController(child, owner kinds.Object) {
	RemoveOwners(child, owner.GetUID())
	ref := metav1.NewControllerRef(owner, owner.GetObjectKind().GroupVersionKind())
	child.SetOwnerReferences(append(child.GetOwnerReferences(), *ref))
}

// RemoveOwners removes child's references to the owners.
func RemoveOwners(child kinds.Object, owners ...types.UID) {
	child.SetOwnerReferences(slices.DeleteFunc(child.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
		return slices.Contains(owners, ref.UID)
	}))
}

// ControllerKey returns the key of child's controller, if child is not nil and its controller is of that kind.
func ControllerKey(child store.Object, kind *kinds.Kind) (store.Key, bool) {
	ref := controllerOf(child)
	if ref == nil || ref.Kind != kind.Kind {
		return store.Key{}, false
	}
	return store.Key{Namespace: child.GetNamespace(), Name: ref.Name}, true
}

// ControllerUID is that of child's controller, or empty if it has none.
func ControllerUID(child store.Object) types.UID {
	if ref := metav1.GetControllerOfNoCopy(child); ref != nil {
		return ref.UID
	}
	return ""
}
