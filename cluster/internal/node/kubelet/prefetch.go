package kubelet

import (
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/sim/prefetch"
)

// prefetch reads what the syncs of some pods will. Each loop goes one pointer further than those before it.
func (k *Kubelets) prefetch(keys []store.Key) {
	pods := k.pods.Prefetch(keys)
	states := make([]*podState, 0, len(keys))
	for _, key := range keys {
		if state := k.PodStates[key]; state != nil {
			states = append(states, state)
		}
	}
	prefetch.Structs(pods...)
	prefetch.Structs(states...)
	for _, pod := range pods {
		prefetch.String(string(pod.UID))
		prefetch.Structs(k.Machines[pod.Spec.NodeName])
		prefetch.Slice(pod.Spec.Containers)
		prefetch.Slice(pod.OwnerReferences)
		prefetch.Structs(pod.Status.StartTime)
		prefetch.Slice(pod.Status.ContainerStatuses)
	}
	for _, state := range states {
		prefetch.Slice(state.Containers)
		prefetch.Slice(state.Volumes)
		prefetch.Structs(state.sandbox)
	}
	for _, state := range states {
		prefetch.Structs(state.Containers...)
		prefetch.Structs(state.Volumes...)
	}
	for _, state := range states {
		for _, c := range state.Containers {
			if c.Current != nil {
				prefetch.Structs(&c.Current.Exit)
			}
		}
	}
}
