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

// volumeState is what the volume filters know of the pod's claims.
type volumeState struct {
	boundVolumes  []*corev1.PersistentVolume
	unboundClaims []*corev1.PersistentVolumeClaim
	// readWriteOncePodClaims names those that only one pod may use.
	// conflictingPods counts their uses by pods that have a node.
	readWriteOncePodClaims []string
	conflictingPods        int
}

// preFilterVolumes sorts the pod's claims into bound ones and those that wait for a node.
// It returns what keeps the pod off every node, if anything does.
func (c *cycleState) preFilterVolumes() (rejection string) {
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
			rejection = "pod has unbound immediate PersistentVolumeClaims"
		}
		if slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod) && !slices.Contains(c.readWriteOncePodClaims, name) {
			c.readWriteOncePodClaims = append(c.readWriteOncePodClaims, name)
			for _, user := range c.scheduler.env.PodsUsing(c.Namespace + "/" + name) {
				if occupiesNode(user) {
					c.conflictingPods++
				}
			}
		}
	}
	return rejection
}

func (c *cycleState) updateClaimUsers(pod *corev1.Pod, sign int) {
	for _, name := range c.readWriteOncePodClaims {
		if pod.Namespace == c.Namespace && slices.Contains(podstate.Claims(pod), name) {
			c.conflictingPods += sign
		}
	}
}

func filterVolumeRestrictions(c *cycleState, _ *nodeInfo) filterStatus {
	if c.conflictingPods > 0 {
		return unschedulable(
			"node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod")
	}
	return filterStatus{}
}

func filterVolumeBinding(c *cycleState, n *nodeInfo) filterStatus {
	for _, bound := range c.boundVolumes {
		if !storage.IsReachable(bound, n.Node) {
			return unresolvable("node(s) didn't match PersistentVolume's node affinity")
		}
	}
	if !c.scheduler.storage.CanBind(c.unboundClaims, n.Node) {
		return unresolvable("node(s) didn't find available persistent volumes to bind")
	}
	return filterStatus{}
}

// zoneLabels pairs each label by which a volume can say where it is with the node's label that may stand for it.
var zoneLabels = []zoneLabel{
	{key: corev1.LabelTopologyZone, fallback: corev1.LabelTopologyZone},
	{key: corev1.LabelFailureDomainBetaZone, fallback: corev1.LabelTopologyZone},
	{key: corev1.LabelTopologyRegion, fallback: corev1.LabelTopologyRegion},
	{key: corev1.LabelFailureDomainBetaRegion, fallback: corev1.LabelTopologyRegion},
}

type zoneLabel struct{ key, fallback string }

// filterVolumeZone keeps a pod in the zones and regions that its volumes are labelled with. A node without any such
// label passes.
func filterVolumeZone(c *cycleState, n *nodeInfo) filterStatus {
	if len(c.boundVolumes) == 0 || !slices.ContainsFunc(zoneLabels, func(l zoneLabel) bool { return n.Labels[l.key] != "" }) {
		return filterStatus{}
	}
	for _, volume := range c.boundVolumes {
		for _, label := range zoneLabels {
			volumeZones := volume.Labels[label.key]
			if volumeZones == "" {
				continue
			}
			nodeZone := cmp.Or(n.Labels[label.key], n.Labels[label.fallback])
			if !slices.Contains(strings.Split(volumeZones, "__"), nodeZone) {
				return unresolvable("node(s) had no available volume zone")
			}
		}
	}
	return filterStatus{}
}
