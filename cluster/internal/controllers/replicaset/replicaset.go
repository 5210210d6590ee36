// Package replicaset is the controller of ReplicaSets, and of ReplicationControllers, which differ only in their types.
//
// It claims the active pods that a set's selector matches, and compares their number with spec.replicas. If there are
// too few it creates pods from the template, and if there are too many it deletes those whose loss costs least. It
// never changes a pod to match the template: replacing pods is a Deployment's work.
//
// The real controller creates pods in batches of growing size, and tracks expectations so that a stale cache does not
// make it create them twice. Here pods are created one by one until one is refused, and no cache can be stale. The real
// one also recounts a set's pods at each pass, whereas this one keeps running counts, so that large sets stay fast.
package replicaset

import (
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster/internal/api/events"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/ownership"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
	"github.com/starkube/starkube/internal/labelselector"
)

// adapter lets the controller treat an object of type T as a ReplicaSet.
type adapter[T kinds.Object] struct {
	kind       *kinds.Kind
	component  string
	asSet      func(T) *appsv1.ReplicaSet
	withStatus func(T, appsv1.ReplicaSetStatus) T
}

type controller[T kinds.Object] struct {
	adapter[T]
	clock    *clock.Clock
	sets     control.View[T]
	pods     control.View[*corev1.Pod]
	refs     *ownership.RefManager[T, *corev1.Pod]
	events   events.Source
	counts   map[types.UID]*podCounts
	rankings map[types.UID]ranking
}

// Start runs the controllers of both kinds.
func Start(env *control.Env) {
	var draft appsv1.ReplicaSet // writing its status makes a copy
	start(env, adapter[*appsv1.ReplicaSet]{
		kind:      kinds.ReplicaSet,
		component: "replicaset-controller",
		asSet:     func(set *appsv1.ReplicaSet) *appsv1.ReplicaSet { return set },
		withStatus: func(set *appsv1.ReplicaSet, status appsv1.ReplicaSetStatus) *appsv1.ReplicaSet {
			draft.ObjectMeta = set.ObjectMeta
			draft.Status = status
			return &draft
		},
	})
	start(env, replicationControllers())
}

func start[T kinds.Object](env *control.Env, s adapter[T]) {
	c := &controller[T]{
		adapter:  s,
		clock:    env.Clock,
		events:   env.Events.From(s.component),
		rankings: map[types.UID]ranking{},
		counts:   map[types.UID]*podCounts{},
		sets:     control.ViewOf[T](env, s.kind),
		pods:     control.ViewOf[*corev1.Pod](env, kinds.Pod),
	}
	c.pods.Observe(c.updateCounts)
	c.pods.Observe(c.updateRankings)
	c.sets.Table.Observe(func(old, set store.Object) {
		if set == nil {
			delete(c.counts, old.GetUID())
			delete(c.rankings, old.GetUID())
		}
	})
	queue := env.Loop.Register(s.component, c.reconcile)
	c.refs = ownership.NewRefManager(queue, c.sets, c.pods, func(set T) labels.Selector {
		return labelselector.Of(s.asSet(set).Spec.Selector)
	})
}

// reconcile keeps the number of active pods that the set owns equal to spec.replicas.
func (c *controller[T]) reconcile(key store.Key) (control.Result, error) {
	set, ok := c.sets.Get(key)
	if !ok {
		return control.Result{}, nil
	}
	counts, err := c.claimAndCount(set)
	if err != nil {
		return control.Result{}, err
	}
	// These are copied before scaling changes them. The pods that it writes queue the set again.
	status := counts.status
	result := control.BusyUntil(counts.maturing.Next())

	failureReason, err := c.manageReplicas(set, status.Replicas)

	status.ObservedGeneration = set.GetGeneration()
	status.Conditions = c.failureCondition(c.asSet(set).Status.Conditions, failureReason, err)
	return result, errors.Join(err, c.sets.UpdateStatus(c.withStatus(set, status)))
}

// manageReplicas creates or deletes pods. With an error comes the reason for the ReplicaFailure condition.
func (c *controller[T]) manageReplicas(set T, active int32) (failureReason string, err error) {
	missing := int(*c.asSet(set).Spec.Replicas - active)
	switch {
	case set.GetDeletionTimestamp() != nil || missing == 0:
		return "", nil
	case missing > 0:
		return "FailedCreate", c.createPods(set, missing)
	default:
		return "FailedDelete", c.deletePods(set, -missing)
	}
}

func (c *controller[T]) createPods(set T, n int) error {
	if err := c.pods.CheckRoom(int(*c.asSet(set).Spec.Replicas)); err != nil {
		c.events.Warning(set, "FailedCreate", fmt.Sprintf("Error creating: %v", err))
		return err
	}
	if n > manyReplicas {
		delete(c.rankings, set.GetUID()) // ranking them anew costs less than following each
	}
	create := c.pods.Series(func() *corev1.Pod { return ownership.NewPod(set, &c.asSet(set).Spec.Template) })
	for range n {
		pod, err := create()
		switch {
		case err == nil:
			c.events.Normal(set, "SuccessfulCreate", "Created pod: "+pod.Name)
		case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
			return nil
		default:
			c.events.Warning(set, "FailedCreate", fmt.Sprintf("Error creating: %v", err))
			return err
		}
	}
	return nil
}

func (c *controller[T]) deletePods(set T, n int) error {
	for _, pod := range c.podsToDelete(set, n) {
		if err := c.pods.Delete(pod); err != nil {
			c.events.Warning(set, "FailedDelete", fmt.Sprintf("Error deleting: %v", err))
			return err
		}
		c.events.Normal(set, "SuccessfulDelete", "Deleted pod: "+pod.Name)
	}
	return nil
}

// failureCondition returns the conditions with ReplicaFailure set for the first of a run of errors, or removed if err
// is nil.
func (c *controller[T]) failureCondition(
	conditions []appsv1.ReplicaSetCondition, reason string, err error,
) []appsv1.ReplicaSetCondition {
	isFailure := func(c appsv1.ReplicaSetCondition) bool { return c.Type == appsv1.ReplicaSetReplicaFailure }
	switch {
	case err == nil:
		return slices.DeleteFunc(slices.Clone(conditions), isFailure)
	case slices.ContainsFunc(conditions, isFailure):
		return conditions
	}
	return append(slices.Clone(conditions), appsv1.ReplicaSetCondition{
		Type:               appsv1.ReplicaSetReplicaFailure,
		Status:             corev1.ConditionTrue,
		Reason:             reason,
		Message:            err.Error(),
		LastTransitionTime: c.clock.Stamp(),
	})
}
