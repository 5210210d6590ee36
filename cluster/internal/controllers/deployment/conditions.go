package deployment

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

func (r *rollout) progressing() *appsv1.DeploymentCondition {
	return r.condition(appsv1.DeploymentProgressing)
}

// setProgressing sets the Progressing condition, which a Deployment without a deadline does not have.
func (r *rollout) setProgressing(status corev1.ConditionStatus, reason, message string) {
	if r.hasProgressDeadline() {
		r.setCondition(appsv1.DeploymentProgressing, status, reason, message)
	}
}

// condition points into the status, so the result holds only until a condition is next written.
func (r *rollout) condition(kind appsv1.DeploymentConditionType) *appsv1.DeploymentCondition {
	for i := range r.Status.Conditions {
		if c := &r.Status.Conditions[i]; c.Type == kind {
			return c
		}
	}
	return nil
}

// setCondition is writeCondition, unless only the message would change.
func (r *rollout) setCondition(kind appsv1.DeploymentConditionType, status corev1.ConditionStatus, reason, message string) {
	if old := r.condition(kind); old == nil || old.Status != status || old.Reason != reason {
		r.writeCondition(kind, status, reason, message)
	}
}

// writeCondition moves the condition to the end of the list, which is where a real cluster has the latest one.
func (r *rollout) writeCondition(kind appsv1.DeploymentConditionType, status corev1.ConditionStatus, reason, message string) {
	now := r.clock.Stamp()
	c := appsv1.DeploymentCondition{
		Type:               kind,
		Status:             status,
		Reason:             reason,
		Message:            message,
		LastUpdateTime:     now,
		LastTransitionTime: now,
	}
	if old := r.condition(kind); old != nil && old.Status == status {
		c.LastTransitionTime = old.LastTransitionTime
	}
	r.removeCondition(kind)
	r.Status.Conditions = append(r.Status.Conditions, c)
}

func (r *rollout) removeCondition(kind appsv1.DeploymentConditionType) {
	r.Status.Conditions = slices.DeleteFunc(r.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return c.Type == kind
	})
}
