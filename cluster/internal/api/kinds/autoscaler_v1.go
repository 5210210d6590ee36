package kinds

import (
	"encoding/json"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
)

// What version 1 cannot express travels in annotations, so that a round trip loses nothing.
const (
	metricsAnnotation  = "autoscaling.alpha.kubernetes.io/metrics"
	behaviorAnnotation = "autoscaling.alpha.kubernetes.io/behavior"
)

// HorizontalPodAutoscalerV1 is the older version, which knows only CPU utilization.
var HorizontalPodAutoscalerV1 = servedAs(HorizontalPodAutoscaler, autoscalingv1.SchemeGroupVersion, autoscalerFromV1, autoscalerToV1)

func autoscalerFromV1(v1 *autoscalingv1.HorizontalPodAutoscaler) *autoscalingv2.HorizontalPodAutoscaler {
	hpa := &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: v1.ObjectMeta,
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference(v1.Spec.ScaleTargetRef),
			MinReplicas:    v1.Spec.MinReplicas,
			MaxReplicas:    v1.Spec.MaxReplicas,
		},
		Status: autoscalingv2.HorizontalPodAutoscalerStatus{
			ObservedGeneration: v1.Status.ObservedGeneration,
			LastScaleTime:      v1.Status.LastScaleTime,
			CurrentReplicas:    v1.Status.CurrentReplicas,
			DesiredReplicas:    v1.Status.DesiredReplicas,
		},
	}
	takeAnnotation(&hpa.ObjectMeta, metricsAnnotation, &hpa.Spec.Metrics)
	takeAnnotation(&hpa.ObjectMeta, behaviorAnnotation, &hpa.Spec.Behavior)
	if percent := v1.Spec.TargetCPUUtilizationPercentage; percent != nil {
		hpa.Spec.Metrics = append(hpa.Spec.Metrics, cpuUtilization(*percent))
	}
	if percent := v1.Status.CurrentCPUUtilizationPercentage; percent != nil {
		current := &autoscalingv2.ResourceMetricStatus{Name: corev1.ResourceCPU, Current: autoscalingv2.MetricValueStatus{AverageUtilization: percent}}
		hpa.Status.CurrentMetrics = []autoscalingv2.MetricStatus{{Type: autoscalingv2.ResourceMetricSourceType, Resource: current}}
	}
	return hpa
}

func autoscalerToV1(hpa *autoscalingv2.HorizontalPodAutoscaler) *autoscalingv1.HorizontalPodAutoscaler {
	v1 := &autoscalingv1.HorizontalPodAutoscaler{
		ObjectMeta: hpa.ObjectMeta,
		Spec: autoscalingv1.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv1.CrossVersionObjectReference(hpa.Spec.ScaleTargetRef),
			MinReplicas:    hpa.Spec.MinReplicas,
			MaxReplicas:    hpa.Spec.MaxReplicas,
		},
		Status: autoscalingv1.HorizontalPodAutoscalerStatus{
			ObservedGeneration: hpa.Status.ObservedGeneration,
			LastScaleTime:      hpa.Status.LastScaleTime,
			CurrentReplicas:    hpa.Status.CurrentReplicas,
			DesiredReplicas:    hpa.Status.DesiredReplicas,
		},
	}
	var others []autoscalingv2.MetricSpec
	for _, metric := range hpa.Spec.Metrics {
		if source := metric.Resource; source != nil && source.Name == corev1.ResourceCPU && source.Target.AverageUtilization != nil {
			check.Default(&v1.Spec.TargetCPUUtilizationPercentage, *source.Target.AverageUtilization)
		} else {
			others = append(others, metric)
		}
	}
	for _, metric := range hpa.Status.CurrentMetrics {
		if metric.Resource != nil && metric.Resource.Name == corev1.ResourceCPU {
			v1.Status.CurrentCPUUtilizationPercentage = metric.Resource.Current.AverageUtilization
		}
	}
	if others != nil {
		putAnnotation(&v1.ObjectMeta, metricsAnnotation, others)
	}
	if hpa.Spec.Behavior != nil {
		putAnnotation(&v1.ObjectMeta, behaviorAnnotation, hpa.Spec.Behavior)
	}
	return v1
}

// takeAnnotation moves an annotation into a field. Like the real server, it drops one that it cannot read.
func takeAnnotation[T any](meta *metav1.ObjectMeta, key string, into *T) {
	var value T
	if json.Unmarshal([]byte(meta.Annotations[key]), &value) == nil {
		*into = value
	}
	delete(meta.Annotations, key)
}

func putAnnotation(meta *metav1.ObjectMeta, key string, value any) {
	if text, err := json.Marshal(value); err == nil {
		metav1.SetMetaDataAnnotation(meta, key, string(text))
	}
}
