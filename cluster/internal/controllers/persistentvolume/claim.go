package persistentvolume

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/starkube/starkube/cluster/internal/api/admission"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/storage"
)

// reconcileClaim binds or expands a claim, or lets a deleted one go once no scheduled pod uses it.
func (c *controller) reconcileClaim(key store.Key) (control.Result, error) {
	var err error
	claim, ok := c.Claims.Get(key)
	switch {
	case !ok:
		// The claim is gone.
	case claim.DeletionTimestamp != nil:
		if !slices.ContainsFunc(c.podsUsing(claim), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" }) {
			err = c.Claims.RemoveFinalizer(claim, admission.ClaimProtection)
		}
	case !slices.Contains(claim.Finalizers, admission.ClaimProtection): // a user has taken it off
		err = c.Claims.AddFinalizer(claim, admission.ClaimProtection)
	case claim.Spec.VolumeName != "":
		err = c.syncClaimWithVolumeName(claim)
	default:
		err = c.syncUnboundClaim(claim)
	}
	return control.Result{}, err
}

// syncClaimWithVolumeName looks after a claim that names its volume, because it is bound or because its author chose one.
func (c *controller) syncClaimWithVolumeName(claim *corev1.PersistentVolumeClaim) error {
	volume, exists := c.Volumes.Named("", claim.Spec.VolumeName)
	wasBound := metav1.HasAnnotation(claim.ObjectMeta, storagehelpers.AnnBindCompleted)
	switch {
	case !exists && wasBound:
		return c.markClaimLost(claim, "ClaimLost", "Bound claim has lost its PersistentVolume. Data on the volume is lost!")
	case !exists:
	// The claim waits for the volume to be created.
	case volume.Spec.ClaimRef == nil:
		if mismatch := storage.Mismatch(volume, claim); mismatch != "" && !wasBound {
			c.events.Warning(claim, "VolumeMismatch",
				fmt.Sprintf("Cannot bind to requested volume %q: %s", volume.Name, mismatch))
			return nil
		}
		return c.Bind(claim, volume)
	case storagehelpers.IsVolumeBoundToClaim(volume, claim) && claim.Status.Phase == corev1.ClaimBound:
		return c.expand(claim, volume)
	case storagehelpers.IsVolumeBoundToClaim(volume, claim):
		return c.Bind(claim, volume)
	case wasBound:
		return c.markClaimLost(claim, "ClaimMisbound", "Two claims are bound to the same volume, this one is bound incorrectly")
	default:
		c.events.Warning(claim, "FailedBinding", fmt.Sprintf("volume %q already bound to a different claim.", volume.Name))
	}
	return nil
}

// syncUnboundClaim binds the claim to the smallest volume that fits, has one made, or says what it is waiting for.
func (c *controller) syncUnboundClaim(claim *corev1.PersistentVolumeClaim) error {
	waitsForConsumer := c.WaitsForConsumer(claim)
	class := storagehelpers.GetPersistentVolumeClaimClass(claim)
	if volume := c.FindBestMatch(claim, nil, nil, waitsForConsumer); volume != nil {
		return c.Bind(claim, volume)
	}
	// A claim made while there was no default class gets the one that has appeared since.
	defaultClass := c.env.API.Admission.DefaultStorageClass()
	if defaultClass != nil && !storagehelpers.PersistentVolumeClaimHasClass(claim) {
		_, err := c.Claims.Edit(claim, func(claim *corev1.PersistentVolumeClaim) {
			claim.Spec.StorageClassName = &defaultClass.Name
		})
		return err
	}
	switch users := c.podsUsing(claim); {
	case class == "":
		c.events.Normal(claim, "FailedBinding", "no persistent volumes available for this claim and no storage class is set")
	case !waitsForConsumer || metav1.HasAnnotation(claim.ObjectMeta, storagehelpers.AnnSelectedNode):
		return c.provision(claim, class)
	case len(users) > 0:
		c.events.Normal(claim, "WaitForPodScheduled", fmt.Sprintf("waiting for pod %s to be scheduled", users[0].Name))
	default:
		c.events.Normal(claim, "WaitForFirstConsumer", "waiting for first consumer to be created before binding")
	}
	return nil
}

func (c *controller) markClaimLost(claim *corev1.PersistentVolumeClaim, reason, message string) error {
	if claim.Status.Phase == corev1.ClaimLost {
		return nil
	}
	c.events.Warning(claim, reason, message)
	lost := *claim
	lost.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimLost}
	return c.Claims.UpdateStatus(&lost)
}
