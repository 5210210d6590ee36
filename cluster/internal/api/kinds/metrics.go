package kinds

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

// PodMetrics is what a pod's containers use. It is measured when it is asked for, and never stored.
var PodMetrics = define(definition[metricsv1beta1.PodMetrics]{
	gvk:     metricsv1beta1.SchemeGroupVersion.WithKind("PodMetrics"),
	plural:  "pods",
	verbs:   []string{"get", "list"},
	columns: "Name, cpu, memory, Window",
	cells: func(pod *metricsv1beta1.PodMetrics, _ time.Time) []any {
		var cpu, memory resource.Quantity
		for _, container := range pod.Containers {
			cpu.Add(container.Usage[corev1.ResourceCPU])
			memory.Add(container.Usage[corev1.ResourceMemory])
		}
		return []any{pod.Name, cpu.String(), memory.String(), pod.Window.Duration.String()}
	},
})

// NodeMetrics is the same for all the pods of a node.
var NodeMetrics = define(definition[metricsv1beta1.NodeMetrics]{
	gvk:          metricsv1beta1.SchemeGroupVersion.WithKind("NodeMetrics"),
	plural:       "nodes",
	clusterScope: true,
	verbs:        []string{"get", "list"},
	columns:      "Name, cpu, memory, Window",
	cells: func(node *metricsv1beta1.NodeMetrics, _ time.Time) []any {
		return []any{node.Name, node.Usage.Cpu().String(), node.Usage.Memory().String(), node.Window.Duration.String()}
	},
})
