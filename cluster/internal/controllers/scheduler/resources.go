package scheduler

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelpers "k8s.io/component-helpers/resource"
)

// What scoring counts for a container that requests nothing.
const (
	defaultMilliCPURequest = 100
	defaultMemoryRequest   = 200 << 20
)

// resources is a list of resources in integers: CPU in thousandths, the others whole.
type resources struct {
	cpu, memory int64
	scalar      map[corev1.ResourceName]int64
}

func resourcesOf(list corev1.ResourceList) (a resources) {
	for name, quantity := range list {
		switch name {
		case corev1.ResourceCPU:
			a.cpu = quantity.MilliValue()
		case corev1.ResourceMemory:
			a.memory = quantity.Value()
		default:
			a.addScalar(name, quantity.Value())
		}
	}
	return a
}

func requestsOf(pod *corev1.Pod) (requested, nonZeroRequested resources) {
	requested = resourcesOf(resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{}))
	nonZeroRequested = resources{cpu: requested.cpu, memory: requested.memory}
	for i := range pod.Spec.Containers {
		requests := pod.Spec.Containers[i].Resources.Requests
		if _, ok := requests[corev1.ResourceCPU]; !ok {
			nonZeroRequested.cpu += defaultMilliCPURequest
		}
		if _, ok := requests[corev1.ResourceMemory]; !ok {
			nonZeroRequested.memory += defaultMemoryRequest
		}
	}
	return requested, nonZeroRequested
}

func (a *resources) add(b resources, sign int64) {
	a.cpu += sign * b.cpu
	a.memory += sign * b.memory
	for name, amount := range b.scalar {
		a.addScalar(name, sign*amount)
	}
}

func (a *resources) addScalar(name corev1.ResourceName, amount int64) {
	if a.scalar == nil {
		a.scalar = map[corev1.ResourceName]int64{}
	}
	a.scalar[name] += amount
}

// insufficientResource is a resource of which a node has too little left.
type insufficientResource struct {
	name                      corev1.ResourceName
	requested, used, capacity int64
}

// fitsCommonCase settles the usual case without a list of shortages.
func (n *nodeInfo) fitsCommonCase(wanted *resources) bool {
	return len(wanted.scalar) == 0 && n.pods < n.podLimit && wanted.cpu <= n.allocatable.cpu-n.requested.cpu &&
		wanted.memory <= n.allocatable.memory-n.requested.memory
}

func (n *nodeInfo) insufficientResources(wanted resources) (short []insufficientResource) {
	check := func(name corev1.ResourceName, requested, used, capacity int64) {
		if requested > 0 && requested > capacity-used {
			short = append(short, insufficientResource{name: name, requested: requested, used: used, capacity: capacity})
		}
	}
	check(corev1.ResourcePods, 1, n.pods, n.podLimit)
	check(corev1.ResourceCPU, wanted.cpu, n.requested.cpu, n.allocatable.cpu)
	check(corev1.ResourceMemory, wanted.memory, n.requested.memory, n.allocatable.memory)
	if len(wanted.scalar) > 0 {
		for _, name := range slices.Sorted(maps.Keys(wanted.scalar)) {
			check(name, wanted.scalar[name], n.requested.scalar[name], n.allocatable.scalar[name])
		}
	}
	return short
}
