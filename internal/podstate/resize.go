package podstate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

// PendingResize is why the kubelet has not followed the pod's latest resize, "Infeasible" or "Deferred", or else empty.
func PendingResize(pod *corev1.Pod) string {
	if pod.Generation == 1 {
		return ""
	}
	if pending := Condition(pod.Status.Conditions, corev1.PodResizePending); pending != nil && pending.ObservedGeneration == pod.Generation {
		return pending.Reason
	}
	return ""
}

// AsAllotted returns the pod with the resources that its status reports: the pod itself, if its spec has the same.
func AsAllotted(pod *corev1.Pod) *corev1.Pod {
	allotted, differs := *pod, false
	allotted.Spec.InitContainers, allotted.Spec.Containers = slices.Clone(pod.Spec.InitContainers), slices.Clone(pod.Spec.Containers)
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	for c := range Containers(&allotted.Spec) {
		for _, status := range statuses {
			if status.Name == c.Name && status.Resources != nil && !equality.Semantic.DeepEqual(*status.Resources, c.Resources) {
				c.Resources, differs = *status.Resources, true
			}
		}
	}
	if !differs {
		return pod
	}
	return &allotted
}
