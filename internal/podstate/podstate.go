// Package podstate answers the questions about a pod that several controllers ask.
package podstate

import (
	"iter"
	"slices"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/utils/ptr"
)

// IsFinished reports whether the pod's containers have ended for good.
func IsFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// IsActive reports whether the pod counts as one of its owner's replicas.
func IsActive(pod *corev1.Pod) bool { return !IsFinished(pod) && pod.DeletionTimestamp == nil }

// IsReady reports whether the pod's Ready condition is true.
func IsReady(pod *corev1.Pod) bool { return !ReadySince(pod).IsZero() }

// ReadySince is when the pod became ready, or the zero time if it is not.
func ReadySince(pod *corev1.Pod) time.Time {
	if ready := Condition(pod.Status.Conditions, corev1.PodReady); ready != nil && ready.Status == corev1.ConditionTrue {
		if ready.LastTransitionTime.IsZero() {
			return pod.CreationTimestamp.Time
		}
		return ready.LastTransitionTime.Time
	}
	return time.Time{}
}

// Availability reports whether the pod has been ready for minReadySeconds. If it is ready but not yet for that long,
// it also returns when it will have been.
func Availability(pod *corev1.Pod, minReadySeconds int32, now time.Time) (available bool, at time.Time) {
	since := ReadySince(pod)
	if since.IsZero() {
		return false, time.Time{}
	}
	if at = since.Add(time.Duration(minReadySeconds) * time.Second); at.After(now) {
		return false, at
	}
	return true, time.Time{}
}

// Condition returns the condition of a type, or nil.
func Condition(conditions []corev1.PodCondition, conditionType corev1.PodConditionType) *corev1.PodCondition {
	for i := range conditions {
		if conditions[i].Type == conditionType {
			return &conditions[i]
		}
	}
	return nil
}

// WithCondition returns a copy of conditions in which one is set. Its time moves only if its status does.
func WithCondition(conditions []corev1.PodCondition, condition corev1.PodCondition, now metav1.Time) []corev1.PodCondition {
	conditions = slices.Clone(conditions)
	condition.LastTransitionTime = now
	old := Condition(conditions, condition.Type)
	if old == nil {
		return append(conditions, condition)
	}
	if old.Status == condition.Status {
		condition.LastTransitionTime = old.LastTransitionTime
	}
	*old = condition
	return conditions
}

// Containers yields the init containers, then the others.
func Containers(spec *corev1.PodSpec) iter.Seq[*corev1.Container] {
	return func(yield func(*corev1.Container) bool) {
		for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
			for i := range containers {
				if !yield(&containers[i]) {
					return
				}
			}
		}
	}
}

// IsSidecar reports whether an init container keeps running beside the others.
func IsSidecar(container *corev1.Container) bool {
	return container.RestartPolicy != nil && *container.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

// Port returns the number that a port has in the pod, or zero if no container has a port with that name.
func Port(pod *corev1.Pod, port intstr.IntOrString, protocol corev1.Protocol) int32 {
	if port.Type == intstr.Int {
		return port.IntVal
	}
	for container := range Containers(&pod.Spec) {
		for _, declared := range container.Ports {
			if declared.Name == port.StrVal && declared.Protocol == protocol {
				return declared.ContainerPort
			}
		}
	}
	return 0
}

// Claims lists the names of the PersistentVolumeClaims that the pod mounts.
func Claims(pod *corev1.Pod) (names []string) {
	for i := range pod.Spec.Volumes {
		if name := ClaimOf(pod, &pod.Spec.Volumes[i]); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// ClaimOf is the name of the claim behind one of the pod's volumes, if it has one.
func ClaimOf(pod *corev1.Pod, volume *corev1.Volume) string {
	switch {
	case volume.PersistentVolumeClaim != nil:
		return volume.PersistentVolumeClaim.ClaimName
	case volume.Ephemeral != nil:
		return pod.Name + "-" + volume.Name
	}
	return ""
}

// ClaimKeys is Claims as "namespace/name", for an index.
func ClaimKeys(pod *corev1.Pod) []string {
	keys := Claims(pod)
	for i, name := range keys {
		keys[i] = pod.Namespace + "/" + name
	}
	return keys
}

// ResourceClaimName names the ResourceClaim for one of a pod's resourceClaims. It is empty until one is made from a template.
func ResourceClaimName(pod *corev1.Pod, wanted corev1.PodResourceClaim) string {
	name := wanted.ResourceClaimName
	for _, made := range pod.Status.ResourceClaimStatuses {
		if made.Name == wanted.Name {
			name = made.ResourceClaimName
		}
	}
	return ptr.Deref(name, "")
}

// Tolerates reports whether any of the tolerations matches the taint.
func Tolerates(tolerations []corev1.Toleration, taint *corev1.Taint) bool {
	return corehelpers.TolerationsTolerateTaint(logr.Discard(), tolerations, taint, false)
}

// Blueprint is the same for pods whose specs are one in memory, apart from the node: the versions of a pod that differ
// in status, and replicas that were created together. It is a key for what depends on the spec alone.
type Blueprint *corev1.Container

// BlueprintOf returns the blueprint of a stored pod.
func BlueprintOf(pod *corev1.Pod) Blueprint { return &pod.Spec.Containers[0] }
