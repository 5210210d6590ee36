package scheduler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// heldTerm is a term of pods that have a node, with how many of them are on each. It makes affinity symmetric: the
// wishes of the pods that are there bear on one that comes.
type heldTerm struct {
	term
	holders map[*node]int
}

func (f *fleet) holdTerms(pod *corev1.Pod, n *node, sign int) {
	for _, t := range termsOf(pod) {
		id := t.id()
		if f.heldTerms[id] == nil {
			f.heldTerms[id] = &heldTerm{t, map[*node]int{}}
		}
		holders := f.heldTerms[id].holders
		if adjust(holders, n, sign); len(holders) == 0 {
			delete(f.heldTerms, id)
		}
	}
}

// company is where the pods are that a candidate's affinity is about, and those whose affinity is about it.
type company struct {
	// needs and avoids are its required terms.
	needs, avoids []term
	// needed counts the pods that meet all of needs, avoided those that meet one of avoids, and objectors those whose
	// own anti-affinity keeps it away.
	needed, avoided, objectors tally
	// liking sums the weights of all preferences.
	liking tally
}

func (c *candidate) surveyCompany() {
	for _, t := range termsOf(c.Pod) {
		switch {
		case t.forbids():
			c.avoids = append(c.avoids, t)
			c.scheduler.eachMatch(&t, func(_ *corev1.Pod, n *node) { c.avoided.add(n, t.topologyKey, 1) })
		case t.required:
			c.needs = append(c.needs, t)
		default:
			c.scheduler.eachMatch(&t, func(_ *corev1.Pod, n *node) { c.liking.add(n, t.topologyKey, t.weight) })
		}
	}
	if len(c.needs) > 0 {
		c.scheduler.eachMatch(&c.needs[0], func(pod *corev1.Pod, n *node) { c.countNeeded(pod, n, 1) })
	}
	for _, held := range c.scheduler.heldTerms {
		if !c.scheduler.matches(&held.term, c.Pod) {
			continue
		}
		for n, count := range held.holders {
			switch {
			case n.Node == nil:
			case held.forbids():
				c.objectors.add(n, held.topologyKey, count)
			default:
				c.liking.add(n, held.topologyKey, count*held.weight)
			}
		}
	}
}

func (c *candidate) isNeeded(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(c.needs, func(t term) bool { return !c.scheduler.matches(&t, pod) })
}

func (c *candidate) countNeeded(pod *corev1.Pod, n *node, sign int) {
	if c.isNeeded(pod) {
		for _, t := range c.needs {
			c.needed.add(n, t.topologyKey, sign)
		}
	}
}

func (c *candidate) supposeCompany(pod *corev1.Pod, n *node, sign int) {
	c.countNeeded(pod, n, sign)
	for _, t := range c.avoids {
		if c.scheduler.matches(&t, pod) {
			c.avoided.add(n, t.topologyKey, sign)
		}
	}
	for _, t := range termsOf(pod) {
		if t.forbids() && c.scheduler.matches(&t, c.Pod) {
			c.objectors.add(n, t.topologyKey, sign)
		}
	}
}

func filterPodAffinity(c *candidate, n *node) refusal {
	// Without this, the first of a group of pods that want to be together could go nowhere.
	founder := len(c.needed) == 0 && c.isNeeded(c.Pod)
	for _, t := range c.needs {
		if _, labelled := n.Labels[t.topologyKey]; !labelled || !founder && c.needed.at(n, t.topologyKey) == 0 {
			return refuse("node(s) didn't match pod affinity rules")
		}
	}
	switch {
	case c.avoided.around(n) > 0:
		return refuseForNow("node(s) didn't match pod anti-affinity rules")
	case c.objectors.around(n) > 0:
		return refuseForNow("node(s) didn't satisfy existing pods anti-affinity rules")
	}
	return refusal{}
}

func preferCompany(c *candidate, nodes []*node, ratings []float64) {
	if len(c.liking) == 0 {
		return
	}
	for i, n := range nodes {
		ratings[i] = float64(c.liking.around(n))
	}
	lowest := slices.Min(ratings)
	for i := range ratings {
		ratings[i] -= lowest
	}
	scaleToHighest(ratings)
}

// awaitsCompany reports whether the coming of another pod could let this one be placed.
func awaitsCompany(pod *corev1.Pod) bool {
	affinity := pod.Spec.Affinity
	return affinity != nil && affinity.PodAffinity != nil && len(affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0 ||
		slices.ContainsFunc(pod.Spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool { return c.WhenUnsatisfiable == corev1.DoNotSchedule })
}
