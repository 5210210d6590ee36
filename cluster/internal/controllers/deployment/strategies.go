package deployment

import (
	"math"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/internal/podstate"
)

// surgeAndUnavailable is how far a rolling update may go above and below spec.replicas. Both are zero for Recreate.
func (r *rollout) surgeAndUnavailable() (surge, unavailable int32) {
	limits := r.Spec.Strategy.RollingUpdate
	replicas := int(*r.Spec.Replicas)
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

// rollingUpdate grows the new set as far as maxSurge allows or, if it cannot, shrinks the old ones as far as
// maxUnavailable does.
func (r *rollout) rollingUpdate() error {
	replicas := *r.Spec.Replicas
	surge, _ := r.surgeAndUnavailable()
	room := max(replicas+surge-sum(r.allSets(), specReplicas), 0)
	if r.newSet == nil {
		if err := r.createNewSet(min(room, replicas)); err != nil {
			return err
		}
		return r.scaleDownOldSets()
	}
	target := min(specReplicas(r.newSet)+room, replicas)
	if target != specReplicas(r.newSet) {
		return r.scaleSet(r.newSet, target)
	}
	return r.scaleDownOldSets()
}

// scaleDownOldSets removes as many old replicas as leaves spec.replicas minus maxUnavailable available.
func (r *rollout) scaleDownOldSets() error {
	_, unavailable := r.surgeAndUnavailable()
	minAvailable := *r.Spec.Replicas - unavailable
	// The new set's pods that are not available yet may never be, so they cannot stand in for old ones.
	maxScaledDown := sum(r.oldSets, specReplicas) + availableReplicas(r.newSet) - minAvailable
	if maxScaledDown <= 0 {
		return nil
	}
	// Unavailable pods go first: losing them costs nothing.
	unhealthy := func(set *appsv1.ReplicaSet) int32 { return specReplicas(set) - availableReplicas(set) }
	if err := r.scaleDownOldBy(maxScaledDown, unhealthy); err != nil {
		return err
	}
	stillAvailable := sum(r.allSets(), func(set *appsv1.ReplicaSet) int32 {
		return min(availableReplicas(set), specReplicas(set))
	})
	return r.scaleDownOldBy(stillAvailable-minAvailable, specReplicas)
}

// scaleDownOldBy removes up to count replicas, oldest set first, and from each no more than its limit.
func (r *rollout) scaleDownOldBy(count int32, limit func(*appsv1.ReplicaSet) int32) error {
	for _, set := range r.oldSets {
		if taken := min(count, limit(set)); taken > 0 {
			if err := r.scaleSet(set, specReplicas(set)-taken); err != nil {
				return err
			}
			count -= taken
		}
	}
	return nil
}

// recreate starts the new pods only once every old one has stopped.
func (r *rollout) recreate() error {
	if replicas := sum(r.oldSets, specReplicas); replicas > 0 {
		return r.scaleDownOldBy(replicas, specReplicas)
	}
	for _, set := range r.oldSets {
		running := r.pods.Table.OwnsAny(set.UID, func(pod store.Object) bool { return !podstate.IsFinished(pod.(*corev1.Pod)) })
		if running || set.Status.Replicas > 0 {
			return nil
		}
	}
	if r.newSet == nil {
		return r.createNewSet(*r.Spec.Replicas)
	}
	return r.scaleSet(r.newSet, *r.Spec.Replicas)
}
