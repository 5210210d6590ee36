package storage

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
)

// Mismatch says why a volume cannot serve a claim, or nothing if it can.
func Mismatch(volume *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) string {
	switch {
	case volume.DeletionTimestamp != nil:
		return fmt.Sprintf("the volume is marked for deletion %q", volume.Name)
	case volume.Spec.Capacity.Storage().Cmp(*claim.Spec.Resources.Requests.Storage()) < 0:
		return "requested PV is too small"
	case storagehelpers.GetPersistentVolumeClass(volume) != storagehelpers.GetPersistentVolumeClaimClass(claim):
		return "storageClassName does not match"
	case storagehelpers.CheckVolumeModeMismatches(&claim.Spec, &volume.Spec):
		return "incompatible volumeMode"
	case !storagehelpers.CheckAccessModes(claim, volume):
		return "incompatible accessMode"
	}
	return ""
}

// Bind makes the volume and the claim point at each other.
func (s *Storage) Bind(claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume) error {
	volume, err := s.Volumes.Edit(volume, func(volume *corev1.PersistentVolume) {
		if volume.Spec.ClaimRef == nil {
			metav1.SetMetaDataAnnotation(&volume.ObjectMeta, storagehelpers.AnnBoundByController, "yes")
		}
		if !IsClaimed(volume) {
			volume.Spec.ClaimRef = ClaimRef(claim)
		}
	})
	if err != nil {
		return err
	}
	claim, err = s.Claims.Edit(claim, func(claim *corev1.PersistentVolumeClaim) {
		if claim.Spec.VolumeName == "" {
			metav1.SetMetaDataAnnotation(&claim.ObjectMeta, storagehelpers.AnnBoundByController, "yes")
		}
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, storagehelpers.AnnBindCompleted, "yes")
		claim.Spec.VolumeName = volume.Name
	})
	if err != nil {
		return err
	}
	bound := *claim
	bound.Status = corev1.PersistentVolumeClaimStatus{
		Phase:       corev1.ClaimBound,
		AccessModes: volume.Spec.AccessModes,
		Capacity:    volume.Spec.Capacity,
	}
	return s.Claims.UpdateStatus(&bound)
}

// IsClaimed reports whether a claim has, or had, the volume. A reference without a UID only reserves it for a name.
func IsClaimed(volume *corev1.PersistentVolume) bool {
	return volume.Spec.ClaimRef != nil && volume.Spec.ClaimRef.UID != ""
}

// ClaimRef returns the spec.claimRef of a volume that is bound to the claim.
func ClaimRef(claim *corev1.PersistentVolumeClaim) *corev1.ObjectReference {
	return &corev1.ObjectReference{
		APIVersion:      claim.APIVersion,
		Kind:            claim.Kind,
		Namespace:       claim.Namespace,
		Name:            claim.Name,
		UID:             claim.UID,
		ResourceVersion: claim.ResourceVersion,
	}
}
