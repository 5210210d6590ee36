package persistentvolume

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/admission"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/storage"
)

// reconcileVolume moves a volume to the phase that its claim calls for, and reclaims it once it is released.
func (c *controller) reconcileVolume(key store.Key) (control.Result, error) {
	var err error
	volume, ok := c.Volumes.Get(key)
	switch {
	case !ok:
		// The volume is gone.
	case volume.DeletionTimestamp == nil && !slices.Contains(volume.Finalizers, admission.VolumeProtection):
		err = c.Volumes.AddFinalizer(volume, admission.VolumeProtection)
	case c.hasLiveClaim(volume):
		err = c.setPhase(volume, corev1.VolumeBound, "")
	case volume.DeletionTimestamp != nil:
		err = c.Volumes.RemoveFinalizer(volume, admission.VolumeProtection)
	case !storage.IsClaimed(volume) && volume.Status.Phase != corev1.VolumeAvailable:
		err = c.setPhase(volume, corev1.VolumeAvailable, "")
	case !storage.IsClaimed(volume):
		err = c.offer(volume)
	case volume.Status.Phase != corev1.VolumeReleased && volume.Status.Phase != corev1.VolumeFailed:
		err = c.setPhase(volume, corev1.VolumeReleased, "")
	default:
		err = c.reclaim(volume)
	}
	return control.Result{}, err
}

func (c *controller) hasLiveClaim(volume *corev1.PersistentVolume) bool {
	if !storage.IsClaimed(volume) {
		return false
	}
	claim, ok := c.Claims.Named(volume.Spec.ClaimRef.Namespace, volume.Spec.ClaimRef.Name)
	return ok && claim.UID == volume.Spec.ClaimRef.UID
}

// reclaim does with a released volume what its policy says.
func (c *controller) reclaim(volume *corev1.PersistentVolume) error {
	provisionedBy := volume.Annotations[storagehelpers.AnnDynamicallyProvisioned]
	hostPath := volume.Spec.HostPath
	switch policy := volume.Spec.PersistentVolumeReclaimPolicy; {
	case policy == corev1.PersistentVolumeReclaimRetain:
		return nil
	case policy == corev1.PersistentVolumeReclaimRecycle:
		return c.markVolumeFailed(volume, "VolumeFailedRecycle", "the deprecated reclaim policy Recycle is not simulated")
	case storage.IsSimulated(provisionedBy) || hostPath != nil && strings.HasPrefix(hostPath.Path, "/tmp/"):
		return c.Volumes.Delete(volume)
	case provisionedBy != "" || volume.Spec.CSI != nil:
		return nil // an external provisioner has to delete it
	case hostPath != nil:
		return c.markVolumeFailed(volume, "VolumeFailedDelete",
			"host_path deleter only supports /tmp/.+ but received provided "+hostPath.Path)
	}
	return c.markVolumeFailed(volume, "VolumeFailedDelete",
		fmt.Sprintf("error getting deleter volume plugin for volume %q: no deletable volume plugin matched", volume.Name))
}

func (c *controller) markVolumeFailed(volume *corev1.PersistentVolume, reason, message string) error {
	if volume.Status.Phase != corev1.VolumeFailed {
		c.events.Warning(volume, reason, message)
	}
	return c.setPhase(volume, corev1.VolumeFailed, message)
}

func (c *controller) setPhase(volume *corev1.PersistentVolume, phase corev1.PersistentVolumePhase, message string) error {
	if volume.Status.Phase == phase {
		return nil
	}
	updated := *volume
	updated.Status = corev1.PersistentVolumeStatus{
		Phase:                   phase,
		Message:                 message,
		LastPhaseTransitionTime: ptr.To(c.env.Clock.Stamp()),
	}
	return c.Volumes.UpdateStatus(&updated)
}
