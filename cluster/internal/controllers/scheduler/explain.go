package scheduler

import (
	"fmt"
	"slices"
	"strings"
)

// explainFitError is the FailedScheduling message for a pod that fits on no node. preemptionFailure says why preemption
// cannot help, and is empty if it has.
func explainFitError(nodes int, status string, claimsDevices bool, preemptionFailure string) string {
	if preemptionFailure == "" {
		return unavailable(nodes, status)
	}
	if claimsDevices {
		return unavailable(nodes, status) + " still not schedulable, preemption: " + preemptionFailure
	}
	return unavailable(nodes, status) + " no new claims to deallocate, preemption: " + preemptionFailure
}

// explainPreFilterRejection is the message for a pod that was refused before any node was looked at.
func explainPreFilterRejection(nodes int, rejection string) string {
	return unavailable(nodes, rejection) + " not found" // the real message ends so
}

func unavailable(nodes int, status string) string {
	return fmt.Sprintf("0/%d nodes are available: %s.", nodes, status)
}

// histogram counts the nodes that were rejected for each reason, as in "1 Insufficient cpu, 2 Too many pods".
func histogram(rejected []filterStatus) string {
	counts := map[string]int{}
	for _, status := range rejected {
		for reason := range strings.SplitSeq(status.reasons, "\n") {
			counts[reason]++
		}
	}
	var parts []string
	for reason, count := range counts {
		parts = append(parts, fmt.Sprintf("%d %s", count, reason))
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}
