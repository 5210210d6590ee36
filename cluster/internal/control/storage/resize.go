package storage

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// ExpandOnNode finishes a pending resize of the claim's file system. A kubelet calls it when it mounts the claim for a
// new pod.
func (s *Storage) ExpandOnNode(claim *corev1.PersistentVolumeClaim, pod *corev1.Pod) error {
	volume, ok := s.Volumes.Named("", claim.Spec.VolumeName)
	if !ok || !AwaitsResize(claim) {
		return nil
	}
	message := fmt.Sprintf("MountVolume.NodeExpandVolume succeeded for volume %q %s", volume.Name, pod.Spec.NodeName)
	kubelet := s.env.Events.From("kubelet").On(pod.Spec.NodeName)
	kubelet.Normal(pod, "FileSystemResizeSuccessful", message)
	kubelet.Normal(claim, "FileSystemResizeSuccessful", message)
	return s.FinishExpansion(claim, volume)
}

// FinishExpansion gives the claim the capacity of its volume.
func (s *Storage) FinishExpansion(claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume) error {
	grown := *claim
	grown.Status.Capacity = volume.Spec.Capacity
	grown.Status.Conditions = nil
	return s.Claims.UpdateStatus(&grown)
}

// AwaitsResize reports whether the volume has grown and its file system has yet to.
func AwaitsResize(claim *corev1.PersistentVolumeClaim) bool {
	return slices.ContainsFunc(claim.Status.Conditions, func(c corev1.PersistentVolumeClaimCondition) bool {
		return c.Type == corev1.PersistentVolumeClaimFileSystemResizePending
	})
}
