package podautoscaler

import (
	"errors"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/starkube/starkube/cluster/internal/api/store"
)

const noCustomMetrics = "unable to fetch metrics from custom metrics API: no custom metrics API (custom.metrics.k8s.io) registered"

// proposal is the size that one metric calls for.
type proposal struct {
	replicas int32
	// name is the metric as conditions and events call it.
	name   string
	status autoscalingv2.MetricStatus
}

// metricError is why a metric could not be read. Its context is added only in the summary of all metrics.
type metricError struct {
	error
	reason, context string
}

// recommend returns the greatest size that any metric calls for. While one of them cannot be read, the others may
// scale up but not down.
func (p *pass) recommend(current int32) (replicas int32, metric string, ok bool) {
	const failure = "FailedComputeMetricsReplicas"
	pods, err := p.targetPods()
	if err != nil {
		p.warn(failure, err)
		return 0, "", false
	}
	var best proposal
	var failures []*metricError
	for _, spec := range p.hpa.Spec.Metrics {
		proposed, err := p.propose(spec, current, pods)
		if p.status.CurrentMetrics = append(p.status.CurrentMetrics, proposed.status); err != nil {
			p.warn(err.reason, err)
			failures = append(failures, err)
		} else if best.name == "" || proposed.replicas > best.replicas {
			best = proposed
		}
	}
	if total := len(p.hpa.Spec.Metrics); len(failures) == total || len(failures) > 0 && best.replicas < current {
		first := failures[0]
		p.set(autoscalingv2.ScalingActive, false, first.reason, "the HPA was unable to compute the replica count: "+first.Error())
		p.warn(failure, fmt.Errorf("invalid metrics (%d invalid out of %d), first error is: %s: %w", len(failures), total, first.context, first))
		return 0, "", false
	}
	p.set(autoscalingv2.ScalingActive, true, "ValidMetricFound", "the HPA was able to successfully calculate a replica count from "+best.name)
	return best.replicas, best.name, true
}

// targetPods refuses pods that another autoscaler is in charge of too.
func (p *pass) targetPods() ([]*corev1.Pod, error) {
	selector, err := labels.Parse(p.Selector)
	switch {
	case p.Selector == "":
		err = errors.New("selector is required")
		p.warn("SelectorRequired", err)
		p.set(autoscalingv2.ScalingActive, false, "InvalidSelector", "the HPA target's scale is missing a selector")
		return nil, err
	case err != nil:
		err = fmt.Errorf("couldn't convert selector into a corresponding internal selector object: %w", err)
		p.fail(autoscalingv2.ScalingActive, "InvalidSelector", "", err)
		return nil, err
	}
	pods := p.pods.Select(p.hpa.Namespace, selector)
	var claimants []string
	for _, other := range p.autoscalers.List(p.hpa.Namespace) {
		if id := store.KeyOf(other).String(); p.memories[id] != nil && slices.ContainsFunc(pods, p.memories[id].selects) {
			claimants = append(claimants, id)
		}
	}
	if len(claimants) > 1 {
		err = fmt.Errorf("pods by selector %v are controlled by multiple HPAs: %v", p.Selector, claimants)
		p.fail(autoscalingv2.ScalingActive, "AmbiguousSelector", "", err)
	}
	return pods, err
}

// propose fails for every metric but CPU and memory, as a cluster does that has no adapter for the others.
func (p *pass) propose(spec autoscalingv2.MetricSpec, current int32, pods []*corev1.Pod) (proposal, *metricError) {
	reason, status := "FailedGet"+string(spec.Type)+"Metric", autoscalingv2.MetricStatus{Type: spec.Type}
	switch spec.Type {
	case autoscalingv2.ResourceMetricSourceType:
		g := gauge{resource: spec.Resource.Name, target: spec.Resource.Target}
		replicas, value, err := p.evaluate(g, current, pods)
		if err != nil {
			return proposal{}, &metricError{err, reason, fmt.Sprintf("failed to get %s resource metric value", g.resource)}
		}
		status.Resource = &autoscalingv2.ResourceMetricStatus{Name: g.resource, Current: value}
		return proposal{replicas, g.name(), status}, nil
	case autoscalingv2.ContainerResourceMetricSourceType:
		g := gauge{resource: spec.ContainerResource.Name, container: spec.ContainerResource.Container, target: spec.ContainerResource.Target}
		replicas, value, err := p.evaluate(g, current, pods)
		if err != nil {
			return proposal{}, &metricError{err, reason, fmt.Sprintf("failed to get %s container metric value", g.container)}
		}
		status.ContainerResource = &autoscalingv2.ContainerResourceMetricStatus{Name: g.resource, Container: g.container, Current: value}
		return proposal{replicas, g.name(), status}, nil
	case autoscalingv2.PodsMetricSourceType:
		return proposal{}, &metricError{fmt.Errorf("unable to get metric %s: %s", spec.Pods.Metric.Name, noCustomMetrics), reason, "failed to get pods metric value"}
	case autoscalingv2.ObjectMetricSourceType:
		object := spec.Object.DescribedObject
		err := fmt.Errorf("unable to get metric %s: %s on %s %s/%s", spec.Object.Metric.Name, object.Kind, p.hpa.Namespace, object.Name, noCustomMetrics)
		return proposal{}, &metricError{err, reason, "failed to get object metric value"}
	}
	name := spec.External.Metric.Name
	err := fmt.Errorf("unable to get external metric %s/%s/%s: unable to fetch metrics from external metrics API: "+
		"the server could not find the requested resource (get %[2]s.external.metrics.k8s.io)", p.hpa.Namespace, name, spec.External.Metric.Selector.String())
	return proposal{}, &metricError{err, reason, fmt.Sprintf("failed to get %s external metric value: failed to get external metric %[1]s", name)}
}
