package storage

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"
)

// Attacher returns the driver that attaches a volume to one node at a time. It returns "" for a volume that is a node's
// own folder or a file share, or whose access modes let many nodes have it.
func (s *Storage) Attacher(volume *corev1.PersistentVolume) string {
	switch source := &volume.Spec.PersistentVolumeSource; {
	case allowsManyNodes(volume.Spec.AccessModes):
	case source.CSI != nil:
		if driver, ok := s.Drivers.Named("", source.CSI.Driver); !ok || ptr.Deref(driver.Spec.AttachRequired, true) {
			return source.CSI.Driver
		}
	case source.AWSElasticBlockStore != nil:
		return "ebs.csi.aws.com"
	case source.GCEPersistentDisk != nil:
		return "pd.csi.storage.gke.io"
	case source.AzureDisk != nil:
		return "disk.csi.azure.com"
	case source.ISCSI != nil:
		return "kubernetes.io/iscsi"
	case source.FC != nil:
		return "kubernetes.io/fc"
	}
	return ""
}

// CanMount reports whether a volume is attached to a node, or need not be.
func (s *Storage) CanMount(volume *corev1.PersistentVolume, node string) bool {
	return s.Attacher(volume) == "" || slices.ContainsFunc(s.AttachmentsOf(volume.Name), func(a *storagev1.VolumeAttachment) bool {
		return a.Spec.NodeName == node
	})
}
