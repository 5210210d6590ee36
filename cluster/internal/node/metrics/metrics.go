// Package metrics measures what pods and nodes use, as metrics-server does. It serves `kubectl top` and the
// HorizontalPodAutoscaler.
//
// A container's figures are those of its simulated processes, with CPU averaged over the last complete window and
// capped at its limit. A node's are the sum over its pods.
//
// A real metrics-server scrapes the kubelets periodically and serves what it last saw. Here a reading is worked out
// when it is asked for, so measuring needs no timers.
package metrics

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/node/kubelet"
	"github.com/starkube/starkube/internal/podstate"
)

// minMemory is shown for a container whose image declares none, since no process runs in nothing.
const minMemory = 1 << 20

// Meter reads the containers of a cluster.
type Meter struct {
	Env      *control.Env
	Kubelets *kubelet.Kubelets
}

// Reading is what one running container uses.
type Reading struct {
	Container        string
	MilliCPU, Memory int64
	// Steady says that the figures will stay as they are until the kubelets report a change.
	Steady bool
}

// Read measures the pod's running containers, in the order of its spec. None gets more CPU than its limit.
func (m Meter) Read(pod *corev1.Pod) (readings []Reading) {
	running := m.Kubelets.Containers(pod)
	for spec := range podstate.Containers(&pod.Spec) {
		container := running[spec.Name]
		if container == nil {
			continue
		}
		milliCPU, memory := container.Machine.Using()
		if limit := spec.Resources.Limits.Cpu().MilliValue(); limit > 0 {
			milliCPU = min(milliCPU, limit)
		}
		readings = append(readings, Reading{
			Container: spec.Name,
			MilliCPU:  milliCPU,
			Memory:    max(memory, minMemory),
			Steady:    container.Machine.IsSteady(),
		})
	}
	return readings
}

// Window is the time over which the present readings of CPU are averaged.
func (m Meter) Window() (start, end time.Time) {
	end = m.Env.Clock.Now().Truncate(proc.UsageWindow)
	return end.Add(-proc.UsageWindow), end
}

// Measure returns the PodMetrics of a pod or the NodeMetrics of a node, unless nothing of it is running.
func (m Meter) Measure(subject kinds.Object) (_ kinds.Object, running bool) {
	start, end := m.Window()
	stamp := metav1.NewTime(end)
	window := metav1.Duration{Duration: end.Sub(start)}
	meta := metav1.ObjectMeta{
		Namespace:         subject.GetNamespace(),
		Name:              subject.GetName(),
		Labels:            subject.GetLabels(),
		CreationTimestamp: m.Env.Clock.Stamp(),
	}
	if node, ok := subject.(*corev1.Node); ok {
		result := kinds.NodeMetrics.New().(*metricsv1beta1.NodeMetrics)
		result.ObjectMeta = meta
		result.Timestamp = stamp
		result.Window = window
		result.Usage = m.nodeTotal(node).usage()
		running, _ = m.Kubelets.IsUp(node.Name)
		return result, running
	}
	result := kinds.PodMetrics.New().(*metricsv1beta1.PodMetrics)
	result.ObjectMeta = meta
	result.Timestamp = stamp
	result.Window = window
	for _, reading := range m.Read(subject.(*corev1.Pod)) {
		result.Containers = append(result.Containers, metricsv1beta1.ContainerMetrics{
			Name:  reading.Container,
			Usage: reading.usage(),
		})
	}
	return result, len(result.Containers) > 0
}

func (m Meter) nodeTotal(node *corev1.Node) (sum Reading) {
	for _, pod := range m.Env.PodsOn(node.Name) {
		for _, reading := range m.Read(pod) {
			sum.MilliCPU += reading.MilliCPU
			sum.Memory += reading.Memory
		}
	}
	sum.MilliCPU = min(sum.MilliCPU, node.Status.Capacity.Cpu().MilliValue())
	return sum
}

func (r Reading) usage() corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(r.MilliCPU, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(r.Memory, resource.BinarySI),
	}
}
