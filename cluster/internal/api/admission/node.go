package admission

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// taintNewNode keeps pods off a node until it reports that it is ready.
func (c *Chain) taintNewNode(r *Request) error {
	node, ok := created[*corev1.Node](r)
	if !ok || slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady }) {
		return nil
	}
	taint := corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}
	if !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }) {
		node.Spec.Taints = append(node.Spec.Taints, taint)
	}
	return nil
}
