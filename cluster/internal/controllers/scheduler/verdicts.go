package scheduler

import (
	"cmp"
	"unique"

	corev1 "k8s.io/api/core/v1"
)

// verdict is why a node is too full for pods that are alike, and what preemption could do about it. It holds until the
// node or a pod on it is written, so a wave of such pods does not work it out again for every node.
type verdict struct {
	pods   unique.Handle[signature]
	status filterStatus
	// hasVictims says that the last two are set.
	hasVictims bool
	candidate  candidate
	failure    filterStatus
}

// podSize is all that a rating depends on of a pod. Many workloads have the same.
type podSize struct {
	cpu, memory, nonZeroCPU, nonZeroMemory int64
	hasOtherResources                      bool
}

func sizeOf(requested, nonZero resources) unique.Handle[podSize] {
	return unique.Make(podSize{
		cpu: requested.cpu, memory: requested.memory, nonZeroCPU: nonZero.cpu, nonZeroMemory: nonZero.memory,
		hasOtherResources: len(requested.scalar) > 0,
	})
}

// rating is what follows from a node's totals and a pod's size. It holds until either changes.
type rating struct {
	size unique.Handle[podSize]
	// isOpen says that the node passes the filters that apply to every pod. One that is not may still pass them.
	isOpen bool
	// score is the weighted sum of the scores for resources.
	score int
}

func (c *cycleState) rate(n *nodeInfo) *rating {
	if n.rating.size != c.size {
		n.rateFor(c.podInfo)
	}
	return &n.rating
}

func (n *nodeInfo) rateFor(pod *podInfo) {
	n.rating = rating{
		size:   pod.size,
		isOpen: !n.cordoned && len(n.taints) == 0 && n.fitsCommonCase(&pod.requested),
		score:  points(scoreLeastAllocated(pod, n)) + points(scoreBalancedAllocation(pod, n)),
	}
}

// dependsOnlyOn reports whether nothing beyond a node bears on the pod's fit there, and its replicas would fit alike.
func (c *cycleState) dependsOnlyOn(n *nodeInfo) bool {
	return len(c.terms)+len(c.constraints)+len(c.existingAntiAffinityCounts)+len(c.deviceRequests) == 0 &&
		!hasClaims(c) && c.Status.NominatedNodeName != n.Name
}

// likeness is the pod's signature, but for what dependsOnlyOn rules out. Most cycles never need it.
func (c *cycleState) likeness() unique.Handle[signature] {
	if c.knownLikeness == (unique.Handle[signature]{}) {
		c.knownLikeness = unique.Make(c.scheduler.signatureWith(c.Pod, nil))
	}
	return c.knownLikeness
}

// verdictOn returns the node's verdict if it holds for the pod, or nil.
func (c *cycleState) verdictOn(n *nodeInfo) *verdict {
	if n.verdict.status.ok() || !c.dependsOnlyOn(n) || n.verdict.pods != c.likeness() {
		return nil
	}
	return &n.verdict
}

// filterOnce is filter, with a memory of the nodes that were too full.
func (c *cycleState) filterOnce(n *nodeInfo) filterStatus {
	if known := c.verdictOn(n); known != nil {
		return known.status
	}
	status := c.filter(n)
	if status.resolvable && c.dependsOnlyOn(n) {
		n.verdict = verdict{pods: c.likeness(), status: status}
		c.scheduler.hasVerdicts = true
	}
	return status
}

// selectVictimsOnce is selectVictims, with a memory. That is not used beside disruption budgets, which span nodes.
func (s *Scheduler) selectVictimsOnce(c *cycleState, status filterStatus) (candidate, filterStatus) {
	known := c.verdictOn(status.node)
	if known == nil || s.budgets.Len() > 0 {
		return s.selectVictims(c, status)
	}
	if !known.hasVictims {
		known.candidate, known.failure = s.selectVictims(c, status)
		known.hasVictims = true
	}
	return known.candidate, known.failure
}

// dropVerdicts follows a write to a pod.
func (s *Scheduler) dropVerdicts(old, pod *corev1.Pod) {
	if !s.hasVerdicts {
		return
	}
	for _, version := range []*corev1.Pod{old, pod} {
		if version == nil {
			continue
		}
		if n := s.byName[cmp.Or(version.Spec.NodeName, version.Status.NominatedNodeName)]; n != nil {
			n.verdict = verdict{}
		}
	}
}
