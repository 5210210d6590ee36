package scheduler

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// score rates each of the feasible nodes from 0 to 1, into ratings, which starts as zeros.
type score struct {
	weight float64
	rate   func(c *candidate, nodes []*node, ratings []float64)
}

// scores have the weights of the real scheduler's default profile.
var scores = []score{
	{3, avoidSoftTaints},
	{2, preferNodeAffinity},
	{2, preferSpread},
	{2, preferCompany},
	{1, preferLeastAllocated},
	{1, preferBalanced},
}

// best returns the node with the highest total. The seed decides ties.
func (s *Scheduler) best(c *candidate, nodes []*node) *node {
	if len(nodes) == 1 {
		return nodes[0]
	}
	totals, ratings := s.totals[:len(nodes)], s.ratings[:len(nodes)]
	clear(totals)
	for _, score := range scores {
		clear(ratings)
		if score.rate(c, nodes, ratings); !slices.ContainsFunc(ratings, func(rating float64) bool { return rating != ratings[0] }) {
			continue
		}
		for i, rating := range ratings {
			// Whole points, as the real scheduler gives, also keep the choice the same on every processor.
			totals[i] += float64(score.weight * math.Round(100*rating))
		}
	}
	top, tied := slices.Max(totals), nodes[:0]
	for i, total := range totals {
		if total == top {
			tied = append(tied, nodes[i])
		}
	}
	return tied[s.env.Dice.Fixed("node", string(c.UID)).Below(len(tied))]
}

func avoidSoftTaints(c *candidate, nodes []*node, ratings []float64) {
	for i, n := range nodes {
		ratings[i] = float64(c.untolerated(n, corev1.TaintEffectPreferNoSchedule))
	}
	if scaleToHighest(ratings) {
		for i := range ratings {
			ratings[i] = 1 - ratings[i]
		}
	}
}

func preferNodeAffinity(c *candidate, nodes []*node, ratings []float64) {
	if c.Spec.Affinity == nil || c.Spec.Affinity.NodeAffinity == nil {
		return
	}
	terms, err := nodeaffinity.NewPreferredSchedulingTerms(c.Spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution)
	if err != nil {
		return
	}
	for i, n := range nodes {
		ratings[i] = float64(terms.Score(n.Node))
	}
	scaleToHighest(ratings)
}

func preferLeastAllocated(c *candidate, nodes []*node, ratings []float64) {
	for i, n := range nodes {
		cpu, memory := n.usedShare(&n.presumed, &c.presumed)
		ratings[i] = 1 - (cpu+memory)/2
	}
}

func preferBalanced(c *candidate, nodes []*node, ratings []float64) {
	if c.requested.cpu == 0 && c.requested.memory == 0 {
		return
	}
	for i, n := range nodes {
		cpu, memory := n.usedShare(&n.requested, &c.requested)
		ratings[i] = 1 - math.Abs(cpu-memory)/2
	}
}

func (n *node) usedShare(used, added *amounts) (cpu, memory float64) {
	share := func(amount, capacity int64) float64 { return min(float64(amount)/float64(max(capacity, 1)), 1) }
	return share(used.cpu+added.cpu, n.allocatable.cpu), share(used.memory+added.memory, n.allocatable.memory)
}

// scaleToHighest reports false if all ratings are zero.
func scaleToHighest(ratings []float64) bool {
	if !slices.ContainsFunc(ratings, func(rating float64) bool { return rating > 0 }) {
		return false
	}
	highest := slices.Max(ratings)
	for i := range ratings {
		ratings[i] /= highest
	}
	return true
}
