package scheduler

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// explainRefusals is the FailedScheduling message for a pod that every node refused.
func explainRefusals(pod *corev1.Pod, refusals []refusal) string {
	reasons, preemption := map[string]int{}, map[string]int{}
	for _, why := range refusals {
		for _, reason := range why.reasons {
			reasons[reason]++
		}
		if why.curable {
			preemption["No preemption victims found for incoming pod"]++
		} else {
			preemption["Preemption is not helpful for scheduling"]++
		}
	}
	outlook := unavailable(len(refusals), histogram(preemption))
	if ptr.Deref(pod.Spec.PreemptionPolicy, "") == corev1.PreemptNever {
		outlook = "not eligible due to preemptionPolicy=Never."
	}
	return unavailable(len(refusals), histogram(reasons)) + " no new claims to deallocate, preemption: " + outlook
}

// explainObstacle is the message for a pod that was refused before any node was looked at.
func explainObstacle(nodes int, obstacle string) string {
	return unavailable(nodes, obstacle) + " not found" // the real message ends so
}

func unavailable(nodes int, why string) string {
	return fmt.Sprintf("0/%d nodes are available: %s.", nodes, why)
}

func histogram(counts map[string]int) string {
	var parts []string
	for reason, count := range counts {
		parts = append(parts, fmt.Sprintf("%d %s", count, reason))
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}
