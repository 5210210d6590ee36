package scheduler

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/control/ownership"
)

// spreadConstraint is a topology spread constraint, with the number of matching pods in each domain.
type spreadConstraint struct {
	corev1.TopologySpreadConstraint
	selector labels.Selector
	// eligible holds the nodes that take part, and counts has an entry for each of their domains.
	eligible map[*nodeInfo]bool
	counts   map[string]int
	// globalMinimum is the count that skew is measured from.
	globalMinimum int
}

// buildSpreadConstraints works out the pod's hard constraints, or its soft ones.
func (c *cycleState) buildSpreadConstraints(action corev1.UnsatisfiableConstraintAction) (constraints []*spreadConstraint) {
	for _, constraint := range c.Spec.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable == action {
			constraints = append(constraints, &spreadConstraint{
				TopologySpreadConstraint: constraint,
				selector:                 ownership.Selector(constraint.LabelSelector),
				eligible:                 map[*nodeInfo]bool{},
				counts:                   map[string]int{},
			})
		}
	}
	for _, s := range constraints {
		for _, n := range c.scheduler.nodes() {
			if hasEveryKey(n, constraints) && c.isEligible(s, n) {
				s.eligible[n] = true
				s.counts[n.Labels[s.TopologyKey]] = 0
			}
		}
		matching := affinityTerm{selector: s.selector, namespaces: []string{c.Namespace}}
		c.scheduler.forEachMatchingPod(&matching, func(pod *corev1.Pod, n *nodeInfo) { s.count(pod, n, 1) })
		s.updateGlobalMinimum()
	}
	return constraints
}

func hasEveryKey(n *nodeInfo, constraints []*spreadConstraint) bool {
	return !slices.ContainsFunc(constraints, func(s *spreadConstraint) bool { return !labels.Set(n.Labels).Has(s.TopologyKey) })
}

// isEligible applies a constraint's nodeAffinityPolicy and nodeTaintsPolicy, which say whether a node counts for it.
func (c *cycleState) isEligible(s *spreadConstraint, n *nodeInfo) bool {
	const honor, ignore = corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore
	return (ptr.Deref(s.NodeAffinityPolicy, honor) == ignore || filterNodeAffinity(c, n).ok()) &&
		(ptr.Deref(s.NodeTaintsPolicy, ignore) == ignore || filterTaintToleration(c, n).ok())
}

// count leaves out terminating pods. As in the real scheduler, an empty selector counts none.
func (s *spreadConstraint) count(pod *corev1.Pod, n *nodeInfo, sign int) {
	if s.eligible[n] && pod.DeletionTimestamp == nil && !s.selector.Empty() {
		s.counts[n.Labels[s.TopologyKey]] += sign
	}
}

func (s *spreadConstraint) updateGlobalMinimum() {
	s.globalMinimum = 0
	if len(s.counts) >= int(ptr.Deref(s.MinDomains, 1)) {
		s.globalMinimum = math.MaxInt
		for _, count := range s.counts {
			s.globalMinimum = min(s.globalMinimum, count)
		}
	}
}

func (c *cycleState) updateSpread(pod *corev1.Pod, n *nodeInfo, sign int) {
	for _, s := range c.constraints {
		if pod.Namespace == c.Namespace && s.selector.Matches(labels.Set(pod.Labels)) {
			s.count(pod, n, sign)
			s.updateGlobalMinimum()
		}
	}
}

// filterPodTopologySpread rejects a node if the pod would put its domain more than maxSkew above the emptiest one.
func filterPodTopologySpread(c *cycleState, n *nodeInfo) filterStatus {
	const reason = "node(s) didn't match pod topology spread constraints"
	for _, s := range c.constraints {
		value, labelled := n.Labels[s.TopologyKey]
		if !labelled {
			return unresolvable(reason + " (missing required label)")
		}
		count := s.counts[value]
		if s.selector.Matches(labels.Set(c.Labels)) {
			count++
		}
		if count-s.globalMinimum > int(s.MaxSkew) {
			return unschedulable(reason)
		}
	}
	return filterStatus{}
}

// scorePodTopologySpread scores nodes by the pod's soft constraints. One that lacks a constraint's label comes last.
func scorePodTopologySpread(c *cycleState, nodes []*nodeInfo, scores []float64) {
	if len(c.Spec.TopologySpreadConstraints) == 0 {
		scoreDefaultSpread(c, nodes, scores)
		return
	}
	constraints := c.buildSpreadConstraints(corev1.ScheduleAnyway)
	labelled := slices.DeleteFunc(slices.Clone(nodes), func(n *nodeInfo) bool { return !hasEveryKey(n, constraints) })
	if len(constraints) == 0 || len(labelled) == 0 {
		return
	}
	penalties := make([]float64, len(labelled))
	for _, s := range constraints {
		addSpreadPenalties(penalties, labelled, s.TopologyKey, s.MaxSkew, s.counts)
	}
	normalizePenalties(penalties)
	for i, n := range labelled {
		scores[slices.Index(nodes, n)] = penalties[i]
	}
}

// scoreDefaultSpread is the cluster's default constraints: replicas prefer different nodes, and different zones.
func scoreDefaultSpread(c *cycleState, nodes []*nodeInfo, scores []float64) {
	const nodeSkew, zoneSkew = 3, 5
	owner := controllerOf(c.Pod)
	if owner == "" {
		return
	}
	replicas := c.scheduler.replicas[owner]
	weight := topologyWeight(len(nodes))
	for i, n := range nodes {
		scores[i] = spreadPenalty(replicas[n], weight, nodeSkew)
	}
	if slices.ContainsFunc(nodes, func(n *nodeInfo) bool { return n.zone != "" }) {
		zones := map[string]int{}
		for n, count := range replicas {
			if n.Node != nil {
				zones[n.zone] += count
			}
		}
		addSpreadPenalties(scores, nodes, corev1.LabelTopologyZone, zoneSkew, zones)
	}
	normalizePenalties(scores)
}

func addSpreadPenalties(penalties []float64, nodes []*nodeInfo, key string, maxSkew int32, counts map[string]int) {
	domains := map[string]bool{}
	for _, n := range nodes {
		domains[n.Labels[key]] = true
	}
	weight := topologyWeight(len(domains))
	for i, n := range nodes {
		if value, ok := n.Labels[key]; ok {
			penalties[i] += spreadPenalty(counts[value], weight, maxSkew)
		}
	}
}

// topologyWeight makes a pod count for more where there are many domains.
func topologyWeight(domains int) float64 { return math.Log(float64(domains + 2)) }

// spreadPenalty makes pods count for less where much skew is allowed.
func spreadPenalty(pods int, weight float64, maxSkew int32) float64 {
	return math.Round(float64(pods)*weight) + float64(maxSkew-1)
}

// normalizePenalties turns penalties into scores, so that the lowest penalty gets the highest score.
func normalizePenalties(scores []float64) {
	lowest := slices.Min(scores)
	highest := slices.Max(scores)
	for i, penalty := range scores {
		if highest > 0 {
			scores[i] = (highest + lowest - penalty) / highest
		} else {
			scores[i] = 1
		}
	}
}
