package scheduler

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/internal/labelselector"
)

// awaitedPods is a required affinity term or spread constraint of some unschedulable pods. Only a pod that it selects can
// help them by coming to a node, which is also all that the real scheduler's queueing hints retry them for.
type awaitedPods struct{ waiting *alikePods }

// noteAwaitedPods files the terms of a pod that stands for those like it.
func (s *Scheduler) noteAwaitedPods(alike *alikePods, pod *corev1.Pod) {
	note := func(namespace string, selector *metav1.LabelSelector) {
		term := &awaitedPods{waiting: alike}
		alike.awaited = append(alike.awaited, term)
		s.awaited.Put(term, namespace, labelselector.Of(selector))
		s.groups[waitingForPods][alike.signature] = alike
	}
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.PodAffinity != nil {
		for _, term := range affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			if len(term.Namespaces) == 0 && term.NamespaceSelector == nil {
				note(pod.Namespace, term.LabelSelector)
			} else {
				note(metav1.NamespaceAll, term.LabelSelector)
			}
		}
	}
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable == corev1.DoNotSchedule {
			note(pod.Namespace, constraint.LabelSelector)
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
