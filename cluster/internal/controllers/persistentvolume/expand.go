package persistentvolume

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/control/storage"
)

// A class with the parameter "expansion: online" grows the file system under a running pod.
const (
	expansionParameter = "expansion"
	expandOnline       = "online"
)

// expand grows the volume at once. The claim follows when its file system has been resized on a node.
func (c *controller) expand(claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume) (err error) {
	wanted := claim.Spec.Resources.Requests.Storage()
	provisionedBy := volume.Annotations[storagehelpers.AnnDynamicallyProvisioned]
	if wanted.Cmp(*claim.Status.Capacity.Storage()) <= 0 {
		return nil
	}
	if wanted.Cmp(*volume.Spec.Capacity.Storage()) > 0 {
		if volume.Spec.CSI == nil || volume.Spec.CSI.Driver != storage.MemoryDriver {
			c.env.Events.From("volume_expand").Normal(claim, "ExternalExpanding",
				"waiting for an external controller to expand this PVC")
			return nil
		}
		volume, err = c.Volumes.Edit(volume, func(volume *corev1.PersistentVolume) {
			volume.Spec.Capacity[corev1.ResourceStorage] = *wanted
		})
		if err != nil {
			return err
		}
	}
	class, ok := c.ClassOf(claim)
	mounted := slices.ContainsFunc(c.podsUsing(claim), func(pod *corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodRunning
	})
	hasFileSystem := ptr.Deref(claim.Spec.VolumeMode, "") != corev1.PersistentVolumeBlock
	growsOnline := ok && mounted && class.Parameters[expansionParameter] == expandOnline
	switch {
	case !hasFileSystem || growsOnline:
		return c.FinishExpansion(claim, volume)
	case storage.AwaitsResize(claim):
		return nil
	}
	pending := *claim
	pending.Annotations = labels.Merge(claim.Annotations, labels.Set{"volume.kubernetes.io/storage-resizer": provisionedBy})
	pending.Status.Conditions = []corev1.PersistentVolumeClaimCondition{{
		Type:               corev1.PersistentVolumeClaimFileSystemResizePending,
		Status:             corev1.ConditionTrue,
		LastTransitionTime: c.env.Clock.Stamp(),
		Message:            "Waiting for user to (re-)start a pod to finish file system resize of volume on node.",
	}}
	return c.Claims.UpdateStatus(&pending)
}
