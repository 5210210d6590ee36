package scheduler

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/control/ownership"
)

// spread is a topology spread constraint, with the number of matching pods in each domain.
type spread struct {
	corev1.TopologySpreadConstraint
	selector labels.Selector
	// eligible holds the nodes that take part, and counts has an entry for each of their domains.
	eligible map[*node]bool
	counts   map[string]int
	// fewest is the count that skew is measured from.
	fewest int
}

// surveySpreads works out the pod's hard constraints, or its soft ones.
func (c *candidate) surveySpreads(action corev1.UnsatisfiableConstraintAction) (spreads []*spread) {
	for _, constraint := range c.Spec.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable == action {
			spreads = append(spreads, &spread{
				TopologySpreadConstraint: constraint, selector: ownership.Selector(constraint.LabelSelector), eligible: map[*node]bool{}, counts: map[string]int{},
			})
		}
	}
	for _, s := range spreads {
		for _, n := range c.scheduler.nodes() {
			if hasEveryKey(n, spreads) && c.includes(s, n) {
				s.eligible[n], s.counts[n.Labels[s.TopologyKey]] = true, 0
			}
		}
		c.scheduler.eachMatch(&term{selector: s.selector, namespaces: []string{c.Namespace}}, func(pod *corev1.Pod, n *node) { s.count(pod, n, 1) })
		s.findFewest()
	}
	return spreads
}

func hasEveryKey(n *node, spreads []*spread) bool {
	return !slices.ContainsFunc(spreads, func(s *spread) bool { return !labels.Set(n.Labels).Has(s.TopologyKey) })
}

func (c *candidate) includes(s *spread, n *node) bool {
	const honor, ignore = corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore
	return (ptr.Deref(s.NodeAffinityPolicy, honor) == ignore || filterNodeAffinity(c, n).accepts()) &&
		(ptr.Deref(s.NodeTaintsPolicy, ignore) == ignore || filterTaints(c, n).accepts())
}

// count leaves out terminating pods. As in the real scheduler, an empty selector counts none.
func (s *spread) count(pod *corev1.Pod, n *node, sign int) {
	if s.eligible[n] && pod.DeletionTimestamp == nil && !s.selector.Empty() {
		s.counts[n.Labels[s.TopologyKey]] += sign
	}
}

func (s *spread) findFewest() {
	if s.fewest = 0; len(s.counts) >= int(ptr.Deref(s.MinDomains, 1)) {
		s.fewest = math.MaxInt
		for _, count := range s.counts {
			s.fewest = min(s.fewest, count)
		}
	}
}

func (c *candidate) supposeSpread(pod *corev1.Pod, n *node, sign int) {
	for _, s := range c.spreads {
		if pod.Namespace == c.Namespace && s.selector.Matches(labels.Set(pod.Labels)) {
			s.count(pod, n, sign)
			s.findFewest()
		}
	}
}

func filterSpread(c *candidate, n *node) refusal {
	const reason = "node(s) didn't match pod topology spread constraints"
	for _, s := range c.spreads {
		value, labelled := n.Labels[s.TopologyKey]
		if !labelled {
			return refuse(reason + " (missing required label)")
		}
		count := s.counts[value]
		if s.selector.Matches(labels.Set(c.Labels)) {
			count++
		}
		if count-s.fewest > int(s.MaxSkew) {
			return refuseForNow(reason)
		}
	}
	return refusal{}
}

// preferSpread rates nodes by the pod's soft constraints. One that lacks a constraint's label comes last.
func preferSpread(c *candidate, nodes []*node, ratings []float64) {
	if len(c.Spec.TopologySpreadConstraints) == 0 {
		spreadReplicas(c, nodes, ratings)
		return
	}
	spreads := c.surveySpreads(corev1.ScheduleAnyway)
	labelled := slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return !hasEveryKey(n, spreads) })
	if len(spreads) == 0 || len(labelled) == 0 {
		return
	}
	crowding := make([]float64, len(labelled))
	for _, s := range spreads {
		addCrowding(crowding, labelled, s.TopologyKey, s.MaxSkew, s.counts)
	}
	preferUncrowded(crowding)
	for i, n := range labelled {
		ratings[slices.Index(nodes, n)] = crowding[i]
	}
}

// spreadReplicas is the cluster's default constraints: replicas prefer different nodes, and different zones.
func spreadReplicas(c *candidate, nodes []*node, ratings []float64) {
	const nodeSkew, zoneSkew = 3, 5
	owner := controllerOf(c.Pod)
	if owner == "" {
		return
	}
	replicas, weight := c.scheduler.replicas[owner], weightOf(len(nodes))
	for i, n := range nodes {
		ratings[i] = crowdingOf(replicas[n], weight, nodeSkew)
	}
	if slices.ContainsFunc(nodes, func(n *node) bool { return n.zone != "" }) {
		zones := map[string]int{}
		for n, count := range replicas {
			if n.Node != nil {
				zones[n.zone] += count
			}
		}
		addCrowding(ratings, nodes, corev1.LabelTopologyZone, zoneSkew, zones)
	}
	preferUncrowded(ratings)
}

func addCrowding(crowding []float64, nodes []*node, key string, maxSkew int32, counts map[string]int) {
	domains := map[string]bool{}
	for _, n := range nodes {
		domains[n.Labels[key]] = true
	}
	weight := weightOf(len(domains))
	for i, n := range nodes {
		if value, ok := n.Labels[key]; ok {
			crowding[i] += crowdingOf(counts[value], weight, maxSkew)
		}
	}
}

// weightOf makes a pod count for more where there are many domains.
func weightOf(domains int) float64 { return math.Log(float64(domains + 2)) }

// crowdingOf makes pods count for less where much skew is allowed.
func crowdingOf(pods int, weight float64, maxSkew int32) float64 {
	return math.Round(float64(pods)*weight) + float64(maxSkew-1)
}

// preferUncrowded turns crowding into ratings.
func preferUncrowded(ratings []float64) {
	lowest, highest := slices.Min(ratings), slices.Max(ratings)
	for i, crowding := range ratings {
		if ratings[i] = 1; highest > 0 {
			ratings[i] = (highest + lowest - crowding) / highest
		}
	}
}
