package replicaset

import (
	"maps"
	"reflect"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
	"github.com/starkube/starkube/internal/labelselector"
	"github.com/starkube/starkube/internal/podstate"
)

// podCounts holds the counts in a set's status. Each write to a pod updates them, so that a change to one pod of a
// large set does not mean a look at all the others.
type podCounts struct {
	set                      *appsv1.ReplicaSet
	selector, templateLabels labels.Selector
	status                   appsv1.ReplicaSetStatus
	// maturing names the pods that are ready but not yet available, with the time at which they will be.
	maturing clock.Deadlines[string]
	// mismatched names the pods that the selector no longer matches. They are not counted, and are to be released.
	mismatched sets.Set[string]
}

// claimAndCount claims the set's pods and returns their counts.
func (c *controller[T]) claimAndCount(set T) (*podCounts, error) {
	asSet := c.asSet(set)
	counts := c.counts[set.GetUID()]
	if counts == nil || !counts.isValidFor(asSet) {
		counts = c.recount(asSet)
	}
	counts.set = asSet
	var mismatched []*corev1.Pod
	for _, name := range sets.List(counts.mismatched) {
		pod, _ := c.pods.Named(asSet.Namespace, name)
		mismatched = append(mismatched, pod)
	}
	_, err := c.refs.ClaimAmong(set, mismatched, podstate.IsActive)
	counts.maturing.TakeDue(c.clock.Now())
	counts.status.AvailableReplicas = counts.status.ReadyReplicas - int32(counts.maturing.Len())
	return counts, err
}

func (c *controller[T]) recount(set *appsv1.ReplicaSet) *podCounts {
	counts := &podCounts{
		set:            set,
		selector:       labelselector.Of(set.Spec.Selector),
		templateLabels: labels.SelectorFromValidatedSet(set.Spec.Template.Labels),
		mismatched:     sets.New[string](),
	}
	c.counts[set.UID] = counts
	for _, pod := range c.pods.OwnedBy(set.UID) {
		if c.countsOf(pod) == counts {
			counts.add(pod, 1, c.clock.Now())
		}
	}
	return counts
}

// isValidFor reports whether nothing that the counts depend on has changed in the set.
func (c *podCounts) isValidFor(set *appsv1.ReplicaSet) bool {
	if c.set.Generation == set.Generation {
		return true
	}
	return c.set.Spec.MinReadySeconds == set.Spec.MinReadySeconds &&
		maps.Equal(c.set.Spec.Template.Labels, set.Spec.Template.Labels) &&
		reflect.DeepEqual(c.set.Spec.Selector, set.Spec.Selector)
}

// add counts a pod, or with a sign of -1 takes it out.
func (c *podCounts) add(pod *corev1.Pod, sign int32, now time.Time) {
	switch matches := c.selector.Matches(labels.Set(pod.Labels)); {
	case !matches && sign > 0:
		c.mismatched.Insert(pod.Name)
	case !matches:
		c.mismatched.Delete(pod.Name)
	default:
		c.status.Replicas += sign
		if c.templateLabels.Matches(labels.Set(pod.Labels)) {
			c.status.FullyLabeledReplicas += sign
		}
		c.addReadiness(pod, sign, now)
	}
}

// addReadiness is the part of add that depends on the pod's status.
func (c *podCounts) addReadiness(pod *corev1.Pod, sign int32, now time.Time) {
	if !podstate.IsReady(pod) {
		return
	}
	c.status.ReadyReplicas += sign
	var availableAt time.Time
	if sign > 0 {
		_, availableAt = podstate.Availability(pod, c.set.Spec.MinReadySeconds, now)
	}
	c.maturing.Set(pod.Name, availableAt)
}

// updateCounts moves a pod that was written out of the counts that it was in, and into those that it is in now.
func (c *controller[T]) updateCounts(old, pod *corev1.Pod) {
	if len(c.counts) == 0 {
		return
	}
	before := c.countsOf(old)
	after := c.countsOf(pod)
	if before == nil && after == nil {
		return
	}
	if before == after && store.SameLabels(old, pod) {
		if !podstate.ReadySince(old).Equal(podstate.ReadySince(pod)) && !after.mismatched.Has(pod.Name) {
			after.addReadiness(old, -1, c.clock.Now())
			after.addReadiness(pod, 1, c.clock.Now())
		}
		return
	}
	if before != nil {
		before.add(old, -1, c.clock.Now())
	}
	if after != nil {
		after.add(pod, 1, c.clock.Now())
	}
}

// countsOf returns the counts that include a pod, or nil.
func (c *controller[T]) countsOf(pod *corev1.Pod) *podCounts {
	if pod == nil || !podstate.IsActive(pod) {
		return nil
	}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		if found := c.counts[owner.UID]; found != nil && found.set.Name == owner.Name && found.set.Namespace == pod.Namespace {
			return found
		}
	}
	return nil
}
