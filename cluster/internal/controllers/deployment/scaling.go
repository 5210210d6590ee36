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

// sizeAnnotations tell, on each set, how big the Deployment was when the set was last scaled.
func (r *rollout) sizeAnnotations() labels.Set {
	surge, _ := r.bounds()
	return labels.Set{desiredAnnotation: strconv.Itoa(int(*r.Spec.Replicas)), maxAnnotation: strconv.Itoa(int(*r.Spec.Replicas) + int(surge))}
}

// wasScaled reports whether spec.replicas has changed since the sets were last scaled.
func (r *rollout) wasScaled() bool {
	return slices.ContainsFunc(r.active(), func(set *appsv1.ReplicaSet) bool {
		desired, err := strconv.Atoi(set.Annotations[desiredAnnotation])
		return err == nil && desired != int(*r.Spec.Replicas)
	})
}

// scale brings the Deployment to its size without moving the rollout on.
func (r *rollout) scale() error {
	replicas, active, all := *r.Spec.Replicas, r.active(), r.all()
	switch {
	case len(all) == 0:
		return nil
	case len(active) == 0:
		return r.resize(all[len(all)-1], replicas)
	case len(active) == 1:
		return r.resize(active[0], replicas)
	case r.isSaturated():
		return r.takeFromOld(sum(r.old, size), size)
	case r.Spec.Strategy.RollingUpdate == nil:
		return nil
	}
	return r.scaleInProportion(active)
}

func (r *rollout) isSaturated() bool {
	replicas := *r.Spec.Replicas
	return r.current != nil && size(r.current) == replicas && available(r.current) == replicas &&
		r.current.Annotations[desiredAnnotation] == strconv.Itoa(int(replicas))
}

// scaleInProportion shares a change of size among the sets of an unfinished rollout, so that scaling does not bet on
// either version. The biggest set takes what rounding leaves; among equals, the newer gains and the older loses first.
func (r *rollout) scaleInProportion(sets []*appsv1.ReplicaSet) error {
	var allowed int32
	if surge, _ := r.bounds(); *r.Spec.Replicas > 0 {
		allowed = *r.Spec.Replicas + surge
	}
	left := allowed - sum(sets, size)
	growing := left > 0
	slices.SortFunc(sets, func(a, b *appsv1.ReplicaSet) int {
		if growing {
			return cmp.Or(cmp.Compare(size(b), size(a)), compareAges(b, a))
		}
		return cmp.Or(cmp.Compare(size(b), size(a)), compareAges(a, b))
	})
	targets := make([]int32, len(sets))
	for i, set := range sets {
		var share int32
		switch {
		case left > 0:
			share = min(r.fairSize(set, allowed)-size(set), left)
		case left < 0:
			share = max(r.fairSize(set, allowed)-size(set), left)
		}
		targets[i], left = size(set)+share, left-share
	}
	targets[0] = max(targets[0]+left, 0)
	var errs error
	for i, set := range sets {
		errs = errors.Join(errs, r.resize(set, targets[i]))
	}
	return errs
}

// fairSize keeps the set's share of what the Deployment was allowed when the set was last scaled.
func (r *rollout) fairSize(set *appsv1.ReplicaSet, allowed int32) int32 {
	before, _ := strconv.Atoi(set.Annotations[maxAnnotation])
	if before = cmp.Or(before, int(r.Status.Replicas)); before <= 0 {
		return size(set)
	}
	return int32(math.Round(float64(size(set)) * float64(allowed) / float64(before)))
}

func (r *rollout) resize(set *appsv1.ReplicaSet, replicas int32) error {
	annotations := labels.Merge(set.Annotations, r.sizeAnnotations())
	if size(set) == replicas && maps.Equal(annotations, labels.Set(set.Annotations)) {
		return nil
	}
	resized, err := r.sets.Edit(set, func(set *appsv1.ReplicaSet) { set.Spec.Replicas, set.Annotations = &replicas, annotations })
	if err != nil {
		return err
	}
	if i := slices.Index(r.old, set); i >= 0 {
		r.old[i] = resized
	} else {
		r.current = resized
	}
	r.announceScaling(set.Name, size(set), replicas)
	return nil
}

func (r *rollout) announceScaling(set string, from, to int32) {
	direction := "up"
	if to < from {
		direction = "down"
	}
	if to != from {
		r.events.Normal(r.Deployment, "ScalingReplicaSet", fmt.Sprintf("Scaled %s replica set %s from %d to %d", direction, set, from, to))
	}
}
