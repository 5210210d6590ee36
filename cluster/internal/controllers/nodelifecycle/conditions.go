package nodelifecycle

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HealthyConditions is what a working kubelet reports.
func HealthyConditions(now metav1.Time) []corev1.NodeCondition {
	conditions := []corev1.NodeCondition{
		{
			Type:    corev1.NodeMemoryPressure,
			Status:  corev1.ConditionFalse,
			Reason:  "KubeletHasSufficientMemory",
			Message: "kubelet has sufficient memory available",
		},
		{
			Type:    corev1.NodeDiskPressure,
			Status:  corev1.ConditionFalse,
			Reason:  "KubeletHasNoDiskPressure",
			Message: "kubelet has no disk pressure",
		},
		{
			Type:    corev1.NodePIDPressure,
			Status:  corev1.ConditionFalse,
			Reason:  "KubeletHasSufficientPID",
			Message: "kubelet has sufficient PID available",
		},
		{
			Type:    corev1.NodeReady,
			Status:  corev1.ConditionTrue,
			Reason:  "KubeletReady",
			Message: "kubelet is posting ready status",
		},
	}
	for i := range conditions {
		conditions[i].LastHeartbeatTime = now
		conditions[i].LastTransitionTime = now
	}
	return conditions
}

func findCondition(conditions []corev1.NodeCondition, conditionType corev1.NodeConditionType) *corev1.NodeCondition {
	if i := slices.IndexFunc(conditions, func(cond corev1.NodeCondition) bool { return cond.Type == conditionType }); i >= 0 {
		return &conditions[i]
	}
	return nil
}

// readyStatus is the status of the node's Ready condition, or empty if it has none.
func readyStatus(node *corev1.Node) corev1.ConditionStatus {
	if ready := findCondition(node.Status.Conditions, corev1.NodeReady); ready != nil {
		return ready.Status
	}
	return ""
}

// kubeletConditions are the conditions that a kubelet reports.
var kubeletConditions = []corev1.NodeConditionType{
	corev1.NodeReady, corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure,
}

// unknownConditions is the node's conditions once its kubelet has been silent for too long.
func unknownConditions(node *corev1.Node, now metav1.Time) []corev1.NodeCondition {
	conditions := slices.Clone(node.Status.Conditions)
	for _, conditionType := range kubeletConditions {
		switch cond := findCondition(conditions, conditionType); {
		case cond == nil:
			conditions = append(conditions, corev1.NodeCondition{
				Type:               conditionType,
				Status:             corev1.ConditionUnknown,
				Reason:             "NodeStatusNeverUpdated",
				Message:            "Kubelet never posted node status.",
				LastHeartbeatTime:  node.CreationTimestamp,
				LastTransitionTime: now,
			})
		case cond.Status != corev1.ConditionUnknown:
			cond.Status = corev1.ConditionUnknown
			cond.Reason = "NodeStatusUnknown"
			cond.Message = "Kubelet stopped posting node status."
			cond.LastTransitionTime = now
		}
	}
	return conditions
}
