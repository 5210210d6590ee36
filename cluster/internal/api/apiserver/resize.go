package apiserver

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
	"github.com/starkube/starkube/cluster/internal/api/kinds/podspec"
)

// withResizedContainers returns a pod whose containers have the resources of those that a client sent.
func withResizedContainers(old, sent *corev1.Pod) (*corev1.Pod, field.ErrorList) {
	pod := old.DeepCopy()
	pod.Spec.Containers = withResources(pod.Spec.Containers, sent.Spec.Containers)
	pod.Spec.InitContainers = withResources(pod.Spec.InitContainers, sent.Spec.InitContainers)
	if !equality.Semantic.DeepEqual(pod.Spec, old.Spec) {
		pod.Generation++
	}
	errs := kinds.Pod.Validate(pod, pod) // as an update of itself, so that the change is not refused
	return pod, append(errs, check.Run(func(root check.At) { podspec.CheckResize(root, pod, old) })...)
}

// withResources changes containers. If others were sent it returns those, for validation to refuse.
func withResources(containers, sent []corev1.Container) []corev1.Container {
	if !slices.EqualFunc(containers, sent, func(a, b corev1.Container) bool { return a.Name == b.Name }) {
		return sent
	}
	for i := range containers {
		containers[i].Resources, containers[i].ResizePolicy = sent[i].Resources, sent[i].ResizePolicy
	}
	return containers
}
