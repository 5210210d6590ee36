package apiserver

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/internal/labelselector"
)

// Evict deletes a pod unless that would break its disruption budget. Admission sees the Eviction, not a deletion.
func (s *Server) Evict(ctx context.Context, key store.Key, options metav1.DeleteOptions) error {
	obj, err := s.Get(kinds.Pod, key)
	if err != nil {
		return err
	}
	pod := *obj.(*corev1.Pod)
	dryRun := len(options.DryRun) > 0
	if err := checkPreconditions(kinds.Pod, obj, options.Preconditions); err != nil {
		return err
	}
	if err := s.checkAndDecrementBudget(&pod, dryRun); err != nil {
		return err
	}
	if !dryRun && pod.DeletionTimestamp == nil {
		s.setCondition(&pod, corev1.PodCondition{
			Type:    corev1.DisruptionTarget,
			Reason:  "EvictionByEvictionAPI",
			Message: "Eviction API: evicting",
		})
		s.table(kinds.Pod).Put(&pod)
	}
	options.Preconditions = nil
	_, _, err = s.DeleteAs(Options{Context: ctx, reviewed: true}, kinds.Pod, key, options)
	return err
}

func (s *Server) checkAndDecrementBudget(pod *corev1.Pod, dryRun bool) error {
	if pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodRunning && pod.Status.Phase != corev1.PodUnknown {
		return nil
	}
	table := s.store.Table(policyv1.Resource("poddisruptionbudgets"))
	budgets := s.BudgetsOf(pod.Namespace, pod.Labels)
	if len(budgets) == 0 {
		return nil
	}
	if len(budgets) > 1 {
		return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: http.StatusInternalServerError,
			Message: "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support."}}
	}
	budget := budgets[0].(*policyv1.PodDisruptionBudget).DeepCopy()
	status := &budget.Status
	switch {
	case canEvictUnhealthy(pod, budget):
		return nil
	case status.ObservedGeneration < budget.Generation:
		return budgetViolation("The disruption budget %s is still being processed by the server.", budget.Name)
	case status.DisruptionsAllowed <= 0:
		return budgetViolation("The disruption budget %s needs %d healthy pods and has %d currently",
			budget.Name, status.DesiredHealthy, status.CurrentHealthy)
	case dryRun:
		return nil
	}
	status.DisruptionsAllowed--
	if status.DisruptedPods == nil {
		status.DisruptedPods = map[string]metav1.Time{}
	}
	status.DisruptedPods[pod.Name] = s.clock.Stamp()
	table.Put(budget)
	return nil
}

// canEvictUnhealthy holds for a pod that is not ready, if the budget's policy lets such pods go.
func canEvictUnhealthy(pod *corev1.Pod, budget *policyv1.PodDisruptionBudget) bool {
	ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	healthy := budget.Status.DesiredHealthy > 0 && budget.Status.CurrentHealthy >= budget.Status.DesiredHealthy
	return !ready && (healthy || ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow)
}

func budgetViolation(format string, values ...any) error {
	err := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{
		Type:    policyv1.DisruptionBudgetCause,
		Message: fmt.Sprintf(format, values...),
	}}
	return err
}

func budgetSelector(budget store.Object) labels.Selector {
	return labelselector.Of(budget.(*policyv1.PodDisruptionBudget).Spec.Selector)
}
