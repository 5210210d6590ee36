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
	// cpuInitializationPeriod is how long after a pod's start its CPU counts only if it was ready for the whole measurement.
	cpuInitializationPeriod = 5 * time.Minute
	// initialReadinessDelay tells a pod that has never been ready from one that has stopped being so.
	initialReadinessDelay = 30 * time.Second
)

// resourceMetric is a target for the CPU or memory of pods, or of one container in each.
type resourceMetric struct {
	resource  corev1.ResourceName
	container string
	target    autoscalingv2.MetricTarget
}

// isUtilization reports whether the target is a percentage of the pods' requests, rather than an average value.
func (rm resourceMetric) isUtilization() bool { return rm.target.AverageValue == nil }

func (rm resourceMetric) includesContainer(container string) bool {
	return rm.container == "" || rm.container == container
}

func (rm resourceMetric) name() string {
	name := string(rm.resource) + " resource"
	if rm.container != "" {
		name = string(rm.resource) + " container resource"
	}
	if rm.isUtilization() {
		name += " utilization (percentage of request)"
	}
	return name
}

// podGroup sums the usage and requests of some pods, in thousandths of the resource's unit.
type podGroup struct{ pods, used, requested int64 }

func (a podGroup) plus(b podGroup) podGroup {
	return podGroup{pods: a.pods + b.pods, used: a.used + b.used, requested: a.requested + b.requested}
}

// utilization is the usage as a percentage of the requests.
func (a podGroup) utilization() int64 {
	return int64(100 * float64(a.used) / float64(max(a.requested, 1)))
}

// usageRatio is the pods' current value divided by the target.
func (rm resourceMetric) usageRatio(pods podGroup) float64 {
	if rm.isUtilization() {
		return float64(pods.utilization()) / float64(*rm.target.AverageUtilization)
	}
	return float64(pods.used/pods.pods) / float64(rm.target.AverageValue.MilliValue())
}

// resourceReplicas returns the size that a resource metric calls for, and its present value.
func (s *hpaSync) resourceReplicas(
	rm resourceMetric, current int32, pods []*corev1.Pod,
) (replicas int32, value autoscalingv2.MetricValueStatus, _ error) {
	ready, unready, missing, err := s.groupPods(rm, pods)
	switch {
	case err != nil && rm.isUtilization():
		return 0, value, fmt.Errorf("failed to get %s utilization: %w", rm.resource, err)
	case err != nil:
		return 0, value, fmt.Errorf("failed to get %s usage: %w", rm.resource, err)
	case rm.isUtilization():
		value.AverageUtilization = ptr.To(int32(min(ready.utilization(), math.MaxInt32)))
	}
	value.AverageValue = resource.NewMilliQuantity(ready.used/ready.pods, resource.DecimalSI)
	return rm.desiredReplicas(current, ready, unready, missing), value, nil
}

// desiredReplicas is the number of pods times their usage ratio. Pods that are unready or lack metrics are assumed to
// use whatever speaks against the change: nothing when scaling up, and their full share when scaling down. If the
// change then vanishes or reverses, the size stays.
func (rm resourceMetric) desiredReplicas(current int32, ready, unready, missing podGroup) int32 {
	usageRatio := rm.usageRatio(ready)
	all := ready
	switch {
	case usageRatio > 1:
		all = ready.plus(unready).plus(missing)
	case usageRatio < 1 && rm.isUtilization():
		missing.used = missing.requested * int64(max(*rm.target.AverageUtilization, 100)) / 100
		all = ready.plus(missing)
	case usageRatio < 1:
		missing.used = missing.pods * rm.target.AverageValue.MilliValue()
		all = ready.plus(missing)
	}
	adjustedRatio := rm.usageRatio(all)
	withinTolerance := 1-tolerance <= adjustedRatio && adjustedRatio <= 1+tolerance
	changesDirection := (usageRatio > 1) != (adjustedRatio > 1)
	if withinTolerance || changesDirection {
		return current
	}
	replicas := int32(min(math.Ceil(adjustedRatio*float64(all.pods)), math.MaxInt32))
	if all.pods > ready.pods && (replicas > current) != (usageRatio > 1) {
		return current
	}
	return replicas
}

