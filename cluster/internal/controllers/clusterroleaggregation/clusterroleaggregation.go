// Package clusterroleaggregation fills each ClusterRole that has an aggregationRule with the rules of the ClusterRoles
// that it selects. That is how a labelled role extends the built-in view, edit and admin.
//
// Whatever else is written into such a role's rules is overwritten. An aggregated role may itself be selected by
// another, and the write to it brings the pass that carries its rules on.
package clusterroleaggregation

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster/internal/api/access"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/internal/labelselector"
)

// Start runs the controller.
func Start(env *control.Env) {
	roles := control.ViewOf[*rbacv1.ClusterRole](env, kinds.ClusterRole)
	queue := env.Loop.Register("clusterrole-aggregation-controller", func(key store.Key) (control.Result, error) {
		role, ok := roles.Get(key)
		if !ok || role.AggregationRule == nil {
			return control.Result{}, nil
		}
		rules := access.Aggregate(role, roles.List(""))
		if slices.EqualFunc(rules, role.Rules, access.SameRule) {
			return control.Result{}, nil
		}
		_, err := roles.Edit(role, func(role *rbacv1.ClusterRole) { role.Rules = rules })
		return control.Result{}, err
	})
	aggregated := roles.Index(func(role *rbacv1.ClusterRole) []string {
		if role.AggregationRule == nil {
			return nil
		}
		return []string{""}
	})
	roles.Observe(func(old, role *rbacv1.ClusterRole) {
		for _, whole := range aggregated("") {
			if whole == role || selects(whole, old) || selects(whole, role) {
				queue.Add(store.KeyOf(whole))
			}
		}
	})
}

// selects reports whether an aggregated role takes the rules of another, which may be nil.
func selects(whole, part *rbacv1.ClusterRole) bool {
	return part != nil && slices.ContainsFunc(whole.AggregationRule.ClusterRoleSelectors, func(selector metav1.LabelSelector) bool {
		return labelselector.Matches(&selector, part.Labels)
	})
}
