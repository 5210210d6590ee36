package diagnose

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

func (d *diagnosis) pod(pod *corev1.Pod) {
	for _, condition := range pod.Status.Conditions {
		switch {
		case condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue:
			return
		case condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse:
			d.say(pod, ": %s: %s", condition.Reason, condition.Message)
			return
		}
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if trouble := containerTrouble(status); trouble != "" {
			d.say(pod, ": %s", trouble)
			return
		}
	}
	d.say(pod, " is %s, and not ready", pod.Status.Phase)
	d.lastWarning(pod)
}

// containerTrouble is empty for a container whose status does not hold the cause.
func containerTrouble(status corev1.ContainerStatus) string {
	waiting, ended := status.State.Waiting, status.State.Terminated
	switch {
	case waiting != nil && waiting.Reason == "CrashLoopBackOff" && status.LastTerminationState.Terminated != nil:
		return "CrashLoopBackOff: " + exit(status.Name, status.LastTerminationState.Terminated)
	case waiting != nil && waiting.Message != "":
		return waiting.Reason + ": " + waiting.Message
	case ended != nil && !status.Ready:
		return exit(status.Name, ended)
	}
	return ""
}

func exit(container string, ended *corev1.ContainerStateTerminated) string {
	text := fmt.Sprintf("container %s exited with status %d (%s)", container, ended.ExitCode, ended.Reason)
	if ended.Message != "" {
		text += ": " + ended.Message
	}
	return text
}
