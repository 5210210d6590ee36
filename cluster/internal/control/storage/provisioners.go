package storage

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
)

// The provisioners that are simulated.
const (
	// MemoryProvisioner makes volumes like a cloud's disks, which can be attached to any node and expanded.
	MemoryProvisioner = "starkube/memory"
	// LocalPathProvisioner is kind's. It makes a folder on the node that the scheduler has selected.
	LocalPathProvisioner = "rancher.io/local-path"
	// MinikubeProvisioner makes a folder too, but does not tie it to a node.
	MinikubeProvisioner = "k8s.io/minikube-hostpath"
)

// MemoryDriver is the CSI driver of MemoryProvisioner's volumes.
const MemoryDriver = "memory.starkube"

// IsSimulated reports whether the cluster does the work of a provisioner.
func IsSimulated(provisioner string) bool {
	return provisioner == MemoryProvisioner || provisioner == LocalPathProvisioner || provisioner == MinikubeProvisioner
}

// ProvisionedFolder returns the folder on a node that a simulated provisioner has made for a volume, or "".
func ProvisionedFolder(volume *corev1.PersistentVolume) string {
	if volume.Spec.HostPath == nil || !IsSimulated(volume.Annotations[storagehelpers.AnnDynamicallyProvisioned]) {
		return ""
	}
	return volume.Spec.HostPath.Path
}

// ProvisioningRefusal says why the class's simulated provisioner makes no volume for a claim, or nothing if it does.
func ProvisioningRefusal(claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) string {
	isLocal := class.Provisioner == LocalPathProvisioner
	switch {
	case claim.Spec.Selector != nil:
		return "claim.Spec.Selector is not supported"
	case isLocal && allowsManyNodes(claim.Spec.AccessModes):
		return "NodePath only supports ReadWriteOnce and ReadWriteOncePod (1.22+) access modes"
	case isLocal && !metav1.HasAnnotation(claim.ObjectMeta, storagehelpers.AnnSelectedNode):
		return "configuration error, no node was specified"
	}
	return ""
}

// WillBeBound reports whether a claim for which the scheduler has reserved a node gets its volume without a wait.
func (s *Storage) WillBeBound(namespace, name string) bool {
	claim, ok := s.Claims.Named(namespace, name)
	if !ok || claim.Spec.VolumeName != "" {
		return ok
	}
	class, ok := s.ClassOf(claim)
	return ok && IsSimulated(class.Provisioner) && ProvisioningRefusal(claim, class) == ""
}

func allowsManyNodes(modes []corev1.PersistentVolumeAccessMode) bool {
	return slices.Contains(modes, corev1.ReadWriteMany) || slices.Contains(modes, corev1.ReadOnlyMany)
}
