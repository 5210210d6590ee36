package scheduler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
)

// The groups of unschedulable pods that are retried together.
const (
	allUnschedulable = "all"
	// waitingForPods are those that the scheduling of another pod could help.
	waitingForPods = "lonely"
	// waitingForVolumes are those that a change to a volume, or to a claim of another pod, could help.
	waitingForVolumes = "volumes"
	// outdated is no group, but asks for every pod's reason to be brought up to date.
	outdated = "outdated"
)

// fewPods is how many unschedulable pods are tried one by one.
const fewPods = 100

// watchForRetries queues new pods, and unschedulable ones whenever something happens that could make them schedulable.
func (s *Scheduler) watchForRetries() {
	s.retries = s.env.Loop.Register("scheduler-retry", func(key store.Key) (control.Result, error) {
		if isGroup := key.Namespace == ""; isGroup {
			s.enqueue(s.groups[key.Name], key.Name)
		} else {
			s.enqueue(s.waitingFor(key), waitingForPods)
		}
		return control.Result{}, nil
	})
	retry := func(group string) {
		if len(s.groups[group]) > 0 {
			s.retries.Add(store.Key{Name: group})
		}
	}
	s.pods.Observe(func(old, pod *corev1.Pod) {
		if holdsRoom(old) || holdsRoom(pod) {
			s.failures = nil
		}
		s.trackUnschedulable(old, pod)
		if old == nil {
			s.noteSelectedKeys(pod)
		}
		switch {
		case mayFreeRoom(old, pod):
			retry(allUnschedulable)
		case changesPodCounts(old, pod):
			if len(s.groups[waitingForPods]) > 0 {
				s.retries.Add(store.KeyOf(pod))
			}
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
	s.namespaces.Observe(func(old, namespace *corev1.Namespace) {
		if isRelabelled(old, namespace) {
			s.failures = nil
			retry(allUnschedulable)
		}
	})
	for kind, group := range map[*kinds.Kind]string{
		kinds.Node:                  allUnschedulable,
		kinds.PersistentVolumeClaim: waitingForVolumes,
		kinds.PersistentVolume:      waitingForVolumes,
		kinds.StorageClass:          allUnschedulable,
		kinds.DeviceClass:           allUnschedulable,
		kinds.ResourceSlice:         allUnschedulable,
	} {
		s.env.Store.Table(kind.Resource()).Observe(func(_, _ store.Object) {
			s.failures = nil
			if group == allUnschedulable {
				s.changed.voidShortages()
			}
			retry(group)
		})
	}
}

// isRelabelled is false for a namespace that comes or goes, since it has no pods then.
func isRelabelled(old, namespace *corev1.Namespace) bool {
	return old != nil && namespace != nil && !store.SameLabels(old, namespace)
}

// enqueue gives each of a few pods its own place in the queue. For many, their whole group gets one place.
func (s *Scheduler) enqueue(waiting map[signature]*alikePods, group string) {
	var pods []*corev1.Pod
	for _, alike := range waiting {
		if len(pods)+alike.pods.Len() > fewPods {
			s.queue.Add(store.Key{Name: group})
			return
		}
		pods = slices.AppendSeq(pods, alike.pods.All())
	}
	slices.SortFunc(pods, comparePriority)
	for _, pod := range pods {
		s.queue.Add(store.KeyOf(pod))
	}
}

// holdsRoom reports whether a pod is on a node or nominated for one, and so bears on where others fit.
func holdsRoom(pod *corev1.Pod) bool { return occupiesNode(pod) || nominatedNodeOf(pod) != "" }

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
	return old.Generation != pod.Generation || !store.SameLabels(old, pod)
}
