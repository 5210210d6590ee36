// Package daemonset is the DaemonSet controller. It keeps one pod of each DaemonSet on every node that the pod selects
// and whose taints it tolerates.
//
// A pass first decides whether each node should run the pod (placement.go), though it looks only at those that have
// changed or are not done (account.go). It then creates the pods that are missing and deletes those that are finished,
// surplus or on the wrong node (pods.go). Only when that leaves nothing to do does it replace outdated pods, within
// maxUnavailable or maxSurge (rollout.go).
//
// The controller does not bind pods. It gives each a node affinity for one node, and the scheduler does the rest, so a
// daemon pod can be Pending or preempt others. The real controller tracks expectations and creates pods in batches;
// this one reads no cache, and stops creating at the first pod that is refused.
package daemonset

import (
	"errors"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/events"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/ownership"
	"github.com/starkube/starkube/cluster/internal/control/revision"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
	"github.com/starkube/starkube/internal/labelselector"
	"github.com/starkube/starkube/internal/podstate"
)

const hashLabel = appsv1.DefaultDaemonSetUniqueLabelKey

type controller struct {
	clock     *clock.Clock
	events    events.Source
	sets      control.View[*appsv1.DaemonSet]
	pods      control.View[*corev1.Pod]
	nodes     control.View[*corev1.Node]
	refs      *ownership.RefManager[*appsv1.DaemonSet, *corev1.Pod]
	revisions *revision.History[*appsv1.DaemonSet]
	// failures are kept by the set's UID and the node's name.
	failures map[types.UID]map[string]failureBackoff
	accounts map[store.Key]*account
}

// setSync is the state of one pass over one DaemonSet.
type setSync struct {
	*controller
	set *appsv1.DaemonSet
	*account
	changedPods bool
	result      control.Result
	errs        error
}

// Start runs the controller.
func Start(env *control.Env) {
	c := &controller{
		clock:    env.Clock,
		events:   env.Events.From("daemonset-controller"),
		accounts: map[store.Key]*account{},
		failures: map[types.UID]map[string]failureBackoff{},
		sets:     control.ViewOf[*appsv1.DaemonSet](env, kinds.DaemonSet),
		pods:     control.ViewOf[*corev1.Pod](env, kinds.Pod),
		nodes:    control.ViewOf[*corev1.Node](env, kinds.Node),
	}
	env.Memory["daemonFailures"] = &c.failures
	queue := env.Loop.Register("daemonset-controller", c.reconcile)
	selector := func(set *appsv1.DaemonSet) labels.Selector { return labelselector.Of(set.Spec.Selector) }
	c.refs = ownership.NewRefManager(queue, c.sets, c.pods, selector)
	c.revisions = revision.NewHistory(env, queue, c.sets, selector, hashLabel)
	c.sets.Observe(func(old, set *appsv1.DaemonSet) {
		if old != nil && (set == nil || set.Generation != old.Generation) {
			delete(c.failures, old.UID)
		}
	})
	c.nodes.Observe(func(old, node *corev1.Node) {
		if old != nil && node != nil && maps.Equal(old.Labels, node.Labels) &&
			equality.Semantic.DeepEqual(old.Spec.Taints, node.Spec.Taints) {
			return
		}
		for _, set := range c.sets.List("") {
			if a := c.accounts[store.KeyOf(set)]; a != nil {
				a.unsettled[control.LastKnown(old, node).Name] = true
			}
			queue.Add(store.KeyOf(set))
		}
	})
}

// reconcile gives each node the pods that it should have and, once they all do, replaces those that are out of date.
func (c *controller) reconcile(key store.Key) (control.Result, error) {
	set, ok := c.sets.Get(key)
	if !ok {
		delete(c.accounts, key)
	}
	if !ok || set.DeletionTimestamp != nil {
		return control.Result{}, nil
	}
	collisions := ptr.Deref(set.Status.CollisionCount, 0)
	history, err := c.revisions.Sync(set, &set.Spec.Template, &collisions)
	if err != nil {
		return control.Result{}, err
	}
	s := &setSync{controller: c, set: set}
	if err := s.loadAccount(history[len(history)-1].Labels[hashLabel]); err != nil {
		return control.Result{}, err
	}
	busy := s.placeUnsettled()
	for _, placement := range busy {
		s.manageNode(placement)
	}
	// A real controller, too, rolls only once the pods that it has just created or deleted have been seen.
	if !s.changedPods && s.isRollingUpdate() {
		s.rollingUpdate(busy)
	}
	status := s.status()
	if collisions > 0 {
		status.CollisionCount = &collisions
	}
	statusErr := c.sets.UpdateStatus(&appsv1.DaemonSet{ObjectMeta: set.ObjectMeta, Status: status})
	historyErr := c.revisions.Truncate(history, *set.Spec.RevisionHistoryLimit, func(r *revision.Revision) bool {
		return s.byHash[r.Labels[hashLabel]] > 0
	})
	return s.result.Merge(control.BusyUntil(s.maturing.Next())), errors.Join(s.errs, statusErr, historyErr)
}

func (s *setSync) isUpdated(pod *corev1.Pod) bool { return pod.Labels[hashLabel] == s.hash }

func (s *setSync) isAvailable(pod *corev1.Pod) bool {
	available, _ := podstate.Availability(pod, s.set.Spec.MinReadySeconds, s.clock.Now())
	return available
}

// countsOf judges a node by its oldest pod. One that is being deleted counts until it has stopped.
func (s *setSync) countsOf(placement *nodePlacement) (c counts) {
	if placement.shouldRun {
		c.desired++
	}
	if placement.step == isUpdating || placement.step == mustUpdate {
		c.updating++
	}
	switch {
	case placement.oldest == nil:
	case !placement.shouldRun:
		c.misscheduled++
	default:
		c.current++
		if podstate.IsReady(placement.oldest) {
			c.ready++
		}
		if s.isAvailable(placement.oldest) {
			c.available++
		}
		if s.isUpdated(placement.oldest) {
			c.updated++
		}
	}
	return c
}

func (s *setSync) status() appsv1.DaemonSetStatus {
	return appsv1.DaemonSetStatus{
		ObservedGeneration:     s.set.Generation,
		Conditions:             s.set.Status.Conditions,
		DesiredNumberScheduled: s.totals.desired,
		CurrentNumberScheduled: s.totals.current,
		NumberMisscheduled:     s.totals.misscheduled,
		NumberReady:            s.totals.ready,
		NumberAvailable:        s.totals.available,
		NumberUnavailable:      s.totals.desired - s.totals.available,
		UpdatedNumberScheduled: s.totals.updated,
	}
}
