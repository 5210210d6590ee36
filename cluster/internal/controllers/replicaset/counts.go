package replicaset

import (
	"maps"
	"reflect"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control/ownership"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
	"github.com/starkube/starkube/internal/podstate"
)

// podCounts holds the counts in a set's status. Each write to a pod updates them, so that a change to one pod of a
// large set does not mean a look at all the others. A change that they cannot follow makes them stale, and the pods are
// counted anew.
type podCounts struct {
	set                      *appsv1.ReplicaSet
	selector, templateLabels labels.Selector
	status                   appsv1.ReplicaSetStatus
	// nextAvailable is when the next ready pod will have been ready for long enough to be available.
	nextAvailable time.Time
	stale         bool
}

// claimAndCount claims the set's pods and returns their counts. While the running counts are valid, only orphans need a look.
func (c *controller[T]) claimAndCount(set T) (*podCounts, error) {
	asSet := c.asSet(set)
	now := c.clock.Now()
	if cached := c.counts[set.GetUID()]; cached != nil && cached.isValidFor(asSet, now) {
		cached.set = asSet
		_, err := c.refs.ClaimAmong(set, nil, podstate.IsActive)
		return cached, err
	}
	pods, err := c.refs.Claim(set, podstate.IsActive)
	fresh := &podCounts{
		set:            asSet,
		selector:       ownership.Selector(asSet.Spec.Selector),
		templateLabels: labels.SelectorFromValidatedSet(asSet.Spec.Template.Labels),
		stale:          err != nil,
	}
	for _, pod := range pods {
		fresh.add(pod, 1, now)
	}
	c.counts[set.GetUID()] = fresh
	return fresh, err
}

// isValidFor reports whether the counts still hold: nothing that they depend on has changed in the set, and no pod has
// become available just by the passing of time.
func (c *podCounts) isValidFor(set *appsv1.ReplicaSet, now time.Time) bool {
	if c.stale {
		return false
	}
	if !c.nextAvailable.IsZero() && !now.Before(c.nextAvailable) {
		return false
	}
	if c.set.Generation == set.Generation {
		return true
	}
	return c.set.Spec.MinReadySeconds == set.Spec.MinReadySeconds &&
		maps.Equal(c.set.Spec.Template.Labels, set.Spec.Template.Labels) &&
		reflect.DeepEqual(c.set.Spec.Selector, set.Spec.Selector)
}

// add counts a pod, or with a sign of -1 takes it out.
func (c *podCounts) add(pod *corev1.Pod, sign int32, now time.Time) {
	if mustRelease := !c.selector.Matches(labels.Set(pod.Labels)); mustRelease {
		c.stale = true
	}
	c.status.Replicas += sign
	if c.templateLabels.Matches(labels.Set(pod.Labels)) {
		c.status.FullyLabeledReplicas += sign
	}
	c.addReadiness(pod, sign, now)
}

// addReadiness is the part of add that depends on the pod's status.
func (c *podCounts) addReadiness(pod *corev1.Pod, sign int32, now time.Time) {
	available, at := podstate.Availability(pod, c.set.Spec.MinReadySeconds, now)
	if mayHaveSetTimer := sign < 0 && !at.IsZero(); mayHaveSetTimer { // nextAvailable cannot be worked out backwards
		c.stale = true
	}
	c.nextAvailable = clock.Earlier(c.nextAvailable, at)
	if podstate.IsReady(pod) {
		c.status.ReadyReplicas += sign
	}
	if available {
		c.status.AvailableReplicas += sign
	}
}

// updateCounts moves a pod that was written out of the counts that it was in, and into those that it is in now.
func (c *controller[T]) updateCounts(old, pod *corev1.Pod) {
	before := c.countsOf(old)
	after := c.countsOf(pod)
	if before == nil && after == nil {
		return
	}
	if before == after && store.SameLabels(old, pod) {
		if !podstate.ReadySince(old).Equal(podstate.ReadySince(pod)) {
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
	if pod == nil || len(c.counts) == 0 || !podstate.IsActive(pod) {
		return nil
	}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		if found := c.counts[owner.UID]; found != nil && found.set.Name == owner.Name && found.set.Namespace == pod.Namespace {
			return found
		}
	}
	return nil
}
