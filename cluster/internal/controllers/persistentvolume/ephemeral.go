package persistentvolume

import (
	"errors"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/ownership"
	"github.com/starkube/starkube/internal/podstate"
)

// startEphemeralClaims gives each ephemeral volume of a pod a claim that the pod owns.
func startEphemeralClaims(env *control.Env, claims control.View[*corev1.PersistentVolumeClaim]) {
	pods := control.ViewOf[*corev1.Pod](env, kinds.Pod)
	queue := env.Loop.Register("ephemeral-volume", func(key store.Key) (_ control.Result, errs error) {
		pod, ok := pods.Get(key)
		if !ok || pod.DeletionTimestamp != nil {
			return control.Result{}, nil
		}
		for _, volume := range pod.Spec.Volumes {
			name := podstate.ClaimOf(pod, &volume)
			if _, exists := claims.Named(pod.Namespace, name); exists || volume.Ephemeral == nil {
				continue
			}
			template := volume.Ephemeral.VolumeClaimTemplate.DeepCopy()
			claim := &corev1.PersistentVolumeClaim{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
			claim.Namespace = pod.Namespace
			claim.Name = name
			ownership.SetController(claim, pod)
			_, err := claims.Create(claim)
			errs = errors.Join(errs, err)
		}
		return control.Result{}, errs
	})
	pods.Observe(func(old, pod *corev1.Pod) {
		if old == nil && len(podstate.Claims(pod)) > 0 {
			queue.Add(store.KeyOf(pod))
		}
	})
}
