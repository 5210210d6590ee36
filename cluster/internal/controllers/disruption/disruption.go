// Package disruption is the controller of PodDisruptionBudgets. It keeps status.disruptionsAllowed, which is the number
// of healthy pods beyond those that the budget needs.
//
// A minAvailable that is a number says directly how many are needed. A percentage, and any maxUnavailable, is relative
// to the replicas that the pods' workloads ask for (expected.go).
//
// The controller protects nothing by itself. The eviction subresource refuses an eviction when no disruption is
// allowed, and otherwise lists the pod in status.disruptedPods, so that it stops counting as healthy at once. Deleting
// a pod bypasses the budget, as it does in Kubernetes.
package disruption

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster/internal/api/events"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/internal/labelselector"
	"github.com/starkube/starkube/internal/podstate"
)

// deletionTimeout is how long a pod whose eviction was granted counts as gone although it is not being deleted.
const deletionTimeout = 2 * time.Minute

type budget = policyv1.PodDisruptionBudget

type controller struct {
	env     *control.Env
	events  events.Source
	budgets control.View[*budget]
	pods    control.View[*corev1.Pod]
	counts  map[types.UID]*podCounts
}

// Start runs the controller.
func Start(env *control.Env) {
	c := &controller{
		env:     env,
		counts:  map[types.UID]*podCounts{},
		events:  env.Events.From("controllermanager"),
		budgets: control.ViewOf[*budget](env, kinds.PodDisruptionBudget),
		pods:    control.ViewOf[*corev1.Pod](env, kinds.Pod),
	}
	queue := env.Loop.Register("disruption-controller", c.reconcile)
	c.budgets.Observe(func(old, pdb *budget) {
		if old != nil && (pdb == nil || old.Generation != pdb.Generation) {
			delete(c.counts, old.UID)
		}
		if pdb != nil && (old == nil || old.Generation != pdb.Generation || len(pdb.Status.DisruptedPods) > 0) {
			queue.Add(store.KeyOf(pdb))
		}
	})
	c.pods.Observe(func(old, pod *corev1.Pod) {
		if c.budgets.Table.Len() == 0 {
			return
		}
		budgets := append(c.count(old, -1), c.count(pod, 1)...)
		slices.SortFunc(budgets, store.CompareKeys)
		for _, key := range budgets {
			queue.Add(key)
		}
	})
}

// reconcile allows as many disruptions as there are healthy pods beyond those that the budget demands.
func (c *controller) reconcile(key store.Key) (result control.Result, err error) {
	pdb, ok := c.budgets.Get(key)
	if !ok {
		return result, nil
	}
	pods := c.countsOf(pdb)
	if pods.total == 0 {
		c.events.Normal(pdb, "NoPods", "No matching pods found")
	}
	status := policyv1.PodDisruptionBudgetStatus{
		ObservedGeneration: pdb.Generation,
		Conditions:         slices.Clone(pdb.Status.Conditions),
	}
	status.ExpectedPods, status.DesiredHealthy, err = c.expectedPodCount(pdb, pods)
	if err != nil {
		c.events.Warning(pdb, "CalculateExpectedPodCountFailed",
			fmt.Sprintf("Failed to calculate the number of expected pods: %v", err))
		status = *pdb.Status.DeepCopy()
		status.DisruptionsAllowed = 0
		return result, errors.Join(err, c.updateStatus(pdb, status, policyv1.SyncFailedReason, err.Error()))
	}
	result = c.countHealthy(pdb, pods, &status)
	if status.ExpectedPods == 0 || status.CurrentHealthy <= status.DesiredHealthy {
		return result, c.updateStatus(pdb, status, policyv1.InsufficientPodsReason, "")
	}
	status.DisruptionsAllowed = status.CurrentHealthy - status.DesiredHealthy
	return result, c.updateStatus(pdb, status, policyv1.SufficientPodsReason, "")
}

func (c *controller) updateStatus(pdb *budget, status policyv1.PodDisruptionBudgetStatus, reason, message string) error {
	condition := metav1.Condition{
		Type:               policyv1.DisruptionAllowedCondition,
		Status:             metav1.ConditionFalse,
		Reason:             reason,
		Message:            message,
		ObservedGeneration: status.ObservedGeneration,
		LastTransitionTime: c.env.Clock.Stamp(),
	}
	if status.DisruptionsAllowed > 0 {
		condition.Status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(&status.Conditions, condition)
	return c.budgets.UpdateStatus(&budget{ObjectMeta: pdb.ObjectMeta, Status: status})
}

// countHealthy counts the ready pods into status, except those whose eviction was granted and whose deletion is still
// expected. Those stay in status.disruptedPods, and it asks to be called when the first of them times out.
func (c *controller) countHealthy(pdb *budget, pods *podCounts, status *policyv1.PodDisruptionBudgetStatus) control.Result {
	var result control.Result
	status.CurrentHealthy = pods.healthy
	for name, evictedAt := range pdb.Status.DisruptedPods {
		pod, ok := c.pods.Named(pdb.Namespace, name)
		expiry := evictedAt.Add(deletionTimeout)
		if !ok || pod.DeletionTimestamp != nil || !labelselector.Of(pdb.Spec.Selector).Matches(labels.Set(pod.Labels)) ||
			!expiry.After(c.env.Clock.Now()) || !pod.CreationTimestamp.Before(&evictedAt) {
			continue
		}
		if status.DisruptedPods == nil {
			status.DisruptedPods = map[string]metav1.Time{}
		}
		status.DisruptedPods[name] = evictedAt
		result = result.Merge(control.RequeueAt(expiry))
		if podstate.IsReady(pod) {
			status.CurrentHealthy--
		}
	}
	return result
}
