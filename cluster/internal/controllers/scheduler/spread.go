package scheduler

import (
	"encoding/json"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// spreadConstraint is a topology spread constraint, with the number of matching pods in each domain.
type spreadConstraint struct {
	corev1.TopologySpreadConstraint
	term affinityTerm
	// eligibilityID is the same for constraints that the same nodes take part in.
	eligibilityID string
	// selfMatch is 1 if the pod counts for its own constraint.
	selfMatch int
	*tally
}

// eligibleNodes are those that take part in a constraint.
type eligibleNodes struct {
	topologyKey string
	admits      func(*nodeInfo) bool
	nodes       map[*nodeInfo]bool
	// domains counts them by the value of the key.
	domains map[string]int
}

func (e *eligibleNodes) consider(n *nodeInfo) {
	if n.Node != nil && e.admits(n) {
		e.nodes[n] = true
		adjust(e.domains, n.Labels[e.topologyKey], 1)
	}
}

func (e *eligibleNodes) remove(n *nodeInfo) {
	if e.nodes[n] {
		delete(e.nodes, n)
		adjust(e.domains, n.Labels[e.topologyKey], -1)
	}
}

// buildSpreadConstraints works out the pod's hard constraints, or its soft ones.
func (c *cycleState) buildSpreadConstraints(action corev1.UnsatisfiableConstraintAction) []spreadConstraint {
	if len(c.Spec.TopologySpreadConstraints) == 0 {
		return nil
	}
	if c.spread == nil {
		c.spread = parseSpreadConstraints(c.Pod)
	}
	constraints := slices.Clone(c.spread[action])
	for i := range constraints {
		s := &constraints[i]
		if s.term.selector.Matches(labels.Set(c.Labels)) {
			s.selfMatch = 1
		}
		term := s.term
		if term.selector.Empty() { // as in the real scheduler, it counts no pod
			term = newTerm(c.Pod, corev1.PodAffinityTerm{}, false, 0)
		}
		s.tally = c.scheduler.tallyOf(s.TopologyKey, c.eligibleFor(s, constraints), term)
	}
	return constraints
}

func parseSpreadConstraints(pod *corev1.Pod) map[corev1.UnsatisfiableConstraintAction][]spreadConstraint {
	spec := &pod.Spec
	keys := map[corev1.UnsatisfiableConstraintAction][]string{}
	for _, s := range spec.TopologySpreadConstraints {
		keys[s.WhenUnsatisfiable] = append(keys[s.WhenUnsatisfiable], s.TopologyKey)
	}
	parsed := map[corev1.UnsatisfiableConstraintAction][]spreadConstraint{}
	for _, s := range spec.TopologySpreadConstraints {
		id, _ := json.Marshal([]any{ // none of these can fail
			s.TopologyKey, keys[s.WhenUnsatisfiable], s.NodeAffinityPolicy, s.NodeTaintsPolicy,
			spec.NodeSelector, ptr.Deref(spec.Affinity, corev1.Affinity{}).NodeAffinity, spec.Tolerations,
		})
		parsed[s.WhenUnsatisfiable] = append(parsed[s.WhenUnsatisfiable], spreadConstraint{
			TopologySpreadConstraint: s,
			term:                     newTerm(pod, corev1.PodAffinityTerm{LabelSelector: s.LabelSelector}, false, 0),
			eligibilityID:            string(id),
		})
	}
	return parsed
}

func (c *cycleState) eligibleFor(s *spreadConstraint, all []spreadConstraint) *eligibleNodes {
	kept := &c.scheduler.tallies
	if known := kept.eligible[s.eligibilityID]; known != nil {
		return known
	}
	pod := &cycleState{Pod: c.Pod, podInfo: c.podInfo} // c is used again for the next
	eligible := &eligibleNodes{
		topologyKey: s.TopologyKey,
		admits:      func(n *nodeInfo) bool { return hasEveryKey(n, all) && pod.isEligible(s, n) },
		nodes:       map[*nodeInfo]bool{},
		domains:     map[string]int{},
	}
	for _, n := range c.scheduler.nodes() {
		eligible.consider(n)
	}
	if kept.eligible == nil {
		kept.eligible = map[string]*eligibleNodes{}
	}
	kept.eligible[s.eligibilityID] = eligible
	return eligible
}

func hasEveryKey(n *nodeInfo, constraints []spreadConstraint) bool {
	for i := range constraints {
		if _, ok := n.label(constraints[i].TopologyKey); !ok {
			return false
		}
	}
	return true
}

// isEligible applies a constraint's nodeAffinityPolicy and nodeTaintsPolicy, which say whether a node counts for it.
func (c *cycleState) isEligible(s *spreadConstraint, n *nodeInfo) bool {
	const honor, ignore = corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore
	return (ptr.Deref(s.NodeAffinityPolicy, honor) == ignore || filterNodeAffinity(c, n).ok()) &&
		(ptr.Deref(s.NodeTaintsPolicy, ignore) == ignore || filterTaintToleration(c, n).ok())
}

// globalMinimum is the count that skew is measured from.
func (s *spreadConstraint) globalMinimum() int {
	hasEmptyDomain := len(s.byDomain) < len(s.eligible.domains)
	if hasEmptyDomain || len(s.eligible.domains) < int(ptr.Deref(s.MinDomains, 1)) {
		return 0
	}
	return s.lowest
}

// filterPodTopologySpread rejects a node if the pod would put its domain more than maxSkew above the emptiest one.
func filterPodTopologySpread(c *cycleState, n *nodeInfo) filterStatus {
	const reason = "node(s) didn't match pod topology spread constraints"
	for i := range c.constraints {
		s := &c.constraints[i]
		value, labelled := n.label(s.TopologyKey)
		if !labelled {
			return unresolvable(reason + " (missing required label)")
		}
		if s.byDomain[value]+s.selfMatch-s.globalMinimum() > int(s.MaxSkew) {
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
		addSpreadPenalties(penalties, labelled, s.TopologyKey, s.MaxSkew, s.byDomain)
	}
	normalizePenalties(penalties)
	next := 0
	for i, n := range nodes {
		if next < len(labelled) && labelled[next] == n {
			scores[i] = penalties[next]
			next++
		}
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
	if replicas == nil {
		replicas = &domainCounts{}
	}
	weight := topologyWeight(len(nodes))
	hasZones := false
	for i, n := range nodes {
		scores[i] = spreadPenalty(replicas.on(n), weight, nodeSkew)
		hasZones = hasZones || n.zone != ""
	}
	if hasZones {
		addSpreadPenalties(scores, nodes, corev1.LabelTopologyZone, zoneSkew, replicas.domains())
	}
	normalizePenalties(scores)
}

func addSpreadPenalties(penalties []float64, nodes []*nodeInfo, key string, maxSkew int32, counts map[string]int) {
	weight := topologyWeight(countDomains(nodes, key))
	for i, n := range nodes {
		if value, ok := n.label(key); ok {
			penalties[i] += spreadPenalty(counts[value], weight, maxSkew)
		}
	}
}

// countDomains takes each node for a domain of its own under the hostname label, as the real scheduler does.
func countDomains(nodes []*nodeInfo, key string) int {
	if key == corev1.LabelHostname {
		return len(nodes)
	}
	domains := map[string]bool{}
	for _, n := range nodes {
		value, _ := n.label(key)
		domains[value] = true
	}
	return len(domains)
}

// topologyWeight makes a pod count for more where there are many domains.
func topologyWeight(domains int) float64 { return math.Log(float64(domains + 2)) }

// spreadPenalty makes pods count for less where much skew is allowed.
func spreadPenalty(pods int, weight float64, maxSkew int32) float64 {
	return float64(round(float64(pods)*weight) + int(maxSkew) - 1)
}

// normalizePenalties turns penalties into scores, so that the lowest penalty gets the highest score.
func normalizePenalties(scores []float64) {
	lowest, highest := math.MaxInt, 0 // penalties are whole, and integers compare faster
	for _, penalty := range scores {
		lowest, highest = min(lowest, int(penalty)), max(highest, int(penalty))
	}
	for i, penalty := range scores {
		if highest > 0 {
			scores[i] = (float64(highest+lowest) - penalty) / float64(highest)
		} else {
			scores[i] = 1
		}
	}
}
