// Package persistentvolume is the PersistentVolume controller. It has one reconciler for claims and one for volumes.
//
// An unbound claim is bound to the best free volume (claim.go). If there is none, its StorageClass provisions one
// (provision.go), though with WaitForFirstConsumer only after the scheduler has chosen a node. A bound claim that asks
// for more is expanded (expand.go).
//
// A volume is Available, then Bound, and Released when its claim is deleted. Its reclaim policy then says whether it is
// kept or deleted (reclaim.go). Finalizers keep a claim while a pod uses it, and a volume while a claim has it.
//
// In Kubernetes, provisioning and resizing are the work of a CSI driver, and the finalizers and ephemeral volumes have
// controllers of their own. Here they are all in this package, and take no time. A claim for a provisioner that is not
// simulated waits, as it would for a driver that is not installed.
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
	env     *control.Env
	events  events.Source
	seekers *seekers
}

// Start runs the controllers.
func Start(env *control.Env, shared *storage.Storage) {
	c := &controller{Storage: shared, env: env, events: env.Events.From("persistentvolume-controller")}
	c.seekers = trackSeekers(c.Claims)
	claimsIn := c.Claims.Index(func(claim *corev1.PersistentVolumeClaim) []string { return []string{string(claim.Status.Phase)} })
	claims := env.Loop.Register("claim-binder", c.reconcileClaim)
	volumes := env.Loop.Register("volume-reclaimer", c.reconcileVolume)
	naming := c.Claims.SpecIndex(func(claim *corev1.PersistentVolumeClaim) []string { return []string{claim.Spec.VolumeName} })
	retry := func(list []*corev1.PersistentVolumeClaim) {
		for _, claim := range list {
			claims.Add(store.KeyOf(claim))
		}
	}

	claims.Watch(c.Claims.Table)
	volumes.Watch(c.Volumes.Table)
	c.Classes.Observe(func(_, _ *storagev1.StorageClass) { retry(claimsIn(string(corev1.ClaimPending))) })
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
			retry(naming(volume.Name))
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

func (c *controller) podsUsing(claim *corev1.PersistentVolumeClaim) []*corev1.Pod {
	return c.env.PodsUsing(store.KeyOf(claim).String())
}
