package statefulset

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/internal/podstate"
)

func (s *setSync) isOrdered() bool {
	return s.set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
}

func (s *setSync) isRollingUpdate() bool {
	return s.set.Spec.UpdateStrategy.Type == appsv1.RollingUpdateStatefulSetStrategyType
}

func (s *setSync) isAvailable(pod *corev1.Pod) bool {
	if pod == nil || !podstate.IsActive(pod) {
		return false
	}
	available, _ := podstate.Availability(pod, s.set.Spec.MinReadySeconds, s.clock.Now())
	return available
}

// createReplicas gives each wanted ordinal a live pod, from the lowest up. It reports whether the next step may go ahead.
func (s *setSync) createReplicas() (bool, error) {
	if err := s.pods.CheckRoom(s.endOrdinal - s.startOrdinal); err != nil {
		return false, s.recordEvent("Create", "Pods", "", err)
	}
	for ordinal, ok := s.unchecked.After(s.startOrdinal - 1); ok && s.inRange(ordinal); ordinal, ok = s.unchecked.After(ordinal) {
		var err error
		switch pod := s.replicas[ordinal]; {
		case pod == nil:
			err = s.createPod(ordinal)
		case pod.DeletionTimestamp != nil:
		// Its successor needs its name, and so has to wait.
		case podstate.IsFinished(pod):
			err = s.deletePod(ordinal)
		default:
			err = s.repairPod(ordinal)
		}
		if err != nil || s.isOrdered() && !s.isAvailable(s.replicas[ordinal]) {
			return false, err
		}
		s.unchecked.Mark(ordinal, s.replicas[ordinal] == nil)
	}
	return true, nil
}

// deleteCondemned deletes the pods that are not wanted, from the highest down.
func (s *setSync) deleteCondemned() (bool, error) {
	changed := slices.DeleteFunc(slices.Collect(s.unchecked.All()), s.inRange)
	for _, ordinal := range changed {
		if err := s.repairPod(ordinal); err != nil {
			return false, err
		}
		if s.isOrdered() {
			s.unchecked.Delete(ordinal)
		}
	}
	if highest, ok := s.condemned.Last(); ok && s.isOrdered() {
		// In order, an unavailable pod may go only if no condemned pod below it is unavailable too.
		if pod := s.replicas[highest]; pod.DeletionTimestamp == nil && (s.isAvailable(pod) || s.firstUnhealthy() == highest) {
			return false, s.deletePod(highest)
		}
		return false, nil
	}
	for _, ordinal := range slices.Backward(changed) { // the others are being deleted already
		if s.replicas[ordinal].DeletionTimestamp == nil {
			if err := s.deletePod(ordinal); err != nil {
				return false, err
			}
		}
		s.unchecked.Delete(ordinal)
	}
	return true, nil
}

// firstUnhealthy is the lowest condemned ordinal whose pod is not available, or -1.
func (s *setSync) firstUnhealthy() int {
	for ordinal := range s.condemned.All() {
		if !s.isAvailable(s.replicas[ordinal]) {
			return ordinal
		}
	}
	return -1
}

func (s *setSync) inRange(ordinal int) bool {
	return s.startOrdinal <= ordinal && ordinal < s.endOrdinal
}

// rollingUpdate deletes the highest pod that is out of date, provided that those above it are healthy.
func (s *setSync) rollingUpdate() error {
	if !s.isRollingUpdate() {
		return nil
	}
	strategy := ptr.Deref(s.set.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	partition := s.startOrdinal + int(ptr.Deref(strategy.Partition, 0))
	if s.rolledTo != s.update.Name {
		s.rolledTo = s.update.Name
		for ordinal := s.startOrdinal; ordinal < s.endOrdinal; ordinal++ {
			s.noteRollout(ordinal)
		}
	}
	ordinal, ok := s.unrolled.Last()
	if !ok || ordinal < partition {
		return nil
	}
	if pod := s.replicas[ordinal]; pod != nil && pod.DeletionTimestamp == nil && revisionOf(pod) != s.update.Name {
		return s.deletePod(ordinal)
	}
	return nil
}

// keepsCurrentRevision reports whether a pod made for the ordinal gets the current revision rather than the update.
func (s *setSync) keepsCurrentRevision(ordinal int) bool {
	if strategy := s.set.Spec.UpdateStrategy.RollingUpdate; strategy != nil {
		return ordinal < s.startOrdinal+int(*strategy.Partition)
	}
	return s.isRollingUpdate() && ordinal < s.startOrdinal+int(s.set.Status.CurrentReplicas)
}
