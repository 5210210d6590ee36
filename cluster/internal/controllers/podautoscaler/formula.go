package podautoscaler

import (
	"errors"
	"fmt"
	"math"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/internal/podstate"
)

const (
	// tolerance is how far the ratio of use to target may be from 1 without any scaling.
	tolerance = 0.1
	// warmUp is how long after a pod's start its CPU counts only if it was ready for the whole measurement.
	warmUp = 5 * time.Minute
	// readinessDelay tells a pod that has never been ready from one that has stopped being so.
	readinessDelay = 30 * time.Second
)

// gauge is a target for the CPU or memory of pods, or of one container in each.
type gauge struct {
	resource  corev1.ResourceName
	container string
	target    autoscalingv2.MetricTarget
}

func (g gauge) isRelative() bool { return g.target.AverageValue == nil }

func (g gauge) covers(container string) bool { return g.container == "" || g.container == container }

func (g gauge) name() string {
	name := string(g.resource) + " resource"
	if g.container != "" {
		name = string(g.resource) + " container resource"
	}
	if g.isRelative() {
		name += " utilization (percentage of request)"
	}
	return name
}

// group sums over some pods, in thousandths of the resource's unit.
type group struct{ pods, used, requested int64 }

func (a group) and(b group) group {
	return group{a.pods + b.pods, a.used + b.used, a.requested + b.requested}
}

func (a group) utilization() int64 {
	return int64(100 * float64(a.used) / float64(max(a.requested, 1)))
}

func (g gauge) ratio(pods group) float64 {
	if g.isRelative() {
		return float64(pods.utilization()) / float64(*g.target.AverageUtilization)
	}
	return float64(pods.used/pods.pods) / float64(g.target.AverageValue.MilliValue())
}

// evaluate returns the size that a gauge calls for, and its present value.
func (p *pass) evaluate(g gauge, current int32, pods []*corev1.Pod) (replicas int32, value autoscalingv2.MetricValueStatus, _ error) {
	ready, unready, missing, err := p.sort(g, pods)
	switch {
	case err != nil && g.isRelative():
		return 0, value, fmt.Errorf("failed to get %s utilization: %w", g.resource, err)
	case err != nil:
		return 0, value, fmt.Errorf("failed to get %s usage: %w", g.resource, err)
	case g.isRelative():
		value.AverageUtilization = ptr.To(int32(min(ready.utilization(), math.MaxInt32)))
	}
	value.AverageValue = resource.NewMilliQuantity(ready.used/ready.pods, resource.DecimalSI)
	return g.size(current, ready, unready, missing), value, nil
}

// size is the number of pods times the ratio of their use to the target. Pods without a usable figure are then taken to
// use whatever speaks against the change, and nothing changes unless it still goes the same way.
func (g gauge) size(current int32, ready, unready, missing group) int32 {
	ratio, all := g.ratio(ready), ready
	switch {
	case ratio > 1:
		all = ready.and(unready).and(missing)
	case ratio < 1 && g.isRelative():
		missing.used = missing.requested * int64(max(*g.target.AverageUtilization, 100)) / 100
		all = ready.and(missing)
	case ratio < 1:
		missing.used = missing.pods * g.target.AverageValue.MilliValue()
		all = ready.and(missing)
	}
	cautious := g.ratio(all)
	if 1-tolerance <= cautious && cautious <= 1+tolerance || (ratio > 1) != (cautious > 1) {
		return current
	}
	replicas := int32(min(math.Ceil(cautious*float64(all.pods)), math.MaxInt32))
	if all.pods > ready.pods && (replicas > current) != (ratio > 1) {
		return current
	}
	return replicas
}

// sort measures the pods that are not on their way out, and sums them by whether their figures can be trusted.
func (p *pass) sort(g gauge, pods []*corev1.Pod) (ready, unready, missing group, err error) {
	anyMeasured := false
	for _, pod := range pods {
		used, measured := p.measure(g, pod)
		if anyMeasured = anyMeasured || measured; pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed {
			continue
		}
		requested, requestErr := g.requested(pod)
		if err == nil {
			err = requestErr
		}
		switch one := (group{pods: 1, requested: requested}); {
		case pod.Status.Phase == corev1.PodPending || measured && g.resource == corev1.ResourceCPU && p.isWarmingUp(pod):
			unready = unready.and(one)
		case !measured:
			missing = missing.and(one)
		default:
			one.used = used
			ready = ready.and(one)
		}
	}
	switch {
	case !anyMeasured:
		err = fmt.Errorf("unable to get metrics for resource %s: no metrics returned from resource metrics API", g.resource)
	case ready.pods == 0:
		err = errors.New("did not receive metrics for targeted pods (pods might be unready)")
	}
	return ready, unready, missing, err
}

func (p *pass) measure(g gauge, pod *corev1.Pod) (used int64, measured bool) {
	for _, reading := range p.meter.Read(pod) {
		switch {
		case !g.covers(reading.Container):
		case g.resource == corev1.ResourceCPU:
			used, measured, p.restless = used+reading.MilliCPU, true, p.restless || !reading.Steady
		case g.resource == corev1.ResourceMemory:
			used, measured = used+1000*reading.Memory, true
		}
	}
	return used, measured
}

func (g gauge) requested(pod *corev1.Pod) (sum int64, _ error) {
	if !g.isRelative() {
		return 0, nil
	}
	if own := pod.Spec.Resources; own != nil && g.container == "" {
		if request, ok := own.Requests[g.resource]; ok {
			return request.MilliValue(), nil
		}
	}
	seen := 0
	for container := range podstate.Containers(&pod.Spec) {
		if seen++; seen <= len(pod.Spec.InitContainers) && !podstate.IsSidecar(container) || !g.covers(container.Name) {
			continue
		}
		request, ok := container.Resources.Requests[g.resource]
		if !ok {
			return 0, fmt.Errorf("missing request for %s in container %s of Pod %s", g.resource, container.Name, pod.Name)
		}
		sum += request.MilliValue()
	}
	return sum, nil
}

// isWarmingUp reports whether the pod's use of CPU may be that of its start. Time alone can end that.
func (p *pass) isWarmingUp(pod *corev1.Pod) bool {
	ready := podstate.Condition(pod.Status.Conditions, corev1.PodReady)
	if ready == nil || pod.Status.StartTime == nil {
		return true
	}
	unready, started := ready.Status == corev1.ConditionFalse, pod.Status.StartTime.Time
	if !p.now.Before(started.Add(warmUp)) {
		return unready && ready.LastTransitionTime.Time.Before(started.Add(readinessDelay))
	}
	measuredFrom, _ := p.meter.Window()
	warming := unready || measuredFrom.Before(ready.LastTransitionTime.Time)
	p.restless = p.restless || warming
	return warming
}
