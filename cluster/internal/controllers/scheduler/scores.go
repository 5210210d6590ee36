package scheduler

import (
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// scorePlugin scores each feasible node from 0 to 1. The slice that it fills starts as zeros.
type scorePlugin struct {
	weight int
	run    func(c *cycleState, nodes []*nodeInfo, scores []float64)
	// applies, unless it is nil, reports whether the plugin could prefer one node to another. If not, it is skipped.
	applies func(*cycleState) bool
}

// scorePlugins have the weights of the real scheduler's default profile. The two for resources, whose weight is 1,
// look at one node at a time, and are in its rating.
var scorePlugins = []scorePlugin{
	{weight: 3, run: scoreTaintToleration, applies: func(c *cycleState) bool { return c.scheduler.softTaints > 0 }},
	{weight: 2, run: scoreNodeAffinity, applies: func(c *cycleState) bool { return c.preferredNodes != nil }},
	{weight: 2, run: scorePodTopologySpread},
	{weight: 2, run: scoreInterPodAffinity, applies: func(c *cycleState) bool { return len(c.preferences) > 0 }},
}

// selectHost returns the node with the highest weighted sum of scores. The seed decides ties.
func (s *Scheduler) selectHost(c *cycleState, nodes []*nodeInfo) *nodeInfo {
	if len(nodes) == 1 {
		return nodes[0]
	}
	totals := s.totals[:len(nodes)]
	scores := s.scores[:len(nodes)]
	for i, n := range nodes {
		totals[i] = c.rate(n).score
	}
	for _, plugin := range scorePlugins {
		if plugin.applies != nil && !plugin.applies(c) {
			continue
		}
		clear(scores)
		plugin.run(c, nodes, scores)
		for i, score := range scores {
			totals[i] += plugin.weight * points(score)
		}
	}
	top := slices.Max(totals)
	tied := nodes[:0]
	for i, total := range totals {
		if total == top {
			tied = append(tied, nodes[i])
		}
	}
	return tied[s.env.Dice.Fixed("node", string(c.UID)).Below(len(tied))]
}

// scoreTaintToleration prefers the nodes with the fewest PreferNoSchedule taints that the pod does not tolerate.
func scoreTaintToleration(c *cycleState, nodes []*nodeInfo, scores []float64) {
	for i, n := range nodes {
		scores[i] = float64(c.countUntolerated(n, corev1.TaintEffectPreferNoSchedule))
	}
	if normalize(scores) {
		for i := range scores {
			scores[i] = 1 - scores[i]
		}
	}
}

// preScore reads the pod's preferred node affinity, whose values the API server does not check.
func (c *cycleState) preScore() (err error) {
	if c.Spec.Affinity == nil || c.Spec.Affinity.NodeAffinity == nil {
		return nil
	}
	preferred := c.Spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution
	if c.preferredNodes, err = nodeaffinity.NewPreferredSchedulingTerms(preferred); err != nil {
		return fmt.Errorf(`running PreScore plugin "NodeAffinity": %w`, err)
	}
	return nil
}

func scoreNodeAffinity(c *cycleState, nodes []*nodeInfo, scores []float64) {
	for i, n := range nodes {
		scores[i] = float64(c.preferredNodes.Score(n.Node))
	}
	normalize(scores)
}

// scoreLeastAllocated prefers a node that would have a larger share of its CPU and memory left.
func scoreLeastAllocated(pod *podInfo, n *nodeInfo) float64 {
	cpu, memory := n.usedShare(&n.nonZeroRequested, &pod.nonZeroRequested)
	return 1 - (cpu+memory)/2
}

// scoreBalancedAllocation prefers a node whose CPU and memory would be used in equal shares.
func scoreBalancedAllocation(pod *podInfo, n *nodeInfo) float64 {
	if pod.requested.cpu == 0 && pod.requested.memory == 0 {
		return 0
	}
	cpu, memory := n.usedShare(&n.requested, &pod.requested)
	return 1 - math.Abs(cpu-memory)/2
}

// usedShare returns the fractions of the node's CPU and memory that two amounts come to.
func (n *nodeInfo) usedShare(used, added *resources) (cpu, memory float64) {
	share := func(amount, capacity int64) float64 {
		return float64(min(amount, max(capacity, 1))) / float64(max(capacity, 1))
	}
	return share(used.cpu+added.cpu, n.allocatable.cpu), share(used.memory+added.memory, n.allocatable.memory)
}

// points are whole, as the real scheduler's are, which also keeps the choice the same on every processor.
func points(score float64) int { return round(100 * score) }

// round is math.Round for a number that is not negative, and several times as fast.
func round(x float64) int { return int(float64(x) + 0.5) } // the conversion keeps a processor from fusing two steps

// normalize divides the scores by the highest. It reports false if all are zero.
func normalize(scores []float64) bool {
	if !slices.ContainsFunc(scores, func(score float64) bool { return score > 0 }) {
		return false
	}
	highest := slices.Max(scores)
	for i := range scores {
		scores[i] /= highest
	}
	return true
}
