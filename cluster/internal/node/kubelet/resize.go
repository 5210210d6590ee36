package kubelet

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/starkube/starkube/internal/podstate"
)

// watchDeferredResizes has a deferred resize tried again when its node may have gained room.
func (k *Kubelets) watchDeferredResizes() {
	waitingOn := k.pods.Index(func(pod *corev1.Pod) []string {
		if podstate.PendingResize(pod) == "" {
			return nil
		}
		return []string{pod.Spec.NodeName}
	})
	k.pods.Observe(func(old, pod *corev1.Pod) {
		if old != nil && (pod == nil || pod.Generation != old.Generation || podstate.IsFinished(pod)) {
			k.enqueue(waitingOn(old.Spec.NodeName))
		}
	})
}

// resize gives running containers the resources that their spec has come to ask for. If the node has no room for
// those, the rest of the sync sees the pod with the resources that it has.
func (s *podSync) resize() {
	if s.pod.Generation == 1 || podstate.IsFinished(s.pod) {
		return
	}
	current := podstate.AsAllotted(s.pod)
	if current == s.pod {
		return
	}
	s.resizePending = s.checkResizeFits()
	if s.resizePending != nil {
		s.pod = current
		return
	}
	before := slices.Collect(podstate.Containers(&current.Spec))
	for _, c := range s.allContainers() {
		i := slices.IndexFunc(before, func(was *corev1.Container) bool { return was.Name == c.Name })
		switch {
		case i < 0 || !c.Current.IsRunning() || c.MustRestart:
		// Its next instance gets the new resources anyway.
		case needsRestart(c.Container, before[i]):
			c.MustRestart = true
			s.beginStop(c, fmt.Sprintf("Container %s resize requires restart", c.Name), s.gracePeriod(nil))
		default:
			c.Current.LimitMemory(c.Resources.Limits.Memory().Value())
		}
	}
}

func needsRestart(c, was *corev1.Container) bool {
	return slices.ContainsFunc(c.ResizePolicy, func(policy corev1.ContainerResizePolicy) bool {
		name := policy.ResourceName
		kept := c.Resources.Requests[name].Equal(was.Resources.Requests[name]) &&
			c.Resources.Limits[name].Equal(was.Resources.Limits[name])
		return policy.RestartPolicy == corev1.RestartContainer && !kept
	})
}

// checkResizeFits returns the PodResizePending condition if the node has no room for a resize: Infeasible if it never
// could, and Deferred if other pods are in the way.
func (s *podSync) checkResizeFits() *corev1.PodCondition {
	pending := func(reason, message string) *corev1.PodCondition {
		return &corev1.PodCondition{
			Type:    corev1.PodResizePending,
			Status:  corev1.ConditionTrue,
			Reason:  reason,
			Message: message,
		}
	}
	const tooLarge = "Node didn't have enough capacity: %s, requested: %d, capacity: %d"
	if node, ok := s.nodes.Named("", s.pod.Spec.NodeName); ok {
		wanted := resourcehelper.PodRequests(s.pod, resourcehelper.PodResourcesOptions{})
		room := node.Status.Allocatable
		switch {
		case wanted.Memory().Cmp(*room.Memory()) > 0:
			return pending(corev1.PodReasonInfeasible,
				fmt.Sprintf(tooLarge, "memory", wanted.Memory().Value(), room.Memory().Value()))
		case wanted.Cpu().Cmp(*room.Cpu()) > 0:
			return pending(corev1.PodReasonInfeasible,
				fmt.Sprintf(tooLarge, "cpu", wanted.Cpu().MilliValue(), room.Cpu().MilliValue()))
		}
	}
	if reason, message := s.admit(s.pod); strings.HasPrefix(reason, "OutOf") {
		return pending(corev1.PodReasonDeferred, message)
	}
	return nil
}
