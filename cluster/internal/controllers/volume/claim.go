package volume

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/starkube/starkube/cluster/internal/api/admission"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
)

func (s *Storage) reconcileClaim(key store.Key) (control.Again, error) {
	var err error
	switch claim, ok := s.Claims.Get(key); {
	case !ok:
	case claim.DeletionTimestamp != nil:
		if !slices.ContainsFunc(s.users(claim), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" }) {
			err = s.Claims.RemoveFinalizer(claim, admission.ClaimProtection)
		}
	case claim.Spec.VolumeName != "":
		err = s.followVolume(claim)
	default:
		err = s.findVolume(claim)
	}
	return control.Again{}, err
}

// followVolume looks after a claim that names its volume, because it is bound or because its author chose one.
func (s *Storage) followVolume(claim *corev1.PersistentVolumeClaim) error {
	volume, exists := s.Volumes.Named("", claim.Spec.VolumeName)
	wasBound := metav1.HasAnnotation(claim.ObjectMeta, storagehelpers.AnnBindCompleted)
	switch {
	case !exists && wasBound:
		return s.lose(claim, "ClaimLost", "Bound claim has lost its PersistentVolume. Data on the volume is lost!")
	case !exists:
	case volume.Spec.ClaimRef == nil:
		if why := mismatch(volume, claim); why != "" && !wasBound {
			s.events.Warning(claim, "VolumeMismatch", fmt.Sprintf("Cannot bind to requested volume %q: %s", volume.Name, why))
			return nil
		}
		return s.bind(claim, volume)
	case storagehelpers.IsVolumeBoundToClaim(volume, claim) && claim.Status.Phase == corev1.ClaimBound:
		return s.expand(claim, volume)
	case storagehelpers.IsVolumeBoundToClaim(volume, claim):
		return s.bind(claim, volume)
	case wasBound:
		return s.lose(claim, "ClaimMisbound", "Two claims are bound to the same volume, this one is bound incorrectly")
	default:
		s.events.Warning(claim, "FailedBinding", fmt.Sprintf("volume %q already bound to a different claim.", volume.Name))
	}
	return nil
}

// findVolume binds the claim to the smallest volume that fits, has one made, or says what it is waiting for.
func (s *Storage) findVolume(claim *corev1.PersistentVolumeClaim) error {
	waits, class := s.WaitsForConsumer(claim), storagehelpers.GetPersistentVolumeClaimClass(claim)
	if volume := s.match(claim, nil, nil, waits); volume != nil {
		return s.bind(claim, volume)
	}
	if fallback := admission.DefaultStorageClass(s.env.Store); fallback != nil && !storagehelpers.PersistentVolumeClaimHasClass(claim) {
		_, err := s.Claims.Edit(claim, func(claim *corev1.PersistentVolumeClaim) { claim.Spec.StorageClassName = &fallback.Name })
		return err
	}
	switch users := s.users(claim); {
	case class == "":
		s.events.Normal(claim, "FailedBinding", "no persistent volumes available for this claim and no storage class is set")
	case !waits || metav1.HasAnnotation(claim.ObjectMeta, storagehelpers.AnnSelectedNode):
		return s.provision(claim, class)
	case len(users) > 0:
		s.events.Normal(claim, "WaitForPodScheduled", fmt.Sprintf("waiting for pod %s to be scheduled", users[0].Name))
	default:
		s.events.Normal(claim, "WaitForFirstConsumer", "waiting for first consumer to be created before binding")
	}
	return nil
}

func mismatch(volume *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) string {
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

// bind makes the volume and the claim point at each other.
func (s *Storage) bind(claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume) error {
	volume, err := s.Volumes.Edit(volume, func(volume *corev1.PersistentVolume) {
		if volume.Spec.ClaimRef == nil {
			metav1.SetMetaDataAnnotation(&volume.ObjectMeta, storagehelpers.AnnBoundByController, "yes")
		}
		if !isHeld(volume) {
			volume.Spec.ClaimRef = referenceTo(claim)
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
	bound.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, AccessModes: volume.Spec.AccessModes, Capacity: volume.Spec.Capacity}
	return s.Claims.UpdateStatus(&bound)
}

func (s *Storage) lose(claim *corev1.PersistentVolumeClaim, reason, message string) error {
	if claim.Status.Phase == corev1.ClaimLost {
		return nil
	}
	s.events.Warning(claim, reason, message)
	lost := *claim
	lost.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimLost}
	return s.Claims.UpdateStatus(&lost)
}

func referenceTo(claim *corev1.PersistentVolumeClaim) *corev1.ObjectReference {
	return &corev1.ObjectReference{
		APIVersion: claim.APIVersion, Kind: claim.Kind, Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID, ResourceVersion: claim.ResourceVersion,
	}
}
