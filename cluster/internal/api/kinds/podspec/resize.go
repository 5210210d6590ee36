package podspec

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
	"github.com/starkube/starkube/internal/podstate"
)

// CheckResize allows other amounts of CPU and memory for the containers that keep running, within the pod's QoS class.
func CheckResize(root check.At, pod, old *corev1.Pod) {
	at := root.In("spec")
	if _, static := old.Annotations[corev1.MirrorPodAnnotationKey]; static {
		at.Forbidden("static pods cannot be resized")
		return
	}
	if old.Spec.Resources != nil {
		at.Forbidden("pods with pod-level resources cannot be resized")
		return
	}
	if QOSClass(&pod.Spec) != old.Status.QOSClass {
		at.Invalid(pod.Status.QOSClass, "Pod QOS Class may not change as a result of resizing")
	}
	const fixedContainers = "containers may not be added or removed on resize"
	if len(pod.Spec.Containers) != len(old.Spec.Containers) {
		at.In("containers").Forbidden(fixedContainers)
		return
	}
	if len(pod.Spec.InitContainers) != len(old.Spec.InitContainers) {
		at.In("initContainers").Forbidden(fixedContainers)
		return
	}
	othersKept := true
	for c, where := range containersOf(&pod.Spec) {
		was := old.Spec.Containers
		switch where.list {
		case "initContainers":
			was = old.Spec.InitContainers
		case "ephemeralContainers":
			continue
		}
		before := &was[where.index]
		if where.list == "initContainers" && !podstate.IsSidecar(c) && !equality.Semantic.DeepEqual(c.Resources, before.Resources) {
			at.Forbidden("resources for non-sidecar init containers are immutable")
			continue
		}
		if losesAmount(c.Resources.Requests, before.Resources.Requests) {
			where.in(at).In("resources", "requests").Forbidden("resource requests cannot be removed")
		}
		if losesAmount(c.Resources.Limits, before.Resources.Limits) {
			where.in(at).In("resources", "limits").Forbidden("resource limits cannot be removed")
		}
		othersKept = othersKept && c.Name == before.Name && slices.Equal(c.ResizePolicy, before.ResizePolicy) &&
			equality.Semantic.DeepEqual(unresizable(c), unresizable(before))
	}
	if !othersKept {
		at.Forbidden("only cpu and memory resources are mutable")
	}
}

func isResizable(name corev1.ResourceName) bool {
	return name == corev1.ResourceCPU || name == corev1.ResourceMemory
}

func losesAmount(amounts, before corev1.ResourceList) bool {
	for name := range before {
		if _, kept := amounts[name]; !kept && isResizable(name) {
			return true
		}
	}
	return false
}

func unresizable(c *corev1.Container) *corev1.ResourceRequirements {
	rest := c.Resources.DeepCopy()
	for _, amounts := range []corev1.ResourceList{rest.Requests, rest.Limits} {
		maps.DeleteFunc(amounts, func(name corev1.ResourceName, _ resource.Quantity) bool { return isResizable(name) })
	}
	return rest
}
