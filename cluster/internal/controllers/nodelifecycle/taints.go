package nodelifecycle

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// readinessTaintKeys are the taints that say that a node is not ready, and conditionTaintKeys all that follow from its state.
var (
	readinessTaintKeys = []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable}
	conditionTaintKeys = append([]string{
		corev1.TaintNodeMemoryPressure, corev1.TaintNodeDiskPressure, corev1.TaintNodePIDPressure,
		corev1.TaintNodeNetworkUnavailable, corev1.TaintNodeUnschedulable,
	}, readinessTaintKeys...)
)

var taintKeyByCondition = map[corev1.NodeConditionType]string{
	corev1.NodeMemoryPressure:     corev1.TaintNodeMemoryPressure,
	corev1.NodeDiskPressure:       corev1.TaintNodeDiskPressure,
	corev1.NodePIDPressure:        corev1.TaintNodePIDPressure,
	corev1.NodeNetworkUnavailable: corev1.TaintNodeNetworkUnavailable,
}

// readinessTaints returns the key of the taint that stands for the node's Ready condition, unless it is ready.
func readinessTaints(node *corev1.Node) []string {
	switch readyStatus(node) {
	case corev1.ConditionFalse:
		return []string{corev1.TaintNodeNotReady}
	case corev1.ConditionUnknown:
		return []string{corev1.TaintNodeUnreachable}
	}
	return nil
}

// conditionTaints lists the keys of the taints that keep new pods off the node.
func conditionTaints(node *corev1.Node) []string {
	keys := readinessTaints(node)
	for _, cond := range node.Status.Conditions {
		if key := taintKeyByCondition[cond.Type]; key != "" && cond.Status == corev1.ConditionTrue {
			keys = append(keys, key)
		}
	}
	if node.Spec.Unschedulable {
		keys = append(keys, corev1.TaintNodeUnschedulable)
	}
	return keys
}

func hasTaint(taints []corev1.Taint, effect corev1.TaintEffect, keys ...string) bool {
	return slices.ContainsFunc(taints, func(taint corev1.Taint) bool {
		return taint.Effect == effect && slices.Contains(keys, taint.Key)
	})
}

// setTaints makes the node's taints of one effect, among those with the managed keys, exactly the wanted ones.
func (c *Controller) setTaints(node *corev1.Node, effect corev1.TaintEffect, managed, wanted []string) error {
	taints := slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(taint corev1.Taint) bool {
		return taint.Effect == effect && slices.Contains(managed, taint.Key) && !slices.Contains(wanted, taint.Key)
	})
	for _, key := range wanted {
		if !hasTaint(taints, effect, key) {
			taints = append(taints, corev1.Taint{Key: key, Effect: effect, TimeAdded: ptr.To(c.env.Clock.Stamp())})
		}
	}
	if slices.Equal(taints, node.Spec.Taints) {
		return nil
	}
	_, err := c.nodes.Edit(node, func(node *corev1.Node) { node.Spec.Taints = taints })
	return err
}