// groupPods sums the pods that are neither terminating nor failed in three groups: ready ones with metrics, unready
// ones, and those whose metrics are missing.
func (s *hpaSync) groupPods(rm resourceMetric, pods []*corev1.Pod) (ready, unready, missing podGroup, err error) {
	anyMeasured := false
	for _, pod := range pods {
		used, measured := s.podUsage(rm, pod)
		anyMeasured = anyMeasured || measured
		if pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed {
			continue
		}
		requested, requestErr := rm.requested(pod)
		if err == nil {
			err = requestErr
		}
		one := podGroup{pods: 1, requested: requested}
		switch {
		case pod.Status.Phase == corev1.PodPending || measured && rm.resource == corev1.ResourceCPU && s.isWarmingUp(pod):
			unready = unready.plus(one)
		case !measured:
			missing = missing.plus(one)
		default:
			one.used = used
			ready = ready.plus(one)
		}
	}
	switch {
	case !anyMeasured:
		err = fmt.Errorf("unable to get metrics for resource %s: no metrics returned from resource metrics API", rm.resource)
	case ready.pods == 0:
		err = errors.New("did not receive metrics for targeted pods (pods might be unready)")
	}
	return ready, unready, missing, err
}

// podUsage returns what metrics-server reports for the pod, in thousandths.
func (s *hpaSync) podUsage(rm resourceMetric, pod *corev1.Pod) (used int64, measured bool) {
	for _, reading := range s.meter.Read(pod) {
		switch {
		case !rm.includesContainer(reading.Container):
			continue
		case rm.resource == corev1.ResourceCPU:
			used += reading.MilliCPU
			measured = true
			s.needsResync = s.needsResync || !reading.Steady
		case rm.resource == corev1.ResourceMemory:
			used += 1000 * reading.Memory
			measured = true
		}
	}
	return used, measured
}

// requested sums the requests that a utilization is a percentage of. Every container that counts must have one.
func (rm resourceMetric) requested(pod *corev1.Pod) (sum int64, _ error) {
	if !rm.isUtilization() {
		return 0, nil
	}
	if own := pod.Spec.Resources; own != nil && rm.container == "" {
		if request, ok := own.Requests[rm.resource]; ok {
			return request.MilliValue(), nil
		}
	}
	seen := 0
	for container := range podstate.Containers(&pod.Spec) {
		isInit := seen < len(pod.Spec.InitContainers)
		seen++
		if isInit && !podstate.IsSidecar(container) || !rm.includesContainer(container.Name) {
			continue
		}
		request, ok := container.Resources.Requests[rm.resource]
		if !ok {
			return 0, fmt.Errorf("missing request for %s in container %s of Pod %s", rm.resource, container.Name, pod.Name)
		}
		sum += request.MilliValue()
	}
	return sum, nil
}

// isWarmingUp reports whether the pod's use of CPU may be that of its start. Time alone can end that.
func (s *hpaSync) isWarmingUp(pod *corev1.Pod) bool {
	ready := podstate.Condition(pod.Status.Conditions, corev1.PodReady)
	if ready == nil || pod.Status.StartTime == nil {
		return true
	}
	unready := ready.Status == corev1.ConditionFalse
	started := pod.Status.StartTime.Time
	if !s.now.Before(started.Add(cpuInitializationPeriod)) {
		return unready && ready.LastTransitionTime.Time.Before(started.Add(initialReadinessDelay))
	}
	measuredFrom, _ := s.meter.Window()
	warming := unready || measuredFrom.Before(ready.LastTransitionTime.Time)
	s.needsResync = s.needsResync || warming
	return warming
}
