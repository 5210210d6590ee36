package scheduler

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/internal/labelselector"
)

// awaitedPods is a required affinity term or spread constraint of some unschedulable pods. Only a pod that it selects can
// help them by coming to a node.
type awaitedPods struct{ waiting *alikePods }

// noteAwaitedPods files the terms of a pod that stands for those like it.
func (s *Scheduler) noteAwaitedPods(alike *alikePods, pod *corev1.Pod) {
	note := func(namespace string, selector labels.Selector) {
		term := &awaitedPods{waiting: alike}
		alike.awaited = append(alike.awaited, term)
		s.awaited.Put(term, namespace, selector)
		s.groups[waitingForPods][alike.signature] = alike
	}
	for _, term := range s.podInfoOf(pod).terms {
		if term.required && !term.isRequiredAntiAffinity() {
			note(term.onlyNamespace(), term.selector)
		}
	}
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable == corev1.DoNotSchedule {
			note(pod.Namespace, labelselector.Of(constraint.LabelSelector))
		}
	}
}

// waitingFor returns the unschedulable pods that a pod could help.
func (s *Scheduler) waitingFor(key store.Key) map[signature]*alikePods {
	waiting := map[signature]*alikePods{}
	if pod, ok := s.pods.Get(key); ok {
		for _, term := range selecting(&s.awaited, pod) {
			waiting[term.waiting.signature] = term.waiting
		}
	}
	return waiting
}
