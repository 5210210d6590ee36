package namespace

import (
	"errors"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
)

// leftovers counts the objects of one kind that a Terminating namespace still has. Once all of them have been told to go,
// the counts are kept up to date, so that one object's going costs no look at the others.
type leftovers struct {
	objects    int
	finalizers map[string]int
}

type namespacedTable struct {
	namespace string
	table     *store.Table
}

// add counts an object, or with a sign of -1 takes it out.
func (l *leftovers) add(obj store.Object, sign int) {
	l.objects += sign
	for _, finalizer := range obj.GetFinalizers() {
		l.finalizers[finalizer] += sign
		if l.finalizers[finalizer] == 0 {
			delete(l.finalizers, finalizer)
		}
	}
}

// sweep deletes the objects that are not being deleted yet, and counts those that are still there.
func (c *controller) sweep(namespace string, view control.View[store.Object]) (_ *leftovers, err error) {
	key := namespacedTable{namespace: namespace, table: view.Table}
	if known := c.leftovers[key]; known != nil {
		return known, nil
	}
	for _, obj := range view.List(namespace) {
		if obj.GetDeletionTimestamp() == nil {
			err = errors.Join(err, view.Delete(obj))
		}
	}
	left := &leftovers{finalizers: map[string]int{}}
	allAreGoing := true
	for _, obj := range view.List(namespace) {
		left.add(obj, 1)
		allAreGoing = allAreGoing && obj.GetDeletionTimestamp() != nil
	}
	if left.objects > 0 && allAreGoing {
		c.leftovers[key] = left
	}
	return left, err
}

func (c *controller) updateLeftovers(table *store.Table, old, obj store.Object) {
	if len(c.leftovers) == 0 {
		return
	}
	key := namespacedTable{namespace: control.LastKnown(old, obj).GetNamespace(), table: table}
	left := c.leftovers[key]
	if left == nil {
		return
	}
	if old == nil { // the namespace was finalized by force, and has been made again
		delete(c.leftovers, key)
		return
	}
	left.add(old, -1)
	if obj != nil {
		left.add(obj, 1)
	}
	if left.objects == 0 {
		delete(c.leftovers, key)
	}
}
