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

// startDelay is how long a real cluster leaves a deleted namespace alone, for its API servers to learn of it.
// It notices that the namespace has become empty at about the same pace.
const startDelay = 5 * time.Second

// remains counts what a sweep could not remove yet, by resource and by finalizer.
type remains struct{ resources, finalizers map[string]int }

// terminate deletes the pods, then everything else, and lets go of the namespace once it is empty.
func (c *controller) terminate(namespace *corev1.Namespace) (control.Result, error) {
	if !slices.Contains(namespace.Spec.Finalizers, corev1.FinalizerKubernetes) {
		return control.Result{}, nil
	}
	if start := namespace.DeletionTimestamp.Add(startDelay); c.env.Clock.Now().Before(start) {
		return control.BusyUntil(start), nil
	}
	left := remains{map[string]int{}, map[string]int{}}
	// Pods go first, so that none outlives the policies that confine it.
	err := c.sweep(namespace.Name, kinds.Pod, left)
	if len(left.resources) > 0 {
		return control.Result{}, errors.Join(err, c.report(namespace, remains{})) // a real controller counts nothing until they are gone
	}
	swept := map[schema.GroupResource]bool{}
	for _, served := range c.env.API.Catalog.All() {
		if kind := served.Stored(); kind.Namespaced && !swept[kind.Resource()] {
			swept[kind.Resource()] = true
			err = errors.Join(err, c.sweep(namespace.Name, kind, left))
		}
	}
	if since := c.env.Clock.Now().Sub(namespace.DeletionTimestamp.Time); len(left.resources) == 0 && since%startDelay != 0 {
		return control.BusyUntil(c.env.Clock.Now().Add(startDelay - since%startDelay)), err
	}
	if err = errors.Join(err, c.report(namespace, left)); err != nil || len(left.resources) > 0 {
		return control.Result{}, err
	}
	released := namespace.DeepCopy()
	released.ResourceVersion = ""
	released.Spec.Finalizers = slices.DeleteFunc(released.Spec.Finalizers, func(f corev1.FinalizerName) bool { return f == corev1.FinalizerKubernetes })
	_, err = c.env.API.Update(kinds.Namespace, released, apiserver.Options{Subresource: "finalize"})
	return control.Result{}, err
}

func (c *controller) sweep(namespace string, kind *kinds.Kind, left remains) (err error) {
	view := control.ViewOf[store.Object](c.env, kind)
	for _, obj := range view.List(namespace) {
		if obj.GetDeletionTimestamp() == nil {
			err = errors.Join(err, view.Delete(obj))
		}
	}
	for _, obj := range view.List(namespace) {
		left.resources[kind.Plural+"."+kind.Group]++
		for _, finalizer := range obj.GetFinalizers() {
			left.finalizers[finalizer]++
		}
	}
	return err
}

func (c *controller) report(namespace *corev1.Namespace, left remains) error {
	well := func(kind corev1.NamespaceConditionType, reason, message string) corev1.NamespaceCondition {
		return corev1.NamespaceCondition{Type: kind, Status: corev1.ConditionFalse, Reason: reason, Message: message}
	}
	content := well(corev1.NamespaceContentRemaining, "ContentRemoved", "All content successfully removed")
	if len(left.resources) > 0 {
		content.Status, content.Reason = corev1.ConditionTrue, "SomeResourcesRemain"
		content.Message = "Some resources are remaining: " + tally(left.resources, "has")
	}
	finalizers := well(corev1.NamespaceFinalizersRemaining, "ContentHasNoFinalizers", "All content-preserving finalizers finished")
	if len(left.finalizers) > 0 {
		finalizers.Status, finalizers.Reason = corev1.ConditionTrue, "SomeFinalizersRemain"
		finalizers.Message = "Some content in the namespace has finalizers remaining: " + tally(left.finalizers, "in")
	}
	updated := *namespace
	updated.Status.Conditions = []corev1.NamespaceCondition{
		well(corev1.NamespaceDeletionDiscoveryFailure, "ResourcesDiscovered", "All resources successfully discovered"),
		well(corev1.NamespaceDeletionGVParsingFailure, "ParsedGroupVersions", "All legacy kube types successfully parsed"),
		well(corev1.NamespaceDeletionContentFailure, "ContentDeleted", "All content successfully deleted, may be waiting on finalization"),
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

func tally(counts map[string]int, verb string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s %s %d resource instances", name, verb, counts[name]))
	}
	return strings.Join(parts, ", ")
}
