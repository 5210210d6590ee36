// Package node keeps the taints of nodes in step with their state.
package node

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/kinds"
	"github.com/starkube/starkube/cluster/internal/store"
)

// Start runs the controller.
func Start(env *control.Env) {
	nodes := control.ViewOf[*corev1.Node](env, kinds.Node)
	isCordon := func(taint corev1.Taint) bool {
		return taint.Key == corev1.TaintNodeUnschedulable && taint.Effect == corev1.TaintEffectNoSchedule
	}
	env.Loop.Register("node-controller", func(key store.Key) (control.Again, error) {
		node, ok := nodes.Get(key)
		if !ok || node.Spec.Unschedulable == slices.ContainsFunc(node.Spec.Taints, isCordon) {
			return control.Again{}, nil
		}
		_, err := nodes.Edit(node, func(node *corev1.Node) {
			if node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, isCordon); node.Spec.Unschedulable {
				node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{
					Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule, TimeAdded: ptr.To(env.Clock.Stamp()),
				})
			}
		})
		return control.Again{}, err
	}).Follow(nodes.Table)
}
