package kubelet

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/internal/podstate"
)

// conditions returns the pod's conditions: those that others have set, followed by the kubelet's own.
func (s *podSync) conditions(status *corev1.PodStatus) []corev1.PodCondition {
	all := make([]corev1.PodCondition, 0, 8)
	for i := range status.Conditions {
		if !isOwnCondition(status.Conditions[i].Type) {
			all = append(all, status.Conditions[i])
		}
	}
	others := len(all)
	if s.resizePending != nil {
		all = append(all, *s.resizePending)
	}
	containersReady := s.containersReady(status)
	all = append(all,
		newCondition(corev1.PodReadyToStartContainers, s.state.host != nil && status.PodIP != "", "", ""),
		s.initialized(status),
		s.ready(&containersReady),
		containersReady,
		newCondition(corev1.PodScheduled, true, "", ""),
	)
	now := s.env.Clock.Stamp()
	for i := others; i < len(all); i++ {
		c := &all[i]
		c.ObservedGeneration = s.pod.Generation
		c.LastTransitionTime = now
		if old := podstate.Condition(status.Conditions, c.Type); old != nil && old.Status == c.Status {
			c.LastTransitionTime = old.LastTransitionTime
		}
	}
	return s.internConditions(all)
}

func isOwnCondition(conditionType corev1.PodConditionType) bool {
	switch conditionType {
	case corev1.PodResizePending, corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.PodReady, corev1.ContainersReady, corev1.PodScheduled:
		return true
	}
	return false
}

func newCondition(conditionType corev1.PodConditionType, isTrue bool, reason, message string) corev1.PodCondition {
	if isTrue {
		return corev1.PodCondition{Type: conditionType, Status: corev1.ConditionTrue}
	}
	return corev1.PodCondition{Type: conditionType, Status: corev1.ConditionFalse, Reason: reason, Message: message}
}

// conditionUnless returns a condition that is true unless some containers are named, which its message then lists.
func conditionUnless(names []string, conditionType corev1.PodConditionType, reason, message string) corev1.PodCondition {
	if len(names) == 0 {
		return newCondition(conditionType, true, "", "")
	}
	return newCondition(conditionType, false, reason, message+bracketed(names))
}

func (s *podSync) initialized(status *corev1.PodStatus) corev1.PodCondition {
	var incomplete []string
	old := podstate.Condition(status.Conditions, corev1.PodInitialized)
	wasInitialized := old != nil && old.Status == corev1.ConditionTrue
	if !wasInitialized && !s.isInitialized() {
		for i := range s.pod.Spec.InitContainers {
			if c := s.initContainer(i); !c.isInitComplete() {
				incomplete = append(incomplete, c.Name)
			}
		}
	}
	initialized := conditionUnless(incomplete, corev1.PodInitialized, "ContainersNotInitialized",
		"containers with incomplete status: ")
	if status.Phase == corev1.PodSucceeded {
		initialized.Reason = "PodCompleted"
	}
	return initialized
}

func (s *podSync) containersReady(status *corev1.PodStatus) corev1.PodCondition {
	switch status.Phase {
	case corev1.PodSucceeded:
		return newCondition(corev1.ContainersReady, false, "PodCompleted", "")
	case corev1.PodFailed:
		// A pod that is deleted before it has run is marked as failed after its conditions were last worked out.
		if s.pod.DeletionTimestamp == nil || s.state.DeadlineExceeded || s.terminalPhase() != "" ||
			s.state.container(s.pod.Spec.Containers[0].Name).Current != nil {
			return newCondition(corev1.ContainersReady, false, "PodFailed", "")
		}
	}
	var unready []string
	for i, c := range status.InitContainerStatuses {
		if podstate.IsSidecar(&s.pod.Spec.InitContainers[i]) && !c.Ready {
			unready = append(unready, c.Name)
		}
	}
	for i := range s.pod.Spec.Containers {
		name := s.pod.Spec.Containers[i].Name
		if c := findStatus(status.ContainerStatuses, name); c == nil || !c.Ready {
			unready = append(unready, name)
		}
	}
	return conditionUnless(unready, corev1.ContainersReady, "ContainersNotReady", "containers with unready status: ")
}

// ready is ContainersReady, with the pod's readiness gates on top.
func (s *podSync) ready(containersReady *corev1.PodCondition) corev1.PodCondition {
	if containersReady.Status != corev1.ConditionTrue {
		return newCondition(corev1.PodReady, false, containersReady.Reason, containersReady.Message)
	}
	var unmet []string
	for _, gate := range s.pod.Spec.ReadinessGates {
		switch c := podstate.Condition(s.pod.Status.Conditions, gate.ConditionType); {
		case c == nil:
			unmet = append(unmet,
				fmt.Sprintf("corresponding condition of pod readiness gate %q does not exist.", gate.ConditionType))
		case c.Status != corev1.ConditionTrue:
			unmet = append(unmet,
				fmt.Sprintf("the status of pod readiness gate %q is not \"True\", but %v", gate.ConditionType, c.Status))
		}
	}
	return newCondition(corev1.PodReady, len(unmet) == 0, "ReadinessGatesNotReady", strings.Join(unmet, ", "))
}
