package scheduler

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/controllers/volume"
	"github.com/starkube/starkube/cluster/internal/podstate"
)

// resolveClaims sorts the pod's claims into bound ones and those that wait for a node.
// It returns what keeps the pod off every node, if anything does.
func (c *candidate) resolveClaims() (obstacle string) {
	for _, name := range podstate.Claims(c.Pod) {
		claim, ok := c.storage.Claims.Named(c.Namespace, name)
		switch {
		case !ok:
			return fmt.Sprintf("persistentvolumeclaim %q not found", name)
		case claim.Status.Phase == corev1.ClaimLost:
			return fmt.Sprintf("persistentvolumeclaim %q bound to non-existent persistentvolume %q", name, claim.Spec.VolumeName)
		case claim.DeletionTimestamp != nil:
			return fmt.Sprintf("persistentvolumeclaim %q is being deleted", name)
		case claim.Status.Phase == corev1.ClaimBound:
			if bound, ok := c.storage.Volumes.Named("", claim.Spec.VolumeName); ok {
				c.boundVolumes = append(c.boundVolumes, bound)
			}
		case claim.Spec.VolumeName == "" && c.storage.WaitsForConsumer(claim):
			c.unboundClaims = append(c.unboundClaims, claim)
		default:
			obstacle = "pod has unbound immediate PersistentVolumeClaims"
		}
	}
	return obstacle
}

func filterVolumes(c *candidate, n *node) refusal {
	for _, bound := range c.boundVolumes {
		if !volume.IsReachable(bound, n.Node) {
			return refuse("node(s) didn't match PersistentVolume's node affinity")
		}
	}
	if !c.storage.CanBind(c.unboundClaims, n.Node) {
		return refuse("node(s) didn't find available persistent volumes to bind")
	}
	return refusal{}
}
