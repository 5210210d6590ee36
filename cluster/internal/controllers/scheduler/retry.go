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

// The groups of refused pods that are retried together.
const (
	everyone = "all"
	// lonely pods are those that the coming of another pod could help.
	lonely = "lonely"
)

// followChanges queues new pods, and refused ones whenever something happens that could let them in.
func (s *Scheduler) followChanges() {
	refused := s.pods.Table.Index(func(obj store.Object) []string { return groupsOf(obj.(*corev1.Pod)) })
	retries := s.env.Loop.Register("scheduler-retry", func(group store.Key) (control.Result, error) {
		for _, pod := range slices.SortedStableFunc(slices.Values(refused.Lookup(group.Name)), compareUrgency) {
			s.queue.Add(store.KeyOf(pod))
		}
		return control.Result{}, nil
	})
	retry := func(group string) {
		if refused.Count(group) > 0 {
			retries.Add(store.Key{Name: group})
		}
	}
	s.pods.Observe(func(old, pod *corev1.Pod) {
		was, is := occupiesNode(old), occupiesNode(pod)
		switch {
		case was && (!is || old.Generation != pod.Generation || isOversized(pod) || !maps.Equal(old.Labels, pod.Labels)), nominationOf(old) != "" && nominationOf(old) != nominationOf(pod):
			retry(everyone)
		case is && (!was || old.DeletionTimestamp == nil && pod.DeletionTimestamp != nil):
			retry(lonely)
		case pod != nil && pod.Spec.NodeName == "" && (old == nil || old.Generation != pod.Generation || !maps.Equal(old.Labels, pod.Labels)):
			s.queue.Add(store.KeyOf(pod))
		}
	})
	for _, kind := range []*kinds.Kind{kinds.Node, kinds.Namespace, kinds.PersistentVolumeClaim, kinds.PersistentVolume, kinds.StorageClass} {
		s.env.Store.Table(kind.Resource()).Observe(func(_, _ store.Object) { retry(everyone) })
	}
}

func groupsOf(pod *corev1.Pod) []string {
	switch {
	case pod.Spec.NodeName != "" || podstate.Condition(pod.Status.Conditions, corev1.PodScheduled) == nil:
		return nil
	case awaitsCompany(pod):
		return []string{everyone, lonely}
	}
	return []string{everyone}
}

// compareUrgency puts the most important pod first, and then the oldest.
func compareUrgency(first, second store.Object) int {
	a, b := first.(*corev1.Pod), second.(*corev1.Pod)
	return cmp.Or(cmp.Compare(corehelpers.PodPriority(b), corehelpers.PodPriority(a)), a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
}
