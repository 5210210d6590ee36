package nodelifecycle

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
)

// reportCordons has a running kubelet say when its node is cordoned or uncordoned.
func (l *Controller) reportCordons() {
	queue := l.env.Loop.Register("cordon-reporter", func(key store.Key) (control.Result, error) {
		node, exists := l.nodes.Get(key)
		switch up, _ := l.kubelets.IsUp(key.Name); {
		case !exists || !up:
		case node.Spec.Unschedulable:
			l.announce(node, "NodeNotSchedulable")
		default:
			l.announce(node, "NodeSchedulable")
		}
		return control.Result{}, nil
	})
	l.nodes.Observe(func(old, node *corev1.Node) {
		if old != nil && node != nil && old.Spec.Unschedulable != node.Spec.Unschedulable {
			queue.Add(store.KeyOf(node))
		}
	})
}
