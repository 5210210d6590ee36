package podspec

import (
	"iter"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

// QOSClass is the quality of service that a pod's requests and limits earn it.
func QOSClass(spec *corev1.PodSpec) corev1.PodQOSClass {
	asks, guaranteed := false, true
	weigh := func(resources *corev1.ResourceRequirements) {
		for _, name := range [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			request, limit := resources.Requests[name], resources.Limits[name]
			asks = asks || request.Sign() > 0 || limit.Sign() > 0
			guaranteed = guaranteed && limit.Sign() > 0 && limit.Cmp(request) == 0
		}
	}
	if spec.Resources != nil { // even if it is empty
		weigh(spec.Resources)
	} else {
		for i := range spec.InitContainers {
			weigh(&spec.InitContainers[i].Resources)
		}
		for i := range spec.Containers {
			weigh(&spec.Containers[i].Resources)
		}
	}
	switch {
	case !asks:
		return corev1.PodQOSBestEffort
	case guaranteed:
		return corev1.PodQOSGuaranteed
	}
	return corev1.PodQOSBurstable
}

func containerRequests(spec *corev1.PodSpec) corev1.ResourceList {
	return resourcehelper.AggregateContainerRequests(&corev1.Pod{Spec: *spec}, resourcehelper.PodResourcesOptions{})
}

// place says where in a spec a container is.
type place struct {
	list  string
	index int
}

// containersOf visits the init, ordinary and ephemeral containers, in that order.
func containersOf(spec *corev1.PodSpec) iter.Seq2[*corev1.Container, place] {
	return func(yield func(*corev1.Container, place) bool) {
		for i := range spec.InitContainers {
			if !yield(&spec.InitContainers[i], place{"initContainers", i}) {
				return
			}
		}
		for i := range spec.Containers {
			if !yield(&spec.Containers[i], place{"containers", i}) {
				return
			}
		}
		for i := range spec.EphemeralContainers {
			if !yield((*corev1.Container)(&spec.EphemeralContainers[i].EphemeralContainerCommon), place{"ephemeralContainers", i}) {
				return
			}
		}
	}
}
