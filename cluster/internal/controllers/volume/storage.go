// Package volume binds claims to persistent volumes, provisions and expands volumes, and reclaims them.
package volume

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/starkube/starkube/cluster/internal/api/events"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/internal/podstate"
)

// Storage is the storage controllers, and what they offer to the scheduler and the kubelets.
type Storage struct {
	Claims  control.View[*corev1.PersistentVolumeClaim]
	Volumes control.View[*corev1.PersistentVolume]

	env     *control.Env
	classes control.View[*storagev1.StorageClass]
	events  events.Source
	// free returns the volumes of a class that no claim holds.
	free func(class string) []*corev1.PersistentVolume
}

// Start runs the controllers.
func Start(env *control.Env) *Storage {
	s := &Storage{
		env: env, events: env.Events.From("persistentvolume-controller"),
		Claims:  control.ViewOf[*corev1.PersistentVolumeClaim](env, kinds.PersistentVolumeClaim),
		Volumes: control.ViewOf[*corev1.PersistentVolume](env, kinds.PersistentVolume),
		classes: control.ViewOf[*storagev1.StorageClass](env, kinds.StorageClass),
	}
	s.free = s.Volumes.Index(func(volume *corev1.PersistentVolume) []string {
		if isHeld(volume) {
			return nil
		}
		return []string{volume.Spec.StorageClassName}
	})
	pending := s.Claims.Index(func(claim *corev1.PersistentVolumeClaim) []string { return []string{string(claim.Status.Phase)} })
	claims, volumes := env.Loop.Register("claim-binder", s.reconcileClaim), env.Loop.Register("volume-reclaimer", s.reconcileVolume)
	retryPending := func() {
		for _, claim := range pending(string(corev1.ClaimPending)) {
			claims.Add(store.KeyOf(claim))
		}
	}

	claims.Follow(s.Claims.Table)
	volumes.Follow(s.Volumes.Table)
	s.classes.Observe(func(_, _ *storagev1.StorageClass) { retryPending() })
	s.Claims.Observe(func(old, claim *corev1.PersistentVolumeClaim) {
		if name := control.Either(old, claim).Spec.VolumeName; name != "" {
			volumes.Add(store.Key{Name: name})
		}
	})
	s.Volumes.Observe(func(old, volume *corev1.PersistentVolume) {
		if ref := control.Either(old, volume).Spec.ClaimRef; ref != nil {
			claims.Add(store.Key{Namespace: ref.Namespace, Name: ref.Name})
		}
		if volume != nil && !isHeld(volume) {
			retryPending()
		}
	})
	control.ViewOf[*corev1.Pod](env, kinds.Pod).Observe(func(old, pod *corev1.Pod) {
		pod = control.Either(old, pod)
		for _, name := range podstate.Claims(pod) {
			claims.Add(store.Key{Namespace: pod.Namespace, Name: name})
		}
	})
	startEphemeralClaims(env, s.Claims)
	return s
}

// isHeld reports whether a claim has, or had, the volume. A reference without a UID only reserves it for a name.
func isHeld(volume *corev1.PersistentVolume) bool {
	return volume.Spec.ClaimRef != nil && volume.Spec.ClaimRef.UID != ""
}

func (s *Storage) users(claim *corev1.PersistentVolumeClaim) []*corev1.Pod {
	return s.env.PodsUsing(store.KeyOf(claim).String())
}
