package deployment

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// replicasAnnotations tell, on each set, how big the Deployment was when the set was last scaled.
func (r *rollout) replicasAnnotations() labels.Set {
	surge, _ := r.surgeAndUnavailable()
	return labels.Set{
		desiredAnnotation: strconv.Itoa(int(*r.Spec.Replicas)),
		maxAnnotation:     strconv.Itoa(int(*r.Spec.Replicas) + int(surge)),
	}
}

// isScalingEvent reports whether spec.replicas has changed since the sets were last scaled.
func (r *rollout) isScalingEvent() bool {
	return slices.ContainsFunc(r.activeSets(), func(set *appsv1.ReplicaSet) bool {
		desired, err := strconv.Atoi(set.Annotations[desiredAnnotation])
		return err == nil && desired != int(*r.Spec.Replicas)
	})
}

// scale brings the Deployment to its size without moving the rollout on.
func (r *rollout) scale() error {
	replicas := *r.Spec.Replicas
	activeSets := r.activeSets()
	allSets := r.allSets()
	switch {
	case len(allSets) == 0:
		return nil
	case len(activeSets) == 0:
		return r.scaleSet(allSets[len(allSets)-1], replicas)
	case len(activeSets) == 1:
		return r.scaleSet(activeSets[0], replicas)
	case r.isSaturated():
		return r.scaleDownOldBy(sum(r.oldSets, specReplicas), specReplicas)
	case r.Spec.Strategy.RollingUpdate == nil:
		return nil
	}
	return r.scaleProportionally(activeSets)
}

// isSaturated reports whether the new set already has all the replicas, and all are available.
func (r *rollout) isSaturated() bool {
	replicas := *r.Spec.Replicas
	return r.newSet != nil && specReplicas(r.newSet) == replicas && availableReplicas(r.newSet) == replicas &&
		r.newSet.Annotations[desiredAnnotation] == strconv.Itoa(int(replicas))
}

// scaleProportionally shares a change of size among the sets of an unfinished rollout, so that scaling does not bet on
// either version. The biggest set takes what rounding leaves; among equals, the newer gains and the older loses first.
func (r *rollout) scaleProportionally(sets []*appsv1.ReplicaSet) error {
	var allowed int32
	if *r.Spec.Replicas > 0 {
		surge, _ := r.surgeAndUnavailable()
		allowed = *r.Spec.Replicas + surge
	}
	remaining := allowed - sum(sets, specReplicas)
	growing := remaining > 0
	slices.SortFunc(sets, func(a, b *appsv1.ReplicaSet) int {
		if growing {
			return cmp.Or(cmp.Compare(specReplicas(b), specReplicas(a)), compareAges(b, a))
		}
		return cmp.Or(cmp.Compare(specReplicas(b), specReplicas(a)), compareAges(a, b))
	})
	targets := make([]int32, len(sets))
	for i, set := range sets {
		var share int32
		switch {
		case remaining > 0:
			share = min(r.proportionalSize(set, allowed)-specReplicas(set), remaining)
		case remaining < 0:
			share = max(r.proportionalSize(set, allowed)-specReplicas(set), remaining)
		}
		targets[i] = specReplicas(set) + share
		remaining -= share
	}
	targets[0] = max(targets[0]+remaining, 0)
	var errs error
	for i, set := range sets {
		errs = errors.Join(errs, r.scaleSet(set, targets[i]))
	}
	return errs
}

// proportionalSize returns the size at which the set has the same share of allowed as it had of the Deployment's
// maximum when it was last scaled.
func (r *rollout) proportionalSize(set *appsv1.ReplicaSet, allowed int32) int32 {
	before, _ := strconv.Atoi(set.Annotations[maxAnnotation])
	before = cmp.Or(before, int(r.Status.Replicas))
	if before <= 0 {
		return specReplicas(set)
	}
	return int32(math.Round(float64(specReplicas(set)) * float64(allowed) / float64(before)))
}

// scaleSet sets a ReplicaSet's spec.replicas, and notes on it how big the Deployment is.
func (r *rollout) scaleSet(set *appsv1.ReplicaSet, replicas int32) error {
	annotations := labels.Merge(set.Annotations, r.replicasAnnotations())
	if specReplicas(set) == replicas && maps.Equal(annotations, labels.Set(set.Annotations)) {
		return nil
	}
	resized, err := r.sets.Edit(set, func(set *appsv1.ReplicaSet) {
		set.Spec.Replicas = &replicas
		set.Annotations = annotations
	})
	if err != nil {
		return err
	}
	if i := slices.Index(r.oldSets, set); i >= 0 {
		r.oldSets[i] = resized
	} else {
		r.newSet = resized
	}
	r.recordScalingEvent(set.Name, specReplicas(set), replicas)
	return nil
}

func (r *rollout) recordScalingEvent(set string, from, to int32) {
	direction := "up"
	if to < from {
		direction = "down"
	}
	if to != from {
		r.events.Normal(r.Deployment, "ScalingReplicaSet",
			fmt.Sprintf("Scaled %s replica set %s from %d to %d", direction, set, from, to))
	}
}
