// Package clusterroleaggregation fills each ClusterRole that has an aggregationRule with the rules of the ClusterRoles
// that it selects. That is how a labelled role extends the built-in view, edit and admin.
//
// Whatever else is written into such a role's rules is overwritten. An aggregated role may itself be selected by
// another, and the write to it brings the pass that carries its rules on. The real controller queues each role by name;
// this one goes over them all at once.
package clusterroleaggregation

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/starkube/starkube/cluster/internal/api/access"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
)

// Start runs the controller.
func Start(env *control.Env) {
	roles := control.ViewOf[*rbacv1.ClusterRole](env, kinds.ClusterRole)
	// Any role may be part of any other, so there is one key for them all.
	queue := env.Loop.Register("clusterrole-aggregation-controller", func(store.Key) (control.Result, error) {
		all := roles.List("")
		for _, role := range all {
			if role.AggregationRule == nil {
				continue
			}
			rules := access.Aggregate(role, all)
			if slices.EqualFunc(rules, role.Rules, access.SameRule) {
				continue
			}
			if _, err := roles.Edit(role, func(role *rbacv1.ClusterRole) { role.Rules = rules }); err != nil {
				return control.Result{}, err
			}
		}
		return control.Result{}, nil
	})
	roles.Observe(func(_, _ *rbacv1.ClusterRole) { queue.Add(store.Key{}) })
}
