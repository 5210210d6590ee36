// Package resourcequota shows in each ResourceQuota's status how much of it is used.
//
// Quotas are enforced in admission, not here. The real controller recounts a namespace's objects from time to time, and
// admission charges new ones against the status. Here admission keeps an exact running total, and this controller only
// copies it to the status whenever it changes.
package resourcequota

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
)

// Start runs the controller.
func Start(env *control.Env) {
	quotas := control.ViewOf[*corev1.ResourceQuota](env, kinds.ResourceQuota)
	ledger := env.API.Admission.Quotas
	queue := env.Loop.Register("resourcequota-controller", func(key store.Key) (control.Result, error) {
		quota, ok := quotas.Get(key)
		if !ok {
			return control.Result{}, nil
		}
		status := corev1.ResourceQuotaStatus{Hard: quota.Spec.Hard, Used: ledger.Used(quota)}
		return control.Result{}, quotas.UpdateStatus(&corev1.ResourceQuota{ObjectMeta: quota.ObjectMeta, Status: status})
	})
	queue.Watch(quotas.Table)
	ledger.Changed = queue.Add
}
