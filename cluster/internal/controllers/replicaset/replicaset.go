// Package replicaset keeps the pods of ReplicaSets and of ReplicationControllers, which differ only in their types.
package replicaset

import (
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/starkube/starkube/cluster/internal/api/events"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/ownership"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
	"github.com/starkube/starkube/internal/podstate"
)

// shape lets the controller treat an object of type T as a ReplicaSet.
type shape[T kinds.Object] struct {
	kind       *kinds.Kind
	component  string
	view       func(T) *appsv1.ReplicaSet
	withStatus func(T, appsv1.ReplicaSetStatus) T
}

type controller[T kinds.Object] struct {
	shape[T]
	clock    *clock.Clock
	sets     control.View[T]
	pods     control.View[*corev1.Pod]
	family   *ownership.RefManager[T, *corev1.Pod]
	events   events.Source
	censuses map[store.Key]*census
}

// Start runs the controllers of both kinds.
func Start(env *control.Env) {
	start(env, shape[*appsv1.ReplicaSet]{
		kind: kinds.ReplicaSet, component: "replicaset-controller",
		view: func(set *appsv1.ReplicaSet) *appsv1.ReplicaSet { return set },
		withStatus: func(set *appsv1.ReplicaSet, status appsv1.ReplicaSetStatus) *appsv1.ReplicaSet {
			return &appsv1.ReplicaSet{ObjectMeta: set.ObjectMeta, Status: status}
		},
	})
	start(env, replicationControllers())
}

func start[T kinds.Object](env *control.Env, s shape[T]) {
	c := &controller[T]{
		shape: s, clock: env.Clock, events: env.Events.From(s.component), censuses: map[store.Key]*census{},
		sets: control.ViewOf[T](env, s.kind), pods: control.ViewOf[*corev1.Pod](env, kinds.Pod),
	}
	c.pods.Observe(c.followPod)
	c.family = ownership.NewRefManager(env.Loop.Register(s.component, c.reconcile), c.sets, c.pods, func(set T) labels.Selector {
		return ownership.Selector(s.view(set).Spec.Selector)
	})
}

// reconcile keeps the number of live pods that the set owns equal to spec.replicas.
// No cache can be stale here, so the expectations that real controllers track are unnecessary.
func (c *controller[T]) reconcile(key store.Key) (control.Result, error) {
	set, ok := c.sets.Get(key)
	if !ok {
		delete(c.censuses, key)
		return control.Result{}, nil
	}
	pods, err := c.count(set)
	if err != nil {
		return control.Result{}, err
	}
	status, nextAvailable := pods.status, pods.nextAvailable
	status.ObservedGeneration = set.GetGeneration()
	var failure string
	switch missing := int(*c.view(set).Spec.Replicas - status.Replicas); {
	case set.GetDeletionTimestamp() != nil:
	case missing > 0:
		failure, err = "FailedCreate", c.createPods(set, missing)
	case missing < 0:
		failure, err = "FailedDelete", c.deletePods(set, -missing)
	}
	status.Conditions = c.failureCondition(c.view(set).Status.Conditions, failure, err)
	again := control.Result{RequeueAt: nextAvailable, InProgress: !nextAvailable.IsZero()}
	return again, errors.Join(err, c.sets.UpdateStatus(c.withStatus(set, status)))
}

func (c *controller[T]) createPods(set T, count int) error {
	if err := c.pods.CheckRoom(int(*c.view(set).Spec.Replicas)); err != nil {
		c.events.Warning(set, "FailedCreate", fmt.Sprintf("Error creating: %v", err))
		return err
	}
	create := c.pods.Series(func() *corev1.Pod { return ownership.NewPod(set, &c.view(set).Spec.Template) })
	for range count {
		pod, err := create()
		if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			return nil
		}
		if err != nil {
			c.events.Warning(set, "FailedCreate", fmt.Sprintf("Error creating: %v", err))
			return err
		}
		c.events.Normal(set, "SuccessfulCreate", "Created pod: "+pod.Name)
	}
	return nil
}

func (c *controller[T]) deletePods(set T, count int) error {
	pods, err := c.family.Claim(set, podstate.IsActive)
	if err != nil {
		return err
	}
	for _, pod := range c.leastValuable(set, pods, count) {
		if err := c.pods.Delete(pod); err != nil {
			c.events.Warning(set, "FailedDelete", fmt.Sprintf("Error deleting: %v", err))
			return err
		}
		c.events.Normal(set, "SuccessfulDelete", "Deleted pod: "+pod.Name)
	}
	return nil
}

// failureCondition keeps the first of a run of failures, and drops it once the set can scale again.
func (c *controller[T]) failureCondition(conditions []appsv1.ReplicaSetCondition, reason string, err error) []appsv1.ReplicaSetCondition {
	isFailure := func(c appsv1.ReplicaSetCondition) bool { return c.Type == appsv1.ReplicaSetReplicaFailure }
	switch {
	case err == nil:
		return slices.DeleteFunc(slices.Clone(conditions), isFailure)
	case slices.ContainsFunc(conditions, isFailure):
		return conditions
	}
	return append(slices.Clone(conditions), appsv1.ReplicaSetCondition{
		Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue, Reason: reason, Message: err.Error(), LastTransitionTime: c.clock.Stamp(),
	})
}
