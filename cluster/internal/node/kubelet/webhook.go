package kubelet

import (
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/node/network"
	"github.com/starkube/starkube/internal/podstate"
)

// ControlPlane is the network of the node that the API server runs on: of several that are up, the first by name.
func (k *Kubelets) ControlPlane() *network.Host {
	first, host := "", k.Network.Outside
	for name, m := range k.Machines {
		if m.ControlPlane && !m.Down && (first == "" || name < first) {
			first, host = name, m.host
		}
	}
	return host
}

// AssumedServer returns the image behind a connection to a pod, and a way to record an assumption about it, if nothing
// is known of how it would answer. connection is nil if the pod refused it, which an unknown program might not have done.
func (k *Kubelets) AssumedServer(key store.Key, connection *proc.Connection) (image string, record func(text string) error) {
	pod, exists := k.pods.Get(key)
	if !exists {
		return "", nil
	}
	running := k.Containers(pod)
	for spec := range podstate.Containers(&pod.Spec) {
		c := running[spec.Name]
		if c == nil {
			continue
		}
		hasAccepted := connection != nil && connection.Server.Machine == c.Machine
		if c.OnlyStandsIn(connection) || hasAccepted && k.Images.LacksHandler(c.Image) {
			return c.Image, func(text string) error { return k.assume(pod, c.Image, text) }
		}
	}
	return "", nil
}
