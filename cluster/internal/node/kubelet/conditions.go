package kubelet

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/internal/podstate"
)

// conditions is those that others have set, followed by the kubelet's own.
func (s *sync) conditions(status *corev1.PodStatus) []corev1.PodCondition {
	containersReady := s.containersReady(status)
	own := []corev1.PodCondition{
		condition(corev1.PodReadyToStartContainers, s.run.host != nil && status.PodIP != "", "", ""),
		s.initialized(status),
		s.ready(containersReady),
		containersReady,
		condition(corev1.PodScheduled, true, "", ""),
	}
	if s.resizeObstacle != nil {
		own = slices.Insert(own, 0, *s.resizeObstacle)
	}
	all := slices.DeleteFunc(append(make([]corev1.PodCondition, 0, 8), status.Conditions...), func(old corev1.PodCondition) bool {
		return old.Type == corev1.PodResizePending || podstate.Condition(own, old.Type) != nil
	})
	for _, c := range own {
		c.ObservedGeneration, c.LastTransitionTime = s.pod.Generation, s.env.Clock.Stamp()
		if old := podstate.Condition(status.Conditions, c.Type); old != nil && old.Status == c.Status {
			c.LastTransitionTime = old.LastTransitionTime
		}
		all = append(all, c)
	}
	return s.share(all)
}

func condition(conditionType corev1.PodConditionType, holds bool, reason, message string) corev1.PodCondition {
	if holds {
		return corev1.PodCondition{Type: conditionType, Status: corev1.ConditionTrue}
	}
	return corev1.PodCondition{Type: conditionType, Status: corev1.ConditionFalse, Reason: reason, Message: message}
}

// unless is a condition that holds if no container is named against it.
func unless(names []string, conditionType corev1.PodConditionType, reason, message string) corev1.PodCondition {
	if len(names) == 0 {
		return condition(conditionType, true, "", "")
	}
	return condition(conditionType, false, reason, message+bracketed(names))
}

func (s *sync) initialized(status *corev1.PodStatus) corev1.PodCondition {
	var incomplete []string
	if old := podstate.Condition(status.Conditions, corev1.PodInitialized); !s.isInitialized() && (old == nil || old.Status != corev1.ConditionTrue) {
		for i := range s.pod.Spec.InitContainers {
			if c := s.initContainer(i); !c.letsOthersStart() {
				incomplete = append(incomplete, c.Name)
			}
		}
	}
	initialized := unless(incomplete, corev1.PodInitialized, "ContainersNotInitialized", "containers with incomplete status: ")
	if status.Phase == corev1.PodSucceeded {
		initialized.Reason = "PodCompleted"
	}
	return initialized
}

func (s *sync) containersReady(status *corev1.PodStatus) corev1.PodCondition {
	switch status.Phase {
	case corev1.PodSucceeded:
		return condition(corev1.ContainersReady, false, "PodCompleted", "")
	case corev1.PodFailed:
		// A pod that is deleted before it has run is marked as failed after its conditions were last worked out.
		if s.pod.DeletionTimestamp == nil || s.run.Overdue || s.outcome() != "" || s.run.slot(s.pod.Spec.Containers[0].Name).Current != nil {
			return condition(corev1.ContainersReady, false, "PodFailed", "")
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
		if !slices.ContainsFunc(status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.Name == name && c.Ready }) {
			unready = append(unready, name)
		}
	}
	return unless(unready, corev1.ContainersReady, "ContainersNotReady", "containers with unready status: ")
}

func (s *sync) ready(containersReady corev1.PodCondition) corev1.PodCondition {
	if containersReady.Status != corev1.ConditionTrue {
		return condition(corev1.PodReady, false, containersReady.Reason, containersReady.Message)
	}
	var closed []string
	for _, gate := range s.pod.Spec.ReadinessGates {
		switch c := podstate.Condition(s.pod.Status.Conditions, gate.ConditionType); {
		case c == nil:
			closed = append(closed, fmt.Sprintf("corresponding condition of pod readiness gate %q does not exist.", gate.ConditionType))
		case c.Status != corev1.ConditionTrue:
			closed = append(closed, fmt.Sprintf("the status of pod readiness gate %q is not \"True\", but %v", gate.ConditionType, c.Status))
		}
	}
	return condition(corev1.PodReady, len(closed) == 0, "ReadinessGatesNotReady", strings.Join(closed, ", "))
}
