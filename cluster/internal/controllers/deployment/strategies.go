package deployment

import (
	"math"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/starkube/starkube/internal/podstate"
)

// bounds is how far a rolling update may go above and below spec.replicas. Both are zero for Recreate.
func (r *rollout) bounds() (surge, unavailable int32) {
	limits, replicas := r.Spec.Strategy.RollingUpdate, int(*r.Spec.Replicas)
	if limits == nil {
		return 0, 0
	}
	above, _ := intstr.GetScaledValueFromIntOrPercent(limits.MaxSurge, replicas, true)
	above = min(above, math.MaxInt32-replicas)
	below, _ := intstr.GetScaledValueFromIntOrPercent(limits.MaxUnavailable, replicas, false)
	if above == 0 && below == 0 {
		below = 1 // rounding must not make a rollout impossible
	}
	return int32(above), int32(min(below, replicas))
}

// roll grows the current set as far as maxSurge allows or, if it cannot, shrinks the old ones as far as
// maxUnavailable does.
func (r *rollout) roll() error {
	replicas := *r.Spec.Replicas
	surge, _ := r.bounds()
	room := max(replicas+surge-sum(r.all(), size), 0)
	if r.current == nil {
		if err := r.createCurrent(min(room, replicas)); err != nil {
			return err
		}
	} else if target := min(size(r.current)+room, replicas); target != size(r.current) {
		return r.resize(r.current, target)
	}
	return r.shrinkOld()
}

func (r *rollout) shrinkOld() error {
	_, unavailable := r.bounds()
	required := *r.Spec.Replicas - unavailable
	// The current set's pods that are not available yet may never be, so they cannot stand in for old ones.
	spare := sum(r.old, size) + available(r.current) - required
	if spare <= 0 {
		return nil
	}
	// Unavailable pods go first: losing them costs nothing.
	if err := r.takeFromOld(spare, func(set *appsv1.ReplicaSet) int32 { return size(set) - available(set) }); err != nil {
		return err
	}
	stillAvailable := sum(r.all(), func(set *appsv1.ReplicaSet) int32 { return min(available(set), size(set)) })
	return r.takeFromOld(stillAvailable-required, size)
}

// takeFromOld removes up to count replicas, oldest set first, and from each no more than its limit.
func (r *rollout) takeFromOld(count int32, limit func(*appsv1.ReplicaSet) int32) error {
	for _, set := range r.old {
		if taken := min(count, limit(set)); taken > 0 {
			if err := r.resize(set, size(set)-taken); err != nil {
				return err
			}
			count -= taken
		}
	}
	return nil
}

// recreate starts the new pods only once every old one has stopped.
func (r *rollout) recreate() error {
	if replicas := sum(r.old, size); replicas > 0 {
		return r.takeFromOld(replicas, size)
	}
	for _, set := range r.old {
		running := slices.ContainsFunc(r.pods.OwnedBy(set.UID), func(pod *corev1.Pod) bool { return !podstate.IsFinished(pod) })
		if running || set.Status.Replicas > 0 {
			return nil
		}
	}
	if r.current == nil {
		return r.createCurrent(*r.Spec.Replicas)
	}
	return r.resize(r.current, *r.Spec.Replicas)
}
