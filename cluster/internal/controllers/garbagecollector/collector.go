// Package garbagecollector deletes objects whose owners are gone, and carries out foreground and orphaning deletions.
package garbagecollector

import (
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/ownership"
)

type collector struct {
	graph
	queue *control.Queue
}

// Start runs the collector, and those of expired events and stranded pods.
func Start(env *control.Env) {
	c := &collector{graph: graph{env: env}}
	c.queue = env.Loop.Register("garbage-collector", c.reconcile)
	env.Store.Observe(c.observe)
	expireEvents(env)
	collectStrandedPods(env)
}

func (c *collector) observe(table *store.Table, old, obj store.Object) {
	if old != nil && obj != nil && obj.GetDeletionTimestamp() == nil && slices.Equal(old.GetOwnerReferences(), obj.GetOwnerReferences()) {
		return
	}
	if old != nil {
		for _, ref := range old.GetOwnerReferences() {
			if owner, _ := c.owner(old, ref); owner != nil && waitsForDependents(owner) {
				c.queue.Add(keyOf(owner))
			}
		}
	}
	if obj == nil || waitsForDependents(obj) && (old == nil || !waitsForDependents(old)) {
		for _, dependent := range c.dependents(control.LastKnown(old, obj)) {
			c.queue.Add(keyOf(dependent))
		}
	}
	if obj == nil {
		return
	}
	if len(obj.GetOwnerReferences()) > 0 {
		c.noteDependentsIn(table)
	}
	if lost, _ := c.lostOwners(obj); len(lost) > 0 || waitsForDependents(obj) || holds(obj, metav1.FinalizerOrphanDependents) ||
		obj.GetNamespace() == "" && len(obj.GetOwnerReferences()) > 0 {
		c.queue.Add(keyOf(obj))
	}
}

func (c *collector) reconcile(key store.Key) (control.Result, error) {
	var err error
	switch obj := c.find(key); {
	case obj == nil:
	case holds(obj, metav1.FinalizerOrphanDependents):
		err = c.orphanDependents(obj)
	case waitsForDependents(obj):
		if !c.isBlocked(obj) {
			err = c.view(obj).RemoveFinalizer(obj, metav1.FinalizerDeleteDependents)
		}
	case obj.GetDeletionTimestamp() == nil:
		c.warnOfMisplacedOwners(obj)
		err = c.collect(obj)
	}
	return control.Result{}, err
}

// collect deletes obj if it has lost all of its owners, and otherwise forgets those that it has lost.
func (c *collector) collect(obj store.Object) error {
	lost, awaited := c.lostOwners(obj)
	switch {
	case len(lost) == 0:
		return nil
	case len(lost) < len(obj.GetOwnerReferences()):
		return c.disown(obj, lost...)
	case awaited && len(c.dependents(obj)) > 0:
		if slices.ContainsFunc(c.dependents(obj), waitsForDependents) {
			if err := c.unblockOwners(obj); err != nil {
				return err
			}
		}
		return c.view(obj).DeleteWith(obj, metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationForeground)})
	case slices.Contains(obj.GetFinalizers(), metav1.FinalizerOrphanDependents) || slices.Contains(obj.GetFinalizers(), metav1.FinalizerDeleteDependents):
		return c.view(obj).DeleteWith(obj, metav1.DeleteOptions{}) // the object's own finalizer chooses the policy
	}
	return c.view(obj).Delete(obj)
}

// unblockOwners keeps objects that own each other from waiting for each other forever.
func (c *collector) unblockOwners(obj store.Object) error {
	_, err := c.view(obj).Edit(obj, func(obj store.Object) {
		refs := obj.GetOwnerReferences()
		for i := range refs {
			refs[i].BlockOwnerDeletion = ptr.To(false)
		}
		obj.SetOwnerReferences(refs)
	})
	return err
}

func (c *collector) orphanDependents(owner store.Object) (err error) {
	for _, dependent := range c.dependents(owner) {
		err = errors.Join(err, c.disown(dependent, owner.GetUID()))
	}
	if err != nil {
		return err
	}
	return c.view(owner).RemoveFinalizer(owner, metav1.FinalizerOrphanDependents)
}

func (c *collector) disown(obj store.Object, owners ...types.UID) error {
	_, err := c.view(obj).Edit(obj, func(obj store.Object) { ownership.RemoveOwners(obj, owners...) })
	return err
}

func (c *collector) isBlocked(owner store.Object) bool {
	return slices.ContainsFunc(c.dependents(owner), func(dependent store.Object) bool {
		return slices.ContainsFunc(dependent.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
			return ref.UID == owner.GetUID() && ptr.Deref(ref.BlockOwnerDeletion, false)
		})
	})
}

// lostOwners lists the owners that are gone or are being deleted in the foreground, and reports whether any is the latter.
func (c *collector) lostOwners(obj store.Object) (lost []types.UID, awaited bool) {
	for _, ref := range obj.GetOwnerReferences() {
		owner, resolvable := c.owner(obj, ref)
		if resolvable && (owner == nil || waitsForDependents(owner)) {
			lost, awaited = append(lost, ref.UID), awaited || owner != nil
		}
	}
	return lost, awaited
}

func waitsForDependents(obj store.Object) bool { return holds(obj, metav1.FinalizerDeleteDependents) }

func holds(obj store.Object, finalizer string) bool {
	return obj.GetDeletionTimestamp() != nil && slices.Contains(obj.GetFinalizers(), finalizer)
}
