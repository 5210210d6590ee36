package scheduler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// existingTerm is an affinity term of pods that are on nodes, with how many of them are on each. It makes affinity
// symmetric: the terms of the pods that are there also bear on a new one.
type existingTerm struct {
	affinityTerm
	domainCounts
}

func (c *cache) countTerms(pod *corev1.Pod, n *nodeInfo, sign int) {
	for _, t := range c.podInfoOf(pod).terms {
		existing := c.existingTerms[t.id()]
		if existing == nil {
			existing = &existingTerm{affinityTerm: t, domainCounts: newDomainCounts(t.topologyKey)}
			c.existingTerms[t.id()] = existing
			c.termsBySelector.Put(existing, t.onlyNamespace(), t.selector)
		}
		existing.add(n, sign)
		if len(existing.byNode) == 0 {
			delete(c.existingTerms, t.id())
			c.termsBySelector.Delete(existing)
		}
	}
}

// podAffinityState has the counts, by topology domain, of the pods that matter to the pod's affinity and anti-affinity.
type podAffinityState struct {
	// affinityTerms are the pod's required ones. For each, affinityCounts counts the pods that match them all.
	affinityTerms  []affinityTerm
	affinityCounts []*domainCounts
	// antiAffinityCounts counts the pods that match each of the pod's required terms of anti-affinity.
	antiAffinityCounts []*domainCounts
	// existingAntiAffinityCounts counts the pods whose own required anti-affinity matches this pod, and
	// simulatedAntiAffinityCounts is what a simulation has added to that.
	existingAntiAffinityCounts  []*domainCounts
	simulatedAntiAffinityCounts topologyCounts
	// preferences are the preferred terms, both the pod's and those of other pods that match it.
	preferences []preference
}

type preference struct {
	counts *domainCounts
	weight int
}

func (c *cycleState) preFilterPodAffinity() {
	s := c.scheduler
	for _, t := range c.terms {
		switch {
		case t.isRequiredAntiAffinity():
			c.antiAffinityCounts = append(c.antiAffinityCounts, &s.tallyOf(t.topologyKey, nil, t).domainCounts)
		case t.required:
			c.affinityTerms = append(c.affinityTerms, t)
		default:
			c.preferences = append(c.preferences, preference{counts: &s.tallyOf(t.topologyKey, nil, t).domainCounts, weight: t.weight})
		}
	}
	for _, t := range c.affinityTerms {
		c.affinityCounts = append(c.affinityCounts, &s.tallyOf(t.topologyKey, nil, c.affinityTerms...).domainCounts)
	}
	for _, existing := range selecting(&s.termsBySelector, c.Pod) {
		if !s.coversNamespace(&existing.affinityTerm, c.Namespace) {
			continue
		}
		existing.domains()
		if existing.isRequiredAntiAffinity() {
			c.existingAntiAffinityCounts = append(c.existingAntiAffinityCounts, &existing.domainCounts)
		} else {
			c.preferences = append(c.preferences, preference{counts: &existing.domainCounts, weight: existing.weight})
		}
	}
}

// isFirstOfGroup holds for the first of some pods that want to be together, which could otherwise go nowhere.
func (c *cycleState) isFirstOfGroup() bool {
	return !slices.ContainsFunc(c.affinityCounts, func(counts *domainCounts) bool { return len(counts.byDomain) > 0 }) &&
		!slices.ContainsFunc(c.affinityTerms, func(t affinityTerm) bool { return !c.scheduler.matches(&t, c.Pod) })
}

func (c *cycleState) updatePodAffinity(pod *corev1.Pod, n *nodeInfo, sign int) {
	for _, t := range c.scheduler.podInfoOf(pod).terms {
		if t.isRequiredAntiAffinity() && c.scheduler.matches(&t, c.Pod) {
			c.simulatedAntiAffinityCounts.add(n, t.topologyKey, sign)
		}
	}
}

func sumAt(all []*domainCounts, n *nodeInfo) (sum int) {
	for _, counts := range all {
		sum += counts.at(n)
	}
	return sum
}

func filterInterPodAffinity(c *cycleState, n *nodeInfo) filterStatus {
	for _, counts := range c.affinityCounts {
		_, labelled := n.Labels[counts.key]
		if !labelled || counts.at(n) == 0 && !c.isFirstOfGroup() {
			return unresolvable("node(s) didn't match pod affinity rules")
		}
	}
	switch {
	case sumAt(c.antiAffinityCounts, n) > 0:
		return unschedulable("node(s) didn't match pod anti-affinity rules")
	case sumAt(c.existingAntiAffinityCounts, n)+c.simulatedAntiAffinityCounts.sumFor(n) > 0:
		return unschedulable("node(s) didn't satisfy existing pods anti-affinity rules")
	}
	return filterStatus{}
}

func scoreInterPodAffinity(c *cycleState, nodes []*nodeInfo, scores []float64) {
	for i, n := range nodes {
		for _, p := range c.preferences {
			scores[i] += float64(p.weight * p.counts.at(n))
		}
	}
	lowest := slices.Min(scores)
	for i := range scores {
		scores[i] -= lowest
	}
	normalize(scores)
}
