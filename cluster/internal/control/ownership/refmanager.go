// Package ownership is how a controller comes to own objects: by creating them from a template, or by adopting the
// orphans that its selector matches.
package ownership

import (
	"errors"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
)

// RefManager relates owners of type O to children of type C.
type RefManager[O, C kinds.Object] struct {
	owners   control.View[O]
	children control.View[C]
	selector func(O) labels.Selector
	orphans  func(namespace string) []C
}

// NewRefManager queues an owner whenever it changes, one of its children does, or an orphan comes to match it.
func NewRefManager[O, C kinds.Object](queue *control.Queue, owners control.View[O], children control.View[C], selector func(O) labels.Selector) *RefManager[O, C] {
	f := &RefManager[O, C]{owners: owners, children: children, selector: selector}
	f.orphans = children.SpecIndex(func(child C) []string {
		if metav1.GetControllerOfNoCopy(child) != nil {
			return nil
		}
		return []string{child.GetNamespace()}
	})
	queue.Watch(owners.Table)
	children.Table.Observe(func(old, child store.Object) {
		for _, side := range []store.Object{old, child} {
			if key, ok := ControllerKey(side, owners.Kind); ok {
				queue.Add(key)
			}
		}
		if isNewOrphan(old, child) {
			for _, owner := range owners.List(child.GetNamespace()) {
				if selector(owner).Matches(labels.Set(child.GetLabels())) {
					queue.Add(store.KeyOf(owner))
				}
			}
		}
	})
	return f
}

func isNewOrphan(old, child store.Object) bool {
	return child != nil && metav1.GetControllerOfNoCopy(child) == nil &&
		(old == nil || metav1.GetControllerOfNoCopy(old) != nil || !maps.Equal(old.GetLabels(), child.GetLabels()))
}

// Claim returns the owner's children, after releasing those that stopped matching and adopting matching orphans.
// It considers only the children for which relevant, unless it is nil, reports true.
func (f *RefManager[O, C]) Claim(owner O, relevant func(C) bool) ([]C, error) {
	return f.ClaimAmong(owner, f.children.OwnedBy(owner.GetUID()), relevant)
}

// ClaimAmong is Claim for a controller that keeps its own index of the children that still matter.
func (f *RefManager[O, C]) ClaimAmong(owner O, children []C, relevant func(C) bool) ([]C, error) {
	selector, leaving := f.selector(owner), owner.GetDeletionTimestamp() != nil
	var claimed []C
	var errs error
	for _, child := range append(children, f.orphans(owner.GetNamespace())...) {
		if relevant != nil && !relevant(child) {
			continue
		}
		var err error
		owned, matches := metav1.IsControlledBy(child, owner), selector.Matches(labels.Set(child.GetLabels()))
		switch {
		case owned && matches:
			claimed = append(claimed, child)
		case leaving:
		case owned:
			_, err = f.children.Edit(child, func(child C) { RemoveOwners(child, owner.GetUID()) })
		case matches && child.GetDeletionTimestamp() == nil && metav1.GetControllerOfNoCopy(child) == nil:
			if child, err = f.children.Edit(child, func(child C) { SetController(child, owner) }); err == nil {
				claimed = append(claimed, child)
			}
		}
		errs = errors.Join(errs, err)
	}
	return claimed, errs
}

// SetController makes owner the controller of child.
func SetController(child, owner kinds.Object) {
	RemoveOwners(child, owner.GetUID())
	child.SetOwnerReferences(append(child.GetOwnerReferences(), *metav1.NewControllerRef(owner, owner.GetObjectKind().GroupVersionKind())))
}

// RemoveOwners removes child's references to the owners.
func RemoveOwners(child kinds.Object, owners ...types.UID) {
	child.SetOwnerReferences(slices.DeleteFunc(child.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
		return slices.Contains(owners, ref.UID)
	}))
}

// ControllerKey returns the key of child's controller, if child is not nil and its controller is of that kind.
func ControllerKey(child store.Object, kind *kinds.Kind) (store.Key, bool) {
	if child == nil {
		return store.Key{}, false
	}
	ref := metav1.GetControllerOfNoCopy(child)
	if ref == nil || ref.Kind != kind.Kind {
		return store.Key{}, false
	}
	return store.Key{Namespace: child.GetNamespace(), Name: ref.Name}, true
}

// Selector converts a selector that validation has accepted.
func Selector(selector *metav1.LabelSelector) labels.Selector {
	converted, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return converted
}
