package scheduler

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/internal/podstate"
)

// The groups of unschedulable pods that are retried together.
const (
	allUnschedulable = "all"
	// waitingForPods are those that the scheduling of another pod could help.
	waitingForPods = "lonely"
)

// watchForRetries queues new pods, and unschedulable ones whenever something happens that could make them schedulable.
func (s *Scheduler) watchForRetries() {
	unschedulablePods := s.pods.Table.Index(func(obj store.Object) []string { return retryGroupsOf(obj.(*corev1.Pod)) })
	retries := s.env.Loop.Register("scheduler-retry", func(group store.Key) (control.Result, error) {
		for _, pod := range slices.SortedStableFunc(slices.Values(unschedulablePods.Lookup(group.Name)), comparePriority) {
			s.queue.Add(store.KeyOf(pod))
		}
		return control.Result{}, nil
	})
	retry := func(group string) {
		if unschedulablePods.Count(group) > 0 {
			retries.Add(store.Key{Name: group})
		}
	}
	s.pods.Observe(func(old, pod *corev1.Pod) {
		switch {
		case mayFreeRoom(old, pod):
			retry(allUnschedulable)
		case changesPodCounts(old, pod):
			retry(waitingForPods)
		case isNewOrChangedPending(old, pod):
			s.queue.Add(store.KeyOf(pod))
		}
	})
	s.storage.Claims.Observe(func(old, claim *corev1.PersistentVolumeClaim) {
		for _, pod := range s.env.PodsUsing(store.KeyOf(control.LastKnown(old, claim)).String()) {
			if needsScheduling(pod) { // one that waits for a provisioner has no condition, and so is in no group
				s.queue.Add(store.KeyOf(pod))
			}
		}
	})
	watched := []*kinds.Kind{
		kinds.Node,
		kinds.Namespace,
		kinds.PersistentVolumeClaim,
		kinds.PersistentVolume,
		kinds.StorageClass,
	}
	for _, kind := range watched {
		s.env.Store.Table(kind.Resource()).Observe(func(_, _ store.Object) { retry(allUnschedulable) })
	}
}

func retryGroupsOf(pod *corev1.Pod) []string {
	switch {
	case pod.Spec.NodeName != "" || podstate.Condition(pod.Status.Conditions, corev1.PodScheduled) == nil:
		return nil
	case dependsOnOtherPods(pod):
		return []string{allUnschedulable, waitingForPods}
	}
	return []string{allUnschedulable}
}

// comparePriority puts the most important pod first, and then the oldest.
func comparePriority(first, second store.Object) int {
	a := first.(*corev1.Pod)
	b := second.(*corev1.Pod)
	return cmp.Or(cmp.Compare(corehelpers.PodPriority(b), corehelpers.PodPriority(a)),
		a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
}

// mayFreeRoom reports whether a write to a pod could let any other in: the pod left its node, was resized or
// relabelled there, or gave up the node that it was nominated for.
func mayFreeRoom(old, pod *corev1.Pod) bool {
	if occupiesNode(old) {
		return !occupiesNode(pod) || specOrLabelsChanged(old, pod) || hasInfeasibleResize(pod)
	}
	return nominatedNodeOf(old) != "" && nominatedNodeOf(old) != nominatedNodeOf(pod)
}

// changesPodCounts reports whether a pod arrived on a node or began to terminate, which affinity and spreading count.
func changesPodCounts(old, pod *corev1.Pod) bool {
	if !occupiesNode(pod) {
		return false
	}
	return !occupiesNode(old) || old.DeletionTimestamp == nil && pod.DeletionTimestamp != nil
}

func isNewOrChangedPending(old, pod *corev1.Pod) bool {
	return pod != nil && pod.Spec.NodeName == "" && (old == nil || specOrLabelsChanged(old, pod))
}

func specOrLabelsChanged(old, pod *corev1.Pod) bool {
	return old.Generation != pod.Generation || !maps.Equal(old.Labels, pod.Labels)
}
