package scheduler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// existingTerm is an affinity term of pods that are on nodes, with how many of them are on each. It makes affinity
// symmetric: the terms of the pods that are there also bear on a new one.
type existingTerm struct {
	affinityTerm
	podsByNode map[*nodeInfo]int
}

func (c *cache) countTerms(pod *corev1.Pod, n *nodeInfo, sign int) {
	for _, t := range termsOf(pod) {
		id := t.id()
		if c.existingTerms[id] == nil {
			c.existingTerms[id] = &existingTerm{affinityTerm: t, podsByNode: map[*nodeInfo]int{}}
		}
		podsByNode := c.existingTerms[id].podsByNode
		adjust(podsByNode, n, sign)
		if len(podsByNode) == 0 {
			delete(c.existingTerms, id)
		}
	}
}

// podAffinityState counts, for each topology domain, the pods that matter to the pod's affinity and anti-affinity.
type podAffinityState struct {
	// affinityTerms and antiAffinityTerms are the pod's required terms.
	affinityTerms, antiAffinityTerms []affinityTerm
	// affinityCounts counts the pods that match all of affinityTerms.
	affinityCounts topologyCounts
	// antiAffinityCounts counts the pods that match one of antiAffinityTerms.
	antiAffinityCounts topologyCounts
	// existingAntiAffinityCounts counts the pods whose own required anti-affinity matches this pod.
	existingAntiAffinityCounts topologyCounts
	// preferenceScores sums the weights of the preferred terms, both the pod's and those of other pods that match it.
	preferenceScores topologyCounts
}

func (c *cycleState) preFilterPodAffinity() {
	for _, t := range termsOf(c.Pod) {
		switch {
		case t.isRequiredAntiAffinity():
			c.antiAffinityTerms = append(c.antiAffinityTerms, t)
			c.scheduler.forEachMatchingPod(&t, func(_ *corev1.Pod, n *nodeInfo) {
				c.antiAffinityCounts.add(n, t.topologyKey, 1)
			})
		case t.required:
			c.affinityTerms = append(c.affinityTerms, t)
		default:
			c.scheduler.forEachMatchingPod(&t, func(_ *corev1.Pod, n *nodeInfo) {
				c.preferenceScores.add(n, t.topologyKey, t.weight)
			})
		}
	}
	if len(c.affinityTerms) > 0 {
		c.scheduler.forEachMatchingPod(&c.affinityTerms[0], func(pod *corev1.Pod, n *nodeInfo) {
			c.updateAffinityCounts(pod, n, 1)
		})
	}
	for _, existing := range c.scheduler.existingTerms {
		if !c.scheduler.matches(&existing.affinityTerm, c.Pod) {
			continue
		}
		for n, count := range existing.podsByNode {
			switch {
			case n.Node == nil:
			case existing.isRequiredAntiAffinity():
				c.existingAntiAffinityCounts.add(n, existing.topologyKey, count)
			default:
				c.preferenceScores.add(n, existing.topologyKey, count*existing.weight)
			}
		}
	}
}

func (c *cycleState) matchesAllAffinityTerms(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(c.affinityTerms, func(t affinityTerm) bool { return !c.scheduler.matches(&t, pod) })
}

func (c *cycleState) updateAffinityCounts(pod *corev1.Pod, n *nodeInfo, sign int) {
	if c.matchesAllAffinityTerms(pod) {
		for _, t := range c.affinityTerms {
			c.affinityCounts.add(n, t.topologyKey, sign)
		}
	}
}

func (c *cycleState) updatePodAffinity(pod *corev1.Pod, n *nodeInfo, sign int) {
	c.updateAffinityCounts(pod, n, sign)
	for _, t := range c.antiAffinityTerms {
		if c.scheduler.matches(&t, pod) {
			c.antiAffinityCounts.add(n, t.topologyKey, sign)
		}
	}
	for _, t := range termsOf(pod) {
		if t.isRequiredAntiAffinity() && c.scheduler.matches(&t, c.Pod) {
			c.existingAntiAffinityCounts.add(n, t.topologyKey, sign)
		}
	}
}

func filterInterPodAffinity(c *cycleState, n *nodeInfo) filterStatus {
	// Without this, the first of a group of pods that want to be together could go nowhere.
	firstOfGroup := len(c.affinityCounts) == 0 && c.matchesAllAffinityTerms(c.Pod)
	for _, t := range c.affinityTerms {
		_, labelled := n.Labels[t.topologyKey]
		if !labelled || !firstOfGroup && c.affinityCounts.at(n, t.topologyKey) == 0 {
			return unresolvable("node(s) didn't match pod affinity rules")
		}
	}
	switch {
	case c.antiAffinityCounts.sumFor(n) > 0:
		return unschedulable("node(s) didn't match pod anti-affinity rules")
	case c.existingAntiAffinityCounts.sumFor(n) > 0:
		return unschedulable("node(s) didn't satisfy existing pods anti-affinity rules")
	}
	return filterStatus{}
}

func scoreInterPodAffinity(c *cycleState, nodes []*nodeInfo, scores []float64) {
	if len(c.preferenceScores) == 0 {
		return
	}
	for i, n := range nodes {
		scores[i] = float64(c.preferenceScores.sumFor(n))
	}
	lowest := slices.Min(scores)
	for i := range scores {
		scores[i] -= lowest
	}
	normalize(scores)
}

// dependsOnOtherPods reports whether the scheduling of another pod could make this one schedulable.
func dependsOnOtherPods(pod *corev1.Pod) bool {
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.PodAffinity != nil {
		if len(affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0 {
			return true
		}
	}
	return slices.ContainsFunc(pod.Spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool {
		return c.WhenUnsatisfiable == corev1.DoNotSchedule
	})
}
