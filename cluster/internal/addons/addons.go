// Package addons lists the add-ons, and connects them to a cluster. Package addon says what one is.
package addons

import (
	"maps"

	"github.com/starkube/starkube/cluster/internal/addons/addon"
	"github.com/starkube/starkube/cluster/internal/addons/gateway"
	"github.com/starkube/starkube/cluster/internal/addons/ingressnginx"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/node/kubelet"
)

var all = []addon.Addon{
	ingressnginx.Addon,
	gateway.Addon,
}

// Start gives a cluster every add-on's images, programs, webhooks and memory.
func Start(env *control.Env, kubelets *kubelet.Kubelets) {
	for _, a := range all {
		kubelets.Images.Add(a.Images)
		instance := a.Start(env, kubelets.Network, kubelets.Images)
		maps.Copy(kubelets.Programs, instance.Programs)
		for _, caller := range instance.Webhooks {
			env.API.Admission.AddWebhookCaller(caller)
		}
		if instance.Memory != nil {
			env.Memory[a.Name] = instance.Memory
		}
	}
}
