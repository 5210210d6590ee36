package kinds

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/internal/podstate"
)

func podCells(pod *corev1.Pod, now time.Time) []any {
	summary := summarizePod(pod)
	restarts := strconv.Itoa(summary.restarts.count)
	if summary.restarts.count > 0 && !summary.restarts.last.IsZero() {
		restarts += " (" + since(summary.restarts.last, now) + " ago)"
	}
	gates := none
	if total := len(pod.Spec.ReadinessGates); total > 0 {
		open := 0
		for _, gate := range pod.Spec.ReadinessGates {
			if podConditionHolds(pod, gate.ConditionType) {
				open++
			}
		}
		gates = fmt.Sprintf("%d/%d", open, total)
	}
	return []any{
		pod.Name, fmt.Sprintf("%d/%d", summary.ready, summary.total), summary.status, restarts, age(pod, now),
		cmp.Or(pod.Status.PodIP, none), cmp.Or(pod.Spec.NodeName, none), cmp.Or(pod.Status.NominatedNodeName, none), gates,
	}
}

type podSummary struct {
	ready, total int
	status       string
	restarts     restartTally
}

type restartTally struct {
	count int
	last  time.Time
}

func (t *restartTally) add(container *corev1.ContainerStatus) {
	t.count += int(container.RestartCount)
	if ended := container.LastTerminationState.Terminated; ended != nil && ended.FinishedAt.After(t.last) {
		t.last = ended.FinishedAt.Time
	}
}

func summarizePod(pod *corev1.Pod) podSummary {
	s := podSummary{total: len(pod.Spec.Containers), status: cmp.Or(pod.Status.Reason, string(pod.Status.Phase))}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonSchedulingGated {
			s.status = condition.Reason
		}
	}
	sidecarRestarts, initialized := s.addInitContainers(pod)
	if initialized || podConditionHolds(pod, corev1.PodInitialized) {
		s.restarts = sidecarRestarts
		s.addContainers(pod)
	}
	finished := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	switch {
	case pod.DeletionTimestamp == nil:
	case pod.Status.Reason == "NodeLost":
		s.status = "Unknown"
	case !finished:
		s.status = "Terminating"
	}
	return s
}

// addInitContainers counts init containers up to the first that holds the pod back, which names the status.
func (s *podSummary) addInitContainers(pod *corev1.Pod) (sidecarRestarts restartTally, initialized bool) {
	var sidecars []string
	for i := range pod.Spec.InitContainers {
		if c := &pod.Spec.InitContainers[i]; podstate.IsSidecar(c) {
			sidecars = append(sidecars, c.Name)
		}
	}
	s.total += len(sidecars)
	for i := range pod.Status.InitContainerStatuses {
		container := &pod.Status.InitContainerStatuses[i]
		state, sidecar := container.State, slices.Contains(sidecars, container.Name)
		s.restarts.add(container)
		if sidecar {
			sidecarRestarts.add(container)
		}
		switch {
		case state.Terminated != nil && state.Terminated.ExitCode == 0:
			continue
		case sidecar && container.Started != nil && *container.Started:
			if container.Ready {
				s.ready++
			}
			continue
		case state.Terminated != nil:
			s.status = "Init:" + endOf(state.Terminated)
		case state.Waiting != nil && state.Waiting.Reason != "" && state.Waiting.Reason != "PodInitializing":
			s.status = "Init:" + state.Waiting.Reason
		default:
			s.status = fmt.Sprintf("Init:%d/%d", i, len(pod.Spec.InitContainers))
		}
		return sidecarRestarts, false
	}
	return sidecarRestarts, true
}

// addContainers counts the ordinary containers. The first that is not running names the status.
func (s *podSummary) addContainers(pod *corev1.Pod) {
	var stopped string
	running := false
	for i := range pod.Status.ContainerStatuses {
		container := &pod.Status.ContainerStatuses[i]
		s.restarts.add(container)
		switch state := container.State; {
		case state.Waiting != nil && state.Waiting.Reason != "":
			stopped = cmp.Or(stopped, state.Waiting.Reason)
		case state.Terminated != nil:
			stopped = cmp.Or(stopped, endOf(state.Terminated))
		case container.Ready && state.Running != nil:
			running = true
			s.ready++
		}
	}
	s.status = cmp.Or(stopped, s.status)
	switch {
	case s.status != "Completed":
	case running && podConditionHolds(pod, corev1.PodReady):
		s.status = "Running"
	case running:
		s.status = "NotReady"
	}
}

func endOf(ended *corev1.ContainerStateTerminated) string {
	switch {
	case ended.Reason != "":
		return ended.Reason
	case ended.Signal != 0:
		return fmt.Sprintf("Signal:%d", ended.Signal)
	}
	return fmt.Sprintf("ExitCode:%d", ended.ExitCode)
}

func podConditionHolds(pod *corev1.Pod, name corev1.PodConditionType) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == name && c.Status == corev1.ConditionTrue
	})
}
