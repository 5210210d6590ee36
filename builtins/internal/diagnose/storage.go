package diagnose

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/internal/podstate"
)

func (d *diagnosis) claims(pod *corev1.Pod) {
	for i, v := range pod.Spec.Volumes {
		if v.PersistentVolumeClaim == nil {
			continue
		}
		path := fmt.Sprintf("spec.volumes[%d].persistentVolumeClaim.claimName", i)
		if claim := needs[corev1.PersistentVolumeClaim](d, pod, path, v.PersistentVolumeClaim.ClaimName); claim != nil {
			d.claim(claim)
		}
	}
}

// claim finds no fault in one that is only waiting for its first pod.
func (d *diagnosis) claim(claim *corev1.PersistentVolumeClaim) {
	if claim.Status.Phase == corev1.ClaimBound {
		return
	}
	d.through(claim, " is "+string(claim.Status.Phase), func() {
		name := volume.GetPersistentVolumeClaimClass(claim)
		class := get[storagev1.StorageClass](d, "", name)
		manual := class == nil || class.Provisioner == volume.NotSupportedProvisioner
		volumes := slices.DeleteFunc(list[corev1.PersistentVolume](d, ""), func(v *corev1.PersistentVolume) bool {
			return v.Name != claim.Spec.VolumeName && (claim.Spec.VolumeName != "" || volume.GetPersistentVolumeClass(v) != name)
		})
		switch {
		case claim.Spec.VolumeName != "" && len(volumes) == 0:
			needs[corev1.PersistentVolume](d, claim, "spec.volumeName", claim.Spec.VolumeName)
		case class == nil && name != "" && len(volumes) == 0:
			needs[storagev1.StorageClass](d, claim, "spec.storageClassName", name)
		case !manual && claim.Spec.VolumeName == "":
			if d.sayWarning(claim, "") != nil || *class.VolumeBindingMode == storagev1.VolumeBindingImmediate {
				d.say(class, " has the provisioner %s, which has made no volume", class.Provisioner)
				d.blame(claim, "spec", "ask for what the provisioner supports, or for another class")
			}
		case len(volumes) == 0:
			d.say(claim, " has no provisioner, and there is no PersistentVolume of the class %q", name)
			d.blame(claim, "spec.storageClassName", "create a PersistentVolume, or leave the class out to get the default one")
		case !slices.ContainsFunc(volumes, func(v *corev1.PersistentVolume) bool { return misfit(v, claim) == "" }):
			for _, v := range volumes[:min(len(volumes), 3)] {
				d.say(v, " %s", misfit(v, claim))
			}
			d.blame(claim, "spec", "create the claim again so that it fits a free volume, or create a volume that fits it")
		}
	})
}

// multiAttach reports whether a pod waits for a volume that another node has.
func (d *diagnosis) multiAttach(pod *corev1.Pod) bool {
	if d.lastWarning(pod, "Multi-Attach") == nil {
		return false
	}
	for _, name := range podstate.Claims(pod) {
		claim := get[corev1.PersistentVolumeClaim](d, pod.Namespace, name)
		for _, attachment := range list[storagev1.VolumeAttachment](d, "") {
			holder := attachment.Spec.NodeName
			if claim == nil || ptr.Deref(attachment.Spec.Source.PersistentVolumeName, "") != claim.Spec.VolumeName || holder == pod.Spec.NodeName {
				continue
			}
			d.sayWarning(pod, "Multi-Attach")
			d.say(claim, " is ReadWriteOnce, and its volume is attached to node/%s; the pod is on node/%s", holder, pod.Spec.NodeName)
			if node := get[corev1.Node](d, "", holder); node == nil || !isNodeReady(node) {
				d.try("start node/%s, or if it is off for good give it the taint %s=nodeshutdown:NoExecute", holder, corev1.TaintNodeOutOfService)
			} else {
				d.try("stop the pods that use the claim there; a Deployment needs one replica and the strategy Recreate")
			}
			return true
		}
	}
	return false
}

func isNodeReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// misfit says why a volume cannot be bound to a claim.
func misfit(v *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) string {
	switch asked, ref := claim.Spec.Resources.Requests.Storage(), v.Spec.ClaimRef; {
	case ref != nil && (ref.Namespace != claim.Namespace || ref.Name != claim.Name || ref.UID != "" && ref.UID != claim.UID):
		return fmt.Sprintf("is %s, and reserved for a claim %s/%s", v.Status.Phase, ref.Namespace, ref.Name)
	case v.Spec.Capacity.Storage().Cmp(*asked) < 0:
		return fmt.Sprintf("has %s; the claim asks for %s", v.Spec.Capacity.Storage(), asked)
	case !volume.CheckAccessModes(claim, v):
		return fmt.Sprintf("offers %v; the claim asks for %v", v.Spec.AccessModes, claim.Spec.AccessModes)
	case volume.GetPersistentVolumeClass(v) != volume.GetPersistentVolumeClaimClass(claim):
		return fmt.Sprintf("has the class %q; the claim asks for %q", volume.GetPersistentVolumeClass(v), volume.GetPersistentVolumeClaimClass(claim))
	case claim.Spec.Selector != nil && !selects(claim.Spec.Selector, v):
		return "does not match the claim's selector"
	case volume.CheckVolumeModeMismatches(&claim.Spec, &v.Spec):
		return "has another volumeMode than the claim"
	}
	return ""
}
