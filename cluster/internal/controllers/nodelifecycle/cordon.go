package nodelifecycle

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
)

// startCordonEvents has a running kubelet say when its node is cordoned or uncordoned.
func (c *Controller) startCordonEvents() {
	queue := c.env.Loop.Register("cordon-reporter", func(key store.Key) (control.Result, error) {
		node, exists := c.nodes.Get(key)
		up, _ := c.kubelets.IsUp(key.Name)
		switch {
		case !exists || !up:
			// No kubelet is there to notice.
		case node.Spec.Unschedulable:
			c.recordKubeletEvent(node, "NodeNotSchedulable")
		default:
			c.recordKubeletEvent(node, "NodeSchedulable")
		}
		return control.Result{}, nil
	})
	c.nodes.Observe(func(old, node *corev1.Node) {
		if old != nil && node != nil && old.Spec.Unschedulable != node.Spec.Unschedulable {
			queue.Add(store.KeyOf(node))
		}
	})
}
