package scheduler

import (
	"slices"
	"strconv"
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

// preFilterEnding is how the real scheduler ends such a message.
const preFilterEnding = " not found"

// explainPreFilterRejection is the message for a pod that was refused before any node was looked at.
func explainPreFilterRejection(nodes int, rejection string) string {
	return unavailable(nodes, rejection) + preFilterEnding
}

// mentionsVolumes reports whether a message has a reason from one of the filters for volumes, all of which use the word.
func mentionsVolumes(message string) bool {
	return strings.Contains(message, "volume") || strings.Contains(message, "Volume")
}

func unavailable(nodes int, status string) string {
	return "0/" + strconv.Itoa(nodes) + " nodes are available: " + status + "."
}

// histogram counts the nodes that were rejected for each reason, as in "1 Insufficient cpu, 2 Too many pods".
func histogram(rejected []filterStatus) string {
	reasons := make([]string, 0, 8) // they are few, so a list is quicker than a map
	counts := make([]int, 0, 8)
	for _, status := range rejected {
		for reason := range strings.SplitSeq(status.reasons, "\n") {
			if i := slices.Index(reasons, reason); i >= 0 {
				counts[i]++
			} else {
				reasons, counts = append(reasons, reason), append(counts, 1)
			}
		}
	}
	for i, count := range counts {
		reasons[i] = strconv.Itoa(count) + " " + reasons[i]
	}
	slices.Sort(reasons)
	return strings.Join(reasons, ", ")
}
