// Package storage matches PersistentVolumeClaims with PersistentVolumes and binds them.
//
// A claim is bound to the smallest free volume of its class that has the size, the access modes and the volume mode
// that it asks for. A binding is two references: the volume's spec.claimRef and the claim's spec.volumeName.
//
// Three components take part, as in Kubernetes. The volume controller binds claims at once, unless their class says
// WaitForFirstConsumer. For those, the scheduler first picks a node that the volume can be reached from. A kubelet
// finishes an expansion when it mounts the claim. The real scheduler only pre-binds the volume and waits for the
// controller to finish; here it binds both sides itself, since nothing can happen in between. It waits only for a volume
// that no simulated provisioner will make.
package storage

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/internal/sorted"
)

// Storage is a cluster's claims, volumes and classes.
type Storage struct {
	Claims  control.View[*corev1.PersistentVolumeClaim]
	Volumes control.View[*corev1.PersistentVolume]
	Classes control.View[*storagev1.StorageClass]
	Drivers control.View[*storagev1.CSIDriver]

	Attachments control.View[*storagev1.VolumeAttachment]
	// AttachmentsOf returns those of a volume.
	AttachmentsOf func(volume string) []*storagev1.VolumeAttachment

	env *control.Env
	// free holds the volumes that no claim holds or has reserved, the best first.
	free func(volumeGroup) *sorted.Set[*corev1.PersistentVolume]
	// reservedFor returns the volumes that wait for the claim "namespace/name".
	reservedFor func(claim string) []*corev1.PersistentVolume
}

// New returns the storage of a cluster.
func New(env *control.Env) *Storage {
	s := &Storage{
		Claims:  control.ViewOf[*corev1.PersistentVolumeClaim](env, kinds.PersistentVolumeClaim),
		Volumes: control.ViewOf[*corev1.PersistentVolume](env, kinds.PersistentVolume),
		Classes: control.ViewOf[*storagev1.StorageClass](env, kinds.StorageClass),
		Drivers: control.ViewOf[*storagev1.CSIDriver](env, kinds.CSIDriver),
		env:     env,
	}
	s.Attachments = control.ViewOf[*storagev1.VolumeAttachment](env, kinds.VolumeAttachment)
	s.AttachmentsOf = s.Attachments.Index(func(attachment *storagev1.VolumeAttachment) []string {
		return []string{ptr.Deref(attachment.Spec.Source.PersistentVolumeName, "")}
	})
	s.reservedFor = s.Volumes.SpecIndex(func(volume *corev1.PersistentVolume) []string {
		if ref := volume.Spec.ClaimRef; ref != nil && !IsClaimed(volume) {
			return []string{ref.Namespace + "/" + ref.Name}
		}
		return nil
	})
	s.free = control.OrderedIndex(s.Volumes, groupsOf, compareVolumes)
	return s
}
