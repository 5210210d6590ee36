package access

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/starkube/starkube/internal/labelselector"
)

// Aggregate returns, without repeats, the rules of the other roles that a role's aggregation rule selects.
func Aggregate(whole *rbacv1.ClusterRole, all []*rbacv1.ClusterRole) (rules []rbacv1.PolicyRule) {
	byResources := map[string][]rbacv1.PolicyRule{}
	for i := range whole.AggregationRule.ClusterRoleSelectors {
		selector := labelselector.Of(&whole.AggregationRule.ClusterRoleSelectors[i])
		for _, part := range all {
			if part.Name == whole.Name || !selector.Matches(labels.Set(part.Labels)) {
				continue
			}
			for _, rule := range part.Rules {
				resources := strings.Join(rule.Resources, ",")
				if !slices.ContainsFunc(byResources[resources], func(known rbacv1.PolicyRule) bool { return SameRule(known, rule) }) {
					byResources[resources] = append(byResources[resources], rule)
					rules = append(rules, rule)
				}
			}
		}
	}
	return rules
}

// SameRule reports whether two rules are written alike.
func SameRule(a, b rbacv1.PolicyRule) bool {
	return slices.Equal(a.Resources, b.Resources) && slices.Equal(a.Verbs, b.Verbs) && slices.Equal(a.APIGroups, b.APIGroups) &&
		slices.Equal(a.ResourceNames, b.ResourceNames) && slices.Equal(a.NonResourceURLs, b.NonResourceURLs)
}
