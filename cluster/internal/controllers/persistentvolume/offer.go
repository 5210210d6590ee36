package persistentvolume

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/storage"
	"github.com/starkube/starkube/internal/labelselector"
)

// seekers are the claims that look for a volume, filed under their class.
type seekers struct {
	withoutSelector func(class string) []*corev1.PersistentVolumeClaim
	withSelector    store.Selectors[*corev1.PersistentVolumeClaim]
}

func trackSeekers(claims control.View[*corev1.PersistentVolumeClaim]) *seekers {
	isSeeking := func(claim *corev1.PersistentVolumeClaim) bool {
		return claim != nil && claim.Status.Phase == corev1.ClaimPending && claim.Spec.VolumeName == ""
	}
	s := &seekers{withoutSelector: claims.Index(func(claim *corev1.PersistentVolumeClaim) []string {
		if !isSeeking(claim) || claim.Spec.Selector != nil {
			return nil
		}
		return []string{storagehelpers.GetPersistentVolumeClaimClass(claim)}
	})}
	claims.Observe(func(old, claim *corev1.PersistentVolumeClaim) {
		s.withSelector.Delete(old)
		if isSeeking(claim) && claim.Spec.Selector != nil {
			s.withSelector.Put(claim, storagehelpers.GetPersistentVolumeClaimClass(claim), labelselector.Of(claim.Spec.Selector))
		}
	})
	return s
}

// of returns those that ask for a volume's class and labels, by namespace and name.
func (s *seekers) of(volume *corev1.PersistentVolume) []*corev1.PersistentVolumeClaim {
	class := storagehelpers.GetPersistentVolumeClass(volume)
	selecting := s.withSelector.Matching(class, volume.Labels)
	claims := append(s.withoutSelector(class), selecting...)
	if len(selecting) > 0 {
		slices.SortFunc(claims, func(a, b *corev1.PersistentVolumeClaim) int { return store.CompareKeys(store.KeyOf(a), store.KeyOf(b)) })
	}
	return claims
}

// offer has the pending claims that could take a free volume look again, until one has.
func (c *controller) offer(volume *corev1.PersistentVolume) (errs error) {
	for _, claim := range c.seekers.of(volume) {
		if storage.Mismatch(volume, claim) != "" || c.WaitsForConsumer(claim) {
			continue
		}
		_, err := c.reconcileClaim(store.KeyOf(claim))
		errs = errors.Join(errs, err)
		if now, _ := c.Volumes.Get(store.KeyOf(volume)); now != volume {
			break
		}
	}
	return errs
}
