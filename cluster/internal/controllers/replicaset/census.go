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

// census counts a set's live pods. It follows each write to one, so that a change to a pod of a large set does not
// mean a look at all the others. Whatever it cannot follow makes it void, and it is taken anew.
type census struct {
	set                      *appsv1.ReplicaSet
	selector, templateLabels labels.Selector
	status                   appsv1.ReplicaSetStatus
	// nextAvailable is when the next ready pod will have been ready for long enough to be available.
	nextAvailable time.Time
	void          bool
}

// count claims the set's pods, and returns their census.
func (c *controller[T]) count(set T) (*census, error) {
	view, now := c.view(set), c.clock.Now()
	if known := c.censuses[store.KeyOf(set)]; known != nil && known.holdsFor(view, now) {
		known.set = view
		_, err := c.family.ClaimAmong(set, nil, podstate.IsActive)
		return known, err
	}
	pods, err := c.family.Claim(set, podstate.IsActive)
	taken := &census{
		set: view, selector: ownership.Selector(view.Spec.Selector), templateLabels: labels.SelectorFromValidatedSet(view.Spec.Template.Labels), void: err != nil,
	}
	for _, pod := range pods {
		taken.add(pod, 1, now)
	}
	c.censuses[store.KeyOf(set)] = taken
	return taken, err
}

func (c *census) holdsFor(set *appsv1.ReplicaSet, now time.Time) bool {
	if c.void || c.set.UID != set.UID || !c.nextAvailable.IsZero() && !now.Before(c.nextAvailable) {
		return false
	}
	was, is := &c.set.Spec, &set.Spec
	return c.set.Generation == set.Generation ||
		was.MinReadySeconds == is.MinReadySeconds && maps.Equal(was.Template.Labels, is.Template.Labels) && reflect.DeepEqual(was.Selector, is.Selector)
}

// add counts a pod, or with a sign of -1 takes it out.
func (c *census) add(pod *corev1.Pod, sign int32, now time.Time) {
	available, at := podstate.Availability(pod, c.set.Spec.MinReadySeconds, now)
	c.void = c.void || !c.selector.Matches(labels.Set(pod.Labels)) || sign < 0 && !at.IsZero()
	c.nextAvailable = clock.Earlier(c.nextAvailable, at)
	c.status.Replicas += sign
	if c.templateLabels.Matches(labels.Set(pod.Labels)) {
		c.status.FullyLabeledReplicas += sign
	}
	if podstate.IsReady(pod) {
		c.status.ReadyReplicas += sign
	}
	if available {
		c.status.AvailableReplicas += sign
	}
}

func (c *controller[T]) followPod(old, pod *corev1.Pod) {
	before, after := c.censusOf(old), c.censusOf(pod)
	if before == after && (before == nil || podstate.ReadySince(old).Equal(podstate.ReadySince(pod)) && maps.Equal(old.Labels, pod.Labels)) {
		return
	}
	if before != nil {
		before.add(old, -1, c.clock.Now())
	}
	if after != nil {
		after.add(pod, 1, c.clock.Now())
	}
}

// censusOf returns the census in which a pod counts, or nil.
func (c *controller[T]) censusOf(pod *corev1.Pod) *census {
	if pod == nil || len(c.censuses) == 0 || !podstate.IsActive(pod) {
		return nil
	}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		if found := c.censuses[store.Key{Namespace: pod.Namespace, Name: owner.Name}]; found != nil && found.set.UID == owner.UID {
			return found
		}
	}
	return nil
}
