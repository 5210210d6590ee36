package podautoscaler

import (
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"
)

// defaultScaleDownWindowSeconds is how long a recommendation keeps the target from shrinking below it.
const defaultScaleDownWindowSeconds = 300

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }

// stabilizationWindows returns how far back recommendations hold off scaling up, and scaling down.
func (s *hpaSync) stabilizationWindows() (up, down time.Duration) {
	behavior := s.hpa.Spec.Behavior
	if behavior == nil {
		return 0, seconds(defaultScaleDownWindowSeconds)
	}
	up = seconds(ptr.Deref(behavior.ScaleUp.StabilizationWindowSeconds, 0))
	down = seconds(ptr.Deref(behavior.ScaleDown.StabilizationWindowSeconds, defaultScaleDownWindowSeconds))
	return up, down
}

// pruneHistory drops the records that are too old to matter in the next pass.
func (s *hpaSync) pruneHistory() {
	up, down := s.stabilizationWindows()
	var longestPeriod time.Duration
	if behavior := s.hpa.Spec.Behavior; behavior != nil {
		for _, policy := range slices.Concat(behavior.ScaleUp.Policies, behavior.ScaleDown.Policies) {
			longestPeriod = max(longestPeriod, seconds(policy.PeriodSeconds))
		}
	}
	s.ScaleEvents = slices.DeleteFunc(s.ScaleEvents, func(r timestampedReplicas) bool { return s.now.Sub(r.At) > longestPeriod })
	s.Recommendations = slices.DeleteFunc(s.Recommendations, func(r timestampedReplicas) bool {
		return s.now.Sub(r.At) > max(up, down)
	})
}

// stabilize records the recommendation, and returns the size closest to the current one that the recommendations within
// the windows allow. That keeps a fluctuating metric from making the replicas flap.
func (s *hpaSync) stabilize(current, recommended int32) int32 {
	up, down := s.stabilizationWindows()
	lowest := recommended
	highest := recommended
	for _, r := range s.Recommendations {
		if s.now.Sub(r.At) < up {
			lowest = min(lowest, r.Replicas)
		}
		if s.now.Sub(r.At) < down {
			highest = max(highest, r.Replicas)
		}
	}
	s.Recommendations = slices.DeleteFunc(s.Recommendations, func(r timestampedReplicas) bool {
		return r.Replicas == recommended
	})
	s.Recommendations = append(s.Recommendations, timestampedReplicas{At: s.now, Replicas: recommended})
	s.StillRecommended = true

	// Without spec.behavior there is only the window for scaling down.
	stable := highest
	if s.hpa.Spec.Behavior != nil {
		stable = min(max(current, lowest), highest)
	}
	switch {
	case stable == recommended:
		s.setCondition(autoscalingv2.AbleToScale, true, "ReadyForNewScale", "recommended size matches current size")
	case recommended >= current && s.hpa.Spec.Behavior != nil:
		s.setCondition(autoscalingv2.AbleToScale, true, "ScaleUpStabilized",
			"recent recommendations were lower than current one, applying the lowest recent recommendation")
	default:
		s.setCondition(autoscalingv2.AbleToScale, true, "ScaleDownStabilized",
			"recent recommendations were higher than current one, applying the highest recent recommendation")
	}
	return stable
}

// applyLimits keeps a size within minReplicas and maxReplicas, and within what the scaling policies allow in one step.
func (s *hpaSync) applyLimits(current, desired int32) int32 {
	spec := &s.hpa.Spec
	// Without spec.behavior, a step may at most double the replicas, or reach four.
	scaleDownLimit := int64(0)
	scaleUpLimit := max(2*int64(current), 4)
	if spec.Behavior != nil {
		scaleDownLimit = s.policyLimit(current, spec.Behavior.ScaleDown, -1)
		scaleUpLimit = s.policyLimit(current, spec.Behavior.ScaleUp, 1)
	}
	switch {
	case int64(desired) > scaleUpLimit && scaleUpLimit < int64(spec.MaxReplicas):
		s.setCondition(autoscalingv2.ScalingLimited, true, "ScaleUpLimit",
			"the desired replica count is increasing faster than the maximum scale rate")
		return int32(scaleUpLimit)
	case desired > spec.MaxReplicas:
		s.setCondition(autoscalingv2.ScalingLimited, true, "TooManyReplicas",
			"the desired replica count is more than the maximum replica count")
		return spec.MaxReplicas
	case int64(desired) < scaleDownLimit && scaleDownLimit > int64(*spec.MinReplicas):
		s.setCondition(autoscalingv2.ScalingLimited, true, "ScaleDownLimit",
			"the desired replica count is decreasing faster than the maximum scale rate")
		return int32(scaleDownLimit)
	case desired < *spec.MinReplicas:
		s.setCondition(autoscalingv2.ScalingLimited, true, "TooFewReplicas",
			"the desired replica count is less than the minimum replica count")
		return *spec.MinReplicas
	}
	s.setCondition(autoscalingv2.ScalingLimited, false, "DesiredWithinRange", "the desired count is within the acceptable range")
	return desired
}

// policyLimit is the furthest size that the policies allow now: upwards for a direction of 1, downwards for -1.
func (s *hpaSync) policyLimit(current int32, rules *autoscalingv2.HPAScalingRules, direction int64) int64 {
	var steps []int64
	for _, policy := range rules.Policies {
		start := int64(current) // becomes the size at the start of the policy's period
		for _, change := range s.ScaleEvents {
			if s.now.Sub(change.At) < seconds(policy.PeriodSeconds) {
				start -= int64(change.Replicas)
			}
		}
		allowed := int64(policy.Value)
		if policy.Type == autoscalingv2.PercentScalingPolicy {
			allowed = int64(math.Ceil(float64(start*allowed) / 100))
		}
		steps = append(steps, max(allowed+direction*(start-int64(current)), 0))
	}
	switch choice := ptr.Deref(rules.SelectPolicy, ""); {
	case choice == autoscalingv2.DisabledPolicySelect || steps == nil:
		return int64(current)
	case choice == autoscalingv2.MinChangePolicySelect:
		return int64(current) + direction*slices.Min(steps)
	}
	return int64(current) + direction*slices.Max(steps)
}
