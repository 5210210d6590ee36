// Package disruption works out how many of its pods each PodDisruptionBudget can spare.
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

	"github.com/starkube/starkube/cluster/internal/api/events"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/ownership"
	"github.com/starkube/starkube/internal/podstate"
)

// evictionTimeout is how long a pod whose eviction was granted counts as gone although it is not being deleted.
const evictionTimeout = 2 * time.Minute

type budget = policyv1.PodDisruptionBudget

type controller struct {
	env     *control.Env
	events  events.Source
	budgets control.View[*budget]
	pods    control.View[*corev1.Pod]
}

// Start runs the controller.
func Start(env *control.Env) {
	c := &controller{
		env: env, events: env.Events.From("controllermanager"),
		budgets: control.ViewOf[*budget](env, kinds.PodDisruptionBudget), pods: control.ViewOf[*corev1.Pod](env, kinds.Pod),
	}
	queue := env.Loop.Register("disruption-controller", c.reconcile)
	c.budgets.Observe(func(old, b *budget) {
		if b != nil && (old == nil || old.Generation != b.Generation || len(b.Status.DisruptedPods) > 0) {
			queue.Add(store.KeyOf(b))
		}
	})
	c.pods.Observe(func(old, pod *corev1.Pod) {
		before, after := control.LastKnown(pod, old), control.LastKnown(old, pod)
		for _, b := range c.budgets.List(after.Namespace) {
			if selector := ownership.Selector(b.Spec.Selector); selector.Matches(labels.Set(before.Labels)) || selector.Matches(labels.Set(after.Labels)) {
				queue.Add(store.KeyOf(b))
			}
		}
	})
}

// reconcile allows as many disruptions as there are healthy pods beyond those that the budget demands.
func (c *controller) reconcile(key store.Key) (again control.Result, err error) {
	b, ok := c.budgets.Get(key)
	if !ok {
		return again, nil
	}
	pods := c.pods.Select(b.Namespace, ownership.Selector(b.Spec.Selector))
	if len(pods) == 0 {
		c.events.Normal(b, "NoPods", "No matching pods found")
	}
	status := policyv1.PodDisruptionBudgetStatus{ObservedGeneration: b.Generation, Conditions: slices.Clone(b.Status.Conditions)}
	if status.ExpectedPods, status.DesiredHealthy, err = c.demand(b, pods); err != nil {
		c.events.Warning(b, "CalculateExpectedPodCountFailed", fmt.Sprintf("Failed to calculate the number of expected pods: %v", err))
		status = *b.Status.DeepCopy()
		status.DisruptionsAllowed = 0
		return again, errors.Join(err, c.report(b, status, policyv1.SyncFailedReason, err.Error()))
	}
	for _, pod := range pods {
		evicted, listed := b.Status.DisruptedPods[pod.Name]
		switch expiry := evicted.Add(evictionTimeout); {
		case pod.DeletionTimestamp != nil:
		case listed && expiry.After(c.env.Clock.Now()) && pod.CreationTimestamp.Before(&evicted):
			if status.DisruptedPods == nil {
				status.DisruptedPods = map[string]metav1.Time{}
			}
			status.DisruptedPods[pod.Name], again = evicted, again.Merge(control.RequeueAt(expiry))
		case podstate.IsReady(pod):
			status.CurrentHealthy++
		}
	}
	if status.ExpectedPods == 0 || status.CurrentHealthy <= status.DesiredHealthy {
		return again, c.report(b, status, policyv1.InsufficientPodsReason, "")
	}
	status.DisruptionsAllowed = status.CurrentHealthy - status.DesiredHealthy
	return again, c.report(b, status, policyv1.SufficientPodsReason, "")
}

func (c *controller) report(b *budget, status policyv1.PodDisruptionBudgetStatus, reason, message string) error {
	condition := metav1.Condition{
		Type: policyv1.DisruptionAllowedCondition, Status: metav1.ConditionFalse, Reason: reason, Message: message,
		ObservedGeneration: status.ObservedGeneration, LastTransitionTime: c.env.Clock.Stamp(),
	}
	if status.DisruptionsAllowed > 0 {
		condition.Status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(&status.Conditions, condition)
	return c.budgets.UpdateStatus(&budget{ObjectMeta: b.ObjectMeta, Status: status})
}
