// Package statefulset is the StatefulSet controller. Each pod has an ordinal, and with it a name, a host name and
// PersistentVolumeClaims that outlast the pod.
//
// A pass has three steps (order.go):
//
//  1. Give each ordinal below spec.replicas a pod, from the lowest up, creating its claims first.
//  2. Delete the condemned pods, those with any other ordinal, from the highest down.
//  3. Delete the highest pod that has an outdated revision, down to the partition. A later pass creates it anew.
//
// Under OrderedReady, the pass ends at the first pod that is not available, so pods come and go one at a time. Under
// Parallel only the third step waits. Claims are never deleted here: the retention policy gives them an owner, and the
// garbage collector deletes them with it.
//
// The real controller starts Parallel pods in batches of growing size. This one creates them in order within one pass,
// which takes no virtual time.
package statefulset

import (
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/events"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/ownership"
	"github.com/starkube/starkube/cluster/internal/control/revision"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
	"github.com/starkube/starkube/internal/labelselector"
)

type controller struct {
	clock     *clock.Clock
	events    events.Source
	sets      control.View[*appsv1.StatefulSet]
	pods      control.View[*corev1.Pod]
	claims    control.View[*corev1.PersistentVolumeClaim]
	refs      *ownership.RefManager[*appsv1.StatefulSet, *corev1.Pod]
	revisions *revision.History[*appsv1.StatefulSet]
	accounts  map[store.Key]*members
}

// setSync is the state of one pass over one StatefulSet.
type setSync struct {
	*controller
	set *appsv1.StatefulSet
	*members
	// A rollout moves pods from the current revision to the update.
	current, update *revision.Revision
}

// Start runs the controller.
func Start(env *control.Env) {
	c := &controller{
		clock:    env.Clock,
		accounts: map[store.Key]*members{},
		events:   env.Events.From("statefulset-controller"),
		sets:     control.ViewOf[*appsv1.StatefulSet](env, kinds.StatefulSet),
		pods:     control.ViewOf[*corev1.Pod](env, kinds.Pod),
		claims:   control.ViewOf[*corev1.PersistentVolumeClaim](env, kinds.PersistentVolumeClaim),
	}
	queue := env.Loop.Register("statefulset-controller", c.reconcile)
	selector := func(set *appsv1.StatefulSet) labels.Selector { return labelselector.Of(set.Spec.Selector) }
	c.refs = ownership.NewRefManager(queue, c.sets, c.pods, selector)
	c.refs.KeepsAccount = c.keepsMembers
	c.revisions = revision.NewHistory(env, queue, c.sets, selector, "controller.kubernetes.io/hash")
	setsSelecting := c.sets.SelectorIndex(selector)
	c.claims.Observe(func(old, claim *corev1.PersistentVolumeClaim) {
		c.recheckUserOf(control.LastKnown(old, claim))
		if claim != nil {
			return
		}
		for _, set := range setsSelecting(old.Namespace, old.Labels) { // a pod may be waiting for the claim to be made anew
			queue.Add(store.KeyOf(set))
		}
	})
}

// reconcile claims the set's pods, records its template as a revision, takes the next step, and reports the outcome.
func (c *controller) reconcile(key store.Key) (control.Result, error) {
	set, ok := c.sets.Get(key)
	if !ok {
		delete(c.accounts, key)
		return control.Result{}, nil
	}
	s := &setSync{controller: c, set: set}
	if err := s.loadMembers(); err != nil {
		return control.Result{}, err
	}
	if set.DeletionTimestamp != nil {
		return s.reportWhileDeleted()
	}
	collisions := ptr.Deref(set.Status.CollisionCount, 0)
	history, err := c.revisions.Sync(set, &set.Spec.Template, &collisions)
	if err != nil {
		return control.Result{}, err
	}
	s.findRevisions(history)

	podsErr := s.syncPods()

	status, result := s.status()
	status.CollisionCount = &collisions
	statusErr := c.sets.UpdateStatus(&appsv1.StatefulSet{ObjectMeta: set.ObjectMeta, Status: status})
	historyErr := c.revisions.Truncate(history, *set.Spec.RevisionHistoryLimit, func(r *revision.Revision) bool {
		return r == s.current || s.byRevision[r.Name] > 0
	})
	return result, errors.Join(podsErr, statusErr, historyErr)
}

// reportWhileDeleted keeps the status of a set that a finalizer holds. Its pods and revisions are left alone.
func (s *setSync) reportWhileDeleted() (control.Result, error) {
	s.current = &revision.Revision{ObjectMeta: metav1.ObjectMeta{Name: s.set.Status.CurrentRevision}}
	s.update = &revision.Revision{ObjectMeta: metav1.ObjectMeta{Name: s.set.Status.UpdateRevision}}
	status, result := s.status()
	status.CollisionCount = s.set.Status.CollisionCount
	return result, s.sets.UpdateStatus(&appsv1.StatefulSet{ObjectMeta: s.set.ObjectMeta, Status: status})
}

// findRevisions picks the update revision, which is the newest, and the current one, which the status names.
func (s *setSync) findRevisions(history []*revision.Revision) {
	s.update = history[len(history)-1]
	s.current = s.update
	i := slices.IndexFunc(history, func(r *revision.Revision) bool { return r.Name == s.set.Status.CurrentRevision })
	if i >= 0 {
		s.current = history[i]
	}
}

// syncPods scales up, then scales down, then updates. It stops at the first step that has to wait.
func (s *setSync) syncPods() error {
	if done, err := s.createReplicas(); !done || err != nil {
		return err
	}
	if done, err := s.deleteCondemned(); !done || err != nil {
		return err
	}
	return s.rollingUpdate()
}

// status counts the pods, and asks to be called when a ready one will have become available.
func (s *setSync) status() (appsv1.StatefulSetStatus, control.Result) {
	status := appsv1.StatefulSetStatus{
		ObservedGeneration: s.set.Generation,
		Replicas:           int32(len(s.replicas)),
		Conditions:         s.set.Status.Conditions,
		CurrentRevision:    s.current.Name,
		UpdateRevision:     s.update.Name,
		ReadyReplicas:      s.ready,
		AvailableReplicas:  s.ready - int32(s.maturing.Len()),
		CurrentReplicas:    s.liveByRevision[s.current.Name],
		UpdatedReplicas:    s.liveByRevision[s.update.Name],
	}
	wanted := *s.set.Spec.Replicas
	rolledOut := status.Replicas == wanted && status.UpdatedReplicas == wanted && status.ReadyReplicas == wanted
	if s.isRollingUpdate() && rolledOut {
		status.CurrentRevision = status.UpdateRevision
		status.CurrentReplicas = status.UpdatedReplicas
	}
	return status, control.BusyUntil(s.maturing.Next())
}
