package daemonset

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// allowsSurge reports whether a node gets its new pod before it loses the old one.
func (s *setSync) allowsSurge() bool {
	strategy := s.set.Spec.UpdateStrategy
	return strategy.Type == appsv1.RollingUpdateDaemonSetStrategyType && scaledValue(strategy.RollingUpdate.MaxSurge, 1) > 0
}

// scaledValue resolves a number or a percentage of total, rounding up.
func scaledValue(amount *intstr.IntOrString, total int) int {
	scaled, _ := intstr.GetScaledValueFromIntOrPercent(amount, total, true) // validation has accepted it
	return scaled
}

// rollingUpdate replaces old pods: at once where they are not available anyway, and elsewhere as far as maxUnavailable
// or maxSurge allows.
func (s *setSync) rollingUpdate() {
	var candidates []nodePlacement // nodes whose only pod is old and available
	var desired, updating int
	for _, placement := range s.placements {
		if placement.shouldRun {
			desired++
		}
		old, updated := s.oldAndNewPod(placement)
		switch {
		case old != nil && updated != nil:
			// A surge ends when the new pod is available, or the old one no longer is.
			if s.isAvailable(updated) || !s.isAvailable(old) {
				s.deletePod(old)
			} else {
				updating++
			}
		case !placement.shouldRun && (old == nil || s.allowsSurge()):
			// There is no pod to replace, or no new one could start beside it.
		case old == nil:
			if !s.allowsSurge() && (updated == nil || !s.isAvailable(updated)) {
				updating++
			}
		case s.isAvailable(old):
			candidates = append(candidates, placement)
		default:
			s.startUpdate(placement)
			updating++
		}
	}
	limit := s.set.Spec.UpdateStrategy.RollingUpdate.MaxUnavailable
	if s.allowsSurge() {
		limit = s.set.Spec.UpdateStrategy.RollingUpdate.MaxSurge
	}
	remaining := max(0, scaledValue(limit, desired)-updating)
	for _, placement := range candidates[:min(len(candidates), remaining)] {
		s.startUpdate(placement)
	}
}

// startUpdate begins to replace a node's old pod. A later pass does the other half.
func (s *setSync) startUpdate(placement nodePlacement) {
	if s.allowsSurge() {
		s.createPod(placement.node)
	} else {
		s.deletePod(placement.pods[0])
	}
}

func (s *setSync) oldAndNewPod(placement nodePlacement) (old, updated *corev1.Pod) {
	for _, pod := range placement.pods {
		if s.isUpdated(pod) {
			updated = pod
		} else {
			old = pod
		}
	}
	return old, updated
}
