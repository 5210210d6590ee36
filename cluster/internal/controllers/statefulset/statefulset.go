// Package statefulset keeps the pods of StatefulSets, each with its lasting name and volumes.
package statefulset

import (
	"cmp"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/events"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/ownership"
	"github.com/starkube/starkube/cluster/internal/control/revision"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
	"github.com/starkube/starkube/internal/podstate"
)

type controller struct {
	clock     *clock.Clock
	events    events.Source
	sets      control.View[*appsv1.StatefulSet]
	pods      control.View[*corev1.Pod]
	claims    control.View[*corev1.PersistentVolumeClaim]
	family    *ownership.RefManager[*appsv1.StatefulSet, *corev1.Pod]
	revisions *revision.History[*appsv1.StatefulSet]
}

// pass is one look at one set.
type pass struct {
	*controller
	set *appsv1.StatefulSet
	// members are the set's pods by ordinal. Those from first up to end are wanted.
	members    map[int]*corev1.Pod
	first, end int
	// A rollout moves pods from the current revision to the update.
	current, update *revision.Revision
}

// Start runs the controller.
func Start(env *control.Env) {
	c := &controller{
		clock: env.Clock, events: env.Events.From("statefulset-controller"),
		sets: control.ViewOf[*appsv1.StatefulSet](env, kinds.StatefulSet), pods: control.ViewOf[*corev1.Pod](env, kinds.Pod),
		claims: control.ViewOf[*corev1.PersistentVolumeClaim](env, kinds.PersistentVolumeClaim),
	}
	queue := env.Loop.Register("statefulset-controller", c.reconcile)
	selector := func(set *appsv1.StatefulSet) labels.Selector { return ownership.Selector(set.Spec.Selector) }
	c.family = ownership.NewRefManager(queue, c.sets, c.pods, selector)
	c.revisions = revision.NewHistory(env, queue, c.sets, selector, "controller.kubernetes.io/hash")
	c.claims.Observe(func(old, claim *corev1.PersistentVolumeClaim) {
		if claim != nil {
			return
		}
		for _, set := range c.sets.List(old.Namespace) { // a pod may be waiting for the claim to be made anew
			if selector(set).Matches(labels.Set(old.Labels)) {
				queue.Add(store.KeyOf(set))
			}
		}
	})
}

// reconcile first fills the set's ordinals, then removes the pods beyond them, and only then updates pods.
// Unless the set manages its pods in parallel, each step waits until the pods before it are available.
func (c *controller) reconcile(key store.Key) (control.Result, error) {
	set, ok := c.sets.Get(key)
	if !ok || set.DeletionTimestamp != nil {
		return control.Result{}, nil
	}
	p := &pass{controller: c, set: set, members: make(map[int]*corev1.Pod, set.Status.Replicas)}
	p.first = int(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
	p.end = p.first + int(*set.Spec.Replicas)
	pods, err := c.family.Claim(set, func(pod *corev1.Pod) bool { return p.ordinalOf(pod) >= 0 })
	if err != nil {
		return control.Result{}, err
	}
	for _, pod := range pods {
		p.members[p.ordinalOf(pod)] = pod
	}
	collisions := ptr.Deref(set.Status.CollisionCount, 0)
	history, err := c.revisions.Sync(set, &set.Spec.Template, &collisions)
	if err != nil {
		return control.Result{}, err
	}
	p.update = history[len(history)-1]
	p.current = p.update
	if i := slices.IndexFunc(history, func(r *revision.Revision) bool { return r.Name == set.Status.CurrentRevision }); i >= 0 {
		p.current = history[i]
	}
	for _, step := range []func() (bool, error){p.fill, p.shrink, p.roll} {
		var done bool
		if done, err = step(); !done || err != nil {
			break
		}
	}
	status, again := p.status()
	status.CollisionCount = &collisions
	return again, errors.Join(err, c.sets.UpdateStatus(&appsv1.StatefulSet{ObjectMeta: set.ObjectMeta, Status: status}),
		c.revisions.Truncate(history, *set.Spec.RevisionHistoryLimit, func(r *revision.Revision) bool {
			return r == p.current || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return revisionOf(pod) == r.Name })
		}))
}

func (p *pass) status() (appsv1.StatefulSetStatus, control.Result) {
	status := appsv1.StatefulSetStatus{
		ObservedGeneration: p.set.Generation, Replicas: int32(len(p.members)), Conditions: p.set.Status.Conditions,
		CurrentRevision: p.current.Name, UpdateRevision: p.update.Name,
	}
	var again control.Result
	for _, pod := range p.members {
		if podstate.IsReady(pod) {
			status.ReadyReplicas++
		}
		if available, at := podstate.Availability(pod, p.set.Spec.MinReadySeconds, p.clock.Now()); available {
			status.AvailableReplicas++
		} else if !at.IsZero() {
			again = again.Merge(control.BusyUntil(at))
		}
		if pod.DeletionTimestamp == nil && revisionOf(pod) == p.current.Name {
			status.CurrentReplicas++
		}
		if pod.DeletionTimestamp == nil && revisionOf(pod) == p.update.Name {
			status.UpdatedReplicas++
		}
	}
	wanted := *p.set.Spec.Replicas
	if p.rolls() && cmp.Or(status.Replicas-wanted, status.UpdatedReplicas-wanted, status.ReadyReplicas-wanted) == 0 {
		status.CurrentRevision, status.CurrentReplicas = status.UpdateRevision, status.UpdatedReplicas
	}
	return status, again
}
