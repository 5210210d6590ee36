package statefulset

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/internal/podstate"
)

func (p *pass) ordered() bool { return p.set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement }

func (p *pass) rolls() bool {
	return p.set.Spec.UpdateStrategy.Type == appsv1.RollingUpdateStatefulSetStrategyType
}

func (p *pass) healthy(pod *corev1.Pod) bool {
	if pod == nil || !podstate.IsActive(pod) {
		return false
	}
	available, _ := podstate.Availability(pod, p.set.Spec.MinReadySeconds, p.clock.Now())
	return available
}

// fill gives each wanted ordinal a live pod, from the lowest up. It reports whether the next step may go ahead.
func (p *pass) fill() (bool, error) {
	if err := p.pods.CheckRoom(p.end - p.first); err != nil {
		return false, p.announce("Create", "Pods", "", err)
	}
	for ordinal := p.first; ordinal < p.end; ordinal++ {
		var err error
		switch pod := p.members[ordinal]; {
		case pod == nil:
			err = p.createPod(ordinal)
		case pod.DeletionTimestamp != nil:
		case podstate.IsFinished(pod):
			err = p.deletePod(ordinal)
		default:
			err = p.maintain(ordinal)
		}
		if err != nil || p.ordered() && !p.healthy(p.members[ordinal]) {
			return false, err
		}
	}
	return true, nil
}

// shrink deletes the pods that are not wanted, from the highest down.
func (p *pass) shrink() (bool, error) {
	condemned := slices.DeleteFunc(slices.Collect(maps.Keys(p.members)), p.wants)
	slices.Sort(condemned)
	for _, ordinal := range condemned {
		if err := p.maintain(ordinal); err != nil {
			return false, err
		}
	}
	firstUnhealthy := slices.IndexFunc(condemned, func(ordinal int) bool { return !p.healthy(p.members[ordinal]) })
	for i, ordinal := range slices.Backward(condemned) {
		pod := p.members[ordinal]
		if pod.DeletionTimestamp == nil && (!p.ordered() || p.healthy(pod) || i == firstUnhealthy) {
			if err := p.deletePod(ordinal); err != nil {
				return false, err
			}
		}
		if p.ordered() {
			return false, nil
		}
	}
	return true, nil
}

func (p *pass) wants(ordinal int) bool { return p.first <= ordinal && ordinal < p.end }

// roll deletes the highest pod that is out of date, provided that those above it are healthy.
func (p *pass) roll() (bool, error) {
	strategy := ptr.Deref(p.set.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	for ordinal := p.end - 1; p.rolls() && ordinal >= p.first+int(ptr.Deref(strategy.Partition, 0)); ordinal-- {
		pod := p.members[ordinal]
		if pod != nil && pod.DeletionTimestamp == nil && revisionOf(pod) != p.update.Name {
			return false, p.deletePod(ordinal)
		}
		if !p.healthy(pod) {
			return false, nil
		}
	}
	return true, nil
}

// heldBack reports whether a pod made for the ordinal gets the current revision rather than the update.
func (p *pass) heldBack(ordinal int) bool {
	if strategy := p.set.Spec.UpdateStrategy.RollingUpdate; strategy != nil {
		return ordinal < p.first+int(*strategy.Partition)
	}
	return p.rolls() && ordinal < p.first+int(p.set.Status.CurrentReplicas)
}
