package scheduler

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelpers "k8s.io/component-helpers/resource"
)

// What scoring presumes of a pod that requests nothing.
const (
	presumedMilliCPU = 100
	presumedMemory   = 200 << 20
)

// amounts is a list of resources in integers: CPU in thousandths, the others whole.
type amounts struct {
	cpu, memory int64
	others      map[corev1.ResourceName]int64
}

func amountsOf(list corev1.ResourceList) (a amounts) {
	for name, quantity := range list {
		switch name {
		case corev1.ResourceCPU:
			a.cpu = quantity.MilliValue()
		case corev1.ResourceMemory:
			a.memory = quantity.Value()
		default:
			a.addOther(name, quantity.Value())
		}
	}
	return a
}

func requestsOf(pod *corev1.Pod) (requested, presumed amounts) {
	requested = amountsOf(resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{}))
	presumed = amounts{cpu: requested.cpu, memory: requested.memory}
	for i := range pod.Spec.Containers {
		requests := pod.Spec.Containers[i].Resources.Requests
		if _, ok := requests[corev1.ResourceCPU]; !ok {
			presumed.cpu += presumedMilliCPU
		}
		if _, ok := requests[corev1.ResourceMemory]; !ok {
			presumed.memory += presumedMemory
		}
	}
	return requested, presumed
}

func (a *amounts) add(b amounts, sign int64) {
	a.cpu += sign * b.cpu
	a.memory += sign * b.memory
	for name, amount := range b.others {
		a.addOther(name, sign*amount)
	}
}

func (a *amounts) addOther(name corev1.ResourceName, amount int64) {
	if a.others == nil {
		a.others = map[corev1.ResourceName]int64{}
	}
	a.others[name] += amount
}

// shortage is a resource of which a node has too little left.
type shortage struct {
	name                      corev1.ResourceName
	requested, used, capacity int64
}

// surelyFits settles the usual case without a list of shortages.
func (n *node) surelyFits(wanted *amounts) bool {
	return len(wanted.others) == 0 && n.pods < n.podLimit && wanted.cpu <= n.allocatable.cpu-n.requested.cpu && wanted.memory <= n.allocatable.memory-n.requested.memory
}

func (n *node) shortages(wanted amounts) (short []shortage) {
	check := func(name corev1.ResourceName, requested, used, capacity int64) {
		if requested > 0 && requested > capacity-used {
			short = append(short, shortage{name, requested, used, capacity})
		}
	}
	check(corev1.ResourcePods, 1, n.pods, n.podLimit)
	check(corev1.ResourceCPU, wanted.cpu, n.requested.cpu, n.allocatable.cpu)
	check(corev1.ResourceMemory, wanted.memory, n.requested.memory, n.allocatable.memory)
	if len(wanted.others) > 0 {
		for _, name := range slices.Sorted(maps.Keys(wanted.others)) {
			check(name, wanted.others[name], n.requested.others[name], n.allocatable.others[name])
		}
	}
	return short
}
