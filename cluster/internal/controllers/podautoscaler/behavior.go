package podautoscaler

import (
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"
)

// defaultDownscaleWindow is how long a recommendation keeps the target from shrinking below it.
const defaultDownscaleWindow = 300

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }

// windows returns how far back recommendations hold off scaling up, and scaling down.
func (p *pass) windows() (up, down time.Duration) {
	behavior := p.hpa.Spec.Behavior
	if behavior == nil {
		return 0, seconds(defaultDownscaleWindow)
	}
	return seconds(ptr.Deref(behavior.ScaleUp.StabilizationWindowSeconds, 0)), seconds(ptr.Deref(behavior.ScaleDown.StabilizationWindowSeconds, defaultDownscaleWindow))
}

// forget drops the records that are too old to matter in the next pass.
func (p *pass) forget() {
	up, down := p.windows()
	var longestPeriod time.Duration
	if behavior := p.hpa.Spec.Behavior; behavior != nil {
		for _, policy := range slices.Concat(behavior.ScaleUp.Policies, behavior.ScaleDown.Policies) {
			longestPeriod = max(longestPeriod, seconds(policy.PeriodSeconds))
		}
	}
	p.Changes = slices.DeleteFunc(p.Changes, func(r record) bool { return p.now.Sub(r.At) > longestPeriod })
	p.Recommendations = slices.DeleteFunc(p.Recommendations, func(r record) bool { return p.now.Sub(r.At) > max(up, down) })
}

// stabilize goes up only as far as every recent recommendation agrees, and down likewise.
func (p *pass) stabilize(current, recommended int32) int32 {
	up, down := p.windows()
	lowest, highest := recommended, recommended
	for _, r := range p.Recommendations {
		if p.now.Sub(r.At) < up {
			lowest = min(lowest, r.Replicas)
		}
		if p.now.Sub(r.At) < down {
			highest = max(highest, r.Replicas)
		}
	}
	p.Recommendations = slices.DeleteFunc(p.Recommendations, func(r record) bool { return r.Replicas == recommended })
	p.Recommendations, p.Standing = append(p.Recommendations, record{p.now, recommended}), true

	stable := highest
	if p.hpa.Spec.Behavior != nil {
		stable = min(max(current, lowest), highest)
	}
	switch {
	case stable == recommended:
		p.set(autoscalingv2.AbleToScale, true, "ReadyForNewScale", "recommended size matches current size")
	case recommended >= current && p.hpa.Spec.Behavior != nil:
		p.set(autoscalingv2.AbleToScale, true, "ScaleUpStabilized", "recent recommendations were lower than current one, applying the lowest recent recommendation")
	default:
		p.set(autoscalingv2.AbleToScale, true, "ScaleDownStabilized", "recent recommendations were higher than current one, applying the highest recent recommendation")
	}
	return stable
}

// limit keeps a size within the autoscaler's bounds, and within reach of its rates.
func (p *pass) limit(current, desired int32) int32 {
	spec := &p.hpa.Spec
	floor, ceiling := int64(0), max(2*int64(current), 4)
	if spec.Behavior != nil {
		floor, ceiling = p.reach(current, spec.Behavior.ScaleDown, -1), p.reach(current, spec.Behavior.ScaleUp, 1)
	}
	switch {
	case int64(desired) > ceiling && ceiling < int64(spec.MaxReplicas):
		p.set(autoscalingv2.ScalingLimited, true, "ScaleUpLimit", "the desired replica count is increasing faster than the maximum scale rate")
		return int32(ceiling)
	case desired > spec.MaxReplicas:
		p.set(autoscalingv2.ScalingLimited, true, "TooManyReplicas", "the desired replica count is more than the maximum replica count")
		return spec.MaxReplicas
	case int64(desired) < floor && floor > int64(*spec.MinReplicas):
		p.set(autoscalingv2.ScalingLimited, true, "ScaleDownLimit", "the desired replica count is decreasing faster than the maximum scale rate")
		return int32(floor)
	case desired < *spec.MinReplicas:
		p.set(autoscalingv2.ScalingLimited, true, "TooFewReplicas", "the desired replica count is less than the minimum replica count")
		return *spec.MinReplicas
	}
	p.set(autoscalingv2.ScalingLimited, false, "DesiredWithinRange", "the desired count is within the acceptable range")
	return desired
}

// reach is the furthest size that the policies allow now: upwards for a direction of 1, downwards for -1.
func (p *pass) reach(current int32, rules *autoscalingv2.HPAScalingRules, direction int64) int64 {
	var steps []int64
	for _, policy := range rules.Policies {
		start := int64(current)
		for _, change := range p.Changes {
			if p.now.Sub(change.At) < seconds(policy.PeriodSeconds) {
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
