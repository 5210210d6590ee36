package namespace

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/starkube/starkube/cluster/internal/api/apiserver"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
)

// deletionGracePeriod is how long a real cluster leaves a deleted namespace alone, for its API servers to learn of it.
// It notices that the namespace has become empty at about the same pace.
const deletionGracePeriod = 5 * time.Second

// remainingContent counts what could not be deleted yet, by resource and by finalizer.
type remainingContent struct{ resources, finalizers map[string]int }

// terminate deletes the pods, then everything else, and finalizes the namespace once it is empty.
func (c *controller) terminate(namespace *corev1.Namespace) (control.Result, error) {
	if !slices.Contains(namespace.Spec.Finalizers, corev1.FinalizerKubernetes) {
		return control.Result{}, nil
	}
	now := c.env.Clock.Now()
	if start := namespace.DeletionTimestamp.Add(deletionGracePeriod); now.Before(start) {
		return control.BusyUntil(start), nil
	}
	remaining := remainingContent{resources: map[string]int{}, finalizers: map[string]int{}}
	// Pods go first, so that none outlives the policies that confine it.
	err := c.deleteAll(namespace.Name, kinds.Pod, remaining)
	if len(remaining.resources) > 0 {
		// A real controller counts nothing until they are gone.
		return control.Result{}, errors.Join(err, c.updateConditions(namespace, remainingContent{}))
	}
	deleted := map[schema.GroupResource]bool{}
	for _, served := range c.env.API.Catalog.All() {
		if kind := served.Stored(); kind.Namespaced && !deleted[kind.Resource()] {
			deleted[kind.Resource()] = true
			err = errors.Join(err, c.deleteAll(namespace.Name, kind, remaining))
		}
	}
	isEmpty := len(remaining.resources) == 0
	sinceLastPoll := c.env.Clock.Now().Sub(namespace.DeletionTimestamp.Time) % deletionGracePeriod
	if isEmpty && sinceLastPoll != 0 {
		return control.BusyUntil(c.env.Clock.Now().Add(deletionGracePeriod - sinceLastPoll)), err
	}
	err = errors.Join(err, c.updateConditions(namespace, remaining))
	if err != nil || !isEmpty {
		return control.Result{}, err
	}
	return control.Result{}, c.finalize(namespace)
}

// finalize removes the "kubernetes" finalizer, which only the finalize subresource can do.
func (c *controller) finalize(namespace *corev1.Namespace) error {
	finalized := namespace.DeepCopy()
	finalized.ResourceVersion = "" // the status has just been written
	finalized.Spec.Finalizers = slices.DeleteFunc(finalized.Spec.Finalizers, func(f corev1.FinalizerName) bool {
		return f == corev1.FinalizerKubernetes
	})
	_, err := c.env.API.Update(kinds.Namespace, finalized, apiserver.Options{Subresource: "finalize"})
	return err
}

// deleteAll deletes the objects of one kind in the namespace, and adds those that are still there to remaining.
func (c *controller) deleteAll(namespace string, kind *kinds.Kind, remaining remainingContent) error {
	left, err := c.sweep(namespace, control.ViewOf[store.Object](c.env, kind))
	if left.objects > 0 {
		remaining.resources[kind.Plural+"."+kind.Group] += left.objects
	}
	for finalizer, count := range left.finalizers {
		remaining.finalizers[finalizer] += count
	}
	return err
}

// updateConditions says in the namespace's status what keeps it from going.
func (c *controller) updateConditions(namespace *corev1.Namespace, remaining remainingContent) error {
	falseCondition := func(kind corev1.NamespaceConditionType, reason, message string) corev1.NamespaceCondition {
		return corev1.NamespaceCondition{Type: kind, Status: corev1.ConditionFalse, Reason: reason, Message: message}
	}
	content := falseCondition(corev1.NamespaceContentRemaining, "ContentRemoved", "All content successfully removed")
	if len(remaining.resources) > 0 {
		content.Status = corev1.ConditionTrue
		content.Reason = "SomeResourcesRemain"
		content.Message = "Some resources are remaining: " + describeCounts(remaining.resources, "has")
	}
	finalizers := falseCondition(corev1.NamespaceFinalizersRemaining, "ContentHasNoFinalizers",
		"All content-preserving finalizers finished")
	if len(remaining.finalizers) > 0 {
		finalizers.Status = corev1.ConditionTrue
		finalizers.Reason = "SomeFinalizersRemain"
		finalizers.Message = "Some content in the namespace has finalizers remaining: " +
			describeCounts(remaining.finalizers, "in")
	}
	updated := *namespace
	updated.Status.Conditions = []corev1.NamespaceCondition{
		falseCondition(corev1.NamespaceDeletionDiscoveryFailure, "ResourcesDiscovered", "All resources successfully discovered"),
		falseCondition(corev1.NamespaceDeletionGVParsingFailure, "ParsedGroupVersions",
			"All legacy kube types successfully parsed"),
		falseCondition(corev1.NamespaceDeletionContentFailure, "ContentDeleted",
			"All content successfully deleted, may be waiting on finalization"),
		content, finalizers,
	}
	for i := range updated.Status.Conditions {
		condition := &updated.Status.Conditions[i]
		condition.LastTransitionTime = c.env.Clock.Stamp()
		if old := namespace.Status.Conditions; i < len(old) && old[i].Status == condition.Status {
			condition.LastTransitionTime = old[i].LastTransitionTime
		}
	}
	return c.namespaces.UpdateStatus(&updated)
}

func describeCounts(counts map[string]int, verb string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s %s %d resource instances", name, verb, counts[name]))
	}
	return strings.Join(parts, ", ")
}
