// Package replicaset keeps the pods of ReplicaSets and of ReplicationControllers, which differ only in their types.
package replicaset

import (
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/starkube/starkube/cluster/internal/clock"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/controllers/ownership"
	"github.com/starkube/starkube/cluster/internal/events"
	"github.com/starkube/starkube/cluster/internal/kinds"
	"github.com/starkube/starkube/cluster/internal/podstate"
	"github.com/starkube/starkube/cluster/internal/store"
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
	clock  *clock.Clock
	sets   control.View[T]
	pods   control.View[*corev1.Pod]
	family *ownership.Family[T, *corev1.Pod]
	events events.Source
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
		shape: s, clock: env.Clock, events: env.Events.From(s.component),
		sets: control.ViewOf[T](env, s.kind), pods: control.ViewOf[*corev1.Pod](env, kinds.Pod),
	}
	c.family = ownership.NewFamily(env.Loop.Register(s.component, c.reconcile), c.sets, c.pods, func(set T) labels.Selector {
		return ownership.Selector(s.view(set).Spec.Selector)
	})
}

// reconcile keeps the number of live pods that the set owns equal to spec.replicas.
// No cache can be stale here, so the expectations that real controllers track are unnecessary.
func (c *controller[T]) reconcile(key store.Key) (control.Again, error) {
	set, ok := c.sets.Get(key)
	if !ok {
		return control.Again{}, nil
	}
	pods, err := c.family.Claim(set, podstate.IsActive)
	if err != nil {
		return control.Again{}, err
	}
	status, nextAvailable := countPods(c.view(set), pods, c.clock.Now())
	var failure string
	switch missing := int(*c.view(set).Spec.Replicas) - len(pods); {
	case set.GetDeletionTimestamp() != nil:
	case missing > 0:
		failure, err = "FailedCreate", c.createPods(set, missing)
	case missing < 0:
		failure, err = "FailedDelete", c.deletePods(set, c.leastValuable(set, pods, -missing))
	}
	status.Conditions = c.failureCondition(c.view(set).Status.Conditions, failure, err)
	again := control.Again{At: nextAvailable, InProgress: !nextAvailable.IsZero()}
	return again, errors.Join(err, c.sets.UpdateStatus(c.withStatus(set, status)))
}

func (c *controller[T]) createPods(set T, count int) error {
	template := &c.view(set).Spec.Template
	for range count {
		pod, err := c.pods.Create(ownership.NewPod(set, template))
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

func (c *controller[T]) deletePods(set T, pods []*corev1.Pod) error {
	for _, pod := range pods {
		if err := c.pods.Delete(pod); err != nil {
			c.events.Warning(set, "FailedDelete", fmt.Sprintf("Error deleting: %v", err))
			return err
		}
		c.events.Normal(set, "SuccessfulDelete", "Deleted pod: "+pod.Name)
	}
	return nil
}

// countPods also returns when the next ready pod will have been ready for long enough to be available.
func countPods(set *appsv1.ReplicaSet, pods []*corev1.Pod, now time.Time) (status appsv1.ReplicaSetStatus, next time.Time) {
	status.ObservedGeneration, status.Replicas = set.Generation, int32(len(pods))
	templateLabels := labels.SelectorFromValidatedSet(set.Spec.Template.Labels)
	for _, pod := range pods {
		if templateLabels.Matches(labels.Set(pod.Labels)) {
			status.FullyLabeledReplicas++
		}
		if podstate.IsReady(pod) {
			status.ReadyReplicas++
		}
		available, at := podstate.Availability(pod, set.Spec.MinReadySeconds, now)
		if available {
			status.AvailableReplicas++
		}
		next = clock.Earlier(next, at)
	}
	return status, next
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
