package scheduler

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/starkube/starkube/cluster/internal/api/store"
)

// findAmongLabelled finds what a search of all nodes would, for a pod that needs labels which few of many nodes have.
// It returns nothing for any other pod.
func (s *Scheduler) findAmongLabelled(c *cycleState) (feasible []*nodeInfo) {
	nodes := s.nodes()
	if c.needsOnlyRoom || len(nodes) < numNodesToFind {
		return nil
	}
	labelled := store.Range{Labels: labels.SelectorFromValidatedSet(c.requiredLabels())}
	if s.nodeTable.MaxCount(labelled) >= numNodesToFind {
		return nil
	}
	start := nodes[s.nextStartIndex%len(nodes)].Name
	beforeStart := 0
	for obj := range s.nodeTable.Scan(labelled) {
		if n := s.byName[obj.GetName()]; c.filterOnce(n).ok() {
			feasible = append(feasible, n)
			if n.Name < start {
				beforeStart++
			}
		}
	}
	return slices.Concat(feasible[beforeStart:], feasible[:beforeStart])
}

// requiredLabels returns labels that a node must have, for the pod's selector, its affinity or its volumes.
func (c *cycleState) requiredLabels() labels.Set {
	required := labels.Set{}
	maps.Copy(required, c.Spec.NodeSelector)
	add := func(selector *corev1.NodeSelector) {
		if selector == nil || len(selector.NodeSelectorTerms) != 1 {
			return
		}
		for _, expression := range selector.NodeSelectorTerms[0].MatchExpressions {
			if expression.Operator == corev1.NodeSelectorOpIn && len(expression.Values) == 1 {
				required[expression.Key] = expression.Values[0]
			}
		}
	}
	if affinity := c.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		add(affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	for _, volume := range c.boundVolumes {
		if volume.Spec.NodeAffinity != nil {
			add(volume.Spec.NodeAffinity.Required)
		}
	}
	return required
}
