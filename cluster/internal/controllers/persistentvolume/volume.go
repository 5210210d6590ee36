// Package persistentvolume binds claims to persistent volumes, provisions and expands volumes, and reclaims them.
package persistentvolume

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/starkube/starkube/cluster/internal/api/events"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/storage"
	"github.com/starkube/starkube/internal/podstate"
)

type controller struct {
	*storage.Storage
	env    *control.Env
	events events.Source
}

// Start runs the controllers.
func Start(env *control.Env, shared *storage.Storage) {
	c := &controller{Storage: shared, env: env, events: env.Events.From("persistentvolume-controller")}
	pending := c.Claims.Index(func(claim *corev1.PersistentVolumeClaim) []string { return []string{string(claim.Status.Phase)} })
	claims, volumes := env.Loop.Register("claim-binder", c.reconcileClaim), env.Loop.Register("volume-reclaimer", c.reconcileVolume)
	retryPending := func() {
		for _, claim := range pending(string(corev1.ClaimPending)) {
			claims.Add(store.KeyOf(claim))
		}
	}

	claims.Watch(c.Claims.Table)
	volumes.Watch(c.Volumes.Table)
	c.Classes.Observe(func(_, _ *storagev1.StorageClass) { retryPending() })
	c.Claims.Observe(func(old, claim *corev1.PersistentVolumeClaim) {
		if name := control.LastKnown(old, claim).Spec.VolumeName; name != "" {
			volumes.Add(store.Key{Name: name})
		}
	})
	c.Volumes.Observe(func(old, volume *corev1.PersistentVolume) {
		if ref := control.LastKnown(old, volume).Spec.ClaimRef; ref != nil {
			claims.Add(store.Key{Namespace: ref.Namespace, Name: ref.Name})
		}
		if volume != nil && !storage.IsClaimed(volume) {
			retryPending()
		}
	})
	control.ViewOf[*corev1.Pod](env, kinds.Pod).Observe(func(old, pod *corev1.Pod) {
		pod = control.LastKnown(old, pod)
		for _, name := range podstate.Claims(pod) {
			claims.Add(store.Key{Namespace: pod.Namespace, Name: name})
		}
	})
	startEphemeralClaims(env, c.Claims)
}

func (c *controller) users(claim *corev1.PersistentVolumeClaim) []*corev1.Pod {
	return c.env.PodsUsing(store.KeyOf(claim).String())
}
