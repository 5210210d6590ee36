package scheduler

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/control/storage"
	"github.com/starkube/starkube/internal/podstate"
)

// mounts is what a candidate's claims come to.
type mounts struct {
	boundVolumes  []*corev1.PersistentVolume
	unboundClaims []*corev1.PersistentVolumeClaim
	// exclusiveClaims names those that only one pod may use, and rivals counts their uses by pods that have a node.
	exclusiveClaims []string
	rivals          int
}

// resolveClaims sorts the pod's claims into bound ones and those that wait for a node.
// It returns what keeps the pod off every node, if anything does.
func (c *candidate) resolveClaims() (obstacle string) {
	volumes := c.scheduler.storage
	for _, name := range podstate.Claims(c.Pod) {
		claim, ok := volumes.Claims.Named(c.Namespace, name)
		switch {
		case !ok:
			return fmt.Sprintf("persistentvolumeclaim %q not found", name)
		case claim.Status.Phase == corev1.ClaimLost:
			return fmt.Sprintf("persistentvolumeclaim %q bound to non-existent persistentvolume %q", name, claim.Spec.VolumeName)
		case claim.DeletionTimestamp != nil:
			return fmt.Sprintf("persistentvolumeclaim %q is being deleted", name)
		case claim.Status.Phase == corev1.ClaimBound:
			if bound, ok := volumes.Volumes.Named("", claim.Spec.VolumeName); ok {
				c.boundVolumes = append(c.boundVolumes, bound)
			}
		case claim.Spec.VolumeName == "" && volumes.WaitsForConsumer(claim):
			c.unboundClaims = append(c.unboundClaims, claim)
		default:
			obstacle = "pod has unbound immediate PersistentVolumeClaims"
		}
		if slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod) && !slices.Contains(c.exclusiveClaims, name) {
			c.exclusiveClaims = append(c.exclusiveClaims, name)
			c.rivals += len(slices.DeleteFunc(c.scheduler.env.PodsUsing(c.Namespace+"/"+name), func(pod *corev1.Pod) bool { return !occupiesNode(pod) }))
		}
	}
	return obstacle
}

func (c *candidate) supposeMounts(pod *corev1.Pod, sign int) {
	for _, name := range c.exclusiveClaims {
		if pod.Namespace == c.Namespace && slices.Contains(podstate.Claims(pod), name) {
			c.rivals += sign
		}
	}
}

func filterExclusiveClaims(c *candidate, _ *node) refusal {
	if c.rivals > 0 {
		return refuseForNow("node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod")
	}
	return refusal{}
}

func filterVolumes(c *candidate, n *node) refusal {
	for _, bound := range c.boundVolumes {
		if !storage.IsReachable(bound, n.Node) {
			return refuse("node(s) didn't match PersistentVolume's node affinity")
		}
	}
	if !c.scheduler.storage.CanBind(c.unboundClaims, n.Node) {
		return refuse("node(s) didn't find available persistent volumes to bind")
	}
	return refusal{}
}

// zoneLabels pairs each label by which a volume can say where it is with the node's label that may stand for it.
var zoneLabels = [][2]string{
	{corev1.LabelTopologyZone, corev1.LabelTopologyZone}, {corev1.LabelFailureDomainBetaZone, corev1.LabelTopologyZone},
	{corev1.LabelTopologyRegion, corev1.LabelTopologyRegion}, {corev1.LabelFailureDomainBetaRegion, corev1.LabelTopologyRegion},
}

// filterVolumeZones passes a node that is in no zone or region at all.
func filterVolumeZones(c *candidate, n *node) refusal {
	if len(c.boundVolumes) == 0 || !slices.ContainsFunc(zoneLabels, func(keys [2]string) bool { return n.Labels[keys[0]] != "" }) {
		return refusal{}
	}
	for _, bound := range c.boundVolumes {
		for _, keys := range zoneLabels {
			if zones := bound.Labels[keys[0]]; zones != "" && !slices.Contains(strings.Split(zones, "__"), cmp.Or(n.Labels[keys[0]], n.Labels[keys[1]])) {
				return refuse("node(s) had no available volume zone")
			}
		}
	}
	return refusal{}
}
