package volume

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
)

// A class with the parameter "expansion: online" grows the file system under a running pod.
const (
	expansionParameter = "expansion"
	expandOnline       = "online"
)

// expand grows the volume at once. The claim follows when its file system has been resized on a node.
func (s *Storage) expand(claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume) (err error) {
	wanted, maker := claim.Spec.Resources.Requests.Storage(), volume.Annotations[storagehelpers.AnnDynamicallyProvisioned]
	if wanted.Cmp(*claim.Status.Capacity.Storage()) <= 0 {
		return nil
	}
	if wanted.Cmp(*volume.Spec.Capacity.Storage()) > 0 {
		if !isServed(maker) {
			s.env.Events.From("volume_expand").Normal(claim, "ExternalExpanding", "waiting for an external controller to expand this PVC")
			return nil
		}
		if volume, err = s.Volumes.Edit(volume, func(volume *corev1.PersistentVolume) { volume.Spec.Capacity[corev1.ResourceStorage] = *wanted }); err != nil {
			return err
		}
	}
	class, ok := s.classOf(claim)
	mounted := slices.ContainsFunc(s.users(claim), func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning })
	switch {
	case ptr.Deref(claim.Spec.VolumeMode, "") == corev1.PersistentVolumeBlock || ok && mounted && class.Parameters[expansionParameter] == expandOnline:
		return s.finishExpansion(claim, volume)
	case awaitsResize(claim):
		return nil
	}
	pending := *claim
	pending.Annotations = labels.Merge(claim.Annotations, labels.Set{"volume.kubernetes.io/storage-resizer": maker})
	pending.Status.Conditions = []corev1.PersistentVolumeClaimCondition{{
		Type: corev1.PersistentVolumeClaimFileSystemResizePending, Status: corev1.ConditionTrue, LastTransitionTime: s.env.Clock.Stamp(),
		Message: "Waiting for user to (re-)start a pod to finish file system resize of volume on node.",
	}}
	return s.Claims.UpdateStatus(&pending)
}

// Mounted is a kubelet's word that it has mounted the claim for a new pod, which finishes a pending resize.
func (s *Storage) Mounted(claim *corev1.PersistentVolumeClaim, pod *corev1.Pod) error {
	volume, ok := s.Volumes.Named("", claim.Spec.VolumeName)
	if !ok || !awaitsResize(claim) {
		return nil
	}
	message := fmt.Sprintf("MountVolume.NodeExpandVolume succeeded for volume %q %s", volume.Name, pod.Spec.NodeName)
	kubelet := s.env.Events.From("kubelet").On(pod.Spec.NodeName)
	kubelet.Normal(pod, "FileSystemResizeSuccessful", message)
	kubelet.Normal(claim, "FileSystemResizeSuccessful", message)
	return s.finishExpansion(claim, volume)
}

func (s *Storage) finishExpansion(claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume) error {
	grown := *claim
	grown.Status.Capacity, grown.Status.Conditions = volume.Spec.Capacity, nil
	return s.Claims.UpdateStatus(&grown)
}

func awaitsResize(claim *corev1.PersistentVolumeClaim) bool {
	return slices.ContainsFunc(claim.Status.Conditions, func(c corev1.PersistentVolumeClaimCondition) bool {
		return c.Type == corev1.PersistentVolumeClaimFileSystemResizePending
	})
}
