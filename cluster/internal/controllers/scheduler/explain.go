package scheduler

import (
	"fmt"
	"slices"
	"strings"
)

// explainRefusals is the FailedScheduling message for a pod that every node refused. outlook says why preemption
// cannot help, and is empty if it has.
func explainRefusals(nodes int, why, outlook string) string {
	if outlook == "" {
		return unavailable(nodes, why)
	}
	return unavailable(nodes, why) + " no new claims to deallocate, preemption: " + outlook
}

// explainObstacle is the message for a pod that was refused before any node was looked at.
func explainObstacle(nodes int, obstacle string) string {
	return unavailable(nodes, obstacle) + " not found" // the real message ends so
}

func unavailable(nodes int, why string) string {
	return fmt.Sprintf("0/%d nodes are available: %s.", nodes, why)
}

func histogram(refusals []refusal) string {
	counts := map[string]int{}
	for _, why := range refusals {
		for _, reason := range why.reasons {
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
